//===- VectorInteger.cpp - The vector unit's integer operations -----------===//

#include "ISA/IntegerMath.h"
#include "ISA/LaneFunction.h"

using namespace ingot::sim;
using namespace llvm;
using std::max;
using std::min;

static u32 low24(u32 value) { return value & 0xffffff; }
static i64 signed24(u32 value) { return SignExtend32<24>(value); }

/// Picks each byte of the result from the eight bytes of `high` and `low`.
static u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  u64 bytes = u64(high) << 32 | low;
  u32 result = 0;
  for (u32 shift = 0; shift < 32; shift += 8) {
    u32 selector = u8(selectors >> shift);
    // 8 to 11 spread the sign of a 16-bit word; 12 is zero; more is all ones.
    u32 byte = selector < 8    ? bytes >> 8 * selector
               : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                               : -u64(selector > 12);
    result |= u32(u8(byte)) << shift;
  }
  return result;
}

/// Applies the Boolean function with the truth table `table` to each bit.
static u32 applyTruthTable(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row)
    result |= -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) &
              (row & 1 ? c : ~c);
  return result;
}

template <typename T> void LaneTable::defineIntegerType() {
  using Amount = std::conditional_t<sizeof(T) == 2, u16, u32>;
  std::string n = utostr(bitWidth<T>);
  std::string t = (std::is_signed_v<T> ? "_i" : "_u") + n;
  define("cmp" + t,
         [](T a, T b, u32 relation) { return (relate(a, b) & relation) != 0; });
  define((std::is_signed_v<T> ? "ashrrev_i" : "lshrrev_b") + n,
         [](Amount a, T b) { return shiftRight(b, a); });
  if constexpr (!std::is_signed_v<T>)
    define("lshlrev_b" + n, [](Amount a, T b) { return shiftLeft(b, a); });
  if constexpr (sizeof(T) < 8) {
    define("add" + t, [](T a, T b) -> T { return u32(a) + b; });
    define("sub" + t, [](T a, T b) -> T { return u32(a) - b; });
    define("subrev" + t, [](T a, T b) -> T { return u32(b) - a; });
    define("add" + t + "_clamp",
           [](T a, T b) { return saturate<T>(i64(a) + b); });
    define("sub" + t + "_clamp",
           [](T a, T b) { return saturate<T>(i64(a) - b); });
    define("min" + t, [](T a, T b) { return min(a, b); });
    define("max" + t, [](T a, T b) { return max(a, b); });
    define("min3" + t, [](T a, T b, T c) { return min(min(a, b), c); });
    define("max3" + t, [](T a, T b, T c) { return max(max(a, b), c); });
    define("minmax" + t, [](T a, T b, T c) { return max(min(a, b), c); });
    define("maxmin" + t, [](T a, T b, T c) { return min(max(a, b), c); });
    define("med3" + t,
           [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); });
  }
}

