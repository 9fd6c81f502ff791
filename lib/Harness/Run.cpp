//===- Run.cpp - One run of a program or package --------------------------===//

#include "ingot/Harness/Run.h"

#include "ingot/Compiler/Compiler.h"
#include "ingot/Compiler/OutputFile.h"
#include "ingot/Compiler/Progress.h"
#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Harness/KernelTimes.h"
#include "ingot/Harness/Npy.h"
#include "ingot/Harness/Onnx.h"
#include "ingot/Harness/Profile.h"
#include "ingot/Harness/Reference.h"
#include "ingot/Harness/Tuner.h"
#include "ingot/Harness/Verdict.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using llvm::Error;
using llvm::Expected;
using llvm::formatv;
namespace json = llvm::json;

namespace ingot::harness {

constexpr int64_t timedReplays = 50;

namespace {
class Run {
public:
  explicit Run(RunOptions options) : options(std::move(options)) {}

  Error load();
  Error execute();
  void print(llvm::raw_ostream &os) const;
  json::Value toJSON() const;
  bool passed() const { return verdict.passed(); }

private:
  bool isPackage() const {
    return StringRef(options.program).ends_with_insensitive(".ingot");
  }
  Error parse(StringRef path);
  Error importModel();
  bool timesKernels() const {
    return options.kernelTimes || !options.trace.empty();
  }
  Error checkOptions() const;
  Expected<Function> findFunction(StringRef chip, StringRef schedules);
  Error readExpected();

