//===- TileToGPU.cpp - Lowers tile kernels to threads ---------------------===//

#include "KernelLowering.h"
#include "ingot/Conversion/Passes.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTTILETOGPUPASS
#include "ingot/Conversion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
struct ConvertTileToGPUPass
    : ingot::impl::ConvertTileToGPUPassBase<ConvertTileToGPUPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, LLVM::LLVMDialect, scf::SCFDialect,
                    vector::VectorDialect>();
    // Loading a vendor's dialects takes a noticeable part of a compile.
    const Chip *chip = lookupChip(chipName);
    if (chip && chip->vendor == Vendor::AMD)
      registry.insert<amdgpu::AMDGPUDialect, ROCDL::ROCDLDialect>();
    else
      registry.insert<NVVM::NVVMDialect>();
  }

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    const Chip *chip = lookupChip(chipName, module);
    if (!chip)
      return signalPassFailure();
    for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
      if (failed(KernelLowering(kernel, *chip).run()))
        return signalPassFailure();
      kernel.erase();
    }
    IRRewriter rewriter(module);
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      (void)runRegionDCE(rewriter, kernel.getBody());
  }
};
} // namespace
