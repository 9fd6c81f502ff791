//===- CancellingData.h - Integer data for sums of products ---------------===//

#ifndef INGOT_HARNESS_CANCELLINGDATA_H
#define INGOT_HARNESS_CANCELLINGDATA_H

#include "ingot/Harness/SeededData.h"

namespace ingot::harness {

/// Integer data in which no product is zero, and yet the sums stay small
/// however long the reduction is.
///
/// The steps along one dimension of the reduction, the channels or the batch,
/// are paired at random. A pair has equal inputs and opposite weights, so it
/// cancels unless one of its products is lost.
///
/// What does not cancel shows faults that hit both halves of every pair, such
/// as a wrong border. Of a filter, that is two or three free channels. Their
/// weights lean to the positive side and are scaled so that most sums lie
/// between 0 and 1, where no activation is flat and bf16 resolves a single
/// product. In a weight gradient two whole images would be too much, so some
/// scattered pairs have equal weights instead.
class CancellingData {
public:
  /// Describes an operand of a convolution, one of its gradients, or a matmul.
  CancellingData(mlir::OpOperand &operand, TensorSpec spec, uint64_t seed);

  /// Returns the number of products in a sum. For an image this is exact only
  /// in a weight gradient without padding.
  int64_t getLength() const { return steps * taps; }

  HostTensor makeImage(RandomBits bits) const;
  HostTensor makeWeights(RandomBits bits) const;

private:
  /// Returns the index of the other element of a pair, or else `index`.
  int64_t getTwin(int64_t index) const {
    int64_t step = index / stride % steps;
    return index + (partners[step] - step) * stride;
  }

  TensorSpec spec;
  bool isWeightGradient;
  /// The paired dimension within a group, and the rest of the reduction.
  int64_t steps, stride, taps = 1;
  int64_t numFree;
  std::vector<int64_t> partners;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_CANCELLINGDATA_H
