//===- Matrix.cpp - MFMA and WMMA -----------------------------------------===//
//
// Products are added to the accumulator in order of k, with one rounding each.
// The hardware's order is not documented, so last bits may differ.
//
//===----------------------------------------------------------------------===//

#include "ISA/Decoder.h"
#include "ISA/MatrixLayout.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace ingot::sim;
using namespace llvm;

namespace {
enum class Element { F32, F16, BF16, I8, U8, FP8, BF8, FP8Fnuz, BF8Fnuz };

/// Every lane-major operand is at most this many elements.
constexpr unsigned maxElements = 1024;

/// Inputs are widened to f32. That is exact for integers too: their sums stay
/// below 2^24 until they are added to the accumulator.
struct alignas(64) Matrix : std::array<f32, maxElements> {};

/// Layouts keep runs of this many columns in neighbouring lanes.
constexpr unsigned runLength = 16;

struct Input {
  unsigned firstRegister;
  Element element;
};

/// Where the rows of a matrix lie among an operand's unpacked elements, in
/// which element `e` of lane `l` has position `e * waveSize + l`.
class Arrangement {
public:
  template <typename Locate>
  Arrangement(unsigned rows, unsigned columns, unsigned waveSize,
              Locate locate) {
    for (unsigned i = 0; i < rows * columns; ++i) {
      auto [lane, element] = locate(i / columns, i % columns);
      positions.push_back(element * waveSize + lane);
      hasRuns &= i % runLength == 0 || positions[i] == positions[i - 1] + 1;
    }
  }

  /// Calls `copy(index in the matrix, position, bytes)` to cover the matrix.
  template <typename Copy>
  [[gnu::always_inline]] void forEachRun(Copy copy) const {
    if (hasRuns)
      for (size_t i = 0; i < positions.size(); i += runLength)
        copy(i, positions[i], 4 * runLength);
    else
      for (size_t i = 0; i < positions.size(); ++i)
        copy(i, positions[i], 4);
  }

private:
  std::vector<u16> positions;
  bool hasRuns = true;
};

struct MatrixInstruction {
  void operator()(Wave &wave) const;

  template <unsigned Size> void execute(Wave &wave) const;
  void load(Wave &wave, const Input &input, Matrix &matrix) const;

  MatrixShape shape;
  Input a, b;
  unsigned numInputRegisters;
  Operand c, d;
  bool isInteger;
  Arrangement inputs, results;
};
} // namespace

static std::array<f32, 256> tabulate(const fltSemantics &semantics) {
  std::array<f32, 256> values;
  for (auto [bits, value] : enumerate(values))
    value = APFloat(semantics, APInt(8, bits)).convertToFloat();
  return values;
}

/// Widens each `Bits`-bit element of some registers by `convert`.
template <unsigned Bits, typename Convert>
static void unpack(const u32 *registers, unsigned count, unsigned waveSize,
                   Matrix &elements, Convert convert) {
  withHostVectors([=, &elements] {
    f32 *__restrict to = elements.data();
    for (unsigned i = 0; i < count; ++i) {
      const u32 *__restrict from = registers + i * waveSize;
      for (unsigned shift = 0; shift < 32; shift += Bits, to += waveSize)
        forEachLane(waveSize, [=](size_t lane) {
          to[lane] = convert(from[lane] >> shift);
        });
    }
  });
}

/// Fills `matrix` with B, or with the transpose of A.
void MatrixInstruction::load(Wave &wave, const Input &input,
                             Matrix &matrix) const {
  Matrix elements;
  auto widen = [&]<unsigned Bits>(auto convert) {
    unpack<Bits>(wave.getRow(input.firstRegister), numInputRegisters, wave.size,
                 elements, convert);
  };
  // CDNA2 flushes denormal 16-bit inputs to zero.
  auto flush = [isKept = shape.family != Family::CDNA2](u32 x, u32 exponent) {
    return isKept || x & exponent ? x : x & 0x8000;
  };
  static const std::array<f32, 256> tables[] = {
      tabulate(APFloat::Float8E4M3FN()), tabulate(APFloat::Float8E5M2()),
      tabulate(APFloat::Float8E4M3FNUZ()), tabulate(APFloat::Float8E5M2FNUZ())};
  switch (input.element) {
  case Element::F32:
    widen.operator()<32>([](u32 x) { return std::bit_cast<f32>(x); });
    break;
  case Element::F16:
    widen.operator()<16>(
        [=](u32 x) { return f32(std::bit_cast<f16>(u16(flush(x, 0x7c00)))); });
    break;
  case Element::BF16:
    widen.operator()<16>(
        [=](u32 x) { return std::bit_cast<f32>(flush(x, 0x7f80) << 16); });
    break;
  case Element::I8:
    widen.operator()<8>([](u32 x) { return f32(i8(x)); });
    break;
  case Element::U8:
    widen.operator()<8>([](u32 x) { return f32(u8(x)); });
    break;
  default:
    widen.operator()<8>(
        [&table = tables[int(input.element) - int(Element::FP8)]](u32 x) {
          return table[u8(x)];
        });
  }
  withHostVectors([&] {
    inputs.forEachRun([&](size_t index, size_t position, size_t bytes) {
      memcpy(&matrix[index], &elements[position], bytes);
    });
  });
}

