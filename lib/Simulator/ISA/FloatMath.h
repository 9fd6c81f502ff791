//===- FloatMath.h - Floating-point rules that differ from the host's -----===//

#ifndef INGOT_SIMULATOR_ISA_FLOATMATH_H
#define INGOT_SIMULATOR_ISA_FLOATMATH_H

#include "ISA/LaneFunction.h"

#include <cmath>

namespace ingot::sim {

/// The host type in which `T` is computed. Rounding an f32 sum, product,
/// quotient or root to f16 gives what rounding the exact one would.
template <typename T> using Host = std::conditional_t<sizeof(T) == 8, f64, f32>;

/// The fields of an IEEE number.
template <typename T> struct Fields {
  using Bits = BitsOf<T>;
  static constexpr int width = 8 * sizeof(T);
  static constexpr int fractionWidth = width == 16 ? 10 : width == 32 ? 23 : 52;
  static constexpr int maxExponent = (1 << (width - 1 - fractionWidth)) - 1;
  static constexpr int bias = maxExponent / 2;
  static constexpr Bits quietBit = Bits(1) << (fractionWidth - 1);

  explicit Fields(T value) : bits(std::bit_cast<Bits>(value)) {}

  bool isNegative() const { return bits >> (width - 1); }
  /// As encoded: zero for zeros and denormals.
  int getExponent() const { return bits >> fractionWidth & maxExponent; }
  bool hasFraction() const { return bits & (2 * quietBit - 1); }
  bool isNaN() const { return getExponent() == maxExponent && hasFraction(); }
  bool isSignalling() const { return isNaN() && !(bits & quietBit); }

  Bits bits;
};

template <typename T> T quieten(T nan) {
  return std::bit_cast<T>(BitsOf<T>(Fields(nan).bits | Fields<T>::quietBit));
}

/// Some units know no denormals, whatever the mode.
template <typename T> T flush(T value) {
  return Fields(value).getExponent() ? value : value * T(0);
}

/// Returns the bit of a class mask that stands for `value`.
template <typename T> u32 classify(T value) {
  Fields fields(value);
  if (fields.isNaN())
    return fields.isSignalling() ? 0 : 1;
  // Zero, denormal, normal and infinite lie outwards from the middle.
  u32 distance = fields.getExponent() == Fields<T>::maxExponent ? 3
                 : fields.getExponent() ? 2
                                        : fields.hasFraction();
  return fields.isNegative() ? 5 - distance : 6 + distance;
}

/// Which NaN operands make a minimum or maximum NaN. Others are ignored.
enum class NaNs { None, Signalling, All };

/// Negative zero is less than positive zero.
template <bool IsMax, NaNs Propagated, typename T> T pickExtreme(T a, T b) {
  auto propagates = [](T value) {
    return Propagated == NaNs::All
               ? Fields(value).isNaN()
               : Propagated == NaNs::Signalling && Fields(value).isSignalling();
  };
  bool isLess = a == b ? Fields(a).isNegative() : a < b;
  T ordered = isLess == IsMax ? b : a;
  return propagates(a)       ? quieten(a)
         : propagates(b)     ? quieten(b)
         : Fields(a).isNaN() ? (Fields(b).isNaN() ? quieten(a) : b)
         : Fields(b).isNaN() ? a
                             : ordered;
}

/// Truncates, saturating at the ends of the range. NaN gives zero.
template <typename Integer> Integer convertToInteger(f64 value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value)
             ? 0
             : Integer(std::clamp<f64>(value, Limits::min(), Limits::max()));
}

inline u32 roundToBf16(f32 value) {
  u32 bits = Fields(value).bits;
  return (std::isnan(value) ? bits | Fields<f32>::quietBit
                            : bits + 0x7fff + (bits >> 16 & 1)) >>
         16;
}

inline u32 truncateToF16(f32 value) {
  auto nearest = f16(value);
  return Fields(nearest).bits - (std::abs(f32(nearest)) > std::abs(value));
}

/// Division is a Newton iteration between three helpers. The first scales its
/// operands so that no step meets a denormal, the second undoes that in its
/// last step, and the third handles zeros, infinities and NaNs.
template <typename T> struct Division {
  static constexpr int scale = sizeof(T) == 4 ? 64 : 128;
  static constexpr int extremeRatio = sizeof(T) == 4 ? 96 : 768;

  /// `value` is one of the other two. The flag says that the quotient changed.
  static Flagged<T> scaleOperand(T value, T denominator, T numerator) {
    int below = Fields(denominator).getExponent();
    int above = Fields(numerator).getExponent();
    bool isReciprocalTiny = below >= Fields<T>::maxExponent - 2;
    bool isQuotientTiny = above - below <= -extremeRatio;
    T up = std::ldexp(value, scale), down = std::ldexp(value, -scale);
    if (numerator == 0 || denominator == 0)
      return {NAN, false};
    if (above - below >= extremeRatio)
      return {value == denominator ? up : value, true};
    if (below == 0)
      return {up, false};
    if (isReciprocalTiny)
      return {value == denominator || !isQuotientTiny ? down : value,
              isQuotientTiny};
    if (isQuotientTiny)
      return {value == numerator ? up : value, true};
    return {above <= Fields<T>::fractionWidth + 1 ? up : value, false};
  }

  static T multiplyAddAndUnscale(T a, T b, T c, bool isScaled) {
    if (!isScaled)
      return std::fma(a, b, c);
    // In a wider type, so that a denormal result is rounded only once.
    bool isLarge = Fields(c).getExponent() > Fields<T>::bias;
    return std::ldexp(std::fmal(a, b, c), isLarge ? scale : -scale);
  }

  static T fixUp(T quotient, T denominator, T numerator) {
    Fields below(denominator), above(numerator);
    Host<T> divisor = denominator, dividend = numerator;
    if (divisor == 0 || dividend == 0 || !std::isfinite(divisor) ||
        !std::isfinite(dividend))
      return dividend / divisor;
    Host<T> magnitude = std::abs(Host<T>(quotient));
    if (above.getExponent() - below.getExponent() <
        -Fields<T>::bias - Fields<T>::fractionWidth)
      magnitude = 0;
    else if (std::isnan(magnitude))
      magnitude = INFINITY;
    return above.isNegative() != below.isNegative() ? -magnitude : magnitude;
  }
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_FLOATMATH_H
