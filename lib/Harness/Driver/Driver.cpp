//===- Driver.cpp - MIOpenDriver's commands -------------------------------===//

#include "ingot/Harness/Driver/Driver.h"

#include "Base.h"
#include "ingot/Harness/Driver/Log.h"
#include "ingot/Harness/Driver/Reorder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using llvm::Expected;
using llvm::formatv;
using llvm::outs;

namespace ingot::harness {

constexpr const Base *bases[] = {
    &convBase,   &batchNormBase,      &activationBase, &poolBase,
    &fusionBase, &convActivationBase, &rnnBase,        &rnnSequenceBase};

std::optional<ElementType> Precision::lookup(StringRef name) const {
  using enum ElementType;
  bool isFNUZ = chip == "gfx942";
  return llvm::StringSwitch<std::optional<ElementType>>(name)
      .Cases({"", "fp32"}, F32)
      .Cases({"fp16", "fp16fp32"}, F16)
      .Cases({"bf16", "bfp16", "bfp16fp32"}, BF16)
      .Case("int8", I8)
      .Case("fp8", isFNUZ ? F8E4M3FNUZ : F8E4M3FN)
      .Cases({"bf8", "bfp8"}, isFNUZ ? F8E5M2FNUZ : F8E5M2)
      .Default(std::nullopt);
}

static SmallVector<StringRef> getSuffixes(const Base &base) {
  SmallVector<StringRef> suffixes = {"fp16", "bfp16"};
  llvm::append_range(suffixes, base.otherSuffixes);
  llvm::erase(suffixes, "");
  return suffixes;
}

static const Base *lookupBase(StringRef word) {
  for (const Base *base : bases)
    if (StringRef suffix = word;
        suffix.consume_front(base->name) &&
        (suffix.empty() || llvm::is_contained(getSuffixes(*base), suffix)))
      return base;
  return nullptr;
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
  if (const Base *base = lookupBase(word)) {
    os << "\nFlags of " << word << ", with their defaults:\n";
    return printFlags(getAllFlags(*base), os);
  }
  os << "\nBases, which compute in f32, and their suffixes for other types:\n";
  for (const Base *base : bases)
    os << formatv("  {0,-10} {1} ({2})\n", base->name, base->summary,
                  llvm::join(getSuffixes(*base), ", "));
}

namespace {
/// The tasks of some commands, and a job for each.
struct Plan {
  /// Opens the destination, unless the programs are only printed.
  static Expected<Plan> create(const DriverOptions &options);
  /// Adds nothing on failure.
  llvm::Error add(ArrayRef<std::string> words);

  Destination destination;
  std::vector<Task> tasks;
  std::vector<Job> jobs;
  std::vector<std::string> commands;
};
} // namespace

Expected<Plan> Plan::create(const DriverOptions &options) {
  Plan plan;
  if (!options.emitMLIR || !options.device.empty() || !options.target.empty())
    if (llvm::Error error = Destination::open(options.device, options.target)
                                .moveInto(plan.destination))
      return error;
  return plan;
}

llvm::Error Plan::add(ArrayRef<std::string> words) {
  const Base *base = lookupBase(words.front());
  if (!base)
    return badInput(
        "the base '{0}' is not supported; the bases are {1}, and --help lists "
        "their suffixes",
        words.front(),
        llvm::join(
            llvm::map_range(bases, [](auto *base) { return base->name; }),
            ", "));
  Expected<FlagValues> flags =
      FlagValues::parse(getAllFlags(*base), words.drop_front());
  if (!flags)
    return flags.takeError();
  Precision precision = {StringRef(words.front()).drop_front(base->name.size()),
                         destination.getChip()};
  precision.type =
      precision.lookup(precision.suffix).value_or(ElementType::F32);
  Expected<std::vector<Task>> added = base->getTasks(*flags, precision);
  if (!added)
    return added.takeError();

  for (const Task &task : *added) {
    Job job = {words.front(), task.source};
    if (flags->getInteger("verify"))
      job.data = task.data;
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
  auto columns = task.statsColumns;
  // The label goes into the row's name, where scripts keep it.
  if (timing.isEstimate)
    columns.front().second += "-estimate";
  auto add = [&](StringRef name, double value) {
    columns.emplace_back(name, formatv("{0:f0}", value));
  };
  if (task.operations)
    add("flopCnt", *task.operations);
  add("bytesRead", task.bytesRead);
  add("bytesWritten", task.bytesWritten);
  if (task.operations)
    add("GFLOPs", *task.operations / milliseconds / 1e6);
  add("GB/s", (task.bytesRead + task.bytesWritten) / milliseconds / 1e6);
  columns.emplace_back("timeMs", formatv("{0:f6}", milliseconds));
  outs() << "stats: " << llvm::join(llvm::make_first_range(columns), ", ")
         << "\nstats: " << llvm::join(llvm::make_second_range(columns), ", ")
         << "\n";
}

static void printOutcome(const Task &task, const Outcome &outcome) {
  if (outcome.timing)
    printTiming(task, *outcome.timing);
  if (!outcome.error.empty()) {
    outs().flush();
    llvm::WithColor::error()
        << task.verdictName << ": " << outcome.error << "\n";
    if (outcome.status == ExitStatus::Failure)
      outs() << task.verdictName << " FAILED\n";
  } else if (!outcome.verdict.empty()) {
    const Comparison &worst = outcome.verdict.getWorst().comparison;
    if (outcome.verdict.passed())
      outs() << formatv("{0} {1} ({2:e2} < {3:e2})\n", task.verdictName,
                        task.success, worst.maxError, worst.maxBound);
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
  if (llvm::Error error = Plan::create(options).moveInto(plan))
    return error;
  if (llvm::Error error = plan.add(words))
    return error;
  if (options.emitMLIR)
    return printSources(plan.jobs);
  outs() << "ingot-driver " << plan.commands.front() << "\n";
  ExitStatus status = ExitStatus::Success;
  plan.destination.run(plan.jobs, options.seed,
                       [&](size_t index, const Outcome &outcome) {
                         printOutcome(plan.tasks[index], outcome);
                         status = combine(status, outcome.status);
                         if (!options.target.empty() && outcome.error.empty())
                           outs() << plan.tasks[index].verdictName
                                  << " compiles for " << options.target << "\n";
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
                   [](StringRef word) { return lookupBase(word) != nullptr; });
  if (commands.empty())
    return badInput("'{0}' has no MIOpenDriver commands; MIOpen logs them with "
                    "MIOPEN_ENABLE_LOGGING_CMD=1",
                    path);

  Plan plan;
  std::vector<LoggedCommand> reorders;
  if (llvm::Error error = Plan::create(options).moveInto(plan))
    return error;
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
  plan.destination.run(plan.jobs, options.seed,
                       [&](size_t index, const Outcome &outcome) {
                         announce(plan.commands[index]);
                         printOutcome(plan.tasks[index], outcome);
                         record(plan.commands[index] + " (" +
                                    plan.tasks[index].verdictName + ")",
                                outcome.status);
                       });
  DriverOptions chosen = options;
  if (const Device *device = plan.destination.getDevice())
    chosen.device = device->getInfo().id;
  for (const LoggedCommand &command : reorders) {
    std::string text = llvm::join(command.words, " ");
    announce(text);
    record(text, replayReorder(path, command, chosen));
  }
  outs() << failures
         << formatv("Summary {0}: {1} passed, {2} failed, {3} refused, {4} "
                    "repeats skipped\n",
                    plan.destination.describe(), numPassed, numFailed,
                    numRefused, numRepeats);
  return status;
}

} // namespace ingot::harness
