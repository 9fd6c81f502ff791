//===- Scheduler.cpp - Workgroups spread over the host's cores ------------===//
//
// Each host thread interleaves a few resident workgroups, which keeps their
// state in its cache. It takes on more, as far as the chip has room, only while
// those may be waiting for one that has yet to start.
//
//===----------------------------------------------------------------------===//

#include "Machine/Workgroup.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <deque>
#include <list>
#include <thread>

using namespace ingot::sim;
using namespace llvm;

namespace {
/// The room on a compute unit, which each resident workgroup takes a share of.
constexpr uint64_t computeUnitRoom = uint64_t(1) << 40;

/// A running launch. It hands out workgroups as hardware does: roughly in
/// order, but in any order among as many as the chip holds at once.
struct Grid {
  Grid(const Dispatch &dispatch, unsigned index)
      : dispatch(dispatch), index(index),
        total(dispatch.launch.getNumWorkgroups()),
        window(std::min(total, dispatch.launch.getCapacity())),
        room(computeUnitRoom / dispatch.launch.getOccupancy()),
        whole(to_vector(seq(window))), last(to_vector(seq(total % window))) {
    std::mt19937_64 random(dispatch.options.seed);
    llvm::shuffle(whole.begin(), whole.end(), random);
    llvm::shuffle(last.begin(), last.end(), random);
  }

  /// Returns the room that must be free for the next workgroup to start. A
  /// cooperative launch claims that of all its workgroups at once.
  uint64_t getNeededRoom() const {
    if (!dispatch.launch.isCooperative)
      return room;
    return started == 0 ? total * room : 0;
  }

  uint64_t takeId() {
    uint64_t position = started++, offset = position % window;
    return position - offset +
           (position < total - last.size() ? whole : last)[offset];
  }

  Dispatch dispatch;
  const unsigned index;
  const uint64_t total, window, room;
  uint64_t started = 0;

private:
  SmallVector<uint64_t> whole, last;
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
  Scheduler(std::deque<Grid> &grids, unsigned threads)
      : grids(grids), threads(threads), deadlock(threads),
        freeRoom(computeUnitRoom *
                 grids.front().dispatch.launch.program.chip.computeUnits) {}

  /// Runs workgroups until none are left for this thread. `profiles` is empty,
  /// or has one for each grid.
  void work(MutableArrayRef<Profile> profiles);

  /// The report of the first fault. Read it once all threads have returned.
  std::string fault;

private:
  struct Resident {
    Resident(Grid &grid, Profile *profile)
        : grid(grid), group(grid.dispatch, profile) {}

    Grid &grid;
    Workgroup group;
  };

  /// One host thread's workgroups. Those that have ended are kept for reuse.
  struct Worker {
    MutableArrayRef<Profile> profiles;
    std::list<Resident> resident, ended;
  };

  /// Starts another workgroup if there is one, and room for it.
  bool admit(Worker &worker);
  /// Gives each resident workgroup a turn.
  Activity step(Worker &worker);
  std::string explainDeadlock();

  void stop(const Workgroup &culprit) {
    if (!stopped.exchange(true))
      fault = culprit.fault;
  }

  std::deque<Grid> &grids;
  std::atomic<unsigned> threads;
  DeadlockDetector deadlock;
  std::atomic<bool> stopped = false;

  /// Guards the grids and what follows.
  std::mutex mutex;
  uint64_t freeRoom, numStarted = 0;
};
} // namespace

/// Returns a bound on the workgroups that can be resident together.
static uint64_t countResidents(const std::deque<Grid> &grids) {
  uint64_t count = 0;
  for (const Grid &grid : grids)
    count += grid.window;
  return count;
}

bool Scheduler::admit(Worker &worker) {
  if (worker.resident.size() * threads >= countResidents(grids))
    return false;
  std::unique_lock lock(mutex);
  // The launches take turns, so they compete for the room.
  for (size_t turn = 0; turn < grids.size(); ++turn) {
    Grid &grid = grids[(numStarted + turn) % grids.size()];
    if (grid.started == grid.total || grid.getNeededRoom() > freeRoom)
      continue;
    freeRoom -= grid.getNeededRoom();
    uint64_t id = grid.takeId(), serial = numStarted++;
    lock.unlock();

    auto spare = find_if(worker.ended, [&](const Resident &resident) {
      return &resident.grid == &grid;
    });
    if (spare != worker.ended.end())
      worker.resident.splice(worker.resident.end(), worker.ended, spare);
    else
      worker.resident.emplace_back(grid, worker.profiles.empty()
                                             ? nullptr
                                             : &worker.profiles[grid.index]);
    worker.resident.back().group.start(id, serial);
    return true;
  }
  return false;
}

