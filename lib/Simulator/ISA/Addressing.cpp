//===- Addressing.cpp - Where each lane of a memory instruction points ----===//

#include "ISA/Addressing.h"

using namespace ingot::sim;
using namespace llvm;

Addressing::Addressing(Decoding &decoding, Space space, const Operand &vector,
                       ArrayRef<Operand> scalars)
    : space(space), vector(vector), offset(decoding.takeInteger("offset")) {
  decoding.take("offen");
  if (!scalars.empty())
    base = ScalarSource(scalars.front(), Type::UInt64);
  if (space == Space::Buffer)
    scalarOffset = ScalarSource(scalars.back(), Type::Int32);
}

/// A raw buffer's range check is the same on every chip. The lane's offset and
/// the instruction's are added modulo 2^32, and the scalar offset is added
/// without wrapping. Each dword that does not end within the size reads as
/// zero and is not written.
bool Addressing::resolveBuffer(Wave &wave, const u32 *offsets, unsigned bytes,
                               LaneAddresses &result) const {
  auto [low, high, numRecords, flags] =
      wave.read<std::array<u32, 4>>(base.index);
  u64 start = low | u64(u16(high)) << 32, size = numRecords;
  u64 uniform = wave.read<u32>(scalarOffset);
  bool isCDNA = wave.group.program.chip.isCDNA();
  // A descriptor that adds the lane's id is how CDNA2 reaches scratch.
  result.isScratch = isCDNA && flags >> 23 & 1;
  if (result.isScratch) {
    start = 0;
    size = UINT64_MAX;
    uniform /= wave.size;
  } else {
    bool hasFormat = isCDNA ? flags >> 15 & 15 : flags >> 12 & 63;
    bool isSwizzled = high >> (isCDNA ? 31 : 30);
    // RDNA chooses its check: 2 only refuses an empty buffer, and 3 is raw.
    unsigned check = isCDNA ? 3 : flags >> 28 & 3;
    if (!base.isRegister || !hasFormat || isSwizzled || flags >> 30 ||
        check < 2) {
      wave.fail(
          "the descriptor is not that of a raw buffer with a data format");
      return false;
    }
    if (check == 2 && size)
      size = UINT64_MAX;
  }

  unsigned unit = std::min(bytes, 4u);
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    u64 position = u32(offsets[lane] + offset) + uniform;
    u64 room = position < size ? (size - position) & -u64(unit) : 0;
    result.addresses[lane] = start + position;
    result.lengths[lane] = std::min<u64>(room, bytes);
    result.lanes &= ~(LaneMask(room == 0) << lane);
  }
  return true;
}

bool Addressing::resolve(Wave &wave, unsigned bytes,
                         LaneAddresses &result) const {
  static constexpr Row zeros = {};
  const u32 *low = vector.isVector() ? wave.getRow(vector.index) : zeros.data();
  result.lanes = wave.getExec();
  if (space == Space::Buffer)
    return resolveBuffer(wave, low, bytes, result);

  const u32 *high = vector.count == 2 ? low + wave.size : zeros.data();
  result.isScratch = space == Space::Scratch;
  result.lengths.fill(bytes);
  u64 start = wave.read<u64>(base) + offset;
  u64 mask = result.isScratch ? UINT32_MAX : UINT64_MAX;
  forEachLane(wave.size, [&](size_t lane) {
    result.addresses[lane] =
        (start + (low[lane] | u64(high[lane]) << 32)) & mask;
  });
  return true;
}
