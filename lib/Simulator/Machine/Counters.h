//===- Counters.h - What a profiled launch counts -------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_COUNTERS_H
#define INGOT_SIMULATOR_MACHINE_COUNTERS_H

#include "Code/ChipModel.h"
#include "Machine/LdsAccess.h"
#include "llvm/ADT/DenseMap.h"

#include <vector>

namespace ingot::sim {

/// What a wave has executed, or executes between two events.
struct Work {
  uint64_t instructions = 0;
  uint64_t matrixInstructions = 0;
  uint64_t iterations = 0;
};

/// The work between loads and the waits for them.
struct LoadDistances {
  void add(const Work &atLoad, const Work &atWait);
  LoadDistances &operator+=(const LoadDistances &other);

  uint64_t loads = 0;
  Work least{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  Work total;
};

/// The counters of one instruction, or the sum of several.
struct Counters {
  Counters &operator+=(const Counters &other);

  /// Counts the cycles that the banks need for `access`.
  void addLdsAccess(const ChipModel &chip, const LdsAccess &access);

  uint64_t executions = 0;
  uint64_t ldsCycles = 0, ldsConflictCycles = 0;
  uint64_t bytesRead = 0, coherentBytesRead = 0, bytesWritten = 0;
  uint64_t transactions = 0, leastTransactions = 0;
};

/// The distinct bytes of global memory that were touched.
class Footprint {
public:
  void add(uint64_t address, unsigned bytes);
  Footprint &operator+=(const Footprint &other);
  uint64_t countBytes() const;

private:
  /// One bit for each byte of a 64-byte block.
  llvm::DenseMap<uint64_t, uint64_t> blocks;
};

/// Each host thread fills its own profile; they are summed at the end.
struct Profile {
  Profile &operator+=(const Profile &other);

  std::vector<Counters> instructions;
  /// By the indices of the load and of the wait.
  llvm::DenseMap<std::pair<unsigned, unsigned>, LoadDistances> loadToWait;
  std::array<Footprint, maxDies> readByDie;
  Footprint written;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_COUNTERS_H
