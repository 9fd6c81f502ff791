//===- Sequences.h - Which samples take part in which steps ---------------===//

#ifndef INGOT_LIB_HARNESS_REFERENCE_SEQUENCES_H
#define INGOT_LIB_HARNESS_REFERENCE_SEQUENCES_H

#include "ingot/Harness/Bounded.h"
#include "mlir/IR/Operation.h"

namespace ingot::harness {

/// The steps of a batch of sequences.
class Sequences {
public:
  /// Takes the `lengths` or the `offsets` of `op`, or neither. Refuses offsets
  /// that would leave rows of a result unwritten or write them twice.
  static llvm::Expected<Sequences> read(mlir::Operation *op, int64_t steps,
                                        int64_t samples,
                                        const BoundedTensor *lengths,
                                        const BoundedTensor *offsets);

  bool isActive(int64_t step, int64_t sample) const {
    return isPacked() ? sample < offsets[step + 1] - offsets[step]
                      : step < lengths[sample];
  }
  bool isPacked() const { return !offsets.empty(); }

  int64_t steps, samples;
  std::vector<int64_t> lengths, offsets;
};

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_REFERENCE_SEQUENCES_H