Activity Scheduler::step(Worker &worker) {
  Activity activity = Activity::Spinning;
  for (auto next = worker.resident.begin(); next != worker.resident.end();) {
    auto current = next++;
    activity = std::max(activity, current->group.step());
    if (!current->group.fault.empty()) {
      stop(current->group);
      break;
    }
    if (current->group.hasEnded()) {
      worker.ended.splice(worker.ended.begin(), worker.resident, current);
      std::scoped_lock lock(mutex);
      freeRoom += current->grid.room;
    }
  }
  return activity;
}

std::string Scheduler::explainDeadlock() {
  std::scoped_lock lock(mutex);
  auto waiting = find_if(
      grids, [](const Grid &grid) { return grid.started < grid.total; });
  if (waiting == grids.end())
    return "every workgroup has started";
  return formatv("the chip has no room for {0} of the {1} workgroups of kernel "
                 "'{2}'{3}; only a cooperative launch keeps a grid resident",
                 waiting->total - waiting->started, waiting->total,
                 waiting->dispatch.launch.program.kernel.name,
                 grids.size() > 1 ? ", which shares it with another" : "");
}

void Scheduler::work(MutableArrayRef<Profile> profiles) {
  // The thread inherits the caller's rounding and denormal modes.
  fesetenv(FE_DFL_ENV);
  constexpr unsigned longStay = 1024, briefWait = 4;
  bool isCooperative = any_of(grids, [](const Grid &grid) {
    return grid.dispatch.launch.isCooperative;
  });
  size_t usualResidents = isCooperative ? SIZE_MAX : 2;
  Worker worker{profiles};
  DeadlockDetector::Watch watch;
  unsigned roundsSinceEnd = 0, roundsOfWaiting = 0;
  while (!stopped) {
    while (worker.resident.size() < usualResidents && admit(worker))
      ;
    size_t numResident = worker.resident.size();
    if (numResident == 0)
      break;
    Activity activity = step(worker);
    roundsSinceEnd =
        worker.resident.size() < numResident ? 0 : roundsSinceEnd + 1;

    // Any loop might be a wait, so long stays admit others too.
    if (activity != Activity::Working || (roundsSinceEnd + 1) % longStay == 0)
      while (worker.resident.size() < 2 * numResident && admit(worker))
        activity = Activity::Working;
    if (activity != Activity::Spinning) {
      deadlock.noteProgress();
    } else if (deadlock.noteIdleRound(watch)) {
      Workgroup &culprit = worker.resident.front().group;
      culprit.failAsDeadlocked(explainDeadlock());
      stop(culprit);
    }
    roundsOfWaiting = activity == Activity::Working ? 0 : roundsOfWaiting + 1;
    if (roundsOfWaiting > briefWait && threads > 1)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  --threads;
  deadlock.noteExit();
}

Error ingot::sim::run(ArrayRef<const Launch *> launches, Memory &memory,
                      const RunOptions &options,
                      MutableArrayRef<Profile> profiles) {
  std::unique_ptr<CacheSanitizer> cacheSanitizer;
  if (options.sanitize)
    cacheSanitizer = std::make_unique<CacheSanitizer>(
        any_of(launches, [](const Launch *launch) {
          return any_of(launch->program.instructions,
                        std::mem_fn(&Instruction::invalidatesCaches));
        }));

  std::mutex atomics;
  std::deque<Grid> grids;
  scope_exit release([&] {
    for (const Grid &grid : grids)
      memory.release(*memory.find(grid.dispatch.constantsAddress, 1));
  });
  for (const Launch *launch : launches) {
    std::vector<uint8_t> bytes = launch->buildConstants();
    Allocation *constants =
        memory.allocate(Allocation::Kind::Constant, bytes.size());
    if (!constants)
      return createStringError("no memory is left for the kernel's arguments");
    copy(bytes, constants->data.get());
    grids.emplace_back(Dispatch{*launch, memory, options, constants->address,
                                atomics, cacheSanitizer.get()},
                       grids.size());
  }

  unsigned numThreads = std::min<uint64_t>(
      hardware_concurrency(options.threads).compute_thread_count(),
      countResidents(grids));
  for (auto [profile, launch] : zip(profiles, launches))
    profile.instructions.resize(launch->program.instructions.size());
  std::vector<std::vector<Profile>> parts(numThreads, profiles.vec());
  Scheduler scheduler(grids, numThreads);
  std::vector<std::jthread> threads;
  threads.reserve(numThreads);
  for (std::vector<Profile> &part : parts)
    threads.emplace_back([&] { scheduler.work(part); });
  threads.clear();

  if (!scheduler.fault.empty())
    return createStringError(scheduler.fault);
  for (const std::vector<Profile> &part : parts)
    for (auto [profile, own] : zip(profiles, part))
      profile += own;
  return Error::success();
}
