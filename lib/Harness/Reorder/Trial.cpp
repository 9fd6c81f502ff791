//===- Trial.cpp - Checks and times one compiled reorder ------------------===//

#include "Trial.h"

#include "ingot/Harness/Reference.h"

#include <chrono>

using llvm::Error;
using llvm::Expected;

namespace ingot::harness::reorder {

constexpr size_t maxExamples = 4;
/// A result is mistrusted if fewer than one in so many elements are nonzero.
constexpr int64_t sparsestTrusted = 16;

static void compareBits(ArrayRef<HostTensor> outputs,
                        ArrayRef<HostTensor> expectations, Findings &findings) {
  for (auto [number, output, expected] :
       llvm::enumerate(outputs, expectations)) {
    int64_t width = getByteWidth(output.getSpec().type);
    findings.numCompared += output.size();
    for (int64_t index = 0; index < output.size(); ++index) {
      ArrayRef<char> bytes = output.getBytes().slice(index * width, width);
      if (bytes == expected.getBytes().slice(index * width, width))
        continue;
      // The formula does not say which NaN it gives.
      double got = output.get(index), wanted = expected.get(index);
      if (std::isnan(got) && std::isnan(wanted) && !isPoison(bytes))
        continue;
      ++findings.numWrong;
      if (findings.examples.size() == maxExamples)
        continue;
      Shape position = getCoordinates(output.getSpec().shape, index);
      llvm::raw_string_ostream(findings.examples.emplace_back())
          << llvm::formatv("output {0} [{1}]", number,
                           llvm::iterator_range(position))
          << llvm::format(" is %.17g, expected %.17g", got, wanted);
    }
  }
}

static Expected<std::vector<HostTensor>>
computeReference(mlir::func::FuncOp function, ArrayRef<HostTensor> inputs,
                 ArrayRef<TensorSpec> specs) {
  Expected<Evaluation> evaluation = evaluate(function, inputs);
  if (!evaluation)
    return evaluation.takeError();
  std::vector<HostTensor> tensors;
  for (auto [spec, result] : llvm::zip_equal(specs, evaluation->results)) {
    if (spec.shape != result.getShape())
      return llvm::make_error<DeviceError>(
          "a result is " + spec.str() + ", but the reference gives " +
          TensorSpec{spec.type, result.getShape()}.str());
    tensors.emplace_back(spec, [&](int64_t i) { return result[i].value; });
  }
  return tensors;
}

static bool isMostlyZero(const HostTensor &tensor, int64_t numElements) {
  int64_t numNonzero = 0;
  for (int64_t index = 0; index < tensor.size(); ++index)
    numNonzero += tensor.get(index) != 0;
  return numNonzero < numElements / sparsestTrusted;
}

/// Adds the time of a copy between host and device, by the host's clock.
static Error addTransfer(const Device &device, Transfer transfer, size_t size,
                         int64_t repeats, Timing &timing) {
  void *data = nullptr;
  if (Error error = toError(ingotMemoryAllocate(device.get(), size, &data)))
    return error;
  std::shared_ptr<void> owner = device.own(data, ingotMemoryFree);
  std::vector<char> host(size);
  std::vector<double> times;
  while (std::ssize(times) < repeats) {
    auto start = std::chrono::steady_clock::now();
    if (Error error =
            toError(transfer == Transfer::HostToDevice
                        ? ingotMemoryUpload(device.get(), data, host.data(),
                                            size, device.getStream())
                        : ingotMemoryDownload(device.get(), host.data(), data,
                                              size, device.getStream())))
      return error;
    times.push_back(std::chrono::duration<double, std::micro>(
                        std::chrono::steady_clock::now() - start)
                        .count());
  }
  llvm::sort(times);
  timing.fastest += times.front();
  timing.microseconds += times[times.size() / 2];
  timing.slowest += times.back();
  return Error::success();
}

static Expected<Measurement> measure(const Request &request,
                                     const Runner &runner) {
  const Device &device = runner.getDevice();
  Measurement measurement = {device.getInfo().id};
  for (const TensorSpec &spec : runner.getSignature().inputs)
    measurement.inputBytes += spec.getNumBytes();
  for (const TensorSpec &spec : runner.getSignature().outputs)
    measurement.outputBytes += spec.getNumBytes();
  if (Error error =
          runner.benchmark(request.mode.replays).moveInto(measurement.timing))
    return error;

  Transfer transfer = request.problem.transfer;
  if (transfer == Transfer::None || device.isSimulated())
    return measurement;
  size_t size = transfer == Transfer::HostToDevice
                    ? runner.getSignature().inputs.front().getNumBytes()
                    : size_t(measurement.outputBytes);
  if (Error error = addTransfer(device, transfer, size, request.mode.replays,
                                measurement.timing))
    return error;
  return measurement;
}

Expected<Findings> runTrial(const Request &request, const Runner &runner,
                            mlir::func::FuncOp function, uint64_t seed) {
  Findings findings;
  const Mode &mode = request.mode;
  if (mode.onlyLoads)
    return findings;
  const Signature &signature = runner.getSignature();
  std::vector<HostTensor> inputs =
      makeInputs(function, signature.inputs, DataKind::Random, seed);
  request.problem.setParameters(inputs);
  Expected<std::vector<HostTensor>> outputs = runner.run(inputs);
  if (!outputs)
    return outputs.takeError();

  if (mode.verifies) {
    Expected<std::vector<HostTensor>> expected =
        computeReference(function, inputs, signature.outputs);
    if (!expected)
      return expected.takeError();
    compareBits(*outputs, *expected, findings);
    findings.isMostlyZero =
        isMostlyZero(expected->front(), getNumElements(request.problem.shape));
  }
  if (mode.repeats) {
    Expected<std::vector<HostTensor>> again = runner.run(inputs);
    if (!again)
      return again.takeError();
    compareBits(*again, *outputs, findings);
  }
  if (mode.replays && !findings.numWrong)
    if (Error error = measure(request, runner).moveInto(findings.measurement))
      return error;
  return findings;
}

} // namespace ingot::harness::reorder
