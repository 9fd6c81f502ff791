//===- IngotToTile.cpp - Turns fused regions into kernels -----------------===//

#include "KernelBuilder.h"
#include "ingot/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTINGOTTOTILEPASS
#include "ingot/Conversion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns a name that every assembler and loader accepts.
static std::string getKernelName(StringRef function, unsigned index) {
  constexpr size_t maxLength = 64;
  std::string name = function.take_front(maxLength).str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  if (name.empty() || !llvm::isAlpha(name.front()))
    name.insert(0, "f");
  return name + "_" + std::to_string(index);
}

namespace {
struct ConvertIngotToTilePass
    : ingot::impl::ConvertIngotToTilePassBase<ConvertIngotToTilePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = lookupChip(chipName, module);
    if (!chip)
      return signalPassFailure();
    SmallVector<FusedOp> regions;
    module.walk([&](FusedOp region) { regions.push_back(region); });
    if (regions.empty())
      return;

    OpBuilder builder(&getContext());
    auto kernels =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "kernels");
    SymbolTable(module).insert(kernels);
    for (auto [index, region] : llvm::enumerate(regions)) {
      StringRef function = region->getParentOfType<func::FuncOp>().getName();
      KernelBuilder kernel(region, getKernelName(function, index), kernels,
                           *chip);
      auto contractions = region.getOps<ContractionOp>();
      if (contractions.empty())
        buildPointwiseKernel(kernel);
      else if (failed(buildContractionKernel(kernel, *contractions.begin())))
        return signalPassFailure();
      kernel.replaceRegion();
    }
  }
};
} // namespace
