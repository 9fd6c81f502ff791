//===- Pipeline.cpp - The way from a user's graph to fused regions --------===//

#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace ingot {
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

void ingot::buildFusionPipeline(OpPassManager &pm) {
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createUseIntegerProductsPass());
  functions.addPass(createDecomposePass());
  // A layout is better written once than read through a map many times.
  functions.addPass(createFoldRelayoutsPass());
  functions.addPass(createFoldViewsPass());
  functions.addPass(createChooseLayoutsPass());
  functions.addPass(createFoldRelayoutsPass());
  functions.addPass(createPackWeightsPass());
  // After packing, so that convolutions which share weights share one copy.
  functions.addPass(createCSEPass());
  functions.addPass(createFoldConstantsPass());
  functions.addPass(createFusePass());
}

void ingot::registerFusionPasses() {
  registerGraphPasses();
  PassPipelineRegistration<>("ingot-fusion-pipeline",
                             "Takes a graph to one region for each kernel",
                             buildFusionPipeline);
}
