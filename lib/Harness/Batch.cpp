//===- Batch.cpp - Compiles and runs many programs ------------------------===//

#include "ingot/Harness/Batch.h"

#include "ingot/Compiler/Compiler.h"
#include "ingot/Harness/Reference.h"
#include "ingot/Package/Package.h"
#include "ingot/Target/Chip.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/ThreadPool.h"

#include <deque>

using llvm::Error;
using llvm::Expected;

namespace ingot::harness {

namespace {
/// A job's IR, which its reference needs, and its package or diagnostics.
struct Compilation {
  Compilation(const Job &job, const std::string &chip)
      : module(session.parseString(job.source, job.name)) {
    llvm::PrettyStackTraceFormat trace("compiling %s", job.name.c_str());
    if (module)
      package = compile(*module, {chip});
  }

  std::string diagnostics;
  llvm::raw_string_ostream stream{diagnostics};
  Session session{stream};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::FailureOr<std::string> package;
};
} // namespace

static Error checkPackage(const Job &job, const Compilation &compilation) {
  if (mlir::failed(compilation.package))
    return badInput("cannot compile the program:\n{0}",
                    StringRef(compilation.diagnostics).rtrim());
  if (!job.numKernels)
    return Error::success();
  package::Package contents;
  if (Status status = package::readPackage(
          llvm::arrayRefFromStringRef(*compilation.package), contents);
      status.failed())
    return llvm::createStringError(status.getMessage());
  size_t count =
      contents.manifest.targets.front().plans.front().launches.size();
  if (count == job.numKernels)
    return Error::success();
  return llvm::make_error<DeviceError>(
      llvm::formatv("a call launches {0} kernels, but should launch {1}", count,
                    *job.numKernels));
}

static Error runJob(const Device &device, const Job &job,
                    const Compilation &compilation, uint64_t seed,
                    Outcome &outcome) {
  Expected<Function> function = Function::find(*compilation.package, "");
  if (!function)
    return function.takeError();
  Expected<Signature> signature = function->resolve(job.sizes);
  if (!signature)
    return signature.takeError();
  Expected<Runner> runner = Runner::create(device, *function, *signature);
  if (!runner)
    return runner.takeError();
  Expected<mlir::func::FuncOp> reference =
      findReference(*compilation.module, "");
  if (!reference)
    return reference.takeError();
  if (job.run)
    return job.run(*runner, *reference);

  if (Error error = outcome.verdict.verify(*runner, *reference, job.data, seed))
    return error;
  if (!outcome.verdict.passed())
    outcome.status = ExitStatus::Failure;
  if (!job.data.empty() && !job.replays)
    return Error::success();

  // Time depends on the data, through the power that it draws.
  if (Error error = runner->load(
          makeInputs(*reference, signature->inputs, DataKind::Random, seed)))
    return error;
  if (!job.replays)
    return runner->launch();
  return runner->benchmark(job.replays).moveInto(outcome.timing);
}

ExitStatus printSources(ArrayRef<Job> jobs) {
  Session session;
  ExitStatus status = ExitStatus::Success;
  llvm::ListSeparator separator("\n// -----\n\n");
  for (const Job &job : jobs) {
    if (session.parseString(job.source, job.name))
      llvm::outs() << separator << job.source;
    else
      status = ExitStatus::BadInput;
  }
  return status;
}

Expected<Destination> Destination::open(const std::string &device,
                                        const std::string &target) {
  Destination destination;
  if (target.empty()) {
    if (Error error = Device::open(device).moveInto(destination.device))
      return error;
    destination.chip = destination.getDevice()->getInfo().chip;
    return destination;
  }
  if (!lookupChip(target))
    return badInput(
        "unknown target '{0}'; the targets are {1}", target,
        llvm::join(llvm::map_range(getChips(),
                                   [](const Chip &chip) { return chip.name; }),
                   ", "));
  destination.chip = target;
  return destination;
}

std::string Destination::describe() const {
  return device ? "on " + std::string(device->getInfo().id)
                : "for " + chip + " (compiled only)";
}

void Destination::run(
    ArrayRef<Job> jobs, uint64_t seed,
    llvm::function_ref<void(size_t, const Outcome &)> report) const {
  llvm::DefaultThreadPool pool;
  std::deque<std::shared_future<std::shared_ptr<Compilation>>> pending;
  size_t next = 0, lookahead = 2 * pool.getMaxConcurrency();
  for (auto [index, job] : llvm::enumerate(jobs)) {
    for (; next < std::min(jobs.size(), index + lookahead); ++next)
      pending.push_back(pool.async([this, later = &jobs[next]] {
        return std::make_shared<Compilation>(*later, chip);
      }));

    llvm::PrettyStackTraceFormat trace("running %s", job.name.c_str());
    Outcome outcome;
    const Compilation &compilation = *pending.front().get();
    Error error = checkPackage(job, compilation);
    if (!error && device)
      error = runJob(*device, job, compilation, seed, outcome);
    if (error) {
      outcome.status = getExitStatus(error);
      outcome.error = llvm::toString(std::move(error));
    }
    pending.pop_front();
    report(index, outcome);
  }
}

} // namespace ingot::harness
