//===- IntegerMath.h - What the scalar and vector units both compute ------===//

#ifndef INGOT_SIMULATOR_ISA_INTEGERMATH_H
#define INGOT_SIMULATOR_ISA_INTEGERMATH_H

#include "ISA/Decoder.h"

namespace ingot::sim {

template <typename T> constexpr u32 bitWidth = 8 * sizeof(T);

template <typename T> T shiftLeft(T value, u32 amount) {
  return value << amount % bitWidth<T>;
}

template <typename T> T shiftRight(T value, u32 amount) {
  return value >> amount % bitWidth<T>;
}

template <typename T> T saturate(i64 value) {
  return std::clamp<i64>(value, std::numeric_limits<T>::min(),
                         std::numeric_limits<T>::max());
}

inline Flagged<u32> addWithCarry(u32 a, u32 b, bool carry) {
  u64 sum = u64(a) + b + carry;
  return {u32(sum), sum >> 32 != 0};
}

inline Flagged<u32> subtractWithBorrow(u32 a, u32 b, bool borrow) {
  u64 difference = u64(a) - b - borrow;
  return {u32(difference), difference >> 32 != 0};
}

template <typename T> T multiplyHigh(T a, T b) {
  return u64(i64(a)) * u64(i64(b)) >> 32;
}

/// A signed field is sign-extended. One that reaches past the top is cut off.
template <typename T> T extractField(T value, u32 offset, u32 width) {
  T shifted = shiftRight(value, offset);
  u32 spare = bitWidth<T> - std::min(width, bitWidth<T>);
  return width ? shiftRight<T>(shiftLeft(shifted, spare), spare) : 0;
}

inline u32 makeField(u32 width, u32 offset) {
  return shiftLeft(shiftLeft(1u, width) - 1, offset);
}

/// The searches give -1 when there is no such bit.
template <typename T> i32 findLowestBit(T value) {
  return value ? std::countr_zero(value) : -1;
}

template <typename T> i32 findHighestBit(T value) {
  return value ? std::countl_zero(value) : -1;
}

inline i32 findEndOfSign(i32 value) {
  return findHighestBit<u32>(value < 0 ? ~value : value);
}

/// Returns one bit for how `a` relates to `b`: less, equal, greater or
/// unordered. A comparison is the set of those bits that satisfy it.
template <typename T> u32 relate(T a, T b) {
  return a < b ? 1 : a == b ? 2 : a > b ? 4 : 8;
}

inline std::optional<u32> parseRelation(llvm::StringRef name) {
  static constexpr llvm::StringRef names[] = {
      "f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
      "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  const auto *found = llvm::find(names, name == "ne" ? "lg" : name);
  if (found == std::end(names))
    return std::nullopt;
  return found - names;
}

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_INTEGERMATH_H
