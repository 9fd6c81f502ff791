//===- Compilation.cpp - Compiling on behalf of the C API -----------------===//

#include "Compilation.h"
#include "ingot/Compiler/OutputFile.h"
#include "ingot/Compiler/Report.h"
#include "ingot/Compiler/TunedSchedules.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::capi;

struct IngotCompilation {
  /// Fills in `info` and what it points to, from the first three members.
  void describe();

  SharedBytes package;
  std::string warnings;
  Report report;

  std::string reportText, reportJson;
  std::vector<std::vector<const char *>> launchOps;
  std::vector<IngotLaunchInfo> launches;
  IngotCompilationInfo info;

private:
  void listLaunches(const Report::Target &target);
};

void IngotCompilation::listLaunches(const Report::Target &target) {
  if (target.functions.empty())
    return;
  const Report::Function &function = target.functions.front();
  for (const Report::Launch &launch : function.plans.back().launches) {
    if (launch.prepares)
      continue;
    std::vector<const char *> &ops = launchOps.emplace_back();
    for (unsigned op : launch.ops)
      if (const std::string &place = function.ops[op].place; !place.empty())
        ops.push_back(place.c_str());
    launches.push_back({target.kernels[launch.kernel].name.c_str(), ops.size(),
                        ops.data(), launch.boundary.c_str()});
  }
}

void IngotCompilation::describe() {
  if (!report.targets.empty()) {
    llvm::raw_string_ostream text(reportText), json(reportJson);
    report.print(text);
    report.printJSON(json);
    listLaunches(report.targets.front());
  }
  info = {package.bytes.data(), package.bytes.size(), warnings.c_str(),
          reportText.c_str(),   reportJson.c_str(),   launches.size(),
          launches.data()};
}

std::string QuietSession::takeDiagnostics() {
  return StringRef(std::exchange(diagnostics, {})).rtrim().str();
}

Status QuietSession::compile(Compiler compiler,
                             const IngotCompileOptions &options,
                             IngotCompilation *&compilation) {
  INGOT_REQUIRE(options.targets);
  std::vector<std::string> targets;
  for (StringRef target : llvm::split(options.targets, ','))
    targets.emplace_back(target.trim());
  std::optional<TunedSchedules> tuned;
  if (options.schedules)
    if (llvm::Error error =
            TunedSchedules::read(options.schedules).moveInto(tuned))
      return Status(IngotInvalidArgument, toString(std::move(error)));

  auto result = std::make_unique<IngotCompilation>();
  std::optional<SharedBytes> package =
      compiler(targets, {.useCache = !options.noCache,
                         .tuned = tuned ? &*tuned : nullptr,
                         .report = options.report ? &result->report : nullptr});
  if (!package)
    return takeFailure();
  result->package = std::move(*package);
  result->warnings = takeDiagnostics();
  result->describe();
  compilation = result.release();
  return {};
}

Status QuietSession::compile(ModuleOp module,
                             const IngotCompileOptions &options,
                             IngotCompilation *&compilation) {
  auto compiler = [&](const auto &...settings) -> FailureOr<SharedBytes> {
    std::optional<std::string> package = ingot::compile(module, settings...);
    if (!package)
      return failure();
    return SharedBytes::own(std::move(*package));
  };
  return compile(compiler, options, compilation);
}

static Status convert(const IngotCompileOptions &from, ImportOptions &to) {
  static_assert(int(Precision::F16) == IngotPrecisionF16 &&
                int(Precision::BF16) == IngotPrecisionBF16);
  if (unsigned(from.precision) > IngotPrecisionBF16)
    return Status(IngotInvalidArgument, "there is no precision ",
                  int(from.precision));
  to.precision = Precision(from.precision);
  for (size_t i = 0; i < from.numSizes; ++i) {
    INGOT_REQUIRE(from.sizes);
    const IngotSizeInfo &size = from.sizes[i];
    INGOT_REQUIRE(size.name);
    to.sizes[size.name] = {size.min, size.max};
  }
  for (size_t i = 0; i < from.numShapes; ++i) {
    INGOT_REQUIRE(from.shapes);
    auto [name, shape] = from.shapes[i];
    INGOT_REQUIRE(name);
    if (shape.rank > 0)
      INGOT_REQUIRE(shape.extents);
    to.shapes[name].assign(shape.extents, shape.extents + shape.rank);
  }
  return {};
}

/// The file names of the tools give "-" a meaning that a library should not.
static StringRef getLiteralPath(StringRef path) {
  return path == "-" ? "./-" : path;
}

IngotStatus ingotCompileFile(const char *path,
                             const IngotCompileOptions *options,
                             IngotCompilation **compilation) {
  return enterApi([&] {
    INGOT_REQUIRE(path, options, compilation);
    ImportOptions importOptions;
    INGOT_TRY(convert(*options, importOptions));
    QuietSession session;
    auto compiler = [&](const auto &...settings) {
      return compileFile(*session, getLiteralPath(path), importOptions,
                         settings...);
    };
    return session.compile(compiler, *options, *compilation);
  });
}

IngotStatus ingotCompileMemory(const void *data, size_t bytes, const char *name,
                               const IngotCompileOptions *options,
                               IngotCompilation **compilation) {
  return enterApi([&] {
    INGOT_REQUIRE(data, name, options, compilation);
    ImportOptions importOptions;
    INGOT_TRY(convert(*options, importOptions));
    QuietSession session;
    StringRef contents(static_cast<const char *>(data), bytes);
    OwningOpRef<ModuleOp> module =
        session->parseContents({contents, name}, importOptions);
    return module ? session.compile(*module, *options, *compilation)
                  : session.takeFailure();
  });
}

void ingotCompilationRelease(IngotCompilation *compilation) {
  delete compilation;
}

const IngotCompilationInfo *
ingotCompilationGetInfo(const IngotCompilation *compilation) {
  return compilation ? &compilation->info : nullptr;
}

IngotStatus ingotCompilationSave(const IngotCompilation *compilation,
                                 const char *path) {
  return enterApi([&] {
    INGOT_REQUIRE(compilation, path);
    if (llvm::Error error =
            writeOutputFile(getLiteralPath(path), compilation->package.bytes))
      return Status(IngotInvalidArgument, "cannot write '", path,
                    "': ", toString(std::move(error)));
    return Status();
  });
}
