//===- Runner.cpp - Runs a function on guarded buffers --------------------===//

#include "ingot/Harness/Runner.h"

#include "ingot/Harness/Comparison.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Profile.h"

using namespace ingot::harness;
using llvm::Error;
using llvm::Expected;

/// A multiple of any alignment that a device's allocator gives.
constexpr size_t guardBandBytes = 64 << 10;

Error Runner::allocate(size_t bytes, size_t guardBytes, IngotBuffer &buffer) {
  void *data = nullptr;
  if (Error error = toError(
          ingotMemoryAllocate(device.get(), bytes + 2 * guardBytes, &data)))
    return error;
  allocations.push_back(device.own(data, ingotMemoryFree));
  buffer = {static_cast<char *>(data) + guardBytes, bytes};
  return Error::success();
}

Expected<Runner> Runner::create(const Device &device, const Function &function,
                                Signature signature) {
  // The host holds each tensor and a copy to compare it with.
  double bytes = 0;
  for (const TensorSpec &spec :
       llvm::concat<TensorSpec>(signature.inputs, signature.outputs))
    bytes += spec.getNumBytes();
  if (Error error = checkHostMemory((device.isSimulated() ? 3 : 2) * bytes,
                                    "the inputs and outputs"))
    return error;

  Runner runner(device, function, std::move(signature));
  IngotProgram *program = nullptr;
  if (Error error = toError(
          ingotProgramLoad(function.getPackage(), device.get(), &program)))
    return error;
  runner.program = {program, ingotProgramRelease};

  for (const TensorSpec &spec : runner.signature.inputs)
    if (Error error = runner.allocate(spec.getNumBytes(), 0,
                                      runner.arguments.emplace_back()))
      return error;
  for (const TensorSpec &spec : runner.signature.outputs)
    if (Error error = runner.allocate(spec.getNumBytes(), guardBandBytes,
                                      runner.results.emplace_back()))
      return error;
  IngotMemoryNeeds needs;
  if (Error error = toError(ingotProgramGetMemoryNeeds(
          program, function.getIndex(), runner.signature.sizes.data(), &needs)))
    return error;
  if (Error error =
          runner.allocate(needs.preparedBytes, guardBandBytes, runner.prepared))
    return error;
  if (Error error = runner.allocate(needs.workspaceBytes, guardBandBytes,
                                    runner.workspace))
    return error;
  return runner;
}

std::string Runner::getOutputName(size_t index) const {
  std::string name = getInfo().results[index].name;
  return name.empty() ? "output " + std::to_string(index) : name;
}

Error Runner::enqueue(decltype(ingotProgramRun) *entry) const {
  IngotCall call = {signature.sizes.size(),
                    signature.sizes.data(),
                    arguments.size(),
                    arguments.data(),
                    results.size(),
                    results.data(),
                    prepared,
                    workspace,
                    device.getStream()};
  return toError(entry(program.get(), function.getIndex(), &call));
}

Error Runner::load(ArrayRef<HostTensor> inputs) const {
  auto upload = [&](void *destination, ArrayRef<char> bytes) {
    return toError(ingotMemoryUpload(device.get(), destination, bytes.data(),
                                     bytes.size(), device.getStream()));
  };
  for (auto [buffer, input] : llvm::zip_equal(arguments, inputs))
    if (Error error = upload(buffer.data, input.getBytes()))
      return error;
  std::array scratch = {prepared, workspace};
  for (IngotBuffer buffer : llvm::concat<const IngotBuffer>(results, scratch)) {
    std::vector<char> bytes(buffer.bytes + 2 * guardBandBytes);
    poison(bytes);
    // The pattern starts anew after an odd number of bytes.
    poison(llvm::MutableArrayRef(bytes).take_back(guardBandBytes));
    if (Error error =
            upload(static_cast<char *>(buffer.data) - guardBandBytes, bytes))
      return error;
  }
  if (Error error = enqueue(ingotProgramPrepare))
    return error;
  return toError(ingotStreamSynchronize(device.get(), device.getStream()));
}

Error Runner::launch() const {
  if (Error error = enqueue(ingotProgramRun))
    return error;
  return toError(ingotStreamSynchronize(device.get(), device.getStream()));
}

Error Runner::download(llvm::MutableArrayRef<char> bytes,
                       const void *source) const {
  return toError(ingotMemoryDownload(device.get(), bytes.data(), source,
                                     bytes.size(), device.getStream()));
}

