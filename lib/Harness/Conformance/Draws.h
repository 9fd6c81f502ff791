//===- Draws.h - The seeded choices of a random case ----------------------===//

#ifndef INGOT_LIB_HARNESS_CONFORMANCE_DRAWS_H
#define INGOT_LIB_HARNESS_CONFORMANCE_DRAWS_H

#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

/// Draws the choices of one problem. Draws are never made in the arguments of
/// one call, whose order C++ leaves open.
class Draws {
public:
  explicit Draws(RandomBits bits) : bits(bits) {}

  int64_t below(int64_t limit) { return int64_t(bits[draws++] % limit); }
  int64_t between(int64_t min, int64_t max) {
    return min + below(max - min + 1);
  }
  bool chance(int percent) { return below(100) < percent; }
  template <typename Range> auto oneOf(const Range &choices) {
    return std::begin(choices)[below(std::ssize(choices))];
  }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return oneOf(ArrayRef(choices));
  }
  template <typename Range> void shuffle(Range &range) {
    for (int64_t size = std::ssize(range); size > 1; --size)
      std::swap(range[size - 1], range[below(size)]);
  }

  int64_t drawChannels();
  std::string drawLayout(size_t rank);
  /// Pads the window so that it fits an input of `size`.
  Window drawWindow(int64_t size, int64_t maxFilter);
  ActivationOptions drawActivation();
  ElementType drawType() {
    return oneOf({ElementType::F16, ElementType::BF16, ElementType::F32});
  }
  ProgramWriter::Storage drawStorage() {
    using enum ProgramWriter::Storage;
    return oneOf(
        {Argument, Argument, Argument, Immutable, Immutable, Constant});
  }

private:
  RandomBits bits;
  uint64_t draws = 0;
};

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_CONFORMANCE_DRAWS_H
