//===- RnnData.h - Seeded inputs for recurrent networks -------------------===//

#ifndef INGOT_LIB_HARNESS_REFERENCE_RNNDATA_H
#define INGOT_LIB_HARNESS_REFERENCE_RNNDATA_H

#include "ingot/Harness/SeededData.h"

namespace ingot::harness {

/// Replaces the `inputs` that are weights, states, lengths or the like of an
/// RNN op or a recurrence. The networks forget an error, but slowly, and their
/// gates do not saturate, so that the reference's bounds stay tight over any
/// number of steps. Non-finite data fills the padding of a sequence with NaN.
void adaptToRnns(mlir::func::FuncOp function,
                 llvm::MutableArrayRef<HostTensor> inputs, DataKind kind,
                 RandomBits bits);

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_REFERENCE_RNNDATA_H
