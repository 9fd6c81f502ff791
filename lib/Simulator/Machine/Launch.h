//===- Launch.h - Running a kernel over a grid ----------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_LAUNCH_H
#define INGOT_SIMULATOR_MACHINE_LAUNCH_H

#include "Machine/Counters.h"
#include "Machine/Memory.h"
#include "Machine/Program.h"

namespace ingot::sim {

struct Launch {
  /// Fails if the hardware would refuse the launch.
  llvm::Error checkLimits() const;

  uint64_t getNumWorkgroups() const {
    return uint64_t(grid[0]) * grid[1] * grid[2];
  }
  unsigned getWorkgroupSize() const {
    return workgroup[0] * workgroup[1] * workgroup[2];
  }
  unsigned getWavesPerWorkgroup() const {
    return llvm::divideCeil(getWorkgroupSize(), program.chip.getWaveSize());
  }
  uint64_t getLdsBytes() const {
    return program.kernel.descriptor.group_segment_fixed_size + dynamicLdsBytes;
  }
  /// Returns how many workgroups fit on a compute unit at once.
  unsigned getOccupancy() const;
  /// Returns how many workgroups fit on the chip at once.
  uint64_t getCapacity() const {
    return uint64_t(getOccupancy()) * program.chip.computeUnits;
  }

  /// Returns the argument segment with the hidden arguments filled in,
  /// followed at getPacketOffset by the HSA dispatch packet.
  std::vector<uint8_t> buildConstants() const;
  uint64_t getPacketOffset() const {
    return llvm::alignTo(program.kernel.argumentBytes, 64);
  }

  const Program &program;
  Dim3 grid, workgroup;
  uint64_t dynamicLdsBytes;
  /// Whether the launch waits until all its workgroups can start together.
  bool isCooperative = false;
  /// The start of the argument segment: the explicit arguments.
  std::vector<uint8_t> arguments;
};

struct RunOptions {
  bool sanitize = false;
  uint64_t seed = 0;
  /// Zero leaves the choice to the host.
  unsigned threads = 0;
};

/// Runs launches that are within the limits together on their chip, to their
/// end or the first fault. `profiles` is empty, or has one to fill for each.
llvm::Error run(llvm::ArrayRef<const Launch *> launches, Memory &memory,
                const RunOptions &options,
                llvm::MutableArrayRef<Profile> profiles);

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_LAUNCH_H
