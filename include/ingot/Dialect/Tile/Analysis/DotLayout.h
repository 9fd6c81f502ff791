//===- DotLayout.h - Where tile.dot needs its operands --------------------===//

#ifndef INGOT_DIALECT_TILE_ANALYSIS_DOTLAYOUT_H
#define INGOT_DIALECT_TILE_ANALYSIS_DOTLAYOUT_H

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Chip.h"

namespace ingot::tile {

/// How a wave feeds matrices in its registers to an instruction.
///
/// A lane holds a run of neighbours along the depth, which it can load at once,
/// and spends it on several instructions. That permutes the depth, which a sum
/// allows as both operands do the same.
struct DotPlan {
  const MatrixInstruction *instruction;
  /// The waves that share the rows of each slice.
  int64_t rowWaves = 1;

  /// Plans `op` for `chip`, or reports why it cannot run there.
  static mlir::FailureOr<DotPlan> get(DotOp op, const Chip &chip);

  /// Returns the depth that a lane supplies to one instruction.
  int64_t getLaneDepth() const {
    return instruction->depth / instruction->getDepthShares();
  }

  int64_t getRun() const {
    return std::max(getLaneDepth(),
                    chunkBytes / instruction->getElementBytes());
  }

  /// Returns the depth that the runs of a wave cover. Operands have a multiple.
  int64_t getDepthStep() const {
    return getRun() * instruction->getDepthShares();
  }

  /// Returns how much depth neighbouring lanes read from one row of the
  /// right-hand side before they go on to the next. In blocks of that depth, it
  /// is read in the order of its addresses.
  int64_t getBlockDepth() const;

  /// Returns the layout of an operand. Its registers are ordered by
  /// instruction, then depth, then row; or for the sum, then column, then row.
  LayoutAttr getLayout(mlir::OpOperand &operand) const;
};

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_ANALYSIS_DOTLAYOUT_H