Error Runner::checkGuards(IngotBuffer buffer, const llvm::Twine &name) const {
  auto *start = static_cast<char *>(buffer.data);
  std::vector<char> band(guardBandBytes);
  for (char *source : {start - guardBandBytes, start + buffer.bytes}) {
    if (Error error = download(band, source))
      return error;
    if (!isPoison(band))
      return llvm::make_error<DeviceError>(
          llvm::Twine("the program wrote ") +
          (source < start ? "before the start of " : "past the end of ") +
          name);
  }
  return Error::success();
}

Expected<std::vector<HostTensor>>
Runner::run(ArrayRef<HostTensor> inputs) const {
  if (Error error = load(inputs))
    return error;
  if (Error error = launch())
    return error;

  if (Error error = checkGuards(prepared, "its prepared storage"))
    return error;
  if (Error error = checkGuards(workspace, "its workspace"))
    return error;
  for (auto [index, buffer, input] : llvm::enumerate(arguments, inputs)) {
    std::vector<char> bytes(buffer.bytes);
    if (Error error = download(bytes, buffer.data))
      return error;
    if (input.getBytes() != ArrayRef(bytes))
      return llvm::make_error<DeviceError>("the program changed input " +
                                           llvm::Twine(index));
  }
  std::vector<HostTensor> outputs;
  for (auto [index, buffer] : llvm::enumerate(results)) {
    HostTensor &output = outputs.emplace_back(signature.outputs[index]);
    if (Error error = checkGuards(buffer, getOutputName(index)))
      return error;
    if (Error error = download(output.getBytes(), buffer.data))
      return error;
  }
  return outputs;
}

Expected<std::vector<double>> Runner::replay(int64_t calls,
                                             int64_t replays) const {
  const IngotDevice *gpu = device.get();
  IngotStream stream = device.getStream();
  std::array<std::shared_ptr<void>, 2> events;
  for (std::shared_ptr<void> &owner : events) {
    IngotEvent event = nullptr;
    if (Error error = toError(ingotEventCreate(gpu, &event)))
      return error;
    owner = device.own(event, ingotEventDestroy);
  }

  if (Error error = toError(ingotGraphBeginCapture(gpu, stream)))
    return error;
  Error captured = Error::success();
  for (int64_t call = 0; !captured && call < calls; ++call)
    captured = enqueue(ingotProgramRun);
  IngotGraph graph = nullptr;
  if (Error error =
          llvm::joinErrors(std::move(captured),
                           toError(ingotGraphEndCapture(gpu, stream, &graph))))
    return error;
  std::shared_ptr<void> owner = device.own(graph, ingotGraphDestroy);

  std::vector<double> times;
  while (std::ssize(times) < replays) {
    // The first launch keeps the device busy while the host enqueues the rest.
    float milliseconds = 0;
    IngotStatus status = ingotGraphLaunch(gpu, graph, stream);
    if (status.code == IngotOk)
      status = ingotEventRecord(gpu, events[0].get(), stream);
    if (status.code == IngotOk)
      status = ingotGraphLaunch(gpu, graph, stream);
    if (status.code == IngotOk)
      status = ingotEventRecord(gpu, events[1].get(), stream);
    if (status.code == IngotOk)
      status = ingotEventGetMilliseconds(gpu, events[0].get(), events[1].get(),
                                         &milliseconds);
    if (Error error = toError(status))
      return error;
    times.push_back(1e3 * milliseconds / calls);
  }
  llvm::sort(times);
  return times;
}

Expected<Timing> Runner::benchmark(int64_t replays) const {
  if (device.isSimulated()) {
    Expected<Profile> profile = Profile::take(*this);
    if (!profile)
      return profile.takeError();
    double estimate = profile->getEstimatedMicroseconds();
    return Timing{estimate, estimate, estimate, /*isEstimate=*/true};
  }

  // A graph of about a millisecond hides the cost of its launch and the events.
  Expected<std::vector<double>> times = replay(1, 1);
  if (!times)
    return times.takeError();
  times = replay(std::clamp(1e3 / times->front(), 1.0, 100.0), replays);
  if (!times)
    return times.takeError();
  return Timing{(*times)[times->size() / 2], times->front(), times->back(),
                /*isEstimate=*/false};
}