  RunOptions options;
  Session session;
  /// The program, and after its compilation the reference.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp reference;
  std::string package;
  Report report;
  std::optional<Runner> runner;
  std::vector<HostTensor> inputs, expected;
  Verdict verdict;
  std::optional<Timing> timing;
  std::optional<Profile> profile;
  std::optional<KernelTimes> kernelTimes;
};
} // namespace

Error Run::parse(StringRef path) {
  module = session.parseFile(path, options.import);
  return module ? Error::success() : llvm::make_error<DiagnosedError>();
}

/// A model is compiled for just the sizes and shapes of this run.
Error Run::importModel() {
  ImportOptions import = std::exchange(options.import, {});
  for (const auto &[name, size] : std::exchange(options.sizes, {}))
    import.sizes[name] = {size, size};
  return importForInputs(session, options.program, import, options.inputs)
      .moveInto(module);
}

/// Reads the package, or compiles it with the tuned `schedules`, if any.
Expected<Function> Run::findFunction(StringRef chip, StringRef schedules) {
  if (isPackage()) {
    auto file = llvm::MemoryBuffer::getFile(options.program);
    if (!file)
      return llvm::createFileError(options.program, file.getError());
    package = (*file)->getBuffer().str();
    return Function::find(package, options.function);
  }
  TunedSchedules tuned;
  if (!schedules.empty())
    if (Error error = TunedSchedules::read(schedules).moveInto(tuned))
      return error;
  ProgressDisplay progress;
  mlir::FailureOr<std::string> compiled =
      compile(*module, {chip.str()},
              {.tuned = schedules.empty() ? nullptr : &tuned,
               .report = timesKernels() ? &report : nullptr,
               .onProgress = progress.getListener()});
  if (mlir::failed(compiled))
    return llvm::make_error<DiagnosedError>();
  package = std::move(*compiled);
  return Function::find(package, options.function);
}

Error Run::readExpected() {
  ArrayRef<TensorSpec> specs = runner->getSignature().outputs;
  if (std::max(options.outputs.size(), options.expected.size()) > specs.size())
    return badInput("too many --output or --expect files: '{0}' returns {1}",
                    runner->getInfo().name, specs.size());
  for (auto [path, spec] : llvm::zip(options.expected, specs)) {
    Expected<HostTensor> tensor = readTensor(path, spec.type);
    if (!tensor)
      return tensor.takeError();
    if (tensor->getSpec() != spec)
      return badInput("'{0}' is {1}, but output {2} is {3}", path,
                      tensor->getSpec().str(), expected.size(), spec.str());
    expected.push_back(std::move(*tensor));
  }
  return Error::success();
}

Error Run::checkOptions() const {
  if (options.verify && isPackage() && options.reference.empty())
    return badInput("a package does not hold its source; to verify it, pass "
                    "the .mlir file with --reference");
  if (isPackage() && options.reference.empty() && !options.import.empty())
    return badInput("a package is already compiled; --precision, --shape and "
                    "--constant are for ONNX models");
  for (const std::string &path : options.outputs)
    if (llvm::sys::fs::equivalent(path, options.program) ||
        llvm::sys::fs::equivalent(path, options.reference))
      return badInput("--output would overwrite the program '{0}'", path);
  for (StringRef path :
       {options.program, options.reference, options.schedules, options.tune})
    if (llvm::sys::fs::equivalent(options.trace, path))
      return badInput("--trace would overwrite '{0}'", path);
  if (isPackage() && !(options.tune.empty() && options.schedules.empty()))
    return badInput("a package is compiled already; --tune and --schedules "
                    "need its source");
  if (!options.tune.empty() && !options.schedules.empty())
    return badInput("--tune reads its file too, so leave out --schedules");
  if (options.tune == "-")
    return badInput("--tune needs the name of a file");
  return Error::success();
}

Error Run::load() {
  if (Error error = checkOptions())
    return error;
  if (!isPackage())
    if (Error error = Session::isOnnxFile(options.program)
                          ? importModel()
                          : parse(options.program))
      return error;
  Expected<Device> device = Device::open(options.device);
  if (!device)
    return device.takeError();
  if (options.profile && !device->isSimulated())
    return badInput("--profile reads the simulator's counters; pass --device "
                    "sim:CHIP");
  StringRef chip = device->getInfo().chip;
  Expected<Function> function = findFunction(chip, options.schedules);
  if (!function)
    return function.takeError();

  for (auto [index, path] : llvm::enumerate(options.inputs)) {
    Expected<ElementType> type = function->getInputType(index);
    if (!type)
      return type.takeError();
    Expected<HostTensor> input = readTensor(path, *type);
    if (!input)
      return input.takeError();
    inputs.push_back(std::move(*input));
  }
  Expected<Signature> signature = function->resolve(options.sizes, inputs);
  if (!signature)
    return signature.takeError();
  if (!options.tune.empty()) {
    if (Error error =
            tune(*module, function->getInfo().name, signature->sizes, *device,
                 options.tune, options.json ? llvm::errs() : llvm::outs()))
      return error;
    if (Error error = findFunction(chip, options.tune).moveInto(*function))
      return error;
  }

  if (!options.reference.empty())
    if (Error error = parse(options.reference))
      return error;
  if (options.verify)
    if (Error error = findReference(*module, function->getInfo().name)
                          .moveInto(reference))
      return error;
  if (Error error =
          Runner::create(*device, *function, *signature).moveInto(runner))
    return error;
  for (size_t index = inputs.size(); index < signature->inputs.size(); ++index)
    inputs.push_back(makeRandomTensor(signature->inputs[index],
                                      RandomBits(options.seed).fork(index)));
  return readExpected();
}

Error Run::execute() {
  if (options.verify) {
    if (!options.inputs.empty())
      if (Error error =
              verdict.verify(*runner, reference, inputs, "given", options.seed))
        return error;
    if (Error error =
            verdict.verify(*runner, reference,
                           options.data.empty() ? ArrayRef(standardData)
                                                : ArrayRef(options.data),
                           options.seed))
      return error;
  }

  bool isMeasured = options.benchmark || options.profile;
  if (!options.outputs.empty() || !expected.empty() ||
      !(options.verify || isMeasured || timesKernels())) {
    Expected<std::vector<HostTensor>> outputs = runner->run(inputs);
    if (!outputs)
      return outputs.takeError();
    for (auto [path, output] : llvm::zip(options.outputs, *outputs))
      if (Error error = writeOutputFile(path, encodeNpy(output)))
        return llvm::createFileError(path, std::move(error));
    double tolerance =
        options.tolerance.value_or(getOrderTolerance(runner->getSignature()));
    for (auto [index, tensor] : llvm::enumerate(expected))
      verdict.add(
          {"against " + options.expected[index], runner->getOutputName(index),
           compare((*outputs)[index], allowTolerance(tensor, tolerance))});
  }

  if (timesKernels())
    if (Error error = KernelTimes::take(*runner, package, inputs,
                                        isPackage() ? nullptr : &report)
                          .moveInto(kernelTimes))
      return error;
  if (!options.trace.empty())
    if (Error error = writeOutputFile(
            options.trace, formatv("{0:2}\n", kernelTimes->toTrace()).str()))
      return llvm::createFileError(options.trace, std::move(error));

  if (isMeasured)
    if (Error error = runner->load(inputs))
      return error;
  if (options.profile)
    if (Error error = Profile::take(*runner).moveInto(profile))
      return error;
  if (options.benchmark)
    return runner->benchmark(timedReplays).moveInto(timing);
  return Error::success();
}

void Run::print(llvm::raw_ostream &os) const {
  const IngotFunctionInfo &info = runner->getInfo();
  const IngotDeviceInfo &device = runner->getDevice().getInfo();
  os << "Ran " << info.name << " on " << device.id << " (" << device.name
     << ")";
  for (auto [index, size] : llvm::enumerate(runner->getSignature().sizes))
    os << (index ? ", " : " with ") << info.sizes[index].name << "=" << size;
  os << "\n";
  for (auto [index, spec] : llvm::enumerate(runner->getSignature().outputs))
    os << "  " << runner->getOutputName(index) << ": " << spec.str() << "\n";

  if (!verdict.empty()) {
    os << (passed() ? "Verified" : "FAILED")
       << (options.verify ? " against the f64 reference\n" : "\n");
    verdict.print(os);
  }
  if (profile)
    profile->print(os);
  if (options.kernelTimes)
    kernelTimes->print(os);
  if (timing && timing->isEstimate)
    os << formatv("Estimated time: {0:f2} us (from the simulator's counters, "
                  "not measured on hardware)\n",
                  timing->microseconds);
  else if (timing)
    os << formatv("Time: {0:f2} us (median of {1} graph replays, {2:f2} to "
                  "{3:f2})\n",
                  timing->microseconds, timedReplays, timing->fastest,
                  timing->slowest);
}

json::Value Run::toJSON() const {
  const IngotFunctionInfo &info = runner->getInfo();
  const Device &device = runner->getDevice();
  json::Object sizes;
  for (auto [index, size] : llvm::enumerate(runner->getSignature().sizes))
    sizes[toJSONText(info.sizes[index].name)] = size;
  json::Array outputs;
  for (auto [index, spec] : llvm::enumerate(runner->getSignature().outputs))
    outputs.push_back(
        json::Object{{"name", toJSONText(runner->getOutputName(index))},
                     {"type", getName(spec.type)},
                     {"shape", json::Array(spec.shape)}});
  json::Object summary{{"function", toJSONText(info.name)},
                       {"device", device.getInfo().id},
                       {"device_name", toJSONText(device.getInfo().name)},
                       {"chip", device.getInfo().chip},
                       {"simulated", device.isSimulated()},
                       {"seed", options.seed},
                       {"sizes", std::move(sizes)},
                       {"outputs", std::move(outputs)}};
  if (!verdict.empty()) {
    summary["verified"] = passed();
    summary["checks"] = verdict.toJSON();
  }
  if (profile)
    summary["profile"] = profile->toJSON();
  if (options.kernelTimes)
    summary["kernel_times"] = kernelTimes->toJSON();
  if (timing && timing->isEstimate)
    summary["estimated_time_us"] = timing->microseconds;
  else if (timing)
    summary["time_us"] = json::Object{{"median", timing->microseconds},
                                      {"min", timing->fastest},
                                      {"max", timing->slowest}};
  return summary;
}

Expected<ExitStatus> runProgram(const RunOptions &options) {
  Run run(options);
  if (Error error = run.load())
    return error;
  if (Error error = run.execute())
    return error;
  if (options.json)
    llvm::outs() << formatv("{0:2}\n", run.toJSON());
  else
    run.print(llvm::outs());
  return run.passed() ? ExitStatus::Success : ExitStatus::Failure;
}

} // namespace ingot::harness
