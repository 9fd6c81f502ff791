//===- CostModel.h - Picks the schedule of a contraction ------------------===//

#ifndef INGOT_CONVERSION_COSTMODEL_H
#define INGOT_CONVERSION_COSTMODEL_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Target/Chip.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// How an operand's tiles get from global to shared memory.
struct OperandTraits {
  /// How many elements one access moves along the depth, and along the rows.
  int64_t depthWidth = 1, rowWidth = 1;
  /// Whether the chip can copy it without going through registers.
  bool isCopied = false;
  /// The tensors that are loaded for it, and scalar ops for each element.
  int64_t loads = 1, arithmetic = 0;
  /// The size of those tensors.
  int64_t bytes = 0;
};

/// What the cost model knows of a contraction, in its matrix form.
struct ContractionTraits {
  int64_t batch, m, n, k;
  mlir::Type elementType;
  OperandTraits lhs, rhs;
  /// The bytes that the epilogue reads and writes for each element.
  int64_t resultBytes;
};

struct Schedule {
  int64_t tileM, tileN, tileK, wavesM, wavesN, stages;
  /// How many workgroups are meant to share a compute unit.
  int64_t residentWorkgroups = 1;

  ScheduleAttr toAttr(mlir::MLIRContext *context) const;
};

/// Returns the schedule with the least estimated time among those that agree
/// with `wanted`, which may be null. Nothing is compiled or run.
llvm::Expected<Schedule> chooseSchedule(const ContractionTraits &problem,
                                        const Chip &chip, ScheduleAttr wanted);

} // namespace ingot

#endif // INGOT_CONVERSION_COSTMODEL_H
