//===- Pipelines.cpp - The passes from fused regions to threads -----------===//

#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void ingot::buildTileProgramPipeline(OpPassManager &passes, StringRef chip) {
  OpPassManager &kernel =
      passes.nest<gpu::GPUModuleOp>().nest<gpu::GPUFuncOp>();
  kernel.addPass(tile::createPipelinePass({chip.str()}));
  kernel.addPass(createCSEPass());
  kernel.addPass(tile::createAssignLayoutsPass({chip.str()}));
  kernel.addPass(tile::createAllocateSharedPass({chip.str()}));
  kernel.addPass(tile::createInsertBarriersPass());
}

void ingot::buildTileToGPUPipeline(OpPassManager &passes, StringRef chip) {
  OpPassManager &module = passes.nest<gpu::GPUModuleOp>();
  module.addPass(createConvertTileToGPUPass({chip.str()}));
  OpPassManager &kernel = module.nest<gpu::GPUFuncOp>();
  kernel.addPass(createLoopInvariantCodeMotionPass());
  kernel.addPass(createCSEPass());
}
