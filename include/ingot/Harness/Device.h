//===- Device.h - Owning handles over the runtime's C API -----------------===//

#ifndef INGOT_HARNESS_DEVICE_H
#define INGOT_HARNESS_DEVICE_H

#include "ingot-c/runtime.h"
#include "ingot/Harness/HostTensor.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace ingot::harness {

llvm::Error toError(IngotStatus status);

/// An open device and a stream on it.
class Device {
public:
  /// Opens `id`, or else the device named by INGOT_DEVICE, or else a real GPU,
  /// or else the simulator, with a notice on standard error.
  static llvm::Expected<Device> open(std::string id);

  const IngotDevice *get() const { return handle.get(); }
  IngotStream getStream() const { return stream.get(); }
  const IngotDeviceInfo &getInfo() const { return *ingotDeviceGetInfo(get()); }
  bool isSimulated() const {
    return StringRef(getInfo().id).starts_with("sim");
  }

  /// Takes ownership of one of the device's allocations, events and the like.
  std::shared_ptr<void>
  own(void *object, IngotStatus (*destroy)(const IngotDevice *, void *)) const;

private:
  std::shared_ptr<IngotDevice> handle;
  std::shared_ptr<void> stream;
};

/// The shapes of a function at some run-time sizes.
struct Signature {
  SmallVector<int64_t> sizes;
  std::vector<TensorSpec> inputs, outputs;
};

/// One function of a package.
class Function {
public:
  /// An empty `name` asks for the package's only function.
  static llvm::Expected<Function> find(StringRef packageBytes, StringRef name);

  const IngotPackage *getPackage() const { return package.get(); }
  size_t getIndex() const { return index; }
  const IngotFunctionInfo &getInfo() const {
    return ingotPackageGetInfo(getPackage())->functions[index];
  }

  llvm::Expected<ElementType> getInputType(size_t input) const;

  /// Takes each run-time size from `sizes`, or else from the shapes of the
  /// `leadingInputs`, or else from its lower bound.
  llvm::Expected<Signature>
  resolve(const llvm::StringMap<int64_t> &sizes,
          ArrayRef<HostTensor> leadingInputs = {}) const;

  llvm::Expected<Signature> getSignature(ArrayRef<int64_t> sizes) const;

private:
  std::shared_ptr<IngotPackage> package;
  size_t index = 0;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_DEVICE_H
