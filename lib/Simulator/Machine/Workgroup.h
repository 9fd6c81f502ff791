//===- Workgroup.h - Waves that share LDS and a barrier -------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_WORKGROUP_H
#define INGOT_SIMULATOR_MACHINE_WORKGROUP_H

#include "Machine/Launch.h"
#include "Machine/LdsSanitizer.h"
#include "Machine/Wave.h"

#include <mutex>
#include <random>

namespace ingot::sim {

/// What all the workgroups of a running launch share.
struct Dispatch {
  const Launch &launch;
  Memory &memory;
  const RunOptions &options;
  /// The device address of Launch::buildConstants.
  uint64_t constantsAddress;
  /// Held for an atomic on global memory.
  std::mutex &atomics;
  /// Null unless the sanitizer is on.
  CacheSanitizer *cacheSanitizer;
};

/// What waves did in their turns, from least to most.
enum class Activity {
  /// They would repeat it for ever if memory did not change.
  Spinning,
  /// They seem to wait for other workgroups.
  Polling,
  Working
};

/// A place for a resident workgroup, reused for one after another.
struct Workgroup {
  Workgroup(Dispatch &dispatch, Profile *profile);
  Workgroup(const Workgroup &) = delete;

  void start(uint64_t linearId, uint64_t serialNumber);

  /// Gives each wave a turn, in a seeded order and of a seeded length.
  Activity step();

  bool hasEnded() const { return numEnded == waves.size(); }

  /// Blames a wave that keeps the others waiting.
  void failAsDeadlocked(const llvm::Twine &cause);

  Dispatch &dispatch;
  const Program &program;
  const bool sanitize;
  Profile *const profile;

  Dim3 id;
  /// No other workgroup of the running launches has this number.
  uint64_t serial;
  unsigned die;
  std::vector<Wave> waves;
  std::vector<uint8_t> lds;
  LdsSanitizer ldsSanitizer;
  /// The report of the first fault.
  std::string fault;

private:
  void releaseBarrier();

  std::minstd_rand random;
  std::vector<Wave *> order;
  size_t numEnded, numAtBarrier;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_WORKGROUP_H