/// Adds the product of `a` transposed and `b` to `sums`.
template <unsigned Size>
static void multiply(const Matrix &a, const Matrix &b, Matrix &sums,
                     unsigned depth) {
  // A block of sums that fits in the host's registers.
  using Run = f32 __attribute__((vector_size(4 * runLength)));
  constexpr unsigned blockRows = 4;
  withHostVectors([&, depth] {
    for (unsigned row = 0; row < Size; row += blockRows) {
      for (unsigned column = 0; column < Size; column += runLength) {
        Run block[blockRows], factors;
        for (unsigned i = 0; i < blockRows; ++i)
          memcpy(&block[i], &sums[(row + i) * Size + column], sizeof(Run));
        for (size_t k = 0; k < depth; ++k) {
          memcpy(&factors, &b[k * Size + column], sizeof(Run));
          for (unsigned i = 0; i < blockRows; ++i)
            block[i] = __builtin_elementwise_fma(a[k * Size + row + i] - Run{},
                                                 factors, block[i]);
        }
        for (unsigned i = 0; i < blockRows; ++i)
          memcpy(&sums[(row + i) * Size + column], &block[i], sizeof(Run));
      }
    }
  });
}

template <unsigned Size> void MatrixInstruction::execute(Wave &wave) const {
  constexpr unsigned count = Size * Size;
  Matrix lhs, rhs, sums;
  load(wave, a, lhs);
  load(wave, b, rhs);
  alignas(64) std::array<u32, count> accumulators;
  u32 *result = wave.getRow(d.index);
  withHostVectors([&] {
    if (c.isVector())
      results.forEachRun([&, addend = wave.getRow(c.index)](
                             size_t index, size_t position, size_t bytes) {
        memcpy(&accumulators[index], &addend[position], bytes);
      });
    else
      accumulators.fill(wave.read<u32>(ScalarSource(c, Type::Int32)));
    for (unsigned i = 0; i < count; ++i)
      sums[i] = isInteger ? 0 : std::bit_cast<f32>(accumulators[i]);
  });
  multiply<Size>(lhs, rhs, sums, shape.depth);
  withHostVectors([&] {
    if (isInteger)
      for (unsigned i = 0; i < count; ++i)
        sums[i] = std::bit_cast<f32>(accumulators[i] + i32(sums[i]));
    results.forEachRun([&](size_t index, size_t position, size_t bytes) {
      memcpy(&result[position], &sums[index], bytes);
    });
  });
}

void MatrixInstruction::operator()(Wave &wave) const {
  if (wave.group.sanitize && wave.getExec() != wave.getAllLanes())
    return wave.fail("a matrix instruction runs with some lanes disabled");
  if (shape.family == Family::RDNA3 && wave.group.sanitize) {
    for (const Input &input : {a, b}) {
      for (unsigned i = 0; i < numInputRegisters; ++i) {
        const u32 *row = wave.getRow(input.firstRegister + i);
        if (!std::equal(row, row + 16, row + 16))
          return wave.fail("lanes 16 to 31 of a WMMA input do not repeat "
                           "lanes 0 to 15");
      }
    }
  }
  shape.size == 16 ? execute<16>(wave) : execute<32>(wave);
}

static Element parseElement(StringRef name, Family family, bool isSigned) {
  bool isFnuz = family == Family::CDNA3;
  return StringSwitch<Element>(name)
      .Case("f32", Element::F32)
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Case("i8", Element::I8)
      .Case("iu8", isSigned ? Element::I8 : Element::U8)
      .Case("fp8", isFnuz ? Element::FP8Fnuz : Element::FP8)
      .Default(isFnuz ? Element::BF8Fnuz : Element::BF8);
}

/// Returns how long the instruction holds its pipe.
static unsigned countCycles(const MatrixShape &shape, unsigned inputRegisters) {
  if (shape.family == Family::RDNA3)
    return 32;
  if (shape.family == Family::RDNA4)
    return 4 * inputRegisters;
  bool isSlow = shape.family == Family::CDNA2 || shape.inputBits == 32;
  return shape.size * (isSlow ? 2 : 1);
}

Action ingot::sim::decodeMatrix(Decoding &decoding) {
  static const Regex syntax("^v_(mfma|wmma)_([fi])32_(16x16|32x32)x([0-9]+)_?"
                            "(f32|f16|bf16|i8|iu8|fp8|bf8)(_1k|_(fp8|bf8))?$");
  SmallVector<StringRef> parts;
  if (!decoding.mnemonic.contains('x') ||
      !syntax.match(decoding.mnemonic, &parts))
    return {};
  const ChipModel &chip = decoding.program.chip;
  ArrayRef<Operand> operands = decoding.operands;
  StringRef typeA = parts[5], typeB = parts[7].empty() ? typeA : parts[7];
  MatrixShape shape{chip.family, parts[3] == "16x16" ? 16u : 32u, 0,
                    typeA == "f32"           ? 32u
                    : typeA.ends_with("f16") ? 16u
                                             : 8u};
  to_integer(parts[4], shape.depth);
  // A larger result would hold several independent blocks.
  unsigned waveSize = chip.getWaveSize();
  if (operands[0].count * waveSize != shape.size * shape.size ||
      !operands[1].isVector() || !operands[2].isVector())
    return {};

  SmallVector<int, 8> isSigned(2, true);
  if (typeA == "iu8")
    isSigned = decoding.takeList("neg_lo");
  decoding.instruction.matrixCycles = countCycles(shape, operands[1].count);
  return MatrixInstruction{
      shape,
      {operands[1].index, parseElement(typeA, chip.family, isSigned[0])},
      {operands[2].index, parseElement(typeB, chip.family, isSigned[1])},
      operands[1].count,
      operands[3],
      operands[0],
      parts[2] == "i",
      Arrangement(shape.depth, shape.size, waveSize,
                  [&](unsigned k, unsigned index) {
                    return locateInput(shape, index, k);
                  }),
      Arrangement(shape.size, shape.size, waveSize,
                  [&](unsigned row, unsigned column) {
                    return locateResult(shape, row, column);
                  })};
}
