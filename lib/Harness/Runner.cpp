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

/// Large buffers are filled and compared in pieces that fit a CPU's cache.
constexpr size_t transferBytes = 4 << 20;

double ingot::harness::getOrderTolerance(const Signature &signature) {
  double tolerance = 0x1p-16;
  for (const TensorSpec &spec :
       llvm::concat<const TensorSpec>(signature.inputs, signature.outputs))
    if (!isInteger(spec.type))
      tolerance = std::max(tolerance, 2 * getEpsilon(spec.type));
  return tolerance;
}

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
  // The simulator's memory is the host's too.
  double bytes = 0;
  for (const TensorSpec &spec :
       llvm::concat<TensorSpec>(signature.inputs, signature.outputs))
    bytes += spec.getNumBytes();
  if (Error error = checkHostMemory((device.isSimulated() ? 2 : 1) * bytes,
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

Error Runner::upload(void *destination, ArrayRef<char> bytes) const {
  return toError(ingotMemoryUpload(device.get(), destination, bytes.data(),
                                   bytes.size(), device.getStream()));
}

Error Runner::fill(void *destination, size_t bytes,
                   ArrayRef<char> pattern) const {
  for (size_t done = 0; done < bytes; done += pattern.size())
    if (Error error = upload(static_cast<char *>(destination) + done,
                             pattern.take_front(bytes - done)))
      return error;
  return Error::success();
}

Error Runner::load(ArrayRef<HostTensor> inputs) const {
  for (auto [buffer, input] : llvm::zip_equal(arguments, inputs))
    if (Error error = upload(buffer.data, input.getBytes()))
      return error;
  static const std::vector<char> poisoned = [] {
    std::vector<char> bytes(transferBytes);
    poison(bytes);
    return bytes;
  }();
  std::array scratch = {prepared, workspace};
  for (IngotBuffer buffer : llvm::concat<const IngotBuffer>(results, scratch))
    if (Error error = fill(static_cast<char *>(buffer.data) - guardBandBytes,
                           buffer.bytes + 2 * guardBandBytes, poisoned))
      return error;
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

Expected<int64_t> Runner::findChange(const HostTensor &tensor,
                                     const void *copy) const {
  ArrayRef<char> bytes = tensor.getBytes();
  std::vector<char> piece;
  for (size_t done = 0; done < bytes.size(); done += piece.size()) {
    ArrayRef<char> original = bytes.slice(done).take_front(transferBytes);
    piece.resize(original.size());
    if (Error error = download(piece, static_cast<const char *>(copy) + done))
      return error;
    if (original != ArrayRef(piece))
      return (std::ranges::mismatch(original, piece).in1 - bytes.data()) /
             getByteWidth(tensor.getSpec().type);
  }
  return tensor.size();
}

Error Runner::checkGuards(IngotBuffer buffer, const llvm::Twine &name) const {
  auto *start = static_cast<char *>(buffer.data);
  std::vector<char> band(guardBandBytes);
  for (char *source : {start - guardBandBytes, start + buffer.bytes}) {
    if (Error error = download(band, source))
      return error;
    // The band after a buffer of an odd size starts in the middle of the
    // pattern.
    if (!isPoison(ArrayRef(band).drop_front((source - start) & 1)))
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
    Expected<int64_t> changed = findChange(input, buffer.data);
    if (!changed)
      return changed.takeError();
    if (*changed < input.size())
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

Error Runner::checkRepeat(ArrayRef<HostTensor> outputs) const {
  static const std::vector<char> zeros(transferBytes);
  for (IngotBuffer buffer : results)
    if (Error error = fill(buffer.data, buffer.bytes, zeros))
      return error;
  if (Error error = launch())
    return error;
  for (auto [index, buffer, output] : llvm::enumerate(results, outputs)) {
    Expected<int64_t> changed = findChange(output, buffer.data);
    if (!changed)
      return changed.takeError();
    if (*changed < output.size()) {
      Shape place = getCoordinates(output.getSpec().shape, *changed);
      return llvm::make_error<DeviceError>(llvm::formatv(
          "a second run changed {0} at [{1}]: the element is not written, or "
          "depends on more than the inputs",
          getOutputName(index), llvm::iterator_range(place)));
    }
  }
  return Error::success();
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
