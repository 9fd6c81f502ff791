//===- Kernel.cpp - What a kernel's attributes say about its launch -------===//

#include "ingot/Target/Kernel.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Chip.h"

using namespace mlir;
using namespace ingot;
using tile::TileDialect;

SmallVector<FunctionOpInterface> ingot::getKernels(gpu::GPUModuleOp module) {
  return llvm::filter_to_vector(module.getOps<FunctionOpInterface>(),
                                gpu::GPUDialect::isKernel);
}

FailureOr<KernelInfo> ingot::getKernelInfo(FunctionOpInterface kernel) {
  auto error = [&] {
    return emitError(kernel.getLoc()) << "kernel '" << kernel.getName() << "' ";
  };
  auto block = kernel->getAttrOfType<DenseI32ArrayAttr>(
      isa<gpu::GPUFuncOp>(kernel) ? "known_block_size"
                                  : "gpu.known_block_size");
  if (!block)
    return error() << "needs the attribute 'known_block_size'";
  int64_t threads = 1;
  for (int32_t size : block.asArrayRef()) {
    threads *= size;
    if (threads < 1 || threads > Chip::maxWorkgroupThreads)
      return error() << "must have between 1 and " << Chip::maxWorkgroupThreads
                     << " threads in a workgroup";
  }

  MLIRContext *context = kernel.getContext();
  auto getCount = [&](auto helper) {
    IntegerAttr attr = helper.getAttr(kernel);
    return attr ? attr.getValue().getLimitedValue(INT32_MAX) : 0;
  };
  KernelInfo info{{block[0], block[1], block[2]}};
  info.dynamicSharedBytes =
      getCount(TileDialect::DynamicSharedBytesAttrHelper(context));
  info.residentWorkgroups =
      getCount(TileDialect::ResidentWorkgroupsAttrHelper(context));
  info.clusterSize = std::max<int64_t>(
      1, getCount(TileDialect::ClusterSizeAttrHelper(context)));
  info.overlapsPrevious =
      TileDialect::OverlapsPreviousAttrHelper(context).isAttrPresent(kernel);
  return info;
}

StringRef ingot::getCode(gpu::GPUModuleOp module) {
  return module->getAttrOfType<StringAttr>(codeAttrName).getValue();
}
