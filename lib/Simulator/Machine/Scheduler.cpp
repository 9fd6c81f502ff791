//===- Scheduler.cpp - Workgroups spread over the host's cores ------------===//
//
// Each host thread interleaves a few resident workgroups, which keeps their
// state in its cache. It takes on more, up to its share of what the chip could
// hold, only while those may be waiting for one that has yet to start.
//
//===----------------------------------------------------------------------===//

#include "Machine/Workgroup.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <cfenv>
#include <list>
#include <thread>

using namespace ingot::sim;
using namespace llvm;

namespace {
/// Hands out workgroups as hardware does: roughly in order, but in any order
/// among as many as the chip holds at once.
class WorkgroupQueue {
public:
  WorkgroupQueue(uint64_t total, uint64_t window, uint64_t seed)
      : total(total), whole(to_vector(seq(window))),
        last(to_vector(seq(total % window))) {
    std::mt19937_64 random(seed);
    llvm::shuffle(whole.begin(), whole.end(), random);
    llvm::shuffle(last.begin(), last.end(), random);
  }

  std::optional<uint64_t> take() {
    uint64_t position = next++;
    if (position >= total)
      return std::nullopt;
    uint64_t offset = position % whole.size();
    return position - offset +
           (position < total - last.size() ? whole : last)[offset];
  }

private:
  uint64_t total;
  SmallVector<uint64_t> whole, last;
  std::atomic<uint64_t> next = 0;
};

/// Finds the moment when every thread has gone many rounds without any of them
/// making progress.
class DeadlockDetector {
public:
  /// One thread's view.
  struct Watch {
    uint64_t progress = 0;
    unsigned idleRounds = 0;
  };

  explicit DeadlockDetector(unsigned threads) : threads(threads) {}

  void noteProgress() { ++progress; }

  void noteExit() {
    std::scoped_lock lock(mutex);
    --threads;
    noteProgress();
  }

  /// Returns whether this idle round proves a deadlock.
  bool noteIdleRound(Watch &watch) {
    constexpr unsigned patience = 64;
    if (uint64_t now = progress; now != watch.progress)
      watch = {now, 0};
    if (++watch.idleRounds != patience)
      return false;
    std::scoped_lock lock(mutex);
    if (watch.progress != progress)
      return false;
    if (std::exchange(stalledAt, watch.progress) != watch.progress)
      stalledThreads = 0;
    return ++stalledThreads == threads;
  }

private:
  std::atomic<uint64_t> progress = 0;
  std::mutex mutex;
  unsigned threads, stalledThreads = 0;
  uint64_t stalledAt = 0;
};

class Scheduler {
public:
  Scheduler(Dispatch &dispatch, uint64_t capacity, unsigned threads)
      : dispatch(dispatch), queue(dispatch.launch.getNumWorkgroups(), capacity,
                                  dispatch.options.seed),
        deadlock(threads) {}

  /// Runs workgroups, at most `quota` at once, until none are left.
  void work(uint64_t quota, Profile *profile);

  /// The report of the first fault. Read it once all threads have returned.
  std::string fault;

private:
  void stop(const Workgroup &culprit) {
    if (!stopped.exchange(true))
      fault = culprit.fault;
  }

  Dispatch &dispatch;
  WorkgroupQueue queue;
  DeadlockDetector deadlock;
  std::atomic<bool> stopped = false;
};
} // namespace

void Scheduler::work(uint64_t quota, Profile *profile) {
  // The thread inherits the caller's rounding and denormal modes.
  fesetenv(FE_DFL_ENV);
  std::list<Workgroup> resident;
  auto admit = [&] {
    std::optional<uint64_t> id =
        resident.size() < quota ? queue.take() : std::nullopt;
    if (id)
      resident.emplace_back(dispatch, profile).start(*id);
    return id.has_value();
  };

  constexpr unsigned usualResidents = 2, longStay = 1024;
  unsigned roundsSinceChange = 0;
  DeadlockDetector::Watch watch;
  admit();
  while (!resident.empty() && !stopped) {
    bool progressed = false;
    for (auto group = resident.begin(); group != resident.end();) {
      progressed |= group->step();
      if (!group->fault.empty())
        return stop(*group);
      if (!group->hasEnded()) {
        ++group;
        continue;
      }
      roundsSinceChange = 0;
      if (std::optional<uint64_t> id = queue.take())
        group++->start(*id);
      else
        group = resident.erase(group);
    }
    // A wave that counts its polls looks busy, so long stays admit others too.
    if (!progressed || resident.size() < usualResidents ||
        ++roundsSinceChange % longStay == 0)
      progressed |= admit();
    if (progressed) {
      deadlock.noteProgress();
    } else if (deadlock.noteIdleRound(watch)) {
      resident.front().failAsDeadlocked();
      return stop(resident.front());
    } else {
      std::this_thread::yield();
    }
  }
  deadlock.noteExit();
}

Error ingot::sim::run(const Launch &launch, Memory &memory,
                      const RunOptions &options, Profile *profile) {
  std::vector<uint8_t> bytes = launch.buildConstants();
  Allocation *constants =
      memory.allocate(Allocation::Kind::Constant, bytes.size());
  if (!constants)
    return createStringError("no memory is left for the kernel's arguments");
  scope_exit release([&] { memory.release(*constants); });
  copy(bytes, constants->data.get());

  uint64_t capacity =
      uint64_t(launch.getOccupancy()) * launch.program.chip.computeUnits;
  unsigned numThreads = std::min<uint64_t>(
      {hardware_concurrency(options.threads).compute_thread_count(), capacity,
       launch.getNumWorkgroups()});
  Dispatch dispatch{launch, memory, options, constants->address};
  Scheduler scheduler(dispatch, std::min(capacity, launch.getNumWorkgroups()),
                      numThreads);
  std::vector<Profile> profiles(profile ? numThreads : 0);
  for (Profile &part : profiles)
    part.instructions.resize(launch.program.instructions.size());
  std::vector<std::jthread> threads;
  threads.reserve(numThreads);
  for (unsigned i = 0; i < numThreads; ++i)
    threads.emplace_back([&, i] {
      scheduler.work((capacity + i) / numThreads,
                     profile ? &profiles[i] : nullptr);
    });
  threads.clear();

  if (!scheduler.fault.empty())
    return createStringError(scheduler.fault);
  for (const Profile &part : profiles)
    *profile += part;
  return Error::success();
}
