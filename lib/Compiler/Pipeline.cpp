//===- Pipeline.cpp - The order of the passes -----------------------------===//

#include "ingot/Compiler/Passes.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "ingot/Target/Chip.h"
#include "ingot/Target/Passes.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace ingot;

static std::unique_ptr<Pass> createLLVMDialectConversion(StringRef chipName) {
  const Chip *chip = lookupChip(chipName);
  if (chip && chip->vendor == Vendor::NVIDIA)
    return createConvertGPUToNVVMPass();
  return createConvertGPUToROCDLPass({chipName.str()});
}

static CodeFormat getCodeFormat(Stage stage) {
  if (stage == Stage::LLVM)
    return CodeFormat::LLVM;
  return stage == Stage::Assembly ? CodeFormat::Assembly : CodeFormat::Binary;
}

void ingot::buildPipeline(OpPassManager &passes, Stage from, Stage to,
                          StringRef chip) {
  auto reaches = [&](Stage stage) { return from < stage && stage <= to; };
  if (reaches(Stage::Fused))
    buildFusionPipeline(passes);
  else if (reaches(Stage::Decomposed))
    passes.addNestedPass<func::FuncOp>(createDecomposePass());
  if (reaches(Stage::Tile)) {
    passes.addPass(createSpecializeSizesPass());
    passes.addPass(createConvertIngotToTilePass({chip.str()}));
    passes.addPass(createDeduplicateKernelsPass());
    buildTileProgramPipeline(passes, chip);
  }
  if (reaches(Stage::GPU))
    buildTileToGPUPipeline(passes, chip);
  if (reaches(Stage::LLVMDialect))
    passes.addNestedPass<gpu::GPUModuleOp>(createLLVMDialectConversion(chip));
  if (reaches(Stage::LLVM))
    passes.addNestedPass<gpu::GPUModuleOp>(
        createSerializePass({chip.str(), getCodeFormat(to)}));
}

LogicalResult ingot::runPipeline(ModuleOp module, Stage from, Stage to,
                                 StringRef chip) {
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

llvm::cl::ValuesClass ingot::getStageNames() {
  return llvm::cl::values(
      clEnumValN(Stage::Ingot, "ingot", "The input, verified"),
      clEnumValN(Stage::Decomposed, "decomposed", "Only primitives"),
      clEnumValN(Stage::Fused, "fused", "One region for each kernel"),
      clEnumValN(Stage::Tile, "tile", "Tile programs and their launches"),
      clEnumValN(Stage::GPU, "gpu", "The gpu and vector dialects"),
      clEnumValN(Stage::LLVMDialect, "rocdl", "The llvm and rocdl dialects"),
      clEnumValN(Stage::LLVMDialect, "nvvm",
                 "The same stage, named for NVIDIA"),
      clEnumValN(Stage::LLVM, "llvm", "Optimised LLVM IR"),
      clEnumValN(Stage::Assembly, "asm", "AMDGPU assembly or PTX"),
      clEnumValN(Stage::Binary, "hsaco", "A code object for HIP"),
      clEnumValN(Stage::Plan, "plan",
                 "Each kernel's resources, and how to launch it"));
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<Stage> from{*this, "from", llvm::cl::desc("The stage of the input"),
                     llvm::cl::init(Stage::Ingot), getStageNames()};
  Option<Stage> to{*this, "to", llvm::cl::desc("The stage of the output"),
                   llvm::cl::init(Stage::Binary), getStageNames()};
  Option<std::string> chip{*this, "chip", llvm::cl::desc("The chip")};
};
} // namespace

void ingot::registerPipeline() {
  PassPipelineRegistration<PipelineOptions>(
      "ingot-pipeline", "Runs ingot-compile's passes between two stages",
      [](OpPassManager &passes, const PipelineOptions &options) {
        buildPipeline(passes, options.from, options.to, options.chip);
      });
}
