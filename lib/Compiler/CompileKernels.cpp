//===- CompileKernels.cpp - Takes kernels from tiles to code --------------===//

#include "CompileKernels.h"
#include "ingot/Compiler/Passes.h"
#include "ingot/Target/Kernel.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;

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

/// Returns the one kernel of a serialised module, as the bytes of a package.
static std::string packageKernel(gpu::GPUModuleOp module, const Chip &chip) {
  FunctionOpInterface source = getKernels(module).front();
  std::optional<KernelInfo> info = getKernelInfo(source);
  package::Package contents;
  package::TargetT &target = contents.manifest.targets.emplace_back();
  target.chip = chip.name.str();
  target.modules.emplace_back().code =
      llvm::arrayRefFromStringRef(getCode(module)).vec();
  package::KernelT &kernel = target.kernels.emplace_back();
  kernel.name = source.getName().str();
  kernel.block.assign(info->block.begin(), info->block.end());
  kernel.dynamicSharedBytes = info->dynamicSharedBytes;
  kernel.clusterSize = info->clusterSize;
  kernel.overlapsPrevious = info->overlapsPrevious;
  for (NamedAttribute count :
       source->getAttrOfType<DictionaryAttr>(resourcesAttrName))
    kernel.resources.push_back({{},
                                count.getName().str(),
                                cast<IntegerAttr>(count.getValue()).getInt()});
  std::vector<uint8_t> file;
  (void)package::writePackage(std::move(contents), file);
  return llvm::toStringRef(file).str();
}

LogicalResult ingot::compileKernels(ArrayRef<FunctionOpInterface> kernels,
                                    const Chip &chip, Cache &cache,
                                    package::TargetT &target) {
  Location loc = kernels.front()->getLoc();
  std::vector<std::string> packaged(kernels.size());
  OwningOpRef<ModuleOp> work = ModuleOp::create(loc);
  SmallVector<std::pair<size_t, std::string>> misses;
  for (auto [index, kernel] : llvm::enumerate(kernels)) {
    OwningOpRef<gpu::GPUModuleOp> module = isolate(kernel);
    std::string key = cache.getKey(*module, chip.name);
    if (std::optional<SharedBytes> hit = cache.lookup(key)) {
      packaged[index] = hit->bytes;
      continue;
    }
    misses.emplace_back(index, key);
    module->setSymName("kernel" + std::to_string(index));
    work->push_back(module.release());
  }

  if (!misses.empty() &&
      failed(runPipeline(*work, Stage::Tile, Stage::Binary, chip.name)))
    return failure();
  for (auto [miss, module] :
       llvm::zip(misses, work->getOps<gpu::GPUModuleOp>())) {
    auto &[index, key] = miss;
    packaged[index] = packageKernel(module, chip);
    cache.insert(key, packaged[index]);
  }

  for (StringRef bytes : packaged) {
    package::Package contents;
    if (package::readPackage(llvm::arrayRefFromStringRef(bytes), contents)
            .failed())
      return emitError(loc, "cannot package a kernel");
    package::TargetT &own = contents.manifest.targets.front();
    own.kernels.front().moduleIndex = target.modules.size();
    target.kernels.push_back(std::move(own.kernels.front()));
    target.modules.push_back(std::move(own.modules.front()));
  }
  return success();
}
