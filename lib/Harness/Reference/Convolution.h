//===- Convolution.h - The reference convolution --------------------------===//

#ifndef INGOT_HARNESS_REFERENCE_CONVOLUTION_H
#define INGOT_HARNESS_REFERENCE_CONVOLUTION_H

#include "ingot/Harness/Bounded.h"

namespace ingot::harness {

/// A tensor's dimensions in logical order, whatever its layout: batch or output
/// channel, then channel, then the spatial ones.
struct LogicalView {
  /// `order[i]` is the position in `shape` of logical dimension `i`.
  LogicalView(ArrayRef<int64_t> shape, ArrayRef<unsigned> order);

  ArrayRef<int64_t> getSpatialExtents() const {
    return ArrayRef(extents).drop_front(2);
  }

  Shape extents, strides;
};

struct ConvProblem {
  LogicalView input, filter, output;
  /// One entry for each spatial dimension.
  Shape strides, dilations, paddingBefore;
  int64_t groups;
  ElementType operandType, resultType;
};

/// Rounds the operands to their type and correlates them. Returns whether
/// every sum is exact in f32 in whatever order it is taken.
bool convolve(const ConvProblem &problem, const BoundedTensor &input,
              const BoundedTensor &filter, BoundedTensor &output);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_CONVOLUTION_H
