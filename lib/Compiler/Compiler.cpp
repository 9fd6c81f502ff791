//===- Compiler.cpp - Drives the passes and assembles packages ------------===//

#include "ingot/Compiler/Compiler.h"
#include "KernelCache.h"
#include "LaunchPlan.h"
#include "ingot/Compiler/Passes.h"
#include "ingot/Target/Kernel.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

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

/// Runs the pipeline. The last IR is verified before LLVM sees it; what lies
/// between only on request, since verifying takes as long as many a pass.
static LogicalResult lower(ModuleOp module, Stage from, Stage to,
                           StringRef chip = {}) {
  auto run = [&](Stage first, Stage last) {
    PassManager passes(module.getContext());
    passes.enableVerifier(std::getenv("INGOT_VERIFY_EACH"));
    buildPipeline(passes, first, last, chip);
    return passes.run(module);
  };
  Stage lastIR = Stage::LLVMDialect;
  if (to < lastIR)
    return run(from, to);
  return success(succeeded(run(from, lastIR)) && succeeded(verify(module)) &&
                 succeeded(run(lastIR, to)));
}

/// Moves `kernel` to a new gpu.module, with copies of the globals and functions
/// that it may use.
static gpu::GPUModuleOp isolate(FunctionOpInterface kernel) {
  OpBuilder builder(kernel.getContext());
  auto module = gpu::GPUModuleOp::create(builder, kernel.getLoc(), "kernel");
  builder.setInsertionPointToStart(module.getBody());
  for (Operation &sibling : *kernel->getBlock())
    if (!gpu::GPUDialect::isKernel(&sibling))
      builder.clone(sibling);
  kernel->moveBefore(module.getBody(), module.getBody()->end());
  return module;
}

static StringRef getCode(gpu::GPUModuleOp module) {
  return module->getAttrOfType<StringAttr>(codeAttrName).getValue();
}

/// Reads the one kernel of a serialised module.
static CompiledKernel readKernel(gpu::GPUModuleOp module) {
  FunctionOpInterface kernel = getKernels(module).front();
  std::optional<KernelInfo> info = getKernelInfo(kernel);
  CompiledKernel compiled;
  compiled.kernel.name = kernel.getName().str();
  compiled.kernel.block.assign(info->block.begin(), info->block.end());
  compiled.kernel.dynamicSharedBytes = info->dynamicSharedBytes;
  compiled.kernel.clusterSize = info->clusterSize;
  compiled.kernel.overlapsPrevious = info->overlapsPrevious;
  compiled.module.code = llvm::arrayRefFromStringRef(getCode(module)).vec();
  return compiled;
}

/// Takes `kernels` out of their tile-stage module and compiles them. Each gets
/// a module of its own, so the pass manager works on them in parallel.
static FailureOr<std::vector<CompiledKernel>>
compileKernels(ArrayRef<FunctionOpInterface> kernels, const Chip &chip,
               const KernelCache &cache, Location loc) {
  std::vector<CompiledKernel> compiled(kernels.size());
  OwningOpRef<ModuleOp> work = ModuleOp::create(loc);
  SmallVector<std::pair<size_t, std::string>> misses;
  for (auto [index, kernel] : llvm::enumerate(kernels)) {
    OwningOpRef<gpu::GPUModuleOp> module = isolate(kernel);
    std::string key = cache.getKey(*module, chip.name);
    if (std::optional<CompiledKernel> hit = cache.lookup(key)) {
      compiled[index] = std::move(*hit);
      continue;
    }
    misses.emplace_back(index, key);
    module->setSymName("kernel" + std::to_string(index));
    work->push_back(module.release());
  }

  if (!misses.empty() &&
      failed(lower(*work, Stage::Tile, Stage::Binary, chip.name)))
    return failure();
  for (auto [miss, module] :
       llvm::zip(misses, work->getOps<gpu::GPUModuleOp>())) {
    auto &[index, key] = miss;
    compiled[index] = readKernel(module);
    cache.insert(key, compiled[index]);
  }
  return compiled;
}

/// Adds the target `chip` of the program `fused` to `manifest`.
static LogicalResult addTarget(ModuleOp fused, const Chip &chip,
                               const KernelCache &cache,
                               package::ManifestT &manifest,
                               ConstantPool &constants) {
  OwningOpRef<ModuleOp> module = fused.clone();
  if (failed(lower(*module, Stage::Fused, Stage::Tile, chip.name)))
    return failure();
  FailureOr<LaunchPlans> plans = planLaunches(*module, chip, constants);
  if (failed(plans))
    return failure();
  FailureOr<std::vector<CompiledKernel>> kernels =
      compileKernels(plans->kernels.getArrayRef(), chip, cache, fused.getLoc());
  if (failed(kernels))
    return failure();

  manifest.functions = std::move(plans->functions);
  package::TargetT &target = manifest.targets.emplace_back();
  target.chip = chip.name.str();
  target.plans = std::move(plans->plans);
  for (auto &[kernel, code] : *kernels) {
    kernel.moduleIndex = target.modules.size();
    target.kernels.push_back(std::move(kernel));
    target.modules.push_back(std::move(code));
  }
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
  for (int64_t i = 0; i < constant.size(); ++i)
    bytes += data;
  return bytes;
}

static FailureOr<std::string> writePackage(package::ManifestT manifest,
                                           const ConstantPool &constants,
                                           Location loc) {
  package::Package contents{std::move(manifest)};
  std::deque<std::string> splats;
  for (ElementsAttr constant : constants)
    contents.constants.emplace_back(llvm::arrayRefFromStringRef(
        getBytes(cast<DenseElementsAttr>(constant), splats)));
  std::vector<uint8_t> file;
  if (Status status = package::writePackage(std::move(contents), file);
      status.failed())
    return emitError(loc) << "cannot package the program: "
                          << status.getMessage();
  return llvm::toStringRef(file).str();
}

FailureOr<std::string> ingot::compile(ModuleOp module,
                                      ArrayRef<std::string> targets,
                                      const CompileOptions &options) {
  llvm::SetVector<const Chip *> chips;
  for (StringRef target : targets) {
    const Chip *chip = findChip(target, module.getContext());
    if (!chip)
      return failure();
    chips.insert(chip);
  }

  OwningOpRef<ModuleOp> fused = module.clone();
  if (failed(verify(*fused)) ||
      failed(lower(*fused, Stage::Ingot, Stage::Fused)))
    return failure();
  KernelCache cache(options.useCache);
  package::ManifestT manifest;
  ConstantPool constants;
  for (const Chip *chip : chips)
    if (failed(addTarget(*fused, *chip, cache, manifest, constants)))
      return failure();
  return writePackage(std::move(manifest), constants, module.getLoc());
}

FailureOr<std::string> ingot::emit(ModuleOp module, Stage stage,
                                   StringRef target) {
  if (stage > Stage::Fused && !findChip(target, module.getContext()))
    return failure();
  OwningOpRef<ModuleOp> lowered = module.clone();
  if (failed(verify(*lowered)) ||
      failed(lower(*lowered, Stage::Ingot, stage, target)))
    return failure();

  if (stage <= Stage::LLVMDialect) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    lowered->print(stream);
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
