//===- Passes.h - Passes from one level of IR to the next -----------------===//

#ifndef INGOT_CONVERSION_PASSES_H
#define INGOT_CONVERSION_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

enum class Chaining { Auto, Always, Never };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Conversion/Passes.h.inc"

/// Adds the passes that pipeline, lay out and synchronise tile programs.
void buildTileProgramPipeline(mlir::OpPassManager &passes,
                              llvm::StringRef chip);

/// Adds the passes from there to the gpu dialect.
void buildTileToGPUPipeline(mlir::OpPassManager &passes, llvm::StringRef chip);

} // namespace ingot

#endif // INGOT_CONVERSION_PASSES_H
