//===- Bounded.cpp - A value and the results it allows --------------------===//

#include "ingot/Harness/Bounded.h"

#include <bit>

namespace ingot::harness {

/// Returns the smallest f32 that is not below `value`.
static float roundUp(double value) {
  float nearest = value;
  auto bits = std::bit_cast<int32_t>(nearest);
  int32_t step = bits < 0 ? -1 : 1;
  return std::bit_cast<float>(bits + step * (nearest < value));
}

Bounded Bounded::between(double value, double low, double high) {
  if (std::isnan(low) != std::isnan(high))
    return unknown(value);
  return {value, -roundUp(-low), roundUp(high)};
}

Bounded Bounded::withUlps(double ulps) const {
  auto slack = [&](double end) {
    return std::isinf(end) ? 0 : std::abs(end) * ulps * f32Ulp + FLT_MIN;
  };
  // The error never changes a result's sign.
  double from = low - slack(low), to = high + slack(high);
  return between(value, low >= 0 ? std::max(from, 0.0) : from,
                 high <= 0 ? std::min(to, 0.0) : to);
}

Bounded Bounded::round(ElementType type) const {
  Bounded result = {roundTo(type, value), roundTo(type, low),
                    roundTo(type, high)};
  // In a type without infinities, part of the range may overflow to NaN.
  bool overflows = std::isnan(result.low) || std::isnan(result.high);
  bool allOverflows = isNaN() || (std::isnan(result.low) && low > 0) ||
                      (std::isnan(result.high) && high < 0);
  return overflows && !allOverflows ? unknown(result.value) : result;
}

Bounded Bounded::mayRound(ElementType type) const {
  if (type == ElementType::F32)
    return *this;
  return getByteWidth(type) == 2 ? join(*this, round(type)) : round(type);
}

static Bounded notANumber() { return Bounded::exact(NAN); }

static bool admitsZero(Bounded x) { return x.low <= 0 && x.high >= 0; }

/// Applies a function that is monotonic in each operand over their ranges.
template <typename Function>
static Bounded applyAtCorners(Function function, Bounded x, Bounded y) {
  if (x.isNaN() || y.isNaN())
    return notANumber();
  double value = function(x.value, y.value);
  if (x.isUnknown() || y.isUnknown())
    return Bounded::unknown(value);
  double low = INFINITY, high = -INFINITY;
  int numNaNs = 0;
  for (double a : {x.low, x.high})
    for (double b : {y.low, y.high}) {
      double corner = function(a, b);
      numNaNs += std::isnan(corner);
      low = std::min(low, corner);
      high = std::max(high, corner);
    }
  if (numNaNs == 4)
    return notANumber();
  if (numNaNs > 0)
    return Bounded::unknown(value);
  return Bounded::between(value, low, high);
}

Bounded operator-(Bounded x) { return {-x.value, -x.high, -x.low}; }

Bounded operator+(Bounded x, Bounded y) {
  return applyAtCorners(std::plus<>(), x, y);
}

Bounded operator-(Bounded x, Bounded y) { return x + -y; }

Bounded operator*(Bounded x, Bounded y) {
  return applyAtCorners(std::multiplies<>(), x, y);
}

Bounded operator/(Bounded x, Bounded y) {
  // The sign of a zero is not tracked, so that of an infinite quotient is open.
  if (admitsZero(y) && !x.isNaN() &&
      !(y.isExact() && x.low == 0 && x.high == 0))
    return Bounded::unknown(x.value / y.value);
  return applyAtCorners(std::divides<>(), x, y);
}

Bounded abs(Bounded x) {
  if (x.isUnknown())
    return Bounded::unknown(std::abs(x.value));
  if (x.low < 0 && x.high > 0)
    return {std::abs(x.value), 0, std::max(-x.low, x.high)};
  return std::signbit(x.high) || x.low < 0 ? -x : x;
}

Bounded pow(Bounded x, Bounded y) {
  auto power = [](double a, double b) { return std::pow(a, b); };
  if (admitsZero(x) && y.low < 0)
    return Bounded::unknown(power(x.value, y.value));
  // Not even NaN changes x^0 or 1^y.
  if (x.isExact() && y.isExact())
    return Bounded::between(power(x.value, y.value), power(x.low, y.low),
                            power(x.low, y.low));
  if ((x.low < 0 && !y.isExact()) || (x.isNaN() && admitsZero(y)) ||
      (y.isNaN() && x.admits(1)))
    return Bounded::unknown(power(x.value, y.value));
  Bounded result = applyAtCorners(power, x, y);
  if (x.low < 0 && x.high >= 0)
    return join(result, pow(Bounded::exact(0), y));
  return result;
}

Bounded maximum(Bounded x, Bounded y) {
  if (x.isNaN() || y.isNaN())
    return notANumber();
  double value = std::max(x.value, y.value);
  if (x.isUnknown() || y.isUnknown())
    return Bounded::unknown(value);
  return {value, std::max(x.low, y.low), std::max(x.high, y.high)};
}

Bounded minimum(Bounded x, Bounded y) { return -maximum(-x, -y); }

Bounded applyMonotonic(double (*function)(double), Bounded x) {
  double value = function(x.value);
  if (x.isUnknown())
    return Bounded::unknown(value);
  double low = function(x.low), high = function(x.high);
  if (high < low)
    std::swap(low, high);
  return Bounded::between(value, low, high);
}

Bounded join(Bounded x, Bounded y) {
  if (x.isNaN() != y.isNaN())
    return Bounded::unknown(x.value);
  return {x.value, std::min(x.low, y.low), std::max(x.high, y.high)};
}

static Bounded makeCondition(bool value, bool isCertain, bool isPossible) {
  return {double(value), double(isCertain), double(isPossible)};
}

Bounded isGreater(Bounded x, Bounded y) {
  return makeCondition(x.value > y.value, x.low > y.high, x.high > y.low);
}

Bounded isEqual(Bounded x, Bounded y) {
  return makeCondition(x.value == y.value, x.low == y.high && x.high == y.low,
                       x.low <= y.high && y.low <= x.high);
}

Bounded isNaN(Bounded x) {
  return makeCondition(std::isnan(x.value), x.isNaN(),
                       x.isNaN() || x.isUnknown());
}

Bounded select(Bounded condition, Bounded ifTrue, Bounded ifFalse) {
  Bounded result = !condition.isExact() ? join(ifTrue, ifFalse)
                   : condition.low != 0 ? ifTrue
                                        : ifFalse;
  result.value = condition.value != 0 ? ifTrue.value : ifFalse.value;
  return result;
}

BoundedTensor BoundedTensor::store() const {
  if (!formula)
    return *this;
  BoundedTensor stored(shape);
  forEachRange(
      size(),
      [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index)
          stored.set(index, (*formula)(index));
      },
      cost);
  return stored;
}

} // namespace ingot::harness
