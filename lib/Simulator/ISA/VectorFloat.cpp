//===- VectorFloat.cpp - The vector unit's floating-point operations ------===//
//
// Where hardware approximates to within one unit in the last place (reciprocal,
// root, exponential, logarithm, sine), the host's result stands in.
//
//===----------------------------------------------------------------------===//

#include "ISA/FloatMath.h"
#include "ISA/IntegerMath.h"

#include <numbers>

using namespace ingot::sim;
using namespace llvm;

template <typename T> static std::string getSuffix() {
  return "_f" + utostr(bitWidth<T>);
}

template <typename T> static T multiplyAdd(T a, T b, T c) {
  if constexpr (sizeof(T) == 2)
    return T(std::fma(f64(a), f64(b), f64(c)));
  else
    return std::fma(a, b, c);
}

template <typename T, typename Function>
static T approximate(T value, Function function) {
  if constexpr (sizeof(T) == 4)
    return flush<T>(function(flush(value)));
  else
    return T(function(Host<T>(value)));
}

/// The hardware's sine and cosine take turns.
static f64 toRadians(f64 turns) {
  return 2 * std::numbers::pi * std::remainder(turns, 1.0);
}

template <typename T> void LaneTable::defineExtrema() {
  auto defineKind = [&]<NaNs Kind>(StringRef min, StringRef max,
                                   const Twine &suffix) {
    static constexpr auto least = pickExtreme<false, Kind, T>;
    static constexpr auto most = pickExtreme<true, Kind, T>;
    define(min + suffix, [](T a, T b) { return least(a, b); });
    define(max + suffix, [](T a, T b) { return most(a, b); });
    if constexpr (sizeof(T) < 8) {
      define(min + "3" + suffix,
             [](T a, T b, T c) { return least(least(a, b), c); });
      define(max + "3" + suffix,
             [](T a, T b, T c) { return most(most(a, b), c); });
      define(min + max + suffix,
             [](T a, T b, T c) { return most(least(a, b), c); });
      define(max + min + suffix,
             [](T a, T b, T c) { return least(most(a, b), c); });
      if constexpr (Kind != NaNs::All)
        define("med3" + suffix, [](T a, T b, T c) {
          if (Fields(a).isNaN() || Fields(b).isNaN() || Fields(c).isNaN())
            return least(least(a, b), c);
          return most(least(a, b), least(most(a, b), c));
        });
    }
  };
  std::string t = getSuffix<T>();
  defineKind.template operator()<NaNs::Signalling>("min", "max", t);
  defineKind.template operator()<NaNs::None>("min", "max", "_num" + t);
  defineKind.template operator()<NaNs::All>("minimum", "maximum", t);
}

template <typename T> void LaneTable::defineFloatType() {
  using H = Host<T>;
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  std::string t = getSuffix<T>();
  define("add" + t, [](T a, T b) -> T { return a + b; });
  define("sub" + t, [](T a, T b) -> T { return a - b; });
  define("subrev" + t, [](T a, T b) -> T { return b - a; });
  define("mul" + t, [](T a, T b) -> T { return a * b; });
  define("fma" + t + " fmac" + t + " fmaak" + t + " fmamk" + t,
         [](T a, T b, T c) { return multiplyAdd(a, b, c); });
  defineExtrema<T>();

  define("floor" + t, [](T a) -> T { return std::floor(H(a)); });
  define("ceil" + t, [](T a) -> T { return std::ceil(H(a)); });
  define("trunc" + t, [](T a) -> T { return std::trunc(H(a)); });
  define("rndne" + t, [](T a) -> T { return std::nearbyint(H(a)); });
  define("fract" + t, [](T a) {
    // A tiny negative number must not round up to 1.
    T fraction = H(a) - std::floor(H(a));
    return std::bit_cast<T>(BitsOf<T>(Fields(fraction).bits - (fraction == 1)));
  });
  define("ldexp" + t, [](T a, Exponent b) -> T { return std::ldexp(H(a), b); });
  define("frexp_mant" + t, [](T a) -> T {
    int exponent;
    return std::frexp(H(a), &exponent);
  });
  define("frexp_exp_i" + utostr(bitWidth<Exponent>) + t, [](T a) -> Exponent {
    return a != 0 && std::isfinite(H(a)) ? std::ilogb(H(a)) + 1 : 0;
  });

  define("rcp" + t + " rcp_iflag" + t,
         [](T a) { return approximate(a, [](H x) { return 1 / x; }); });
  define("sqrt" + t,
         [](T a) { return approximate(a, [](H x) { return std::sqrt(x); }); });
  define("rsq" + t, [](T a) {
    return approximate(a, [](f64 x) { return 1 / std::sqrt(x); });
  });
  if constexpr (sizeof(T) < 8) {
    define("exp" + t, [](T a) { return approximate(a, exp2f); });
    define("log" + t, [](T a) { return approximate(a, log2f); });
    define("sin" + t, [](T a) { return T(std::sin(toRadians(a))); });
    define("cos" + t, [](T a) { return T(std::cos(toRadians(a))); });
  }

  define("div_fixup" + t,
         [](T a, T b, T c) { return Division<T>::fixUp(a, b, c); });
  if constexpr (sizeof(T) > 2) {
    define("div_scale" + t,
           [](T a, T b, T c) { return Division<T>::scaleOperand(a, b, c); });
    define("div_fmas" + t, [](T a, T b, T c, bool vcc) {
      return Division<T>::multiplyAddAndUnscale(a, b, c, vcc);
    });
  }

  define("cmp" + t,
         [](T a, T b, u32 relation) { return (relate(a, b) & relation) != 0; });
  define("cmp_class" + t, [](T a, Exponent classes) {
    return (classes >> classify(a) & 1) != 0;
  });
  // The `clamp` modifier.
  define("clamp" + t, [](T a) -> T { return a > 1 ? T(1) : a > 0 ? a : T(0); });
}

