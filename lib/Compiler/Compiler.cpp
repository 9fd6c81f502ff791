//===- Compiler.cpp - Drives the passes and assembles packages ------------===//

#include "ingot/Compiler/Compiler.h"
#include "BuildReport.h"
#include "Cache.h"
#include "CompileKernels.h"
#include "LaunchPlan.h"
#include "ingot/Compiler/Passes.h"
#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Target/Kernel.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <deque>

using namespace mlir;
using namespace ingot;

static const Chip *findChip(StringRef name, MLIRContext *context) {
  if (const Chip *chip = lookupChip(name))
    return chip;
  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "unknown target '" << name << "'; the targets are ";
  llvm::interleaveComma(getChips(), error,
                        [&](const Chip &chip) { error << chip.name; });
  return nullptr;
}

namespace {
/// One call of `compile`, from the fused program on.
class Compilation {
public:
  Compilation(const CompileOptions &options, Cache &cache)
      : options(options), cache(cache) {}

  /// Adds the target `chip` of the program `fused`, which came from `source`.
  LogicalResult addTarget(ModuleOp source, ModuleOp fused, const Chip &chip);

  package::ManifestT manifest;
  ConstantPool constants;

private:
  const CompileOptions &options;
  Cache &cache;
};
} // namespace

static void announce(const CompileOptions &options, const Twine &step,
                     size_t done = 0, size_t total = 0) {
  if (options.onProgress)
    options.onProgress(step.str(), done, total);
}

LogicalResult Compilation::addTarget(ModuleOp source, ModuleOp fused,
                                     const Chip &chip) {
  announce(options, "Scheduling for " + chip.name);
  OwningOpRef<ModuleOp> module = fused.clone();
  if (options.tuned)
    options.tuned->attach(*module, chip.name);
  if (failed(runPipeline(*module, Stage::Fused, Stage::Tile, chip.name)))
    return failure();
  FailureOr<LaunchPlans> plans = planLaunches(*module, chip, constants);
  if (failed(plans))
    return failure();
  if (options.report)
    options.report->targets.push_back(buildReport(source, *plans, chip));

  package::TargetT &target = manifest.targets.emplace_back();
  target.chip = chip.name.str();
  // Batches bound the memory, and an interrupted compile leaves them cached.
  size_t batch = 8 * size_t(fused.getContext()->getNumThreads());
  ArrayRef<FunctionOpInterface> kernels = plans->kernels.getValues();
  for (size_t done = 0; done < kernels.size(); done += batch) {
    announce(options, "Compiling kernels for " + chip.name, done,
             kernels.size());
    if (failed(compileKernels(kernels.slice(done).take_front(batch), chip,
                              cache, target)))
      return failure();
  }
  if (options.report)
    addResources(options.report->targets.back(), target);
  manifest.functions = std::move(plans->functions);
  target.plans = std::move(plans->plans);
  return success();
}

/// Returns the bytes of `constant`. Those of a splat are written to `storage`.
static StringRef getBytes(DenseElementsAttr constant,
                          std::deque<std::string> &storage) {
  StringRef data(constant.getRawData().data(), constant.getRawData().size());
  if (!constant.isSplat())
    return data;
  std::string &bytes = storage.emplace_back();
  bytes.reserve(data.size() * constant.size());
  for (int64_t left = constant.size(); left > 0; --left)
    bytes += data;
  return bytes;
}

static FailureOr<std::string> writePackage(package::ManifestT manifest,
                                           const ConstantPool &constants,
                                           Location loc) {
  package::Package contents{std::move(manifest)};
  std::deque<std::string> splats;
  for (ElementsAttr constant : constants.getValues())
    contents.constants.emplace_back(llvm::arrayRefFromStringRef(
        getBytes(cast<DenseElementsAttr>(constant), splats)));
  std::vector<uint8_t> file;
  if (Status status = package::writePackage(std::move(contents), file);
      status.failed())
    return emitError(loc) << "cannot package the program: "
                          << status.getMessage();
  return llvm::toStringRef(file).str();
}

/// Returns what the package depends on, besides the program.
static std::string describeSettings(ArrayRef<std::string> targets,
                                    const CompileOptions &options) {
  return llvm::join(targets, ",") + "\n" +
         (options.tuned ? options.tuned->toJSON() : "");
}

