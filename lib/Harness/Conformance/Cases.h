//===- Cases.h - What the families of cases share -------------------------===//

#ifndef INGOT_HARNESS_CONFORMANCE_CASES_H
#define INGOT_HARNESS_CONFORMANCE_CASES_H

#include "ingot/Harness/Conformance.h"
#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;
using Tensors = ProgramWriter::Tensors;

/// Draws the choices of one problem. Draws are never made in the arguments of
/// one call, whose order C++ leaves open.
class Draws {
public:
  explicit Draws(RandomBits bits) : bits(bits) {}

protected:
  int64_t between(int64_t min, int64_t max) {
    return min + bits[draws++] % (max - min + 1);
  }
  bool chance(int percent) { return between(0, 99) < percent; }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

private:
  RandomBits bits;
  uint64_t draws = 0;
};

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
