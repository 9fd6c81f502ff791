//===- Chip.h - The table of supported chips ------------------------------===//

#ifndef INGOT_TARGET_CHIP_H
#define INGOT_TARGET_CHIP_H

#include "ingot/Dialect/Tile/IR/Layout.h"
#include "mlir/IR/Types.h"
#include "llvm/ADT/StringRef.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace ingot {

enum class Vendor { AMD, NVIDIA };

/// One step of a contraction: `rows` x `columns` dot products of length
/// `depth`.
struct MatrixInstruction {
  enum class Kind { FMA, MFMA, WMMA, MMA, WGMMA };

  /// What it multiplies. 8-bit floats come in two flavours.
  enum class Factors { F32, Half, I8, FP8, FP8FNUZ };

  Kind kind;
  Factors factors;
  int64_t rows, columns, depth;
  /// Where a wave keeps the result. Dimension 0 is the row.
  tile::Digits resultRegisters, resultLanes;
  /// The operand row (dimension 0) and the share of the depth (dimension 1)
  /// that each lane supplies. Empty if the unit reads shared memory itself.
  tile::Digits lhsLanes, rhsLanes;
  /// Where a lane keeps its left-hand elements, if they are not all of one row.
  tile::Digits lhsRegisters;
  /// Multiply-adds that a compute unit completes in a cycle.
  int64_t throughput;
  /// Waves that issue it together, each for its own `rows`.
  int64_t waves = 1;
  /// The most that those waves can cover with one instruction; 0 for no limit.
  int64_t maxColumns = 0;

  int64_t getElementBytes() const {
    return factors == Factors::F32 ? 4 : factors == Factors::Half ? 2 : 1;
  }

  /// Whether it reads shared memory and runs while its waves go on.
  bool isAsync() const { return lhsLanes.empty(); }

  /// Returns how many lanes share the depth of one operand row.
  int64_t getDepthShares() const;
};

/// How a chip copies from global to shared memory without using registers.
struct AsyncCopies {
  /// The least that a thread can copy; 0 if the chip has no useful such copy.
  int64_t minBytes = 0;
  /// The largest buffer that can be the source.
  int64_t maxSourceBytes = INT64_MAX;
  /// Whether a wait counts groups of copies, or else single ones.
  bool countsGroups = false;
  /// The size of the elements that the matrix unit can also read transposed.
  int64_t transposedElementBytes = 0;
};

/// What the compiler knows about one GPU architecture. Counts and rates are
/// those of a typical product, and only steer the cost model.
struct Chip {
  llvm::StringRef name;
  Vendor vendor;
  int waveSize;

  int64_t computeUnits;
  /// 32-bit registers: the most for a thread, and all that a compute unit has.
  int64_t threadRegisters, unitRegisters;
  /// Shared memory: the most for a workgroup, and all that a compute unit has.
  int64_t workgroupSharedBytes, unitSharedBytes;
  /// What the driver keeps of that for each resident workgroup.
  int64_t reservedSharedBytes = 0;

  /// What one compute unit gets in a cycle from the last cache and from memory.
  double cacheBytesPerCycle, memoryBytesPerCycle;

  std::vector<MatrixInstruction> instructions;
  /// Those that suit `tile.dot` better than the ones above.
  std::vector<MatrixInstruction> dotInstructions;
  /// Likewise for a `tile.contract` that may start at any row.
  std::vector<MatrixInstruction> shiftedInstructions;
  AsyncCopies asyncCopies;

  /// The most workgroups that can write each other's shared memory, and how
  /// many sets of that many compute units every product has.
  int64_t maxClusterSize = 1, largestClusters = 0;
  /// Whether a kernel can start before the one before it has ended.
  bool startsKernelsEarly = false;

  /// Dies that each have their own last cache, and get workgroups in turn.
  int64_t dies = 1;

  static constexpr int64_t maxWorkgroupThreads = 1024;
  static constexpr double sharedBytesPerCycle = 128, simds = 4;

  /// Returns the cycles that a SIMD takes for an instruction of a wave.
  double getIssueCycles() const { return waveSize == 64 ? 4 : 1; }

  /// Returns the lanes of a compute unit that finish an instruction in a cycle.
  double getScalarOpsPerCycle() const {
    return simds * waveSize / getIssueCycles();
  }

  /// Returns the instruction that contracts `elementType`, or null.
  const MatrixInstruction *getInstruction(mlir::Type elementType) const;

  /// Likewise, for a left-hand side that may start at any row.
  const MatrixInstruction *getShiftedInstruction(mlir::Type elementType) const;

  /// Likewise, for operands in registers.
  const MatrixInstruction *getDotInstruction(mlir::Type elementType) const;
};

/// Returns every supported chip.
llvm::ArrayRef<Chip> getChips();

/// Returns the chip called `name`, or null.
const Chip *lookupChip(llvm::StringRef name);

/// Like lookupChip, but reports an unknown name as an error at `op`.
const Chip *lookupChip(llvm::StringRef name, mlir::Operation *op);

} // namespace ingot

#endif // INGOT_TARGET_CHIP_H
