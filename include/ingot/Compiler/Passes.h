//===- Passes.h - The pipeline and the passes on whole programs -----------===//

#ifndef INGOT_COMPILER_PASSES_H
#define INGOT_COMPILER_PASSES_H

#include "ingot/Compiler/Compiler.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Compiler/Passes.h.inc"

/// Adds the passes that take a module from stage `from` to stage `to`. Stages
/// after `Fused` need the name of a `chip`. Each stage after `LLVMDialect`
/// attaches its code to that IR.
void buildPipeline(mlir::OpPassManager &passes, Stage from, Stage to,
                   llvm::StringRef chip);

/// Runs those passes. The last IR is verified before LLVM sees it; what lies
/// between only on request, since verifying takes as long as many a pass.
mlir::LogicalResult runPipeline(mlir::ModuleOp module, Stage from, Stage to,
                                llvm::StringRef chip = {});

/// Registers that pipeline as `ingot-pipeline`.
void registerPipeline();

/// Returns the stages' names, for a command-line option.
llvm::cl::ValuesClass getStageNames();

} // namespace ingot

#endif // INGOT_COMPILER_PASSES_H
