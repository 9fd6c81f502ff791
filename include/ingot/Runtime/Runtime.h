//===- Runtime.h - Owning C++ handles for the runtime's C API -------------===//
//
// The functions are those of ingot-c/runtime.h; this adds only ownership:
//
//   ingot::DeviceHandle device;
//   IngotStatus status = ingotDeviceOpen("hip:0", ingot::out(device));
//   ingot::StreamHandle stream(nullptr, {device.get()});
//   status = ingotStreamCreate(device.get(), ingot::out(stream));
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_RUNTIME_RUNTIME_H
#define INGOT_RUNTIME_RUNTIME_H

#include "ingot-c/runtime.h"

#include <memory>

namespace ingot {
namespace detail {

template <auto Release> struct Releaser {
  template <typename T> void operator()(T *handle) const { Release(handle); }
};

template <auto Destroy> struct DeviceReleaser {
  /// Must outlive the handle.
  const IngotDevice *device = nullptr;
  void operator()(void *handle) const { Destroy(device, handle); }
};

template <typename Handle> class Output {
public:
  explicit Output(Handle &owner) : owner(owner) {}
  Output(const Output &) = delete;
  ~Output() {
    if (raw)
      owner.reset(raw);
  }
  operator typename Handle::pointer *() { return &raw; }

private:
  Handle &owner;
  typename Handle::pointer raw = nullptr;
};

} // namespace detail

using PackageHandle =
    std::unique_ptr<IngotPackage, detail::Releaser<ingotPackageRelease>>;
using DeviceHandle =
    std::unique_ptr<IngotDevice, detail::Releaser<ingotDeviceRelease>>;
using ProgramHandle =
    std::unique_ptr<IngotProgram, detail::Releaser<ingotProgramRelease>>;

/// These are constructed with their device: `handle(nullptr, {device})`.
using MemoryHandle =
    std::unique_ptr<void, detail::DeviceReleaser<ingotMemoryFree>>;
using StreamHandle =
    std::unique_ptr<void, detail::DeviceReleaser<ingotStreamDestroy>>;
using EventHandle =
    std::unique_ptr<void, detail::DeviceReleaser<ingotEventDestroy>>;
using GraphHandle =
    std::unique_ptr<void, detail::DeviceReleaser<ingotGraphDestroy>>;

/// Passes a handle as an output parameter, like C++23's std::out_ptr. It owns
/// the result from the end of the full expression.
template <typename Handle> detail::Output<Handle> out(Handle &handle) {
  return detail::Output<Handle>(handle);
}

} // namespace ingot

#endif // INGOT_RUNTIME_RUNTIME_H
