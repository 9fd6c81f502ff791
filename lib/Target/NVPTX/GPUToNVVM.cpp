//===- GPUToNVVM.cpp - Lowers kernels to the nvvm and llvm dialects -------===//

#include "../CommonLowering.h"
#include "ExpandMath.h"
#include "ingot/Target/Kernel.h"
#include "ingot/Target/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTGPUTONVVMPASS
#include "ingot/Target/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Adds upstream's patterns for the gpu dialect, without those that come with
/// them and call libdevice.
static void populateGPUPatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns) {
  populateGpuToNVVMConversionPatterns(converter, patterns);
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    return !isa_and_present<gpu::GPUDialect>(
        pattern->getRootKind()->getDialect());
  });
}

static LogicalResult convertToNVVM(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  for (FunctionOpInterface kernel : getKernels(module)) {
    FailureOr<KernelInfo> info = getKernelInfo(kernel);
    if (failed(info))
      return failure();
    separateHalfTypes(kernel, "f");
    if (info->residentWorkgroups > 0)
      kernel->setAttr(
          NVVM::NVVMDialect::getMinctasmAttrName(),
          Builder(context).getI32IntegerAttr(info->residentWorkgroups));
  }
  allowContraction(module);
  if (failed(expandNVPTXMath(module)))
    return failure();

  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(context);
  populateGPUPatterns(converter, patterns);
  populateNVVMToLLVMConversionPatterns(patterns);
  LLVMConversionTarget target(*context);

  // Operations that LLVM has no intrinsic for become inline assembly.
  target.addDynamicallyLegalDialect<NVVM::NVVMDialect>([](Operation *op) {
    auto builder = dyn_cast<NVVM::BasicPtxBuilderInterface>(op);
    return !builder || builder.hasIntrinsic();
  });
  return convertToLLVM(module, converter, target, std::move(patterns));
}

namespace {
struct ConvertGPUToNVVM
    : ingot::impl::ConvertGPUToNVVMPassBase<ConvertGPUToNVVM> {
  void runOnOperation() override {
    if (failed(convertToNVVM(getOperation())))
      signalPassFailure();
  }
};
} // namespace
