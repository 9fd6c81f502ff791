//===- CompilerModule.cpp - The extension module ingot._compiler ----------===//

#include "Errors.h"
#include "ingot/Compiler/Handles.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace ingot;
using namespace ingot::python;
using namespace nb::literals;

namespace {
using Sizes = std::map<std::string, std::pair<int64_t, int64_t>>;
using Shapes = std::map<std::string, std::vector<int64_t>>;
using OptionalBytes = std::optional<nb::bytes>;

struct Compilation {
  /// Compiles `data`, or else the file `name`.
  Compilation(const nb::bytes &name, const OptionalBytes &data,
              const char *targets, bool cache, bool report,
              const OptionalBytes &schedules, unsigned precision,
              const Sizes &sizes, const Shapes &shapes) {
    std::vector<IngotSizeInfo> sizeList;
    for (const auto &[size, bounds] : sizes)
      sizeList.push_back({size.c_str(), bounds.first, bounds.second});
    std::vector<IngotInputShape> shapeList;
    for (const auto &[input, shape] : shapes)
      shapeList.push_back({input.c_str(), {shape.size(), shape.data()}});
    IngotCompileOptions options{.targets = targets,
                                .noCache = !cache,
                                .report = report,
                                .schedules =
                                    schedules ? schedules->c_str() : nullptr,
                                .precision = IngotPrecision(precision),
                                .numSizes = sizeList.size(),
                                .sizes = sizeList.data(),
                                .numShapes = shapeList.size(),
                                .shapes = shapeList.data()};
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

/// The text may quote what is not UTF-8.
template <auto Field> nb::bytes getText(const Compilation &compilation) {
  return nb::bytes(compilation.getInfo().*Field);
}
} // namespace

NB_MODULE(_compiler, module) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  nb::class_<Compilation>(module, "Compilation")
      .def(nb::init<const nb::bytes &, const OptionalBytes &, const char *,
                    bool, bool, const OptionalBytes &, unsigned, const Sizes &,
                    const Shapes &>(),
           "name"_a, "data"_a.none(), "targets"_a, "cache"_a, "report"_a,
           "schedules"_a.none(), "precision"_a, "sizes"_a, "shapes"_a)
      .def_prop_ro("package",
                   [](const Compilation &self) {
                     return nb::bytes(self.getInfo().package,
                                      self.getInfo().packageBytes);
                   })
      .def_prop_ro("warnings", getText<&IngotCompilationInfo::warnings>)
      .def_prop_ro("report", getText<&IngotCompilationInfo::report>)
      .def_prop_ro("report_json", getText<&IngotCompilationInfo::reportJson>)
      .def(
          "save",
          [](const Compilation &self, const nb::bytes &path) {
            check(ingotCompilationSave(self.handle.get(), path.c_str()));
          },
          "path"_a);
}
