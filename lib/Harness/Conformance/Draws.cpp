//===- Draws.cpp - The seeded choices of a random case --------------------===//

#include "Draws.h"

namespace ingot::harness {

/// Wide loads need aligned channels, so those get a fair share.
int64_t Draws::drawChannels() {
  if (chance(45))
    return 8 * between(1, 17);
  return chance(50) ? between(1, 9) : between(10, 75);
}

std::string Draws::drawLayout(size_t rank) {
  std::string first = Layout::getCanonicalLetters(rank);
  return chance(40) ? first : "N" + first.substr(2) + "C";
}

Window Draws::drawWindow(int64_t size, int64_t maxFilter) {
  Window window = {
      std::min(oneOf<int64_t>({1, 1, 2, 3, 3, 3, 4, 5, 7}), maxFilter),
      oneOf({1, 1, 1, 2, 2, 3}), oneOf({1, 1, 1, 1, 2, 3})};
  window.padBefore = between(0, window.size);
  window.padAfter = chance(60) ? window.padBefore : between(0, window.size);
  int64_t missing =
      window.getSpan() - size - window.padBefore - window.padAfter;
  if (missing > 0) {
    window.padBefore += missing / 2;
    window.padAfter += missing - missing / 2;
  }
  return window;
}

ActivationOptions Draws::drawActivation() {
  auto mode = ActivationMode(between(0, getMaxEnumValForActivationMode()));
  std::array coefficients = {oneOf({0.1f, 0.5f, 1.0f}), oneOf({1.25f, 2.0f}),
                             oneOf({0.5f, 2.0f, 2.5f})};
  // These two would otherwise flatten the results of integer data.
  if (mode == ActivationMode::ClippedRelu)
    coefficients[0] += 1;
  if (mode == ActivationMode::Clamp)
    coefficients[0] *= -1;
  return {mode, coefficients};
}

} // namespace ingot::harness
