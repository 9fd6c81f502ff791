//===- IngotToTile.cpp - Turns fused regions into kernels -----------------===//

#include "Chain/Chain.h"
#include "Kernels.h"
#include "Matrix/ScheduleChooser.h"
#include "Reduction/Reduction.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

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

static LogicalResult buildKernel(KernelBuilder &builder, FusedOp region,
                                 ScheduleChooser &chooser) {
  for (RecurrenceOp op : region.getOps<RecurrenceOp>())
    return buildRecurrenceKernel(builder, op);
  std::optional<Reduction> reduction;
  for (ContractionOp contraction : region.getOps<ContractionOp>()) {
    if (!isTooThinForMatrices(builder, contraction))
      return buildMatrixKernel(builder, contraction, chooser);
    reduction.emplace(contraction);
  }
  for (ReductionOp op : region.getOps<ReductionOp>())
    reduction.emplace(op);

  if (!reduction)
    buildPointwiseKernel(builder);
  else if (isWindow(builder, *reduction))
    buildWindowKernel(builder, *reduction);
  else
    buildReductionKernel(builder, *reduction);
  return success();
}

std::optional<ContractionTraits> ingot::getContractionTraits(FusedOp region,
                                                             const Chip &chip) {
  MLIRContext *context = region.getContext();
  context->loadDialect<affine::AffineDialect, arith::ArithDialect,
                       gpu::GPUDialect, scf::SCFDialect, tile::TileDialect>();
  ScratchKernel scratch(region, chip);
  KernelBuilder &builder = scratch.builder;
  for (ContractionOp contraction : region.getOps<ContractionOp>())
    if (!isTooThinForMatrices(builder, contraction))
      return getMatrixTraits(builder, contraction);
  return std::nullopt;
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
    ScheduleChooser chooser(module, *chip);
    DenseMap<FusedOp, Chain> chains;

    for (auto function : module.getOps<func::FuncOp>()) {
      Fusion fusion = getFusion(function);
      if (chaining == Chaining::Never || fusion == Fusion::None)
        continue;
      bool isGreedy = chaining == Chaining::Always || fusion == Fusion::Greedy;
      for (Block &body : function)
        chains.insert_range(formChains(body, *chip, chooser, isGreedy));
    }
    SmallVector<FusedOp> regions;
    module.walk([&](FusedOp region) { regions.push_back(region); });
    if (regions.empty())
      return;

    OpBuilder builder(&getContext());
    auto kernels =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "kernels");
    SymbolTable(module).insert(kernels);
    unsigned count = 0;
    DenseSet<FusedOp> replaced;
    auto markReplaced = [&](FusedOp region) { replaced.insert(region); };
    for (FusedOp region : regions) {
      while (!replaced.contains(region)) {
        StringRef function = region->getParentOfType<func::FuncOp>().getName();
        KernelBuilder builder(region, getKernelName(function, count++), kernels,
                              *chip, markReplaced);
        if (auto chain = chains.find(region); chain != chains.end())
          buildChainKernel(builder, chain->second);
        else if (failed(buildKernel(builder, region, chooser)))
          return signalPassFailure();
      }
    }
    // Kernels compute these instead of reading them.
    module.walk([](IotaOp op) {
      if (op->use_empty())
        op.erase();
    });
  }
};
} // namespace