/// Compiles `module`, and sets `key` to that of its package in `cache`.
static FailureOr<SharedBytes> compileModule(ModuleOp module,
                                            ArrayRef<std::string> targets,
                                            const CompileOptions &options,
                                            Cache &cache, std::string &key) {
  llvm::SetVector<const Chip *> chips;
  for (StringRef target : targets) {
    const Chip *chip = findChip(target, module.getContext());
    if (!chip)
      return failure();
    chips.insert(chip);
  }

  OwningOpRef<ModuleOp> fused = module.clone();
  if (failed(verify(*fused)) || failed(verifyProgramLimits(*fused)) ||
      failed(loadExternalConstants(*fused)))
    return failure();
  key = cache.getKey(*fused, describeSettings(targets, options));
  // A report is made along the way.
  if (options.report)
    *options.report = {};
  else if (std::optional<SharedBytes> hit = cache.lookup(key))
    return std::move(*hit);

  announce(options, "Folding and fusing");
  if (failed(runPipeline(*fused, Stage::Ingot, Stage::Fused)))
    return failure();
  Compilation compilation(options, cache);
  for (const Chip *chip : chips)
    if (failed(compilation.addTarget(module, *fused, *chip)))
      return failure();
  announce(options, "Packaging");
  FailureOr<std::string> bytes = writePackage(
      std::move(compilation.manifest), compilation.constants, module.getLoc());
  if (failed(bytes))
    return failure();
  cache.insert(key, *bytes);
  return SharedBytes::own(std::move(*bytes));
}

FailureOr<std::string> ingot::compile(ModuleOp module,
                                      ArrayRef<std::string> targets,
                                      const CompileOptions &options) {
  Cache cache(options.useCache);
  std::string key;
  FailureOr<SharedBytes> package =
      compileModule(module, targets, options, cache, key);
  if (failed(package))
    return failure();
  return package->bytes.str();
}

static std::string describeImport(StringRef path,
                                  const ImportOptions &options) {
  // A new option does not compile until it is listed here.
  const auto &[precision, sizes, shapes, constants] = options;
  llvm::json::Array parts{llvm::toHex(path), int(precision)};
  for (const auto &[name, bounds] : sizes)
    parts.push_back({"size", llvm::toHex(name), bounds.min, bounds.max});
  for (const auto &[name, shape] : shapes)
    parts.push_back({"shape", llvm::toHex(name), llvm::json::Array(shape)});
  for (const auto &[name, elements] : constants)
    parts.push_back({"constant", llvm::toHex(name), elements});
  return llvm::formatv("{0}", llvm::json::Value(std::move(parts)));
}

FailureOr<SharedBytes> ingot::compileFile(Session &session, StringRef path,
                                          const ImportOptions &importOptions,
                                          ArrayRef<std::string> targets,
                                          const CompileOptions &options) {
  Cache cache(options.useCache);
  std::string key;
  announce(options, "Reading the program");
  if (!Session::isOnnxFile(path)) {
    OwningOpRef<ModuleOp> module = session.parseFile(path, importOptions);
    if (!module)
      return failure();
    return compileModule(*module, targets, options, cache, key);
  }

  std::string shortcut = cache.getKey(describeSettings(targets, options) +
                                      describeImport(path, importOptions));
  if (!options.report)
    if (std::optional<SharedBytes> hit = cache.followShortcut(shortcut))
      return std::move(*hit);
  std::unique_ptr<OnnxModel> model = session.parseOnnxFile(path);
  OwningOpRef<ModuleOp> module = model ? model->import(importOptions) : nullptr;
  if (!module)
    return failure();
  std::vector<std::string> files = model->getDataFiles();
  files.emplace_back(path);
  model.reset();
  FailureOr<SharedBytes> package =
      compileModule(*module, targets, options, cache, key);
  if (succeeded(package))
    cache.insertShortcut(shortcut, key, files);
  return package;
}

FailureOr<std::string> ingot::emit(ModuleOp module, Stage stage,
                                   StringRef target,
                                   const TunedSchedules *tuned) {
  if (stage > Stage::Fused && !findChip(target, module.getContext()))
    return failure();
  OwningOpRef<ModuleOp> lowered = module.clone();
  if (tuned && stage > Stage::Fused)
    tuned->attach(*lowered, target);
  if (failed(verify(*lowered)) || failed(verifyProgramLimits(*lowered)) ||
      failed(runPipeline(*lowered, Stage::Ingot, stage, target)))
    return failure();

  if (stage <= Stage::LLVMDialect) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    // An imported model has no source lines, but the names of its nodes.
    bool showsNames = stage == Stage::Ingot && isa<UnknownLoc>(module.getLoc());
    lowered->print(stream, OpPrintingFlags().enableDebugInfo(showsNames));
    stream << "\n";
    return text;
  }
  if (stage == Stage::Plan) {
    ConstantPool constants;
    FailureOr<LaunchPlans> plans =
        planLaunches(*lowered, *lookupChip(target), constants);
    if (failed(plans))
      return failure();
    return describe(*plans, constants);
  }
  auto modules = llvm::to_vector(lowered->getOps<gpu::GPUModuleOp>());
  if (modules.size() != 1)
    return emitError(module.getLoc()) << "there must be one module of kernels "
                                         "to emit, but the program has "
                                      << modules.size();
  return getCode(modules.front()).str();
}
