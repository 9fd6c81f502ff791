//===- Passes.h - Passes on graphs of the ingot dialect -------------------===//

#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_PASSES_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"

/// Adds the passes that take a module as users write it to one `ingot.fused`
/// region for each kernel.
void buildFusionPipeline(mlir::OpPassManager &pm);

/// Registers the passes above, and the pipeline as `ingot-fusion-pipeline`.
void registerFusionPasses();

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_PASSES_H
