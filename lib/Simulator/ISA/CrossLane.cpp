//===- CrossLane.cpp - Instructions that move data between lanes ----------===//

#include "ISA/Decoder.h"

using namespace ingot::sim;
using namespace llvm;

namespace {
/// A 32-bit operand of any kind, read a lane at a time.
class AnySource {
public:
  explicit AnySource(const Operand &operand)
      : scalar(operand, Type::Int32), isVector(operand.isVector()) {}

  u32 read(Wave &wave, unsigned lane) const {
    return isVector ? wave.getRow(scalar.index)[lane] : wave.read<u32>(scalar);
  }

private:
  ScalarSource scalar;
  bool isVector;
};
} // namespace

/// Sets each active lane of `destination` to `function(wave, lane)`.
template <typename Function>
static Action forActiveLanes(const Operand &destination, Function function) {
  return [=, to = destination.index](Wave &wave) {
    Row values = {};
    forEachActiveLane(wave.getExec(), [&](unsigned lane) {
      values[lane] = function(wave, lane);
    });
    wave.writeRow(to, values.data(), wave.getExec());
  };
}

/// The LDS crossbar reads zero from an inactive lane.
static u32 readActiveLane(Wave &wave, const AnySource &source, unsigned lane) {
  return hasLane(wave.getExec(), lane) ? source.read(wave, lane) : 0;
}

static Action decodeSwizzle(Decoding &decoding) {
  // The printer spells the pattern out; the first half-word encodes it.
  decoding.take("offset");
  u32 pattern = decoding.firstWord & 0xffff;
  bool isQuad = pattern >> 8 == 0x80;
  if (pattern >> 15 && !isQuad)
    return {};
  return forActiveLanes(
      decoding.operands[0],
      [=, source = AnySource(decoding.operands[1])](Wave &wave, unsigned lane) {
        unsigned from = isQuad
                            ? (lane & -4) | (pattern >> 2 * (lane % 4) & 3)
                            : ((lane & (pattern | 32)) | (pattern >> 5 & 31)) ^
                                  (pattern >> 10 & 31);
        return readActiveLane(wave, source, from);
      });
}

static Action decodeBackwardPermute(Decoding &decoding) {
  return forActiveLanes(
      decoding.operands[0],
      [offset = decoding.takeInteger("offset"),
       address = AnySource(decoding.operands[1]),
       source = AnySource(decoding.operands[2])](Wave &wave, unsigned lane) {
        unsigned from = (address.read(wave, lane) + offset) / 4 % wave.size;
        return readActiveLane(wave, source, from);
      });
}

/// Each lane picks, by four bits of two scalars, a lane of its own row of 16 or
/// of the other.
static Action decodeRowPermute(Decoding &decoding, unsigned otherRow) {
  SmallVector<int, 8> options = decoding.takeList("op_sel");
  ArrayRef<Operand> operands = decoding.operands;
  return forActiveLanes(
      operands[0],
      [=, readsInactive = options[0], readsZero = options[1],
       old = AnySource(operands[0]), source = AnySource(operands[1]),
       selectors = std::array{AnySource(operands[2]), AnySource(operands[3])}](
          Wave &wave, unsigned lane) {
        u32 selector = selectors[lane / 8 % 2].read(wave, 0) >> 4 * (lane % 8);
        unsigned from = ((lane & -16) ^ otherRow) + selector % 16;
        if (readsInactive || hasLane(wave.getExec(), from))
          return source.read(wave, from);
        return readsZero ? 0 : old.read(wave, lane);
      });
}

/// Swaps the odd groups of `width` lanes of one register with the even groups
/// of another.
static Action decodeLaneSwap(Decoding &decoding, unsigned width) {
  return [=, first = decoding.operands[0].index,
          second = decoding.operands[1].index](Wave &wave) {
    if (wave.getExec() != wave.getAllLanes())
      return wave.fail("a lane swap is only simulated with all lanes active");
    for (unsigned lane = 0; lane < wave.size; lane += 2 * width)
      for (unsigned i = lane; i < lane + width; ++i)
        std::swap(wave.getRow(first)[i + width], wave.getRow(second)[i]);
  };
}

/// Counts the bits of half a mask that belong to earlier lanes.
static Action decodeMaskedCount(Decoding &decoding, unsigned firstLane) {
  return forActiveLanes(
      decoding.operands[0],
      [=, mask = AnySource(decoding.operands[1]),
       addend = AnySource(decoding.operands[2])](Wave &wave, unsigned lane) {
        u32 earlier = maskTrailingOnes<LaneMask>(lane) >> firstLane;
        return std::popcount(mask.read(wave, lane) & earlier) +
               addend.read(wave, lane);
      });
}

Action ingot::sim::decodeCrossLane(Decoding &decoding) {
  StringRef name = decoding.mnemonic;
  ArrayRef<Operand> operands = decoding.operands;
  if (name == "v_readfirstlane_b32")
    return [to = operands[0].index, from = AnySource(operands[1])](Wave &wave) {
      wave.write(to, from.read(wave, std::countr_zero(wave.getExec()) % 64));
    };
  if (name == "v_readlane_b32")
    return [to = operands[0].index, from = AnySource(operands[1]),
            lane = AnySource(operands[2])](Wave &wave) {
      wave.write(to, from.read(wave, lane.read(wave, 0) % wave.size));
    };
  if (name == "v_writelane_b32")
    return [to = operands[0].index, from = AnySource(operands[1]),
            lane = AnySource(operands[2])](Wave &wave) {
      wave.getRow(to)[lane.read(wave, 0) % wave.size] = from.read(wave, 0);
    };
  if (name == "v_mbcnt_lo_u32_b32" || name == "v_mbcnt_hi_u32_b32")
    return decodeMaskedCount(decoding, name.contains("hi") ? 32 : 0);
  if (name == "v_permlane16_b32" || name == "v_permlanex16_b32")
    return decodeRowPermute(decoding, name.contains('x') ? 16 : 0);
  if (name == "v_permlane16_swap_b32" || name == "v_permlane32_swap_b32")
    return decodeLaneSwap(decoding, name.contains("16") ? 16 : 32);
  if (name != "ds_swizzle_b32" && name != "ds_bpermute_b32")
    return {};
  decoding.instruction.unit = Unit::Lds;
  decoding.loadInto(Queue::Lds, operands[0]);
  return name == "ds_swizzle_b32" ? decodeSwizzle(decoding)
                                  : decodeBackwardPermute(decoding);
}
