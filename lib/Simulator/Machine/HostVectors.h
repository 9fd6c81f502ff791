//===- HostVectors.h - Loops over lanes, on the host's vector unit --------===//

#ifndef INGOT_SIMULATOR_MACHINE_HOSTVECTORS_H
#define INGOT_SIMULATOR_MACHINE_HOSTVECTORS_H

#include "Code/ChipModel.h"

#include <bit>

namespace ingot::sim {

/// One bit for each lane of a wave.
using LaneMask = uint64_t;

/// A 32-bit value for each lane.
struct alignas(64) Row : std::array<uint32_t, maxWaveSize> {};

#ifdef __x86_64__
inline const bool hostHasAvx2 =
    (__builtin_cpu_init(), __builtin_cpu_supports("x86-64-v3"));

template <typename Body>
[[gnu::target("arch=x86-64-v3"), gnu::flatten]] void runWithAvx2(Body body) {
  body();
}
#endif

/// Runs `body` in a copy built for the host's wider vectors, if it has them.
/// This is function multiversioning that also works in templates.
template <typename Body> void withHostVectors(Body body) {
#ifdef __x86_64__
  if (hostHasAvx2)
    return runWithAvx2(body);
#endif
  body();
}

/// Calls `body` on every lane, in a loop that the compiler can vectorise.
template <typename Body>
[[gnu::always_inline]] inline void forEachLane(size_t waveSize, Body body) {
  // Rounding tells the compiler that no scalar remainder is needed.
  for (size_t lane = 0, end = waveSize & -32; lane < end; ++lane)
    body(lane);
}

template <typename Body>
[[gnu::always_inline]] inline void forEachActiveLane(LaneMask mask, Body body) {
  for (; mask; mask &= mask - 1)
    body(unsigned(std::countr_zero(mask)));
}

inline bool hasLane(LaneMask mask, unsigned lane) { return mask >> lane & 1; }

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_HOSTVECTORS_H
