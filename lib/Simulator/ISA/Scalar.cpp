//===- Scalar.cpp - The scalar unit's integer instructions ----------------===//

#include "ISA/IntegerMath.h"

using namespace ingot::sim;
using namespace llvm;

namespace {
/// Builds an action from operands that start with the destination.
using Builder = Action (*)(ArrayRef<Operand>);

template <typename T> void writeResult(Wave &wave, unsigned to, T result) {
  wave.write(to, result);
}
void writeResult(Wave &wave, unsigned, bool scc) {
  wave.scalars[sgpr::Scc] = scc;
}
template <typename T>
void writeResult(Wave &wave, unsigned to, Flagged<T> result) {
  wave.write(to, result.value);
  wave.scalars[sgpr::Scc] = result.flag;
}

/// A `bool` parameter or result is SCC. The other parameters are the last
/// operands, so the destination is a source if there are no others left.
template <typename Function, typename... Sources>
Action build(ArrayRef<Operand> operands) {
  constexpr size_t numNamed = (!std::is_same_v<Sources, bool> + ...);
  if (operands.size() < numNamed)
    return {};
  const Operand *next = operands.end() - numNamed;
  std::array sources = {ScalarSource(
      std::is_same_v<Sources, bool> ? Operand::getScalar(sgpr::Scc) : *next++,
      getType<Sources>())...};
  return [sources, to = operands.front().index](Wave &wave) {
    std::apply(
        [&](const auto &...source) {
          writeResult(wave, to, Function()(wave.read<Sources>(source)...));
        },
        sources);
  };
}

struct ScalarTable : OpcodeTable<Builder> {
  ScalarTable();

  template <typename Function> void define(const Twine &names, Function) {
    add(names, getBuilder(&Function::operator()));
  }

private:
  template <typename Function, typename Result, typename... Sources>
  static Builder getBuilder(Result (Function::*)(Sources...) const) {
    return build<Function, Sources...>;
  }

  template <typename T, typename Function>
  void defineLogic(StringRef names, Function);
  template <typename T> void defineBitwise();
  template <typename T> void defineOrdered();
  void defineArithmetic();
};
} // namespace

/// Most results set SCC if they are not zero.
template <typename T> static Flagged<T> testZero(T value) {
  return {value, value != 0};
}

/// Defines the plain form and the one that applies to EXEC and saves it.
template <typename T, typename Function>
void ScalarTable::defineLogic(StringRef names, Function) {
  for (StringRef name : split(names, ' ')) {
    define("s_" + name + "_b" + Twine(bitWidth<T>),
           [](T a, T b) { return testZero<T>(Function()(a, b)); });
    add("s_" + name + "_saveexec_b" + Twine(bitWidth<T>),
        [](ArrayRef<Operand> operands) -> Action {
          return [to = operands[0].index,
                  from = ScalarSource(operands[1], getType<T>())](Wave &wave) {
            T old = wave.read<T>(sgpr::Exec);
            writeResult(wave, sgpr::Exec,
                        testZero<T>(Function()(wave.read<T>(from), old)));
            wave.write(to, old);
          };
        });
  }
}

template <typename T> void ScalarTable::defineBitwise() {
  using Signed = std::make_signed_t<T>;
  std::string n = std::to_string(bitWidth<T>);
  defineLogic<T>("and", [](T a, T b) { return a & b; });
  defineLogic<T>("or", [](T a, T b) { return a | b; });
  defineLogic<T>("xor", [](T a, T b) { return a ^ b; });
  defineLogic<T>("andn2 and_not1", [](T a, T b) { return a & ~b; });
  defineLogic<T>("orn2 or_not1", [](T a, T b) { return a | ~b; });
  defineLogic<T>("nand", [](T a, T b) { return ~(a & b); });
  defineLogic<T>("nor", [](T a, T b) { return ~(a | b); });
  defineLogic<T>("xnor", [](T a, T b) { return ~(a ^ b); });
  define("s_mov_b" + n, [](T a) { return a; });
  define("s_not_b" + n, [](T a) { return testZero<T>(~a); });
  define("s_cselect_b" + n, [](T a, T b, bool scc) { return scc ? a : b; });
  define("s_lshl_b" + n, [](T a, u32 b) { return testZero(shiftLeft(a, b)); });
  define("s_lshr_b" + n, [](T a, u32 b) { return testZero(shiftRight(a, b)); });
  define("s_ashr_i" + n,
         [](Signed a, u32 b) { return testZero(shiftRight(a, b)); });
  define("s_bfe_u" + n, [](T a, u32 b) {
    return testZero(extractField(a, b, b >> 16 & 127));
  });
  define("s_bfe_i" + n, [](Signed a, u32 b) {
    return testZero(extractField(a, b, b >> 16 & 127));
  });
  define("s_brev_b" + n, [](T a) { return reverseBits(a); });
  define("s_bcnt1_i32_b" + n, [](T a) { return testZero(std::popcount(a)); });
  define("s_ff1_i32_b" + n + " s_ctz_i32_b" + n,
         [](T a) { return findLowestBit(a); });
  define("s_flbit_i32_b" + n + " s_clz_i32_u" + n,
         [](T a) { return findHighestBit(a); });
  define("s_bitset0_b" + n, [](T a, u32 b) { return a & ~shiftLeft<T>(1, b); });
  define("s_bitset1_b" + n, [](T a, u32 b) { return a | shiftLeft<T>(1, b); });
  define("s_bitcmp0_b" + n, [](T a, u32 b) { return !(shiftRight(a, b) & 1); });
  define("s_bitcmp1_b" + n,
         [](T a, u32 b) { return !!(shiftRight(a, b) & 1); });
}

