//===- Array.cpp - Devices, streams and arrays in device memory -----------===//

#include "Array.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

using namespace ingot;
using namespace ingot::python;

static constexpr nb::dlpack::dtype make(nb::dlpack::dtype_code code,
                                        uint8_t bits) {
  return {uint8_t(code), bits, /*lanes=*/1};
}

using enum nb::dlpack::dtype_code;

constexpr ElementType elementTypes[] = {
    {IngotF32, "float32", make(Float, 32)},
    {IngotF16, "float16", make(Float, 16)},
    {IngotBF16, "bfloat16", make(Bfloat, 16)},
    {IngotF64, "float64", make(Float, 64)},
    {IngotI8, "int8", make(Int, 8)},
    {IngotU8, "uint8", make(UInt, 8)},
    {IngotI32, "int32", make(Int, 32)},
    {IngotI64, "int64", make(Int, 64)},
    {IngotF8E4M3FN, "float8_e4m3fn", make(Float8_E4M3FN, 8)},
    {IngotF8E5M2, "float8_e5m2", make(Float8_E5M2, 8)},
    {IngotF8E4M3FNUZ, "float8_e4m3fnuz", make(Float8_E4M3FNUZ, 8)},
    {IngotF8E5M2FNUZ, "float8_e5m2fnuz", make(Float8_E5M2FNUZ, 8)},
    {IngotI16, "int16", make(Int, 16)},
    {IngotU16, "uint16", make(UInt, 16)},
    {IngotU32, "uint32", make(UInt, 32)},
    {IngotU64, "uint64", make(UInt, 64)}};

template <typename Key, typename Field>
static const ElementType *findBy(Field field, const Key &key) {
  const auto *found = std::ranges::find_if(
      elementTypes, [&](const auto &type) { return type.*field == key; });
  return found == std::end(elementTypes) ? nullptr : found;
}

const ElementType &python::getElementType(IngotElementType id) {
  return *findBy(&ElementType::id, id);
}

const ElementType *python::findElementType(nb::dlpack::dtype dlpack) {
  return findBy(&ElementType::dlpack, dlpack);
}

static DeviceHandle openDevice(const char *id) {
  DeviceHandle handle;
  checkReleased([&] { return ingotDeviceOpen(id, out(handle)); });
  return handle;
}

Device::Device(const char *id)
    : handle(openDevice(id)), info(*ingotDeviceGetInfo(handle.get())) {
  // No other library must take the simulator's memory for a GPU's.
  constexpr int32_t extensionDevice = 12;
  std::string_view name = info.id;
  if (name.starts_with("sim"))
    dlpack = {extensionDevice, 0};
  else
    dlpack = {name.starts_with("hip") ? nb::device::rocm::value
                                      : nb::device::cuda::value,
              std::stoi(std::string(name.substr(name.find(':') + 1)))};
}

Stream::Stream(SharedDevice shared)
    : device(std::move(shared)), handle(nullptr, {device->handle.get()}) {
  check(ingotStreamCreate(device->handle.get(), out(handle)));
}

StreamRef::StreamRef(nb::handle stream) : owner(nb::borrow(stream)) {
  if (stream.is_none())
    return;
  if (nb::isinstance<Stream>(stream)) {
    handle = nb::cast<Stream &>(stream).handle.get();
    return;
  }
  nb::object number = owner;
  for (const char *name : {"cuda_stream", "ptr"})
    if (!nb::isinstance<nb::int_>(number))
      number = nb::getattr(stream, name, stream);
  uintptr_t address = 0;
  if (!nb::try_cast(number, address, /*convert=*/false))
    refuse("expected a stream or its handle, but got ",
           nb::repr(stream).c_str());
  handle = reinterpret_cast<IngotStream>(address);
}

Array::Array(SharedDevice shared, const ElementType &type,
             std::span<const int64_t> shape)
    : device(std::move(shared)), type(&type), shape(shape.begin(), shape.end()),
      bytes(type.dlpack.bits / 8), memory(nullptr, {device->handle.get()}) {
  // NumPy or the runtime has checked that this does not overflow.
  for (int64_t extent : shape)
    bytes *= extent;
  check(ingotMemoryAllocate(device->handle.get(), bytes, out(memory)));
}

static void *getAddress(nb::handle array) {
  return reinterpret_cast<void *>(
      nb::cast<uintptr_t>(array.attr("ctypes").attr("data")));
}

Array Array::upload(SharedDevice device, nb::handle host) {
  nb::object asArray = nb::module_::import_("numpy").attr("asarray");
  nb::object array = asArray(host);
  auto name = nb::cast<std::string>(array.attr("dtype").attr("name"));
  const ElementType *type = findBy(&ElementType::name, name);
  if (!type)
    refuse("arrays of ", name, " are not supported");
  // The name stands for the native byte order.
  array = asArray(array, type->name, "C");
  Array copy(std::move(device), *type,
             nb::cast<std::vector<int64_t>>(array.attr("shape")));
  const void *source = getAddress(array);
  checkReleased([&] {
    return ingotMemoryUpload(copy.device->handle.get(), copy.memory.get(),
                             source, copy.bytes, nullptr);
  });
  return copy;
}

nb::object Array::download() const {
  nb::object array =
      nb::module_::import_("numpy").attr("empty")(shape, type->name);
  void *destination = getAddress(array);
  StreamRef writer = stream;
  checkReleased([&] {
    return ingotMemoryDownload(device->handle.get(), destination, memory.get(),
                               bytes, writer.handle);
  });
  return array;
}

void Array::orderBefore(IngotStream next) const {
  if (next == stream.handle)
    return;
  StreamRef writer = stream;
  checkReleased([&] {
    return ingotStreamSynchronize(device->handle.get(), writer.handle);
  });
}

nb::object Array::exportTo(nb::pointer_and_handle<Array> self,
                           const nb::kwargs &options) {
  const Array &array = *self.p;
  // In DLPack, -1 asks for no ordering, and 1 is CUDA's default stream.
  nb::object next = options.get("stream", nb::none());
  if (!next.equal(nb::int_(-1)))
    array.orderBefore(next.equal(nb::int_(1)) ? nullptr
                                              : StreamRef(next).handle);
  std::vector<size_t> shape(array.shape.begin(), array.shape.end());
  return nb::ndarray<nb::array_api>(
             array.memory.get(), shape.size(), shape.data(), self.h,
             /*strides=*/nullptr, array.type->dlpack,
             array.device->dlpack.device_type, array.device->dlpack.device_id)
      .cast(nb::rv_policy::reference)
      .attr("__dlpack__")(**options);
}
