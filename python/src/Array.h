//===- Array.h - Devices, streams and arrays in device memory -------------===//

#ifndef INGOT_PYTHON_SRC_ARRAY_H
#define INGOT_PYTHON_SRC_ARRAY_H

#include "Errors.h"
#include "ingot/Runtime/Runtime.h"

#include <nanobind/ndarray.h>

#include <span>
#include <vector>

namespace ingot::python {

struct ElementType {
  IngotElementType id;
  /// As NumPy and ml_dtypes have it.
  const char *name;
  nb::dlpack::dtype dlpack;
};

const ElementType &getElementType(IngotElementType id);

/// Returns null for a type that no package has.
const ElementType *findElementType(nb::dlpack::dtype dlpack);

struct Device {
  explicit Device(const char *id);

  DeviceHandle handle;
  const IngotDeviceInfo &info;
  nb::dlpack::device dlpack;
};

using SharedDevice = std::shared_ptr<Device>;

struct Stream {
  explicit Stream(SharedDevice device);

  SharedDevice device;
  StreamHandle handle;
};

/// A stream as a caller names it: None for the default one, a handle as an
/// integer, or a stream of ours, of PyTorch or of CuPy, which this keeps alive.
struct StreamRef {
  StreamRef() = default;
  explicit StreamRef(nb::handle stream);

  IngotStream handle = nullptr;
  nb::object owner;
};

/// A dense row-major tensor that owns its device memory.
struct Array {
  Array(SharedDevice device, const ElementType &type,
        std::span<const int64_t> shape);

  /// Returns a copy of `host`, which is anything that NumPy makes an array of.
  static Array upload(SharedDevice device, nb::handle host);
  nb::object download() const;

  /// Makes the array safe to use on `next`.
  void orderBefore(IngotStream next) const;

  /// Implements `__dlpack__`.
  static nb::object exportTo(nb::pointer_and_handle<Array> self,
                             const nb::kwargs &options);

  SharedDevice device;
  const ElementType *type;
  std::vector<int64_t> shape;
  size_t bytes;
  MemoryHandle memory;
  /// The stream that wrote the array last.
  StreamRef stream;
};

} // namespace ingot::python

#endif // INGOT_PYTHON_SRC_ARRAY_H
