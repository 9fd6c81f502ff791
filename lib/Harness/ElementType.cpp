//===- ElementType.cpp - The types of elements, and their bits ------------===//

// APFloat does these conversions too, but is far too slow for tensors of
// millions of elements. The unit tests compare the two.

#include "ingot/Harness/ElementType.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace ingot::harness {

namespace {
struct Format {
  /// What a float keeps besides finite values.
  enum Kind { Signed, Unsigned, IEEE, AllOnesIsNaN, MinusZeroIsNaN };

  llvm::StringLiteral name;
  Kind kind;
  int bits, fractionBits;
  double leastNormal, highest;

  uint64_t getSignBit() const { return uint64_t{1} << (bits - 1); }
};
} // namespace

/// In the order of ElementType.
constexpr Format formats[] = {
    {"f32", Format::IEEE, 32, 23, FLT_MIN, FLT_MAX},
    {"f16", Format::IEEE, 16, 10, 0x1p-14, 65504},
    {"bf16", Format::IEEE, 16, 7, FLT_MIN, 0x1.fep127},
    {"f64", Format::IEEE, 64, 52, DBL_MIN, DBL_MAX},
    {"i8", Format::Signed, 8, 0, 1, INT8_MAX},
    {"ui8", Format::Unsigned, 8, 0, 1, UINT8_MAX},
    {"i32", Format::Signed, 32, 0, 1, INT32_MAX},
    {"i64", Format::Signed, 64, 0, 1, 0x1.fffffffffffffp62},
    {"f8E4M3FN", Format::AllOnesIsNaN, 8, 3, 0x1p-6, 448},
    {"f8E5M2", Format::IEEE, 8, 2, 0x1p-14, 57344},
    {"f8E4M3FNUZ", Format::MinusZeroIsNaN, 8, 3, 0x1p-7, 240},
    {"f8E5M2FNUZ", Format::MinusZeroIsNaN, 8, 2, 0x1p-15, 57344},
    {"i16", Format::Signed, 16, 0, 1, INT16_MAX},
    {"ui16", Format::Unsigned, 16, 0, 1, UINT16_MAX},
    {"ui32", Format::Unsigned, 32, 0, 1, UINT32_MAX},
    {"ui64", Format::Unsigned, 64, 0, 1, 0x1.fffffffffffffp62}};

static const Format &getFormat(ElementType type) { return formats[int(type)]; }

llvm::StringRef getName(ElementType type) { return getFormat(type).name; }

std::optional<ElementType> parseElementType(llvm::StringRef name) {
  for (auto [index, format] : llvm::enumerate(formats))
    if (format.name == name)
      return ElementType(index);
  return std::nullopt;
}

int64_t getByteWidth(ElementType type) { return getFormat(type).bits / 8; }

bool isInteger(ElementType type) { return getFormat(type).fractionBits == 0; }

double getHighest(ElementType type) { return getFormat(type).highest; }

double getLowest(ElementType type) {
  const Format &format = getFormat(type);
  if (format.kind == Format::Unsigned)
    return 0;
  return -format.highest - (format.kind == Format::Signed);
}

double getLeastNormal(ElementType type) { return getFormat(type).leastNormal; }

double getEpsilon(ElementType type) {
  return 1.0 / (uint64_t{1} << getFormat(type).fractionBits);
}

/// Returns the f64 whose last place is the one that `format` has at
/// `magnitude`. Adding it makes the FPU round there.
static double getShifter(const Format &format, double magnitude) {
  constexpr uint64_t exponentMask = 0x7ffULL << 52;
  auto binade =
      std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) & exponentMask);
  return std::clamp(binade, format.leastNormal, 0x1p128) *
         (int64_t{1} << (52 - format.fractionBits));
}

double roundTo(ElementType type, double value) {
  if (type == ElementType::F32)
    return static_cast<float>(value);
  if (type == ElementType::F64)
    return value;
  if (isInteger(type))
    return std::isnan(value) ? 0
                             : std::clamp(std::nearbyint(value),
                                          getLowest(type), getHighest(type));
  const Format &format = getFormat(type);
  double shifter = getShifter(format, std::abs(value));
  double magnitude = (std::abs(value) + shifter) - shifter;
  if (magnitude > format.highest)
    magnitude = format.kind == Format::IEEE ? INFINITY : NAN;
  return std::copysign(magnitude, value);
}

/// Returns the bits of a finite `magnitude` that `format` can hold.
static uint64_t encodeMagnitude(const Format &format, double magnitude) {
  auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
  // The denormals are spaced like the first normal values.
  if (magnitude < format.leastNormal)
    return (bits(magnitude + format.leastNormal) - bits(format.leastNormal)) >>
           (52 - format.fractionBits);
  return (bits(magnitude) - bits(format.leastNormal / 2)) >>
         (52 - format.fractionBits);
}

uint64_t encode(ElementType type, double value) {
  if (type == ElementType::F64)
    return std::bit_cast<uint64_t>(value);
  const Format &format = getFormat(type);
  value = roundTo(type, value);
  if (isInteger(type))
    return int64_t(value) & llvm::maskTrailingOnes<uint64_t>(format.bits);
  if (std::isnan(value))
    return format.getSignBit() - (format.kind != Format::MinusZeroIsNaN);
  if (value == 0 && format.kind == Format::MinusZeroIsNaN)
    return 0;
  uint64_t sign = std::signbit(value) * format.getSignBit();
  return sign | (std::isinf(value) ? encodeMagnitude(format, format.highest) + 1
                                   : encodeMagnitude(format, std::abs(value)));
}

double decode(ElementType type, uint64_t bits) {
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  const Format &format = getFormat(type);
  if (isInteger(type))
    return format.kind == Format::Signed ? llvm::SignExtend64(bits, format.bits)
                                         : int64_t(bits);
  if (format.kind == Format::MinusZeroIsNaN && bits == format.getSignBit())
    return NAN;
  uint64_t rest = bits & (format.getSignBit() - 1);
  uint64_t last = encodeMagnitude(format, format.highest);
  auto magnitude =
      std::bit_cast<double>((rest << (52 - format.fractionBits)) +
                            std::bit_cast<uint64_t>(format.leastNormal / 2));
  if (magnitude < format.leastNormal)
    magnitude = 2 * magnitude - format.leastNormal;
  if (rest > last)
    magnitude =
        format.kind == Format::IEEE && rest == last + 1 ? INFINITY : NAN;
  return bits == rest ? magnitude : -magnitude;
}

} // namespace ingot::harness
