//===- Runner.h - Runs a function on guarded buffers ----------------------===//

#ifndef INGOT_HARNESS_RUNNER_H
#define INGOT_HARNESS_RUNNER_H

#include "ingot/Harness/Device.h"

namespace ingot::harness {

struct Timing {
  /// The median and the range of one call.
  double microseconds, fastest, slowest;
  /// The figures are the simulator's estimate, and no hardware's time.
  bool isEstimate;
};

/// Returns how far results may differ, relatively, if only the order of their
/// sums does: two last places of the coarsest type, and in f32 a few more.
double getOrderTolerance(const Signature &signature);

/// A function loaded on a device, with buffers for one signature.
///
/// Whatever the function may write starts out poisoned and lies between guard
/// bands. Inputs have none, so that the simulator sees a read past their ends.
class Runner {
public:
  static llvm::Expected<Runner>
  create(const Device &device, const Function &function, Signature signature);

  const Device &getDevice() const { return device; }
  const Function &getFunction() const { return function; }
  const IngotFunctionInfo &getInfo() const { return function.getInfo(); }
  const Signature &getSignature() const { return signature; }
  /// Returns the result's name, or else "output N".
  std::string getOutputName(size_t index) const;

  /// Returns a runner on the same buffers. The `sizes` must change no shape.
  Runner withSizes(ArrayRef<int64_t> sizes) const {
    Runner other = *this;
    other.signature.sizes.assign(sizes);
    return other;
  }

  /// Uploads the inputs, poisons the rest, and runs the one-time preparation.
  llvm::Error load(ArrayRef<HostTensor> inputs) const;
  /// Runs the function once on what is loaded, and waits for it.
  llvm::Error launch() const;

  /// Does both, and returns the outputs. A write to a guard band or an input is
  /// a DeviceError.
  llvm::Expected<std::vector<HostTensor>>
  run(ArrayRef<HostTensor> inputs) const;

  /// Runs the function again on what is loaded, over results of zeros and the
  /// workspace as it was left. Any bit unlike `outputs` is a DeviceError. This
  /// also finds the unwritten elements of a sampled result or an 8-bit type.
  llvm::Error checkRepeat(ArrayRef<HostTensor> outputs) const;

  /// Replays a graph of `calls` calls on what is loaded, and returns the sorted
  /// microseconds for one call of each replay.
  llvm::Expected<std::vector<double>> replay(int64_t calls,
                                             int64_t replays) const;

  /// Times a GPU with `replays` replays, or asks the simulator for its
  /// estimate.
  llvm::Expected<Timing> benchmark(int64_t replays) const;

private:
  Runner(Device device, Function function, Signature signature)
      : device(std::move(device)), function(std::move(function)),
        signature(std::move(signature)) {}

  llvm::Error allocate(size_t bytes, size_t guardBytes, IngotBuffer &buffer);
  llvm::Error upload(void *destination, ArrayRef<char> bytes) const;
  llvm::Error fill(void *destination, size_t bytes,
                   ArrayRef<char> pattern) const;
  llvm::Error download(llvm::MutableArrayRef<char> bytes,
                       const void *source) const;
  /// Returns the first element that differs on the device, or else its size.
  llvm::Expected<int64_t> findChange(const HostTensor &tensor,
                                     const void *copy) const;
  llvm::Error checkGuards(IngotBuffer buffer, const llvm::Twine &name) const;
  llvm::Error enqueue(decltype(ingotProgramRun) *entry) const;

  Device device;
  Function function;
  Signature signature;
  std::vector<std::shared_ptr<void>> allocations;
  std::shared_ptr<IngotProgram> program;
  std::vector<IngotBuffer> arguments, results;
  IngotBuffer prepared = {}, workspace = {};
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_RUNNER_H
