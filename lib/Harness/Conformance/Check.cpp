//===- Check.cpp - Runs the suite and writes its report -------------------===//

#include "ingot/Compiler/OutputFile.h"
#include "ingot/Harness/Conformance.h"
#include "ingot/Harness/Differential.h"
#include "ingot/Target/Chip.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Host.h"

#include <set>

using llvm::Error;
using llvm::Expected;
using llvm::formatv;

namespace ingot::harness {

constexpr int64_t timedReplays = 20;

ArrayRef<Flag> getCheckFlags() {
  static constexpr Flag flags[] = {
      {"", "count", Flag::Natural, "200",
       "Random convolutions; RNNs get half, other families a quarter", 100'000},
      {"", "graphs", Flag::Natural, "100",
       "Random graphs, each fused and unfused", 100'000},
      {"", "batch", Flag::Positive, "1", "Batch of the ResNet-50 layers"},
      {"", "huge", Flag::Natural, "0", "Add tensors of more than 2^31 elements",
       1},
      {"", "only", Flag::Text, "", "Run the cases that match this expression"},
      {"", "report", Flag::Text, "", "Also write the report to this file"},
      {"", "failures", Flag::Text, "ingot-failures",
       "Folder for the programs that fail"}};
  return flags;
}

static Expected<std::vector<Job>> selectCases(const FlagValues &flags,
                                              uint64_t seed, const Chip &chip,
                                              bool isTimed) {
  StringRef pattern = flags.getText("only");
  llvm::Regex only(pattern.empty() ? "." : pattern);
  if (std::string reason; !only.isValid(reason))
    return badInput("--only '{0}' is not a regular expression: {1}", pattern,
                    reason);

  std::vector<Job> cases = getResNetCases(flags.getInteger("batch"));
  llvm::append_range(cases, getBatchNormReluCases(flags.getInteger("batch")));
  for (Job &job : cases)
    job.replays = isTimed ? timedReplays : 0;
  llvm::append_range(cases, getHardCases());
  llvm::append_range(cases, getTrainingCases());
  llvm::append_range(cases, getGraphCases());
  llvm::append_range(cases, getRandomCases(seed, flags.getInteger("count")));
  llvm::append_range(cases, getQuantizedCases());
  for (int64_t index = 0; index < flags.getInteger("count") / 4; ++index)
    cases.push_back(getRandomReorder(seed, index));
  llvm::append_range(cases, getRnnCases());
  for (int64_t index = 0; index < flags.getInteger("count") / 2; ++index)
    cases.push_back(getRandomRnn(seed, index));
  for (int64_t index = 0; index < flags.getInteger("graphs"); ++index)
    llvm::append_range(cases, getRandomGraph(seed, index, chip));
  if (flags.getInteger("huge"))
    llvm::append_range(cases, getHugeCases());
  std::set<std::string> families;
  for (const Job &job : cases)
    families.insert(job.name.substr(0, job.name.find('-')));
  llvm::erase_if(cases, [&](const Job &job) { return !only.match(job.name); });
  if (cases.empty())
    return badInput("no case matches '{0}'; their names start with {1}",
                    pattern, llvm::join(families, ", "));
  return cases;
}

/// Cuts a program down while it fails in the same way, and updates `outcome`.
static Job shrinkFailure(const Job &job, Outcome &outcome,
                         const Destination &destination, uint64_t seed) {
  return shrink(job, [&](const Job &smaller) {
    bool fails = false;
    destination.run(smaller, seed, [&](size_t, const Outcome &found) {
      fails = found.status == outcome.status &&
              found.error.empty() == outcome.error.empty();
      if (fails)
        outcome = found;
    });
    return fails;
  });
}

/// Saves the program of a failed case, and says how to run it again.
static void printFailure(const Job &job, const Outcome &outcome,
                         StringRef folder, uint64_t seed,
                         llvm::raw_ostream &os) {
  outcome.verdict.print(os);
  if (!outcome.error.empty())
    os << "  " << outcome.error << "\n";

  llvm::SmallString<128> path(folder);
  llvm::sys::path::append(path, job.name + ".mlir");
  std::error_code code = llvm::sys::fs::create_directories(folder);
  if (Error error = code ? llvm::errorCodeToError(code)
                         : writeOutputFile(path, job.source)) {
    os << "  cannot save " << path << ": " << llvm::toString(std::move(error))
       << "\n"
       << job.source;
    return;
  }
  os << "  ingot-run " << path << " --verify --seed " << seed;
  if (!job.data.empty() && !llvm::equal(job.data, standardData))
    os << " --data "
       << llvm::join(llvm::map_range(
                         job.data, [](DataKind kind) { return getName(kind); }),
                     ",");
  for (const auto &size : job.sizes)
    os << " --size " << size.getKey() << "=" << size.getValue();
  os << "\n";
}

static std::string describe(const Job &job, const Outcome &outcome) {
  bool passed = outcome.status == ExitStatus::Success;
  std::string line = formatv("{0} {1,-40}", passed ? "ok  " : "FAIL", job.name);
  if (passed && !outcome.verdict.empty())
    line += formatv(" max error {0:e2}",
                    outcome.verdict.getWorst().comparison.maxError);
  if (outcome.timing)
    line += formatv(" {0,10:f2} us", outcome.timing->microseconds);
  return StringRef(line).rtrim().str() + "\n";
}

Expected<ExitStatus> runCheck(ArrayRef<std::string> words,
                              const DriverOptions &options) {
  Expected<FlagValues> flags = FlagValues::parse(getCheckFlags(), words);
  if (!flags)
    return flags.takeError();
  Destination destination;
  // Programs that are only printed need a chip too, for their schedules.
  bool namesNoChip = options.device.empty() && options.target.empty();
  if (Error error =
          Destination::open(options.device, options.emitMLIR && namesNoChip
                                                ? "gfx942"
                                                : options.target)
              .moveInto(destination))
    return error;
  const Chip *chip = lookupChip(destination.getChip());
  if (!chip)
    return badInput("the device is a {0}, which is not a target",
                    destination.getChip());
  const Device *device = destination.getDevice();
  Expected<std::vector<Job>> cases = selectCases(
      *flags, options.seed, *chip, device && !device->isSimulated());
  if (!cases)
    return cases.takeError();
  if (options.emitMLIR)
    return printSources(*cases);

  std::string report;
  auto print = [&](const std::string &text) {
    report += text;
    (llvm::outs() << text).flush();
  };
  print(formatv("Ingot {0} (LLVM {1}) on {2}\n", INGOT_VERSION,
                LLVM_VERSION_STRING, llvm::sys::getProcessTriple()));
  if (device) {
    const IngotDeviceInfo &info = device->getInfo();
    print(formatv("Device {0}: {1}, {2}, {3} compute units{4}\n", info.id,
                  info.name, info.chip, info.computeUnits,
                  device->isSimulated() ? " (simulated, so nothing is timed)"
                                        : ""));
    print(formatv("Driver {0}\n", info.library));
  }
  print(formatv("Seed {0}\n\n", options.seed));

  size_t numFailed = 0;
  destination.run(*cases, options.seed, [&](size_t index, Outcome outcome) {
    Job job = (*cases)[index];
    std::string text = describe(job, outcome);
    llvm::raw_string_ostream os(text);
    if (outcome.status != ExitStatus::Success) {
      ++numFailed;
      if (job.shrinks)
        job = shrinkFailure(job, outcome, destination, options.seed);
      printFailure(job, outcome, flags->getText("failures"), options.seed, os);
    }
    print(text);
  });
  print(formatv("\n{0} of {1} cases passed {2}\n", cases->size() - numFailed,
                cases->size(), destination.describe()));

  if (StringRef path = flags->getText("report"); !path.empty())
    if (Error error = writeOutputFile(path, report))
      return llvm::createFileError(path, std::move(error));
  return numFailed ? ExitStatus::Failure : ExitStatus::Success;
}

} // namespace ingot::harness