template <typename T> void ScalarTable::defineOrdered() {
  std::string type = (std::is_signed_v<T> ? "i" : "u") + utostr(bitWidth<T>);
  define("s_min_" + type,
         [](T a, T b) { return Flagged<T>{std::min(a, b), a < b}; });
  define("s_max_" + type,
         [](T a, T b) { return Flagged<T>{std::max(a, b), a > b}; });
  define("s_cmp_" + type,
         [](T a, T b, u32 relation) { return (relate(a, b) & relation) != 0; });
}

void ScalarTable::defineArithmetic() {
  define("s_add_u32 s_add_co_u32",
         [](u32 a, u32 b) { return addWithCarry(a, b, false); });
  define("s_sub_u32 s_sub_co_u32",
         [](u32 a, u32 b) { return subtractWithBorrow(a, b, false); });
  define("s_addc_u32 s_add_co_ci_u32",
         [](u32 a, u32 b, bool scc) { return addWithCarry(a, b, scc); });
  define("s_subb_u32 s_sub_co_ci_u32",
         [](u32 a, u32 b, bool scc) { return subtractWithBorrow(a, b, scc); });
  define("s_add_i32 s_add_co_i32 s_addk_i32 s_addk_co_i32", [](i32 a, i32 b) {
    return Flagged<u32>{u32(a) + b, !isInt<32>(i64(a) + b)};
  });
  define("s_sub_i32 s_sub_co_i32", [](i32 a, i32 b) {
    return Flagged<u32>{u32(a) - b, !isInt<32>(i64(a) - b)};
  });
  define("s_add_nc_u64", [](u64 a, u64 b) { return a + b; });
  define("s_sub_nc_u64", [](u64 a, u64 b) { return a - b; });
  define("s_mul_i32 s_mulk_i32", [](u32 a, u32 b) { return a * b; });
  define("s_mul_u64", [](u64 a, u64 b) { return a * b; });
  define("s_mul_hi_u32", [](u32 a, u32 b) { return multiplyHigh(a, b); });
  define("s_mul_hi_i32", [](i32 a, i32 b) { return multiplyHigh(a, b); });
  define("s_abs_i32", [](i32 a) { return testZero<u32>(std::abs(i64(a))); });
  define("s_absdiff_i32",
         [](u32 a, u32 b) { return testZero<u32>(std::abs(i64(i32(a - b)))); });
  static constexpr auto shiftAndAdd = [](u64 a, u32 amount, u32 b) {
    u64 sum = (a << amount) + b;
    return Flagged<u32>{u32(sum), sum >> 32 != 0};
  };
  define("s_lshl1_add_u32", [](u32 a, u32 b) { return shiftAndAdd(a, 1, b); });
  define("s_lshl2_add_u32", [](u32 a, u32 b) { return shiftAndAdd(a, 2, b); });
  define("s_lshl3_add_u32", [](u32 a, u32 b) { return shiftAndAdd(a, 3, b); });
  define("s_lshl4_add_u32", [](u32 a, u32 b) { return shiftAndAdd(a, 4, b); });
}

ScalarTable::ScalarTable() {
  defineBitwise<u32>();
  defineBitwise<u64>();
  defineOrdered<i32>();
  defineOrdered<u32>();
  defineOrdered<u64>();
  defineArithmetic();
  define("s_movk_i32", [](u32 a) { return a; });
  define("s_sext_i32_i8", [](u32 a) { return i32(i8(a)); });
  define("s_sext_i32_i16", [](u32 a) { return i32(i16(a)); });
  define("s_flbit_i32 s_cls_i32", [](i32 a) { return findEndOfSign(a); });
  define("s_bfm_b32", [](u32 a, u32 b) { return makeField(a, b); });
  define("s_pack_ll_b32_b16", [](u32 a, u32 b) { return u16(a) | b << 16; });
  define("s_pack_hl_b32_b16", [](u32 a, u32 b) { return a >> 16 | b << 16; });
  define("s_pack_lh_b32_b16",
         [](u32 a, u32 b) { return u16(a) | (b & 0xffff0000); });
  define("s_pack_hh_b32_b16",
         [](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); });
}

Action ingot::sim::decodeScalar(Decoding &decoding) {
  static const ScalarTable table;
  SmallVector<Operand, 5> operands = decoding.operands;
  auto [stem, rest] = decoding.mnemonic.substr(2).split('_');
  if (!decoding.mnemonic.starts_with("s_") || operands.empty())
    return {};
  // The forms with a 16-bit constant print it without its sign.
  if (stem.ends_with("k") && rest.ends_with("i32"))
    operands.back().integer = i16(operands.back().integer);

  const Builder *builder = table.get(decoding.mnemonic);
  if (stem == "cmp" || stem == "cmpk") {
    auto [name, type] = rest.split('_');
    std::optional<u32> relation = parseRelation(name);
    builder = relation ? table.get("s_cmp_" + type) : nullptr;
    operands.push_back(Operand::getInteger(relation.value_or(0)));
  }
  return builder ? (*builder)(operands) : Action();
}
