//===- VectorDot.cpp - Dot products of the elements of two registers ------===//

#include "ISA/FloatMath.h"
#include "ISA/IntegerMath.h"

using namespace ingot::sim;
using namespace llvm;

/// Bit 0 of `signs` makes the elements of `a` signed, and bit 1 those of `b`.
template <u32 Width> static i64 sumProducts(u32 a, u32 b, u32 signs) {
  i64 sum = 0;
  for (u32 offset = 0; offset < 32; offset += Width) {
    auto extract = [=](u32 word, bool isSigned) {
      return isSigned ? i64(extractField(i32(word), offset, Width))
                      : i64(extractField(word, offset, Width));
    };
    sum += extract(a, signs & 1) * extract(b, signs & 2);
  }
  return sum;
}

/// Rounds after each product. The hardware's rounding is not documented.
template <bool Flushes> static f32 addHalfProducts(u32 a, u32 b, f32 sum) {
  auto widen = [](u16 bits) {
    auto value = std::bit_cast<f16>(bits);
    return f32(Flushes ? flush(value) : value);
  };
  for (u32 offset : {0, 16})
    sum += widen(a >> offset) * widen(b >> offset);
  return Flushes ? flush(sum) : sum;
}

template <u32 Width> void LaneTable::defineIntegerDots() {
  auto getName = [](StringRef types) {
    return ("dot" + Twine(32 / Width) + "_" + types + Twine(Width)).str();
  };
  define(getName("u32_u"), [](u32 a, u32 b, u32 c) -> u32 {
    return sumProducts<Width>(a, b, 0) + c;
  });
  define(getName("u32_u") + "_clamp", [](u32 a, u32 b, u32 c) {
    return saturate<u32>(sumProducts<Width>(a, b, 0) + c);
  });
  define(getName("i32_iu"), [](u32 a, u32 b, i32 c, u32 signs) -> i32 {
    return sumProducts<Width>(a, b, signs) + c;
  });
  define(getName("i32_iu") + "_clamp", [](u32 a, u32 b, i32 c, u32 signs) {
    return saturate<i32>(sumProducts<Width>(a, b, signs) + c);
  });
}

void LaneTable::defineDots() {
  defineIntegerDots<4>();
  defineIntegerDots<8>();
  defineIntegerDots<16>();
  define("dot2_f32_f16",
         [](u32 a, u32 b, f32 c) { return addHalfProducts<false>(a, b, c); });
  define("dot2_f32_f16_flush",
         [](u32 a, u32 b, f32 c) { return addHalfProducts<true>(a, b, c); });
}
