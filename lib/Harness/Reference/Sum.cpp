//===- Sum.cpp - Sums of bounded values -----------------------------------===//

#include "Sum.h"

namespace ingot::harness {

void Sum::add(Bounded term) {
  ++count;
  value += term.value;
  low += term.low;
  high += term.high;
  // An infinity or a NaN decides the sum, with no error to bound.
  if (!term.isExact() || std::isfinite(term.low))
    magnitude += std::max(-term.low, term.high);
  quantum = term.isExact() ? std::min(quantum, getQuantum(term.low)) : 0;
}

void Sum::add(const Sum &other) {
  count += other.count;
  value += other.value;
  low += other.low;
  high += other.high;
  magnitude += other.magnitude;
  quantum = std::min(quantum, other.quantum);
}

double Sum::getAccuracy() const {
  // A term takes part in 2 sqrt(count) additions, each of which loses half a
  // last place. Four more places allow for factors taken out of the sum.
  return (std::sqrt(count) + 4) * f32Ulp;
}

Bounded Sum::getBounds(bool mayBeExact) const {
  if (mayBeExact && isExactSum(quantum, magnitude))
    return {value, low, high};
  // A partial sum may overflow in one order and not in another.
  if (!(magnitude <= FLT_MAX))
    return Bounded::unknown(value);
  double error = getAccuracy() * magnitude + double(count) * FLT_MIN;
  return Bounded::between(value, low - error, high + error);
}

Bounded Sum::getMean() const {
  Bounded total = getBounds(/*mayBeExact=*/false);
  // An update turns an infinite mean into NaN.
  if (std::isinf(total.low))
    return Bounded::unknown(value / count);
  return total / Bounded::exact(count);
}

} // namespace ingot::harness
