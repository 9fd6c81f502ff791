//===- Reorder.h - The reference for ingot.reorder ------------------------===//

#ifndef INGOT_HARNESS_REFERENCE_REORDER_H
#define INGOT_HARNESS_REFERENCE_REORDER_H

#include "Ops.h"
#include "ingot/Harness/SeededData.h"

namespace ingot::harness {

/// Returns the op's results. The op fixes every rounding, so exact operands
/// give exact results, and `value` has the very bits that a device must give.
llvm::Expected<Tensors> evaluateReorder(ReorderOp op,
                                        ArrayRef<BoundedTensor> operands);

/// Makes the data of an argument that a reorder reads, unless what follows the
/// reorder should choose it.
std::optional<HostTensor> makeReorderInput(mlir::BlockArgument argument,
                                           const TensorSpec &spec,
                                           RandomBits bits);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_REORDER_H