void LaneTable::defineIntegerArithmetic() {
  define("add_co_u32", [](u32 a, u32 b) { return addWithCarry(a, b, false); });
  define("sub_co_u32",
         [](u32 a, u32 b) { return subtractWithBorrow(a, b, false); });
  define("subrev_co_u32",
         [](u32 a, u32 b) { return subtractWithBorrow(b, a, false); });
  define("addc_co_u32 add_co_ci_u32",
         [](u32 a, u32 b, bool c) { return addWithCarry(a, b, c); });
  define("subb_co_u32 sub_co_ci_u32",
         [](u32 a, u32 b, bool c) { return subtractWithBorrow(a, b, c); });
  define("subbrev_co_u32 subrev_co_ci_u32",
         [](u32 a, u32 b, bool c) { return subtractWithBorrow(b, a, c); });
  define("add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  define("xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  define("lshl_add_u32",
         [](u32 a, u32 b, u32 c) { return shiftLeft(a, b) + c; });
  define("add_lshl_u32",
         [](u32 a, u32 b, u32 c) { return shiftLeft(a + b, c); });
  // Shifts of more than 4 are not supported, and act as 0.
  define("lshl_add_u64",
         [](u64 a, u32 b, u64 c) { return (b % 8 > 4 ? a : a << b % 8) + c; });

  define("mul_lo_u16", [](u16 a, u16 b) -> u16 { return u32(a) * b; });
  define("mul_lo_u32", [](u32 a, u32 b) { return a * b; });
  define("mul_hi_u32", [](u32 a, u32 b) { return multiplyHigh(a, b); });
  define("mul_hi_i32", [](i32 a, i32 b) { return multiplyHigh(a, b); });
  define("mul_u32_u24", [](u32 a, u32 b) { return low24(a) * low24(b); });
  define("mul_i32_i24",
         [](u32 a, u32 b) -> u32 { return signed24(a) * signed24(b); });
  define("mul_hi_u32_u24",
         [](u32 a, u32 b) { return multiplyHigh(low24(a), low24(b)); });
  define("mul_hi_i32_i24",
         [](u32 a, u32 b) -> u32 { return signed24(a) * signed24(b) >> 32; });
  define("mad_u16 mad_i16 mad_legacy_u16 mad_legacy_i16",
         [](u16 a, u16 b, u16 c) -> u16 { return u32(a) * b + c; });
  define("mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32(a) * b + c; });
  define("mad_i32_i16", [](i16 a, i16 b, u32 c) { return a * b + c; });
  define("mad_u32_u24",
         [](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; });
  define("mad_i32_i24", [](u32 a, u32 b, u32 c) -> u32 {
    return signed24(a) * signed24(b) + c;
  });
  define("mad_u64_u32 mad_co_u64_u32", [](u32 a, u32 b, u64 c) {
    u64 sum = u64(a) * b + c;
    return Flagged<u64>{sum, sum < c};
  });
  define("mad_i64_i32 mad_co_i64_i32", [](i32 a, i32 b, i64 c) {
    __int128 sum = __int128(i64(a) * b) + c;
    return Flagged<i64>{i64(sum), sum < 0};
  });
}

void LaneTable::defineBitOperations() {
  define("mov_b16", [](u16 a) { return a; });
  define("mov_b32 accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32",
         [](u32 a) { return a; });
  define("mov_b64", [](u64 a) { return a; });
  define("cndmask_b16", [](u16 a, u16 b, bool c) { return c ? b : a; });
  define("cndmask_b32", [](u32 a, u32 b, bool c) { return c ? b : a; });
  define("not_b16", [](u16 a) -> u16 { return ~a; });
  define("and_b16", [](u16 a, u16 b) -> u16 { return a & b; });
  define("or_b16", [](u16 a, u16 b) -> u16 { return a | b; });
  define("xor_b16", [](u16 a, u16 b) -> u16 { return a ^ b; });
  define("not_b32", [](u32 a) { return ~a; });
  define("and_b32", [](u32 a, u32 b) { return a & b; });
  define("or_b32", [](u32 a, u32 b) { return a | b; });
  define("xor_b32", [](u32 a, u32 b) { return a ^ b; });
  define("xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  define("or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  define("xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  define("and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  define("lshl_or_b32",
         [](u32 a, u32 b, u32 c) { return shiftLeft(a, b) | c; });
  define("bitop3_b16", [](u16 a, u16 b, u16 c, u32 table) -> u16 {
    return applyTruthTable(a, b, c, table);
  });
  define("bitop3_b32", [](u32 a, u32 b, u32 c, u32 table) {
    return applyTruthTable(a, b, c, table);
  });

  define("bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); });
  define("bfm_b32", [](u32 a, u32 b) { return makeField(a, b); });
  define("bfe_u32",
         [](u32 a, u32 b, u32 c) { return extractField(a, b, c % 32); });
  define("bfe_i32",
         [](i32 a, u32 b, u32 c) { return extractField(a, b, c % 32); });
  define("alignbit_b32", [](u32 a, u32 b, u16 c) -> u32 {
    return (u64(a) << 32 | b) >> c % 32;
  });
  define("alignbyte_b32", [](u32 a, u32 b, u16 c) -> u32 {
    return (u64(a) << 32 | b) >> 8 * (c % 4);
  });
  define("perm_b32", [](u32 a, u32 b, u32 c) { return permuteBytes(a, b, c); });
  define("cvt_u32_u16", [](u16 a) -> u32 { return a; });
  define("cvt_i32_i16", [](i16 a) -> i32 { return a; });

  define("bfrev_b32", [](u32 a) { return reverseBits(a); });
  define("bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
  define("ffbl_b32 ctz_i32_b32", [](u32 a) { return findLowestBit(a); });
  define("ffbh_u32 clz_i32_u32", [](u32 a) { return findHighestBit(a); });
  define("ffbh_i32 cls_i32", [](i32 a) { return findEndOfSign(a); });
}

void LaneTable::defineIntegers() {
  defineIntegerType<i16>();
  defineIntegerType<u16>();
  defineIntegerType<i32>();
  defineIntegerType<u32>();
  defineIntegerType<i64>();
  defineIntegerType<u64>();
  defineIntegerArithmetic();
  defineBitOperations();
}
