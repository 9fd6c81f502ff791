//===- Sum.h - Sums of bounded values -------------------------------------===//

#ifndef INGOT_HARNESS_REFERENCE_SUM_H
#define INGOT_HARNESS_REFERENCE_SUM_H

#include "ingot/Harness/Bounded.h"

namespace ingot::harness {

/// Returns the value of the lowest bit that is set in `value`, or infinity for
/// zero and for what is not finite.
inline double getQuantum(double value) {
  double magnitude = std::abs(value);
  auto bits = std::bit_cast<uint64_t>(magnitude);
  double lowest = bits << 12 == 0
                      ? magnitude
                      : magnitude - std::bit_cast<double>(bits & (bits - 1));
  return lowest > 0 ? lowest : INFINITY;
}

/// Whether f32 holds every partial sum of multiples of `quantum`, whose
/// magnitudes add up to `magnitude`.
inline bool isExactSum(double quantum, double magnitude) {
  return quantum >= FLT_MIN &&
         magnitude <= std::min<double>(quantum / f32Ulp, FLT_MAX);
}

/// The sum of a reduction that is not a matrix product. Such a sum must be as
/// accurate as one taken in two levels, of sqrt(count) blocks of sqrt(count)
/// terms each.
class Sum {
public:
  void add(Bounded term);
  void add(const Sum &other);

  int64_t getCount() const { return count; }
  /// Returns the error allowed relative to the sum of the terms' magnitudes.
  double getAccuracy() const;

  Bounded getTotal() const { return getBounds(/*mayBeExact=*/true); }
  /// The bounds also hold for a mean that is updated term by term.
  Bounded getMean() const;

private:
  Bounded getBounds(bool mayBeExact) const;

  int64_t count = 0;
  double value = 0, low = 0, high = 0, magnitude = 0;
  /// Divides every term; zero if one is not exact.
  double quantum = INFINITY;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_SUM_H
