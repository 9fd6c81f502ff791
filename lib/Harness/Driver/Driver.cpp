//===- Driver.cpp - MIOpenDriver's commands -------------------------------===//

#include "ingot/Harness/Driver/Driver.h"

#include "Base.h"
#include "ingot/Harness/Driver/Log.h"
#include "ingot/Harness/Driver/Reorder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using llvm::Expected;
using llvm::formatv;
using llvm::outs;

namespace ingot::harness {

constexpr const Base *bases[] = {&convBase, &fusionBase, &convActivationBase};

constexpr std::pair<StringRef, ElementType> typeSuffixes[] = {
    {"", ElementType::F32},
    {"fp16", ElementType::F16},
    {"bfp16", ElementType::BF16}};

static std::optional<std::pair<const Base *, ElementType>>
lookupBase(StringRef word) {
  for (const Base *base : bases)
    for (auto [suffix, type] : typeSuffixes)
      if (word == (base->name + suffix).str())
        return std::pair(base, type);
  return std::nullopt;
}

static std::vector<Flag> getAllFlags(const Base &base) {
  std::vector<Flag> flags = base.getFlags();
  flags.insert(flags.end(),
               {{"V", "verify", Flag::Natural, "1", "Verify the result"},
                {"t", "time", Flag::Natural, "0", "Time the kernels"},
                {"i", "iter", Flag::Positive, "10", "Graph replays to time"},
                {"w", "wall", Flag::Ignored, "0", "Wall-clock time"}});
  return flags;
}

void printDriverHelp(StringRef word, llvm::raw_ostream &os) {
  if (word == "--reorder")
    return printReorderHelp(os);
  if (auto found = lookupBase(word)) {
    os << "\nFlags of " << word << ", with their defaults:\n";
    return printFlags(getAllFlags(*found->first), os);
  }
  os << "\nBases, which compute in f32, or take the suffix fp16 or bfp16:\n";
  for (const Base *base : bases)
    os << formatv("  {0,-10} {1}\n", base->name, base->summary);
}

namespace {
/// The tasks of some commands, and a job for each.
struct Plan {
  /// Adds nothing on failure.
  llvm::Error add(ArrayRef<std::string> words);

  std::vector<Task> tasks;
  std::vector<Job> jobs;
  std::vector<std::string> commands;
};
} // namespace

llvm::Error Plan::add(ArrayRef<std::string> words) {
  auto found = lookupBase(words.front());
  if (!found)
    return badInput(
        "the base '{0}' is not supported; the bases are {1}, with the suffix "
        "fp16, bfp16 or none",
        words.front(),
        llvm::join(
            llvm::map_range(bases, [](auto *base) { return base->name; }),
            ", "));
  auto [base, type] = *found;
  Expected<FlagValues> flags =
      FlagValues::parse(getAllFlags(*base), words.drop_front());
  if (!flags)
    return flags.takeError();
  Expected<std::vector<Task>> added = base->getTasks(*flags, type);
  if (!added)
    return added.takeError();

  for (const Task &task : *added) {
    Job job = {words.front(), task.source};
    if (flags->getInteger("verify"))
      llvm::append_range(job.data, standardData);
    if (flags->getInteger("time"))
      job.replays = flags->getInteger("iter");
    tasks.push_back(task);
    jobs.push_back(std::move(job));
    commands.push_back(llvm::join(words, " "));
  }
  return llvm::Error::success();
}

static void printTiming(const Task &task, const Timing &timing) {
  double milliseconds = timing.microseconds / 1e3;
  outs() << formatv("GPU Kernel Time {0} Elapsed: {1:f6} ms ({2})\n",
                    task.timingName, milliseconds,
                    timing.isEstimate
                        ? "estimated by the simulator, not measured"
                        : "average");
  outs() << formatv(
      "stats: {0}, flopCnt, bytesRead, bytesWritten, GFLOPs, GB/s, timeMs\n",
      llvm::join(llvm::make_first_range(task.statsColumns), ", "));
  // The label goes into the row's name, where scripts keep it.
  auto values = llvm::to_vector(llvm::make_second_range(task.statsColumns));
  if (timing.isEstimate)
    values.front() += "-estimate";
  outs() << formatv(
      "stats: {0}, {1:f0}, {2:f0}, {3:f0}, {4:f0}, {5:f0}, {6:f6}\n",
      llvm::join(values, ", "), task.operations, task.bytesRead,
      task.bytesWritten, task.operations / milliseconds / 1e6,
      (task.bytesRead + task.bytesWritten) / milliseconds / 1e6, milliseconds);
}

static void printOutcome(const Task &task, const Outcome &outcome) {
  if (outcome.timing)
    printTiming(task, *outcome.timing);
  if (!outcome.error.empty()) {
    outs().flush();
    llvm::WithColor::error() << outcome.error << "\n";
  } else if (!outcome.verdict.empty()) {
    const Comparison &worst = outcome.verdict.getWorst().comparison;
    if (outcome.verdict.passed())
      outs() << formatv("{0} Verifies OK on CPU reference ({1:e2} < {2:e2})\n",
                        task.verdictName, worst.maxError, worst.maxBound);
    else
      outs() << formatv("{0} FAILED: {1} wrong elements > 0\n",
                        task.verdictName, worst.numWrong);
    outcome.verdict.print(outs());
  }
  outs().flush();
}

/// A wrong result matters more than a line that could not be run.
static ExitStatus combine(ExitStatus a, ExitStatus b) {
  return a == ExitStatus::Success || b == ExitStatus::Failure ? b : a;
}

Expected<ExitStatus> runCommand(ArrayRef<std::string> words,
                                const DriverOptions &options) {
  if (isReorderCommand(words))
    return runReorder(words, options);
  Plan plan;
  if (llvm::Error error = plan.add(words))
    return error;
  if (options.emitMLIR)
    return printSources(plan.jobs);
  Expected<Device> device = Device::open(options.device);
  if (!device)
    return device.takeError();
  outs() << "ingot-driver " << plan.commands.front() << "\n";
  ExitStatus status = ExitStatus::Success;
  runJobs(*device, plan.jobs, options.seed,
          [&](size_t index, const Outcome &outcome) {
            printOutcome(plan.tasks[index], outcome);
            status = combine(status, outcome.status);
          });
  return status;
}

static void printRefusal(StringRef path, const LoggedCommand &command,
                         llvm::Error error) {
  outs().flush();
  llvm::WithColor::error(llvm::errs(),
                         formatv("{0}:{1}", path, command.line).str())
      << llvm::toString(std::move(error)) << "\n";
}

/// A benchdnn command has many problems, and prints its own lines.
static ExitStatus replayReorder(StringRef path, const LoggedCommand &command,
                                const DriverOptions &options) {
  if (options.emitMLIR)
    outs() << "\n// -----\n\n";
  Expected<ExitStatus> status = runReorder(command.words, options);
  if (status)
    return *status;
  printRefusal(path, command, status.takeError());
  return ExitStatus::BadInput;
}

Expected<ExitStatus> replayLog(StringRef path, ArrayRef<std::string> overrides,
                               const DriverOptions &options) {
  auto log = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!log)
    return llvm::createFileError(path, log.getError());
  std::vector<LoggedCommand> commands =
      findCommands((*log)->getBuffer(),
                   [](StringRef word) { return lookupBase(word).has_value(); });
  if (commands.empty())
    return badInput("'{0}' has no MIOpenDriver commands; MIOpen logs them with "
                    "MIOPEN_ENABLE_LOGGING_CMD=1",
                    path);

