//===- Registration.cpp - The dialects and passes that Ingot uses ---------===//

#include "ingot/Compiler/Registration.h"

#include "ingot/Compiler/Passes.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "ingot/Target/Passes.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

// Upstream's registerAllDialects and registerAllPasses would slow every start.

void ingot::registerDialects(DialectRegistry &registry) {
  registry.insert<IngotDialect, tile::TileDialect>();
  registry
      .insert<affine::AffineDialect, amdgpu::AMDGPUDialect, arith::ArithDialect,
              func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect,
              math::MathDialect, NVVM::NVVMDialect, ROCDL::ROCDLDialect,
              scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
}

void ingot::registerPasses() {
  registerFusionPasses();
  registerConversionPasses();
  tile::registerTilePasses();
  registerTargetPasses();
  registerCompilerPasses();
  registerPipeline();
  registerCanonicalizerPass();
  registerCSEPass();
  registerLoopInvariantCodeMotionPass();
  registerSymbolDCEPass();
}
