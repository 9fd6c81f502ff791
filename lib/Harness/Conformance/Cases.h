//===- Cases.h - What the families of cases share -------------------------===//

#ifndef INGOT_HARNESS_CONFORMANCE_CASES_H
#define INGOT_HARNESS_CONFORMANCE_CASES_H

#include "Draws.h"
#include "ingot/Harness/Conformance.h"
#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;
using Tensors = ProgramWriter::Tensors;

/// A square convolution that keeps the image's size at stride 1.
inline ConvOptions getSquareConv(int64_t outputChannels, int64_t filter,
                                 int64_t stride = 1, int64_t groups = 1) {
  Window window = {filter, stride, 1, filter / 2, filter / 2};
  return {outputChannels, groups, {window, window}};
}

/// Adds the gradient of the result of convolving or pooling `x` as an argument.
template <typename Options>
Tensor addGradient(ProgramWriter &writer, const Tensor &x,
                   const Options &options) {
  return writer.argument("dy", ProgramWriter::describeOutput(x, options));
}

} // namespace ingot::harness

#endif // INGOT_HARNESS_CONFORMANCE_CASES_H
