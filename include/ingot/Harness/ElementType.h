//===- ElementType.h - The types of elements, and their bits --------------===//

#ifndef INGOT_HARNESS_ELEMENTTYPE_H
#define INGOT_HARNESS_ELEMENTTYPE_H

#include "llvm/ADT/StringRef.h"

#include <bit>
#include <optional>

namespace ingot::harness {

enum class ElementType {
  F32,
  F16,
  BF16,
  F64,
  I8,
  U8,
  I32,
  I64,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
  I16,
  U16,
  U32,
  U64
};

/// Returns the name that the IR gives the type.
llvm::StringRef getName(ElementType type);
std::optional<ElementType> parseElementType(llvm::StringRef name);

int64_t getByteWidth(ElementType type);
bool isInteger(ElementType type);

/// The least and greatest finite values.
double getLowest(ElementType type);
double getHighest(ElementType type);
/// The least positive value that is not denormal.
double getLeastNormal(ElementType type);
/// The distance from 1 to the next value.
double getEpsilon(ElementType type);

/// Rounds to the nearest value of `type`, ties to even. A float that overflows
/// becomes an infinity, or NaN if the type has none. Integers saturate, and
/// take 0 for NaN.
double roundTo(ElementType type, double value);

/// Returns the bits of `value`, rounded to `type`.
uint64_t encode(ElementType type, double value);
double decode(ElementType type, uint64_t bits);

/// Returns the value of the f16 with these bits.
inline float decodeHalf(uint16_t bits) {
  uint32_t aligned = (bits & 0x7fffU) << 13;
  // The factor is the difference between the exponent biases of f32 and f16.
  float magnitude = (bits & 0x7c00) == 0x7c00
                        ? std::bit_cast<float>(aligned | 0x7f800000U)
                        : std::bit_cast<float>(aligned) * 0x1p112f;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(magnitude) |
                              (bits & 0x8000U) << 16);
}

} // namespace ingot::harness

#endif // INGOT_HARNESS_ELEMENTTYPE_H
