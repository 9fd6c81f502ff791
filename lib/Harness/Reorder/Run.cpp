//===- Run.cpp - Runs reorders and prints benchdnn's lines ----------------===//

#include "Options.h"
#include "Trial.h"
#include "ingot/Harness/Driver/Reorder.h"
#include "llvm/Support/WithColor.h"

using llvm::Expected;
using llvm::formatv;
using llvm::outs;

namespace ingot::harness {

using namespace reorder;

/// For each Status, in the summary's order.
constexpr StringRef statusNames[] = {
    "passed", "skipped", "mistrusted", "unimplemented", "invalid_arguments",
    "failed", "listed"};

namespace {
/// Prints a line for each request, in order, and then the summary.
class Report {
public:
  Report(ArrayRef<Request> requests, bool onlyCompiles)
      : requests(requests), onlyCompiles(onlyCompiles) {}

  /// Reports the requests before `end`, which have not run.
  void skipTo(size_t end);
  void add(const Outcome &outcome, const Findings &findings);
  ExitStatus finish();

private:
  void print(Status status, StringRef detail = "");
  void printTiming(const Request &request, const Measurement &measurement);
  int64_t &count(Status status) { return counts[size_t(status)]; }

  ArrayRef<Request> requests;
  bool onlyCompiles;
  size_t next = 0;
  std::array<int64_t, std::size(statusNames)> counts = {};
  StringRef lastTemplate;
  /// The sum over the problems that were timed.
  std::optional<Timing> total;
};
} // namespace

void Report::print(Status status, StringRef detail) {
  ++count(status);
  outs() << next << ":" << statusNames[size_t(status)].upper();
  if (!detail.empty())
    outs() << " (" << detail << ")";
  outs() << " __REPRO: " << requests[next++].getReproducer() << "\n";
}

void Report::skipTo(size_t end) {
  while (next < end) {
    const Request &request = requests[next];
    if (std::optional<Refusal> refusal = request.problem.check();
        refusal && !request.mode.lists)
      print(refusal->status, refusal->reason);
    else
      print(Status::Listed);
  }
}

void Report::printTiming(const Request &request,
                         const Measurement &measurement) {
  if (std::exchange(lastTemplate, request.perfTemplate) != request.perfTemplate)
    outs() << "Output template: " << request.perfTemplate << "\n";
  outs() << llvm::cantFail(
                formatPerfLine(request.perfTemplate, request, measurement))
         << "\n";
  Timing sum = total.value_or(Timing());
  sum.fastest += measurement.timing.fastest;
  sum.microseconds += measurement.timing.microseconds;
  sum.isEstimate = measurement.timing.isEstimate;
  total = sum;
}

void Report::add(const Outcome &outcome, const Findings &findings) {
  const Request &request = requests[next];
  for (const std::string &example : findings.examples)
    outs() << example << "\n";
  if (!outcome.error.empty()) {
    llvm::WithColor::error() << outcome.error << "\n";
    print(outcome.status == ExitStatus::BadInput ? Status::InvalidArguments
                                                 : Status::Failed);
  } else if (findings.numWrong) {
    print(Status::Failed, formatv("errors:{0} total:{1}", findings.numWrong,
                                  findings.numCompared)
                              .str());
  } else {
    print(findings.isMostlyZero ? Status::Mistrusted : Status::Passed,
          onlyCompiles ? "compiled only" : "");
  }
  if (findings.measurement)
    printTiming(request, *findings.measurement);
}

ExitStatus Report::finish() {
  skipTo(requests.size());
  outs() << "tests:" << requests.size();
  for (auto [name, number] : llvm::zip_equal(statusNames, counts))
    outs() << " " << name << ":" << number;
  outs() << "\n";
  if (total)
    outs() << llvm::format("total perf: min(ms):%g avg(ms):%g",
                           total->fastest / 1e3, total->microseconds / 1e3)
           << (total->isEstimate
                   ? " (estimated by the simulator, not measured)\n"
                   : "\n");
  if (count(Status::Failed))
    return ExitStatus::Failure;
  return count(Status::InvalidArguments) || count(Status::Unimplemented)
             ? ExitStatus::BadInput
             : ExitStatus::Success;
}

static ExitStatus printPrograms(ArrayRef<Request> requests) {
  std::vector<Job> jobs;
  bool isValid = true;
  for (const Request &request : requests) {
    std::optional<Refusal> refusal = request.problem.check();
    if (!refusal) {
      jobs.push_back(request.problem.makeJob("reorder"));
    } else if (refusal->status != Status::Skipped) {
      llvm::WithColor::error()
          << request.getReproducer() << ": " << refusal->reason << "\n";
      isValid = false;
    }
  }
  ExitStatus status = printSources(jobs);
  return isValid ? status : ExitStatus::BadInput;
}

Expected<ExitStatus> runReorder(ArrayRef<std::string> words,
                                const DriverOptions &options) {
  Expected<std::vector<Request>> requests = parseCommandLine(words);
  if (!requests)
    return requests.takeError();
  if (options.emitMLIR)
    return printPrograms(*requests);

  std::vector<Job> jobs;
  std::vector<size_t> positions;
  Findings findings;
  for (auto [position, request] : llvm::enumerate(*requests)) {
    if (request.mode.lists || request.problem.check())
      continue;
    positions.push_back(position);
    jobs.push_back(request.problem.makeJob("reorder"));
    jobs.back().run = [&, asked = &request](const Runner &runner,
                                            mlir::func::FuncOp function) {
      return runTrial(*asked, runner, function, options.seed)
          .moveInto(findings);
    };
  }

  Report report(*requests, !options.target.empty());
  if (jobs.empty())
    return report.finish();
  Expected<Destination> destination =
      Destination::open(options.device, options.target);
  if (!destination)
    return destination.takeError();
  destination->run(jobs, options.seed,
                   [&](size_t index, const Outcome &outcome) {
                     report.skipTo(positions[index]);
                     report.add(outcome, std::exchange(findings, {}));
                     outs().flush();
                   });
  return report.finish();
}

void printReorderHelp(llvm::raw_ostream &os) {
  auto print = [&](StringRef name, StringRef value, StringRef help) {
    os << formatv("  --{0,-24} {1}\n", (name + "=" + value).str(), help);
  };
  os << "\nOptions of --reorder, with their defaults. Each takes a comma list, "
        "and holds\nfor the shapes after it, until --reset:\n";
  for (const Option &option : getOptions())
    print(option.name, option.defaultValue, option.help);
  os << "\nA POLICY is common, per_dim_0, per_dim_1, per_dim_01 or a mask. "
        "Also:\n";
  print("attr", "", "The older spelling: oscale=...;post_ops=...");
  print("def-scales", "0.125,...,8", "What an oscale of 0 stands for");
  print("batch", "FILE", "Read more arguments from a file");
  print("mode", "C", "Check, Perf, Fast perf, Bitwise, Run, Init or List");
  print("perf-template", "def", "Or csv, or text with %fields%");
}

} // namespace ingot::harness
