//===- LaneOperation.h - A lane function bound to its operands ------------===//

#ifndef INGOT_SIMULATOR_ISA_LANEOPERATION_H
#define INGOT_SIMULATOR_ISA_LANEOPERATION_H

#include "ISA/LaneFunction.h"

namespace ingot::sim {

/// Some bits of a 32-bit register.
struct BitField {
  static BitField getHalf(bool isHigh) { return {isHigh ? 16u : 0u, 16}; }

  u32 shift = 0, width = 32;
};

/// DPP: the first source comes from other lanes.
struct LaneShuffle {
  static constexpr u8 noLane = 255;

  std::array<u8, maxWaveSize> sourceLanes;
  LaneMask writtenLanes = 0;
  /// Whether a lane without a source reads zero instead of being skipped.
  bool readsZero;
  bool readsInactiveLanes;
};

struct BoundSource {
  Type type;
  std::optional<unsigned> vector;
  ScalarSource scalar;
  /// The steps between the register and the function, in order.
  BitField field;
  bool signExtend = false;
  bool widenFromF16 = false;
  u32 clearedBits = 0, flippedBits = 0;
};

struct LaneOperation {
  /// Reads the sources and fills `results`. Returns the lanes to be written.
  LaneMask compute(Wave &wave, LaneResults &results) const;
  void commit(Wave &wave, LaneResults &results, LaneMask lanes) const;

  const LaneFunction *function;
  llvm::SmallVector<BoundSource, 3> sources;
  std::optional<LaneShuffle> shuffle;
  /// Applied to a floating-point result, unless null.
  const LaneFunction *clamp = nullptr;

  /// A scalar destination takes the first lane's result.
  Operand destination;
  BitField field;
  bool zeroesOtherBits = false;
  /// The scalar registers that take the flags, as a lane mask or as SCC.
  llvm::SmallVector<unsigned, 2> flagDestinations;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_LANEOPERATION_H
