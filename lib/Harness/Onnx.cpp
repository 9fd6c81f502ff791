//===- Onnx.cpp - Runs ONNX models and ONNX's tests -----------------------===//

#include "ingot/Harness/Onnx.h"

#include "Reference/Scalars.h"
#include "ingot/Harness/Npy.h"
#include "ingot/Harness/Runner.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"

#include <cmath>

using llvm::Error;
using llvm::Expected;
using llvm::formatv;
namespace fs = llvm::sys::fs;

namespace ingot::harness {

static Expected<HostTensor> readOnnxTensor(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  Expected<OnnxTensor> parsed = parseOnnxTensor((*file)->getBuffer(), &context);
  if (!parsed)
    return llvm::createFileError(path, parsed.takeError());
  HostTensor tensor(
      {getElementType(parsed->type), Shape(parsed->type.getShape())});
  llvm::copy(parsed->bytes, tensor.getBytes().begin());
  return tensor;
}

static Expected<HostTensor> readRounded(StringRef path, ElementType type) {
  if (!path.ends_with_insensitive(".pb"))
    return readNpy(path, type);
  Expected<HostTensor> tensor = readOnnxTensor(path);
  if (!tensor || tensor->getSpec().type == type)
    return tensor;
  return HostTensor({type, tensor->getSpec().shape},
                    [&](int64_t index) { return tensor->get(index); });
}

Expected<HostTensor> readTensor(StringRef path, ElementType type) {
  Expected<HostTensor> tensor = readRounded(path, type);
  if (!tensor || !isInteger(type) || getByteWidth(type) < 8)
    return tensor;
  for (int64_t index : llvm::seq(tensor->size()))
    if (double value = tensor->get(index);
        value < INT32_MIN || value > INT32_MAX)
      return badInput("'{0}' holds {1:f0}, but kernels compute integers in 32 "
                      "bits",
                      path, value);
  return tensor;
}

Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importForInputs(Session &session, StringRef path, ImportOptions options,
                std::vector<std::string> &inputs) {
  std::unique_ptr<OnnxModel> model = session.parseOnnxFile(path);
  if (!model)
    return llvm::make_error<DiagnosedError>();
  auto file = inputs.begin();
  for (const OnnxModel::Input &input : model->getInputs()) {
    if (file == inputs.end() || options.constants.contains(input.name))
      continue;
    Expected<HostTensor> tensor = readTensor(
        *file, input.decidesShapes ? ElementType::F64 : ElementType::F16);
    if (!tensor)
      return tensor.takeError();
    const Shape &shape = tensor->getSpec().shape;
    options.shapes.try_emplace(input.name, shape.begin(), shape.end());
    if (!input.decidesShapes) {
      ++file;
      continue;
    }
    std::vector<double> &elements = options.constants[input.name];
    for (int64_t index : llvm::seq(tensor->size()))
      elements.push_back(tensor->get(index));
    file = inputs.erase(file);
  }
  mlir::OwningOpRef<mlir::ModuleOp> module = model->import(options);
  if (!module)
    return llvm::make_error<DiagnosedError>();
  return module;
}

//===----------------------------------------------------------------------===//
// The backend tests
//===----------------------------------------------------------------------===//

/// Returns the files or folders `prefix`0`suffix`, `prefix`1`suffix`, ...
static std::vector<std::string> listNumbered(const std::string &prefix,
                                             StringRef suffix) {
  std::vector<std::string> paths;
  while (true) {
    std::string path = formatv("{0}{1}{2}", prefix, paths.size(), suffix);
    if (!fs::exists(path))
      return paths;
    paths.push_back(path);
  }
}

/// The tolerances are those of ONNX's runner, but integers must be equal.
static Error checkOutput(const HostTensor &actual, const HostTensor &expected,
                         StringRef name) {
  const TensorSpec &spec = expected.getSpec();
  if (actual.getSpec() != spec)
    return llvm::make_error<DeviceError>(formatv(
        "{0} is {1}, expected {2}", name, actual.getSpec().str(), spec.str()));
  double relative = spec.type == ElementType::BF16 ? 0x1p-6 : 1e-3;
  for (int64_t index : llvm::seq(expected.size())) {
    double got = actual.get(index), wanted = expected.get(index);
    bool isClose = !isInteger(spec.type) && std::isfinite(wanted) &&
                   std::abs(got - wanted) <= 1e-7 + relative * std::abs(wanted);
    if (isClose || got == wanted || (std::isnan(got) && std::isnan(wanted)))
      continue;
    Shape place = getCoordinates(spec.shape, index);
    return llvm::make_error<DeviceError>(
        formatv("{0}[{1}] is {2:e8}, expected {3:e8}", name,
                llvm::iterator_range(place), got, wanted));
  }
  return Error::success();
}

static Error runDataSet(Session &session, const Device &device,
                        const std::string &model, const std::string &folder) {
  std::vector<std::string> paths = listNumbered(folder + "/input_", ".pb");
  auto module = importForInputs(session, model, {}, paths);
  if (!module)
    return module.takeError();
  mlir::FailureOr<std::string> package =
      compile(**module, {device.getInfo().chip});
  if (mlir::failed(package))
    return llvm::make_error<DiagnosedError>();
  Expected<Function> function = Function::find(*package, "");
  if (!function)
    return function.takeError();

  std::vector<HostTensor> inputs;
  for (const std::string &path : paths) {
    Expected<HostTensor> input = readOnnxTensor(path);
    if (!input)
      return input.takeError();
    inputs.push_back(*input);
  }
  paths = listNumbered(folder + "/output_", ".pb");
  if (inputs.size() != function->getInfo().numArguments ||
      paths.size() != function->getInfo().numResults)
    return badInput("'{0}' needs a file for each input and output", folder);
  Expected<Signature> signature = function->resolve({}, inputs);
  if (!signature)
    return signature.takeError();
  Expected<Runner> runner = Runner::create(device, *function, *signature);
  if (!runner)
    return runner.takeError();
  Expected<std::vector<HostTensor>> outputs = runner->run(inputs);
  if (!outputs)
    return outputs.takeError();
  for (auto [index, path, output] : llvm::enumerate(paths, *outputs)) {
    Expected<HostTensor> expected = readOnnxTensor(path);
    if (!expected)
      return expected.takeError();
    if (Error error =
            checkOutput(output, *expected, runner->getOutputName(index)))
      return error;
  }
  return Error::success();
}

static Error runCase(const std::string &folder, const std::string &deviceId) {
  std::vector<std::string> sets = listNumbered(folder + "/test_data_set_", "");
  if (sets.empty())
    return badInput("there is no test_data_set_0");
  Expected<Device> device = Device::open(deviceId);
  if (!device)
    return device.takeError();
  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  Session session(stream);
  for (const std::string &set : sets)
    if (Error error = runDataSet(session, *device, folder + "/model.onnx", set))
      return llvm::handleErrors(std::move(error), [&](const DiagnosedError &) {
        return badInput("{0}", StringRef(diagnostics).rtrim());
      });
  return Error::success();
}

Expected<ExitStatus> runOnnxCases(StringRef folder, const std::string &device) {
  std::vector<std::string> cases;
  std::error_code problem;
  for (fs::recursive_directory_iterator entry(folder, problem), end;
       entry != end && !problem; entry.increment(problem))
    if (llvm::sys::path::filename(entry->path()) == "model.onnx")
      cases.push_back(llvm::sys::path::parent_path(entry->path()).str());
  if (problem)
    return llvm::createFileError(folder, problem);
  if (cases.empty())
    return badInput("there is no model.onnx in or below '{0}'", folder);
  llvm::sort(cases);
  Expected<Device> opened = Device::open(device);
  if (!opened)
    return opened.takeError();
  std::string id = opened->getInfo().id;

  using Outcome = std::pair<ExitStatus, std::string>;
  llvm::DefaultThreadPool pool;
  std::vector<std::shared_future<Outcome>> outcomes;
  outcomes.reserve(cases.size());
  for (const std::string &path : cases)
    outcomes.push_back(pool.async([&]() -> Outcome {
      Error error = runCase(path, id);
      ExitStatus status = error ? getExitStatus(error) : ExitStatus::Success;
      return {status, llvm::toString(std::move(error))};
    }));
  std::array<size_t, 3> counts = {};
  for (auto [path, outcome] : llvm::zip(cases, outcomes)) {
    auto [status, message] = outcome.get();
    ++counts[int(status)];
    if (status != ExitStatus::Success)
      (llvm::outs() << (status == ExitStatus::Failure ? "FAILED " : "REFUSED ")
                    << path << ": " << message << "\n")
          .flush();
  }
  auto [passed, failed, refused] = counts;
  llvm::outs() << formatv("{0} of {1} cases passed on {2}; {3} failed, {4} "
                          "refused\n",
                          passed, cases.size(), id, failed, refused);
  if (failed > 0)
    return ExitStatus::Failure;
  return refused > 0 ? ExitStatus::BadInput : ExitStatus::Success;
}

} // namespace ingot::harness
