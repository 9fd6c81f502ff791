//===- Jobs.h - Work that has been enqueued and not yet done --------------===//
//
// Jobs run as late as they may: when the host waits for one. So a missing wait
// shows, and all launches that nothing orders meet on the chip.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_HIP_JOBS_H
#define INGOT_SIMULATOR_HIP_JOBS_H

#include "HIP/Status.h"
#include "Machine/Launch.h"

#include <functional>
#include <random>

namespace ingot::sim {

/// Something that a stream does.
struct Task {
  /// Runs on the host. If the task has a launch, only checks that it can start.
  std::function<Status()> action = [] { return Status(); };
  int device = 0;
  std::shared_ptr<const Launch> launch;
};

struct Job {
  Task task;
  /// The stream's first fault that the host has not heard of. While there is
  /// one, its jobs are skipped.
  std::shared_ptr<Status> fault;
  /// A job is owned by those that it waits for.
  std::vector<std::shared_ptr<Job>> followers;
  unsigned numAwaited = 0;
};

/// Expires when the job is done.
using JobRef = std::weak_ptr<Job>;

class JobQueue {
public:
  /// Runs launches of one device together.
  using Runner = std::function<Status(llvm::ArrayRef<const Launch *>)>;

  JobQueue(Runner runner, uint64_t seed)
      : runner(std::move(runner)), random(seed) {}

  JobRef add(Task task, std::shared_ptr<Status> fault,
             llvm::ArrayRef<JobRef> awaited);

  /// Runs jobs, in a seeded order, until `job` is done or until all are.
  void finish(const JobRef &job);
  void finishAll();

  void setSeed(uint64_t seed) { random.seed(seed); }

private:
  /// Runs one job that is ready, and with a launch all that can run beside it.
  void step();

  Runner runner;
  std::vector<std::shared_ptr<Job>> ready;
  size_t numJobs = 0;
  std::mt19937_64 random;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_HIP_JOBS_H
