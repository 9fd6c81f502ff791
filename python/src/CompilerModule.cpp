//===- CompilerModule.cpp - The extension module ingot._compiler ----------===//

#include "Errors.h"
#include "ingot/Compiler/Handles.h"

#include <nanobind/stl/optional.h>

using namespace ingot;
using namespace ingot::python;
using namespace nb::literals;

namespace {
struct Compilation {
  /// Compiles `data`, or else the file `name`.
  Compilation(const nb::bytes &name, const std::optional<nb::bytes> &data,
              const char *targets, bool cache) {
    IngotCompileOptions options{.targets = targets, .noCache = !cache};
    const char *path = name.c_str();
    const void *contents = data ? data->data() : nullptr;
    size_t bytes = data ? data->size() : 0;
    checkReleased([&] {
      return contents ? ingotCompileMemory(contents, bytes, path, &options,
                                           out(handle))
                      : ingotCompileFile(path, &options, out(handle));
    });
  }

  const IngotCompilationInfo &getInfo() const {
    return *ingotCompilationGetInfo(handle.get());
  }

  CompilationHandle handle;
};
} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_compiler, module) {
  nb::class_<Compilation>(module, "Compilation")
      .def(nb::init<const nb::bytes &, const std::optional<nb::bytes> &,
                    const char *, bool>(),
           "name"_a, "data"_a.none(), "targets"_a, "cache"_a)
      .def_prop_ro("package",
                   [](const Compilation &self) {
                     return nb::bytes(self.getInfo().package,
                                      self.getInfo().packageBytes);
                   })
      .def_prop_ro("warnings",
                   [](const Compilation &self) {
                     return nb::bytes(self.getInfo().warnings);
                   })
      .def(
          "save",
          [](const Compilation &self, const nb::bytes &path) {
            check(ingotCompilationSave(self.handle.get(), path.c_str()));
          },
          "path"_a);
}
