//===- Jobs.cpp - Work that has been enqueued and not yet done ------------===//

#include "HIP/Jobs.h"

using namespace ingot::sim;
using namespace llvm;

JobRef JobQueue::add(Task task, std::shared_ptr<Status> fault,
                     ArrayRef<JobRef> awaited) {
  // A full queue holds the host up, as hardware's does.
  constexpr size_t capacity = 4096;
  while (numJobs >= capacity)
    step();
  auto job = std::make_shared<Job>(std::move(task), std::move(fault));
  for (const JobRef &reference : awaited) {
    if (std::shared_ptr<Job> earlier = reference.lock()) {
      earlier->followers.push_back(job);
      ++job->numAwaited;
    }
  }
  if (job->numAwaited == 0)
    ready.push_back(job);
  ++numJobs;
  return job;
}

void JobQueue::step() {
  std::shared_ptr<Job> chosen = ready[random() % ready.size()];
  std::vector<std::shared_ptr<Job>> jobs;
  std::erase_if(ready, [&](const std::shared_ptr<Job> &job) {
    bool runsNow = job == chosen || (job->task.launch && chosen->task.launch &&
                                     job->task.device == chosen->task.device);
    if (runsNow)
      jobs.push_back(job);
    return runsNow;
  });

  SmallVector<const Launch *> launches;
  for (const std::shared_ptr<Job> &job : jobs) {
    if (!job->fault->failed())
      *job->fault = job->task.action();
    if (!job->fault->failed() && job->task.launch)
      launches.push_back(job->task.launch.get());
  }
  // A fault ends every launch on the chip.
  Status status = launches.empty() ? Status() : runner(launches);

  for (const std::shared_ptr<Job> &job : jobs) {
    if (!job->fault->failed())
      *job->fault = status;
    for (std::shared_ptr<Job> &follower : job->followers)
      if (--follower->numAwaited == 0)
        ready.push_back(std::move(follower));
  }
  numJobs -= jobs.size();
}

void JobQueue::finish(const JobRef &job) {
  while (!job.expired())
    step();
}

void JobQueue::finishAll() {
  while (!ready.empty())
    step();
}
