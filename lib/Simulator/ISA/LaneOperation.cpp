//===- LaneOperation.cpp - A lane function bound to its operands ----------===//

#include "ISA/LaneOperation.h"

using namespace ingot::sim;

const LaneTable &LaneTable::getInstance() {
  static const LaneTable table = [] {
    LaneTable result;
    result.defineIntegers();
    result.defineFloats();
    result.defineDots();
    return result;
  }();
  return table;
}

/// Puts `function` of each of `values` in `row`, which may be the same.
template <typename Function>
static const u32 *mapLanes(Row &row, const u32 *values, unsigned size,
                           Function function) {
  withHostVectors([=, to = row.data()] {
    forEachLane(size, [=](size_t lane) { to[lane] = function(values[lane]); });
  });
  return row.data();
}

static const u32 *broadcast(Row &row, u32 value) {
  withHostVectors([=, &row] { row.fill(value); });
  return row.data();
}

static const u32 *expandMask(Row &row, LaneMask mask) {
  withHostVectors([=, &row] {
    for (unsigned first = 0; first < maxWaveSize; first += 32)
      for (unsigned lane = 0; lane < 32; ++lane)
        row[first + lane] = u32(mask >> first) & 1u << lane;
  });
  return row.data();
}

static LaneMask compressMask(const Row &flags, unsigned size) {
  LaneMask mask = 0;
  withHostVectors([&] {
    for (unsigned first = 0; first < size; first += 32) {
      u32 bits = 0;
      for (unsigned lane = 0; lane < 32; ++lane)
        bits |= -flags[first + lane] & 1u << lane;
      mask |= LaneMask(bits) << first;
    }
  });
  return mask;
}

/// Gathers `values` into `row`, and drops from `lanes` those not to be written.
static const u32 *applyShuffle(const LaneShuffle &shuffle, Row &row,
                               const u32 *values, LaneMask &lanes) {
  LaneMask readable = shuffle.readsInactiveLanes ? ~LaneMask(0) : lanes;
  lanes &= shuffle.writtenLanes;
  row.fill(0);
  forEachActiveLane(lanes, [&](unsigned lane) {
    u8 from = shuffle.sourceLanes[lane];
    if (from != LaneShuffle::noLane && hasLane(readable, from))
      row[lane] = values[from];
    else if (!shuffle.readsZero)
      lanes ^= LaneMask(1) << lane;
  });
  return row.data();
}

namespace {
/// Room for a source that cannot be read in place.
struct SourceRows {
  Row low, high;
};
} // namespace

static LaneSource read(Wave &wave, const BoundSource &source,
                       SourceRows &rows) {
  if (source.vector) {
    const u32 *low = wave.getRow(*source.vector);
    return {low, low + wave.size};
  }
  u64 value = wave.read<u64>(source.scalar);
  if (source.type == Type::Bool)
    return {expandMask(rows.low, value)};
  return {broadcast(rows.low, value),
          is64Bit(source.type) ? broadcast(rows.high, value >> 32) : nullptr};
}

static void modify(LaneSource &lanes, const BoundSource &source,
                   SourceRows &rows, unsigned size) {
  auto [shift, width] = source.field;
  // A 16-bit function ignores the high half by itself.
  if (shift || width < (is16Bit(source.type) ? 16 : 32)) {
    u32 up = 32 - width - shift, down = 32 - width;
    lanes.low = source.signExtend
                    ? mapLanes(rows.low, lanes.low, size,
                               [=](u32 x) { return i32(x << up) >> down; })
                    : mapLanes(rows.low, lanes.low, size,
                               [=](u32 x) { return x << up >> down; });
  }
  if (source.widenFromF16)
    lanes.low = mapLanes(rows.low, lanes.low, size, [](u32 x) {
      return std::bit_cast<u32>(f32(std::bit_cast<f16>(u16(x))));
    });
  if (source.clearedBits | source.flippedBits) {
    bool isWide = is64Bit(source.type);
    const u32 *&signs = isWide ? lanes.high : lanes.low;
    signs = mapLanes(isWide ? rows.high : rows.low, signs, size,
                     [kept = ~source.clearedBits, flipped = source.flippedBits](
                         u32 x) { return (x & kept) ^ flipped; });
  }
}

LaneMask LaneOperation::compute(Wave &wave, LaneResults &results) const {
  LaneMask lanes = wave.getExec();
  SourceRows rows[maxLaneSources];
  LaneSource inputs[maxLaneSources];
  for (size_t i = 0; i < sources.size(); ++i) {
    inputs[i] = read(wave, sources[i], rows[i]);
    if (i == 0 && shuffle)
      inputs[i].low = applyShuffle(*shuffle, rows[i].low, inputs[i].low, lanes);
    modify(inputs[i], sources[i], rows[i], wave.size);
  }
  function->apply(inputs, results, wave.size);

  if (clamp) {
    rows[0] = {results.low, results.high};
    inputs[0] = {rows[0].low.data(), rows[0].high.data()};
    clamp->apply(inputs, results, wave.size);
  }
  return lanes;
}

void LaneOperation::commit(Wave &wave, LaneResults &results,
                           LaneMask lanes) const {
  for (unsigned scalar : flagDestinations) {
    if (scalar == sgpr::Scc)
      wave.scalars[scalar] = results.flags[0];
    else
      wave.writeMask(scalar, compressMask(results.flags, wave.size) & lanes);
  }
  if (destination.isScalar())
    wave.scalars[destination.index] = results.low[0];
  if (!destination.isVector())
    return;

  u32 bits = ~0u;
  if (field.width < 32) {
    u32 own = llvm::maskTrailingOnes<u32>(field.width) << field.shift;
    mapLanes(results.low, results.low.data(), wave.size,
             [own, shift = field.shift](u32 x) { return x << shift & own; });
    bits = zeroesOtherBits ? bits : own;
  }
  wave.writeRow(destination.index, results.low.data(), lanes, bits);
  if (is64Bit(function->result))
    wave.writeRow(destination.index + 1, results.high.data(), lanes);
}
