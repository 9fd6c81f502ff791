//===- LaneAddresses.h - Where the lanes of a memory instruction point ----===//

#ifndef INGOT_SIMULATOR_MACHINE_LANEADDRESSES_H
#define INGOT_SIMULATOR_MACHINE_LANEADDRESSES_H

#include "Machine/LdsAccess.h"

namespace ingot::sim {

enum Direction { Read = 1, Write = 2, Update = Read | Write };

struct LaneAddresses {
  /// Whether the addresses are offsets in each lane's private memory.
  bool isScratch;
  /// The active lanes that are at least partly in range.
  LaneMask lanes;
  std::array<uint64_t, maxWaveSize> addresses;
  /// How many bytes of each lane's access are in range.
  std::array<uint8_t, maxWaveSize> lengths;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_LANEADDRESSES_H