void LaneTable::defineConversions() {
  define("cvt_f16_f32", [](f32 a) { return f16(a); });
  define("cvt_f32_f16", [](f16 a) { return f32(a); });
  define("cvt_hi_f32_f16",
         [](u32 a) { return f32(std::bit_cast<f16>(u16(a >> 16))); });
  define("cvt_f32_bf16", [](u16 a) { return u32(a) << 16; });
  define("cvt_f32_f64", [](f64 a) { return f32(a); });
  define("cvt_f64_f32", [](f32 a) { return f64(a); });
  define("cvt_pk_f16_f32", [](f32 a, f32 b) {
    return Fields(f16(a)).bits | u32(Fields(f16(b)).bits) << 16;
  });
  define("cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", [](f32 a, f32 b) {
    return truncateToF16(a) | truncateToF16(b) << 16;
  });
  define("cvt_pk_bf16_f32",
         [](f32 a, f32 b) { return roundToBf16(a) | roundToBf16(b) << 16; });
  define("pack_b32_f16", [](f16 a, f16 b) {
    return Fields(a).bits | u32(Fields(b).bits) << 16;
  });

  define("cvt_f16_i16", [](i16 a) { return f16(a); });
  define("cvt_f16_u16", [](u16 a) { return f16(a); });
  define("cvt_f32_i32", [](i32 a) { return f32(a); });
  define("cvt_f32_u32", [](u32 a) { return f32(a); });
  define("cvt_f64_i32", [](i32 a) { return f64(a); });
  define("cvt_f64_u32", [](u32 a) { return f64(a); });
  define("cvt_f32_ubyte0", [](u32 a) { return f32(u8(a)); });
  define("cvt_f32_ubyte1", [](u32 a) { return f32(u8(a >> 8)); });
  define("cvt_f32_ubyte2", [](u32 a) { return f32(u8(a >> 16)); });
  define("cvt_f32_ubyte3", [](u32 a) { return f32(u8(a >> 24)); });
  define("cvt_i16_f16", [](f16 a) { return convertToInteger<i16>(a); });
  define("cvt_u16_f16", [](f16 a) { return convertToInteger<u16>(a); });
  define("cvt_i32_f32", [](f32 a) { return convertToInteger<i32>(a); });
  define("cvt_u32_f32", [](f32 a) { return convertToInteger<u32>(a); });
  define("cvt_i32_f64", [](f64 a) { return convertToInteger<i32>(a); });
  define("cvt_u32_f64", [](f64 a) { return convertToInteger<u32>(a); });
}

void LaneTable::defineFloats() {
  defineFloatType<f16>();
  defineFloatType<f32>();
  defineFloatType<f64>();
  defineConversions();
  // CDNA2's older multiply-add rounds twice and knows no denormals.
  define("mad_f32 mac_f32 madak_f32 madmk_f32", [](f32 a, f32 b, f32 c) {
    return flush(flush(flush(a) * flush(b)) + flush(c));
  });
  define("fma_mix_f32", [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); });
  define("fma_mixlo_f16 fma_mixhi_f16",
         [](f32 a, f32 b, f32 c) { return f16(std::fma(a, b, c)); });
}
