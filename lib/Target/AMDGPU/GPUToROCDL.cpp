//===- GPUToROCDL.cpp - Lowers kernels to the rocdl and llvm dialects -----===//

#include "../CommonLowering.h"
#include "../Real.h"
#include "Peepholes.h"
#include "ingot/Target/Chip.h"
#include "ingot/Target/Kernel.h"
#include "ingot/Target/Passes.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTGPUTOROCDLPASS
#include "ingot/Target/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns the number of workgroups along `axis`. Upstream reads it from hidden
/// arguments, whose layout changes with the code object version. The dispatch
/// packet is the same in all of them, and holds the grid in threads.
static Value createGridDim(ImplicitLocOpBuilder &b, unsigned axis,
                           int32_t blockDim) {
  constexpr unsigned constantAddressSpace = 4;
  constexpr int32_t gridSizeWord = 3; // In hsa_kernel_dispatch_packet_t.
  Type pointer =
      LLVM::LLVMPointerType::get(b.getContext(), constantAddressSpace);
  Type i32 = b.getI32Type();
  Value packet =
      LLVM::CallIntrinsicOp::create(
          b, pointer, b.getStringAttr("llvm.amdgcn.dispatch.ptr"), ValueRange())
          .getResult(0);
  Value address = LLVM::GEPOp::create(
      b, pointer, i32, packet,
      LLVM::GEPArg(gridSizeWord + static_cast<int32_t>(axis)));
  Value groups =
      arith::DivUIOp::create(b, LLVM::LoadOp::create(b, i32, address),
                             arith::ConstantIntOp::create(b, i32, blockDim));
  return arith::IndexCastUIOp::create(b, b.getIndexType(), groups);
}

/// Replaces the queries for which upstream would call a second device library.
static void lowerLaunchDims(Operation *kernel, const KernelInfo &info) {
  kernel->walk([&](Operation *op) {
    if (!isa<gpu::BlockDimOp, gpu::GridDimOp>(op))
      return;
    auto axis = static_cast<unsigned>(
        op->getAttrOfType<gpu::DimensionAttr>("dimension").getValue());
    ImplicitLocOpBuilder b(op->getLoc(), op);
    op->getResult(0).replaceAllUsesWith(
        isa<gpu::GridDimOp>(op)
            ? createGridDim(b, axis, info.block[axis])
            : arith::ConstantIndexOp::create(b, info.block[axis]));
    op->erase();
  });
}

/// Tells the register allocator how many waves will share a SIMD.
static void setOccupancy(Operation *kernel, const KernelInfo &info,
                         const Chip &chip) {
  // RDNA runs a workgroup on a pair of compute units, which HIP counts as one.
  constexpr int64_t simdsPerComputeUnit = 4;
  Builder b(kernel->getContext());
  int32_t threads = info.getThreads();
  kernel->setAttr("rocdl.flat_work_group_size",
                  b.getStringAttr(Twine(threads) + "," + Twine(threads)));
  int64_t waves =
      info.residentWorkgroups * llvm::divideCeil(threads, chip.waveSize);
  if (waves > 0)
    kernel->setAttr("rocdl.waves_per_eu", b.getI64IntegerAttr(llvm::divideCeil(
                                              waves, simdsPerComputeUnit)));
}

/// expm1 has the sign of its argument, but ocml's loses that of zero.
static void restoreExpM1Signs(Operation *root) {
  root->walk([](math::ExpM1Op op) {
    OpBuilder b(op->getNextNode());
    auto withSign =
        math::CopySignOp::create(b, op.getLoc(), op, op.getOperand());
    op.getResult().replaceAllUsesExcept(withSign, withSign);
  });
}

static void expandQuickExps(Operation *root) {
  root->walk([](math::ExpOp op) {
    if (!isQuick(op) || !op.getType().isF32())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Real power = quickExp({b, op.getOperand()}, [&](Real x) {
      return x.convert<ROCDL::ROCDLExp2>(b.getF32Type());
    });
    op.replaceAllUsesWith(power.getValue());
    op.erase();
  });
}

static LogicalResult convertToROCDL(gpu::GPUModuleOp module,
                                    StringRef chipName) {
  const Chip *chip = lookupChip(chipName);
  if (!chip || chip->vendor != Vendor::AMD)
    return emitError(module.getLoc())
           << "unknown AMD chip '" << chipName << "'";

  for (FunctionOpInterface kernel : getKernels(module)) {
    FailureOr<KernelInfo> info = getKernelInfo(kernel);
    if (failed(info))
      return failure();
    lowerLaunchDims(kernel, *info);
    separateHalfTypes(kernel, "v");
    setOccupancy(kernel, *info, *chip);
  }
  applyAMDPeepholes(module, *chip);
  allowContraction(module);
  restoreExpM1Signs(module);
  expandQuickExps(module);

  MLIRContext *context = module.getContext();
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(chip->name);
  LLVMTypeConverter converter(context);
  amdgpu::populateCommonGPUTypeAndAttributeConversions(converter);
  RewritePatternSet patterns(context);
  populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);
  populateGpuToROCDLConversionPatterns(converter, patterns,
                                       gpu::amd::Runtime::Unknown, chipset);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<ROCDL::ROCDLDialect>();
  return convertToLLVM(module, converter, target, std::move(patterns));
}

namespace {
struct ConvertGPUToROCDL
    : ingot::impl::ConvertGPUToROCDLPassBase<ConvertGPUToROCDL> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertToROCDL(getOperation(), chip)))
      signalPassFailure();
  }
};
} // namespace