  Plan plan;
  std::vector<LoggedCommand> reorders;
  int64_t numPassed = 0, numFailed = 0, numRefused = 0, numRepeats = 0;
  for (LoggedCommand &command : commands) {
    numRepeats += command.count - 1;
    if (isReorderCommand(command.words)) {
      reorders.push_back(command);
      continue;
    }
    llvm::append_range(command.words, overrides);
    if (llvm::Error error = plan.add(command.words)) {
      printRefusal(path, command, std::move(error));
      ++numRefused;
    }
  }
  ExitStatus status = numRefused ? ExitStatus::BadInput : ExitStatus::Success;
  if (options.emitMLIR) {
    status = combine(status, printSources(plan.jobs));
    for (const LoggedCommand &command : reorders)
      status = combine(status, replayReorder(path, command, options));
    return status;
  }

  Expected<Device> device = Device::open(options.device);
  if (!device)
    return device.takeError();
  std::string failures;
  size_t numStarted = 0;
  auto announce = [&](StringRef command) {
    outs() << formatv("[{0}/{1}] {2}\n", ++numStarted,
                      plan.jobs.size() + reorders.size(), command);
  };
  auto record = [&](const std::string &command, ExitStatus outcome) {
    status = combine(status, outcome);
    numPassed += outcome == ExitStatus::Success;
    numRefused += outcome == ExitStatus::BadInput;
    if (outcome == ExitStatus::Failure) {
      ++numFailed;
      failures += "FAILED: " + command + "\n";
    }
  };
  runJobs(*device, plan.jobs, options.seed,
          [&](size_t index, const Outcome &outcome) {
            announce(plan.commands[index]);
            printOutcome(plan.tasks[index], outcome);
            record(plan.commands[index], outcome.status);
          });
  for (const LoggedCommand &command : reorders) {
    std::string text = llvm::join(command.words, " ");
    announce(text);
    record(text,
           replayReorder(path, command, {device->getInfo().id, options.seed}));
  }
  outs() << failures
         << formatv("Summary on {0}: {1} passed, {2} failed, {3} refused, {4} "
                    "repeats skipped\n",
                    device->getInfo().id, numPassed, numFailed, numRefused,
                    numRepeats);
  return status;
}

} // namespace ingot::harness
