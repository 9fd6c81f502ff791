//===- Wave.h - The state of one wave -------------------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_WAVE_H
#define INGOT_SIMULATOR_MACHINE_WAVE_H

#include "Machine/CacheSanitizer.h"
#include "Machine/Counters.h"
#include "Machine/Scoreboard.h"

namespace ingot::sim {

struct Workgroup;

/// A scalar register or a constant.
struct ScalarSource {
  ScalarSource() = default;
  ScalarSource(const Operand &operand, Type type)
      : constant(operand.getBits(type)), index(operand.index),
        isRegister(operand.isScalar()) {}

  uint64_t constant = 0;
  unsigned index = 0;
  bool isRegister = false;
};

/// Notices a wave that loops without changing its registers, as one does that
/// waits for another. Looking is slow, so it happens in occasional bursts.
class SpinDetector {
public:
  /// Call on each backward branch.
  void sample(const Wave &wave);
  bool isSpinning() const { return spinning; }

private:
  static constexpr unsigned pause = 2048;

  std::array<uint64_t, 8> recentStates = {};
  unsigned numSamples = 0, branchesToSkip = pause;
  bool spinning = false;
};

struct Wave {
  enum class State { Running, Yielded, AtBarrier, Ended, Faulted };

  Wave(Workgroup &group, unsigned index);

  /// Sets the registers as the hardware does for a new wave.
  void start();

  /// Executes until the wave stops running or `budget` instructions are spent.
  void run(unsigned budget);

  /// Stops the launch, blaming the current instruction.
  void fail(const llvm::Twine &cause);

  /// Goes to an instruction; faults if there is none.
  void jump(std::optional<unsigned> target);

  /// Waits for all but the last `remaining` instructions of `queue`.
  void wait(Queue queue, unsigned remaining);

  template <typename T> T read(unsigned scalar) const {
    T value;
    memcpy(&value, &scalars[scalar], sizeof(T));
    return value;
  }
  template <typename T> T read(const ScalarSource &source) const {
    return source.isRegister ? read<T>(source.index) : T(source.constant);
  }
  template <typename T> void write(unsigned scalar, T value) {
    memcpy(&scalars[scalar], &value, sizeof(T));
  }

  LaneMask getAllLanes() const { return ~LaneMask(0) >> (maxWaveSize - size); }
  LaneMask getExec() const {
    return read<LaneMask>(sgpr::Exec) & getAllLanes();
  }
  void writeMask(unsigned scalar, LaneMask mask) {
    size == 64 ? write(scalar, mask) : write(scalar, uint32_t(mask));
  }

  /// Returns a vector register's lanes. The next register follows directly.
  uint32_t *getRow(unsigned vector) { return &vectors[vector * size]; }

  /// Sets the `bits` of a vector register in `lanes`.
  void writeRow(unsigned vector, const uint32_t *values, LaneMask lanes,
                uint32_t bits = ~0u);

  /// Returns a number that no other wave of the running launches has.
  uint64_t getSerial() const;

  /// Returns the current instruction's counters, or null if not profiling.
  Counters *getCounters();

  Workgroup &group;
  /// The position in the workgroup, and the number of lanes.
  const unsigned index, size;

  State state;
  /// The index of the next instruction.
  unsigned pc;
  const Instruction *current;
  std::array<uint32_t, sgpr::Count> scalars;
  std::vector<uint32_t> vectors;
  /// Private memory, one lane's after another's.
  std::vector<uint8_t> scratch;
  /// The lanes that hold a thread.
  LaneMask launchedLanes;
  /// Whether the wave is between the two halves of a split barrier.
  bool hasSignalled;
  /// Whether the wave has slept or read a flag, and since then neither stored
  /// nor looped. If it loops next, it probably waits for another workgroup.
  bool isPolling;

  Scoreboard scoreboard;
  SpinDetector spinDetector;
  CacheView cacheView;

private:
  struct TimedLoad {
    Ticket ticket;
    unsigned instruction;
    Work atIssue;
  };

  void setInitialScalars();
  /// Does the sanitizer's and the profile's part of the current instruction.
  void observe();

  Work work;
  std::vector<TimedLoad> timedLoads;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_WAVE_H
