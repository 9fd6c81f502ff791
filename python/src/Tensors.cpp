//===- Tensors.cpp - Borrows and makes tensors of other libraries ---------===//

#include "Tensors.h"

using namespace ingot;
using namespace ingot::python;
using namespace nb::literals;
using nb::dlpack::dltensor;

/// DLPack's DLPackExchangeAPI. Each function returns 0 on success.
struct python::ExchangeTable {
  uint32_t majorVersion, minorVersion;
  const ExchangeTable *olderVersion;
  int (*allocate)(dltensor *prototype, void **managed, void *context,
                  void (*setError)(void *context, const char *kind,
                                   const char *message));
  int (*fromPython)(PyObject *tensor, void **managed);
  int (*toPython)(void *managed, PyObject **tensor);
  /// May be null.
  int (*describe)(PyObject *tensor, dltensor *description);
  int (*getCurrentStream)(int32_t deviceType, int32_t deviceId, void **stream);
};

static void checkPython(int failed) {
  if (failed)
    throw nb::python_error();
}

Framework::Framework(nb::handle tensor) {
  static nb::handle name =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  nb::object capsule = nb::getattr(tensor.type(), name, nb::none());
  if (capsule.is_none())
    return;
  auto *found = static_cast<const ExchangeTable *>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  checkPython(!found);
  while (found && found->majorVersion != nb::dlpack::major_version)
    found = found->olderVersion;
  if (found && found->describe)
    table = found;
}

dltensor Framework::describe(nb::handle tensor) const {
  dltensor description;
  checkPython(table->describe(tensor.ptr(), &description));
  return description;
}

IngotStream Framework::getCurrentStream(const Device &device) const {
  IngotStream stream = nullptr;
  checkPython(table->getCurrentStream(device.dlpack.device_type,
                                      device.dlpack.device_id, &stream));
  return stream;
}

nb::object Framework::allocate(const Device &device, const ElementType &type,
                               std::span<int64_t> shape) const {
  dltensor prototype{.device = device.dlpack,
                     .ndim = int32_t(shape.size()),
                     .dtype = type.dlpack,
                     .shape = shape.data()};
  void *managed = nullptr;
  std::string error;
  if (table->allocate(&prototype, &managed, &error,
                      [](void *error, const char *, const char *message) {
                        *static_cast<std::string *>(error) = message;
                      }))
    check({IngotOutOfMemory, error.c_str()});
  PyObject *tensor = nullptr;
  checkPython(table->toPython(managed, &tensor));
  return nb::steal(tensor);
}

static nb::dlpack::device getDevice(nb::handle tensor) {
  if (Framework framework{tensor})
    return framework.describe(tensor).device;
  nb::object method = nb::getattr(tensor, "__dlpack_device__", nb::none());
  if (method.is_none())
    return {nb::device::cpu::value};
  nb::object pair = method();
  return {int32_t(nb::int_(pair[0])), int32_t(nb::int_(pair[1]))};
}

static bool isHost(nb::dlpack::device device) {
  return device.device_type == nb::device::cpu::value ||
         device.device_type == nb::device::cuda_host::value ||
         device.device_type == nb::device::rocm_host::value;
}

bool python::isOnHost(nb::handle tensor) {
  return !nb::isinstance<Array>(tensor) && isHost(getDevice(tensor));
}

namespace {

/// Borrows one tensor, and names it in refusals.
struct Borrower {
  const IngotTensorInfo &expected;
  Access access;
  const Device &device;
  IngotStream stream;

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    python::refuse(access == Access::Read ? "argument '" : "result '",
                   expected.name, "' ", parts...);
  }

  [[noreturn]] void refusePlace(const std::string &place) const {
    refuse("is ", place, ", but the call is on ", device.info.id);
  }

  void checkDevice(nb::dlpack::device place) const;
  void checkType(const ElementType *type) const;
  Borrowed fromArray(const Array &array) const;
  Borrowed fromDescription(const dltensor &tensor) const;
  Borrowed fromProtocol(nb::handle tensor) const;
};

} // namespace

void Borrower::checkDevice(nb::dlpack::device place) const {
  if (place.device_type == device.dlpack.device_type &&
      place.device_id == device.dlpack.device_id)
    return;
  if (isHost(place))
    refusePlace("in host memory");
  if (place.device_type == nb::device::cuda::value)
    refusePlace(concatenate("on cuda:", place.device_id));
  if (place.device_type == nb::device::rocm::value)
    refusePlace(concatenate("on hip:", place.device_id));
  refusePlace(concatenate("on a device of DLPack's type ", place.device_type));
}

void Borrower::checkType(const ElementType *type) const {
  if (!type || type->id != expected.type)
    refuse("is of ", type ? type->name : "an unsupported type", ", expected ",
           getElementType(expected.type).name);
}

Borrowed Borrower::fromArray(const Array &array) const {
  if (std::string_view(array.device->info.id) != device.info.id)
    refusePlace(concatenate("on ", array.device->info.id));
  checkType(array.type);
  array.orderBefore(stream);
  return {{array.memory.get(), array.bytes},
          {array.shape.size(), array.shape.data()}};
}

Borrowed Borrower::fromDescription(const dltensor &tensor) const {
  checkDevice(tensor.device);
  checkType(findElementType(tensor.dtype));
  int64_t elements = 1;
  bool isDense = true;
  for (int32_t dim = tensor.ndim - 1; dim >= 0; --dim) {
    isDense &= !tensor.strides || tensor.shape[dim] == 1 ||
               tensor.strides[dim] == elements;
    if (__builtin_mul_overflow(elements, tensor.shape[dim], &elements))
      refuse("is too large");
  }
  if (!isDense && elements > 0)
    refuse("is not dense and row-major; make it contiguous, or permute it to "
           "the order that it has in memory");
  return {{static_cast<char *>(tensor.data) + tensor.byte_offset,
           elements * expected.elementBytes},
          {size_t(tensor.ndim), tensor.shape}};
}

Borrowed Borrower::fromProtocol(nb::handle tensor) const {
  checkDevice(getDevice(tensor));
  // The producer orders its work before the stream. 1 is CUDA's default one.
  uintptr_t number = reinterpret_cast<uintptr_t>(stream);
  if (!stream && device.dlpack.device_type == nb::device::cuda::value)
    number = 1;
  nb::object capsule = tensor.attr("__dlpack__")("stream"_a = number);
  nb::ndarray<nb::ro> loan;
  if (!nb::try_cast(capsule, loan, /*convert=*/false))
    refuse("gives no DLPack capsule");
  Borrowed borrowed = fromDescription(
      {const_cast<void *>(loan.data()), device.dlpack, int32_t(loan.ndim()),
       loan.dtype(), const_cast<int64_t *>(loan.shape_ptr()),
       const_cast<int64_t *>(loan.stride_ptr())});
  borrowed.loan = std::move(loan);
  return borrowed;
}

Borrowed python::borrow(nb::handle tensor, const IngotTensorInfo &expected,
                        Access access, const Device &device,
                        IngotStream stream) {
  Borrower borrower{expected, access, device, stream};
  if (nb::isinstance<Array>(tensor))
    return borrower.fromArray(nb::cast<Array &>(tensor));
  // The table orders nothing, so it serves only the library's current stream.
  if (Framework framework{tensor}) {
    Borrowed borrowed = borrower.fromDescription(framework.describe(tensor));
    if (framework.getCurrentStream(device) == stream)
      return borrowed;
  }
  return borrower.fromProtocol(tensor);
}
