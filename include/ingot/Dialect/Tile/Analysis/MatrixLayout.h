//===- MatrixLayout.h - How a contraction maps to a matrix instruction ----===//

#ifndef INGOT_DIALECT_TILE_ANALYSIS_MATRIXLAYOUT_H
#define INGOT_DIALECT_TILE_ANALYSIS_MATRIXLAYOUT_H

#include "ingot/Dialect/Tile/Analysis/Access.h"
#include "ingot/Target/Chip.h"

namespace ingot::tile {

/// A tile's contraction, divided among waves and then into instructions.
///
/// The hardware sees an operand's rows by their position in shared memory. So
/// the order in which the right-hand side's rows are stored decides which
/// columns of the result a thread gets, at no cost.
struct MatrixPlan {
  const MatrixInstruction *instruction;
  int64_t rows, columns, depth;
  int64_t rowWaves, columnWaves;

  /// Plans `op` for `chip`, or reports why it cannot run there.
  static mlir::FailureOr<MatrixPlan> get(ContractOp op, const Chip &chip);

  /// Returns why the instruction cannot be used this way, or an empty string.
  std::string findProblem() const;

  /// Returns how often a wave repeats the instruction along each dimension.
  int64_t getRowRepeats() const { return rows / rowWaves / instruction->rows; }
  int64_t getColumnRepeats() const {
    return columns / columnWaves / instruction->columns;
  }

  /// Returns how many rows of each operand one asynchronous instruction reads.
  std::array<int64_t, 2> getRowsRead() const {
    return {instruction->rows * instruction->waves, columns / columnWaves};
  }

  /// Returns the first operand positions that each wave works on.
  Digits getWaveDigits() const;

  /// Returns the order for the right-hand side's rows that leaves each thread
  /// with up to `run` neighbouring columns.
  Digits getColumnOrder(int64_t run) const;

  /// Returns the result's layout, given how the operands are stored. Registers
  /// are ordered by instruction, then column repeat, then row repeat.
  LayoutAttr getResultLayout(SwizzleAttr lhs, SwizzleAttr rhs) const;
};

/// Returns the swizzle that makes `type` conflict-free as an operand,
/// with its rows stored in the order `rows`.
SwizzleAttr getOperandSwizzle(SharedType type, llvm::ArrayRef<Digit> rows);

/// Returns the swizzle of an operand that is stored transposed, and of which an
/// instruction reads `rowsRead` rows.
SwizzleAttr getTransposedSwizzle(SharedType type, int64_t rowsRead);

/// Returns the dimension along which `chip` can copy an operand's tile to
/// shared memory without going through registers. Along 0, it is stored
/// transposed.
std::optional<unsigned> findAsyncCopyDim(const Access &operand,
                                         const Chip &chip);

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_ANALYSIS_MATRIXLAYOUT_H
