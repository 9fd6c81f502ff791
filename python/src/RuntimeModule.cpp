//===- RuntimeModule.cpp - The extension module ingot._runtime ------------===//

#include "Function.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace ingot;
using namespace ingot::python;
using namespace nb::literals;

using Shape = nb::typed<nb::tuple, int, nb::ellipsis>;

template <typename T, typename Convert>
static nb::tuple mapToTuple(const T *items, size_t count, Convert convert) {
  nb::list list;
  for (const T &item : std::span(items, count))
    list.append(convert(item));
  return nb::tuple(list);
}

static nb::tuple describeTensor(const IngotTensorInfo &tensor) {
  auto describeExtent = [](int64_t extent) {
    return extent == INGOT_DYNAMIC ? nb::none() : nb::cast(extent);
  };
  return nb::make_tuple(tensor.name, getElementType(tensor.type).name,
                        mapToTuple(tensor.shape, tensor.rank, describeExtent),
                        tensor.immutable);
}

static nb::tuple describeFunction(const IngotFunctionInfo &function) {
  auto describeSize = [](const IngotSizeInfo &size) {
    return nb::make_tuple(size.name, size.min, size.max);
  };
  return nb::make_tuple(
      function.name,
      mapToTuple(function.sizes, function.numSizes, describeSize),
      mapToTuple(function.arguments, function.numArguments, describeTensor),
      mapToTuple(function.results, function.numResults, describeTensor));
}

static void bindDevice(nb::module_ &module) {
  nb::class_<Device> device(module, "Device",
                            "A GPU, or one chip of the simulator.");
  nb::class_<Stream>(module, "Stream",
                     "A stream, for programs that have none of their own.")
      .def(nb::init<SharedDevice>(), "device"_a)
      .def_prop_ro("handle", [](const Stream &self) {
        return reinterpret_cast<uintptr_t>(self.handle.get());
      });
  device
      .def(nb::init<const char *>(), "id"_a.none() = nb::none(),
           "Opens hip:N, cuda:N or sim:CHIP, or else the first real GPU.")
      .def_prop_ro("id", [](const Device &self) { return self.info.id; })
      .def_prop_ro("name", [](const Device &self) { return self.info.name; })
      .def_prop_ro("chip", [](const Device &self) { return self.info.chip; })
      .def_prop_ro("compute_units",
                   [](const Device &self) { return self.info.computeUnits; })
      .def(
          "synchronize",
          [](const Device &self, nb::handle named) {
            StreamRef stream(named);
            checkReleased([&] {
              return ingotStreamSynchronize(self.handle.get(), stream.handle);
            });
          },
          "stream"_a.none() = nb::none(),
          "Waits for a stream's work, and raises if any of it failed.")
      .def("__repr__", [](const Device &self) {
        return concatenate("Device('", self.info.id, "')");
      });
}

static void bindArray(nb::module_ &module) {
  nb::class_<Array>(module, "Array", "A dense tensor in device memory.")
      .def(
          "__init__",
          [](Array *self, nb::handle host, SharedDevice device) {
            new (self) Array(Array::upload(std::move(device), host));
          },
          "host"_a, "device"_a, "Copies an array from the host.")
      .def_ro("device", &Array::device)
      .def_prop_ro("shape",
                   [](const Array &self) {
                     return Shape(nb::tuple(nb::cast(self.shape)));
                   })
      .def_prop_ro(
          "dtype",
          [](const Array &self) {
            return nb::module_::import_("numpy").attr("dtype")(self.type->name);
          },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def(
          "__array__",
          [](const Array &self, nb::handle dtype, nb::handle copy) {
            if (copy.is(Py_False))
              refuse("an array on a device reaches NumPy only as a copy");
            return nb::module_::import_("numpy").attr("asarray")(
                self.download(), dtype);
          },
          "dtype"_a.none() = nb::none(), "copy"_a.none() = nb::none(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | "
                  "None = None) -> numpy.typing.NDArray[typing.Any]"))
      // From here on, the name means this method in the stub.
      .def(
          "numpy", &Array::download,
          nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
          "Waits for the call that wrote the array, and copies it to the host.")
      .def("__dlpack__", &Array::exportTo,
           nb::sig("def __dlpack__(self, **options: typing.Any) -> typing.Any"))
      .def("__dlpack_device__", [](const Array &self) {
        return std::pair(self.device->dlpack.device_type,
                         self.device->dlpack.device_id);
      });
}

static void bindPackage(nb::module_ &module) {
  nb::class_<Package>(module, "Package")
      .def_static("read_file",
                  [](const nb::bytes &path) {
                    PackageHandle handle;
                    const char *name = path.c_str();
                    checkReleased([&] {
                      return ingotPackageLoadFile(name, out(handle));
                    });
                    return std::make_shared<Package>(std::move(handle));
                  })
      .def_static("read_memory",
                  [](const nb::bytes &data) {
                    PackageHandle handle;
                    check(ingotPackageLoadMemory(data.data(), data.size(),
                                                 out(handle)));
                    return std::make_shared<Package>(std::move(handle));
                  })
      .def(
          "describe",
          [](const Package &self) {
            const IngotPackageInfo &info =
                *ingotPackageGetInfo(self.handle.get());
            return nb::make_tuple(
                mapToTuple(info.targets, info.numTargets, std::identity()),
                mapToTuple(self.functions.data(), info.numFunctions,
                           describeFunction));
          },
          nb::sig("def describe(self) -> tuple[typing.Any, typing.Any]"));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_runtime, module) {
  // A program may well end while it still holds a model.
  nb::set_leak_warnings(false);
  // It teaches NumPy the names of bfloat16 and the fp8 types.
  nb::module_::import_("ml_dtypes");
  bindDevice(module);
  bindArray(module);
  bindPackage(module);
  module.def("is_on_host", &isOnHost, "tensor"_a.none());
  using Tuple = nb::typed<nb::tuple, nb::object, nb::ellipsis>;
  nb::class_<Function>(module, "Function")
      .def(
          nb::init<SharedPackage, size_t, SharedDevice, std::optional<Tuple>>(),
          "package"_a, "index"_a, "device"_a, "weights"_a.none())
      .def("pack", &Function::pack, "stream"_a.none())
      .def("run", &Function::run, "arguments"_a, "out"_a.none(),
           "stream"_a.none(),
           nb::sig("def run(self, arguments: tuple[object, ...], out: object, "
                   "stream: object) -> typing.Any"))
      .def("get_workspace_bytes", &Function::getWorkspaceBytes, "sizes"_a);
}
