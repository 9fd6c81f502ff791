//===- CommonLowering.cpp - The lowering to llvm that all vendors share ---===//

#include "CommonLowering.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

using namespace mlir;

void ingot::allowContraction(Operation *root) {
  root->walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<arith::AddFOp, arith::SubFOp, arith::MulFOp>([](auto op) {
          op.setFastmath(op.getFastmath() | arith::FastMathFlags::contract);
        });
  });
}

void ingot::separateHalfTypes(Operation *kernel, StringRef floatRegister) {
  llvm::SmallDenseSet<Type> results;
  kernel->walk([&](arith::TruncFOp op) {
    results.insert(getElementTypeOrSelf(op.getType()));
  });
  Builder builder(kernel->getContext());
  kernel->walk([&](arith::ExtFOp op) {
    Type source = op.getIn().getType();
    if (!(source.isF16() && results.contains(builder.getBF16Type())) &&
        !(source.isBF16() && results.contains(builder.getF16Type())))
      return;
    OpBuilder b(op->getNextNode());
    auto copy = LLVM::InlineAsmOp::create(
        b, op.getLoc(), op.getType(), op.getResult(), "",
        ("=" + floatRegister + ",0").str(), /*hasSideEffects=*/false,
        /*isAlignStack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
    op.getResult().replaceAllUsesExcept(copy.getRes(), copy);
  });
}

LogicalResult ingot::convertToLLVM(gpu::GPUModuleOp module,
                                   LLVMTypeConverter &converter,
                                   ConversionTarget &target,
                                   RewritePatternSet patterns) {
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  // The vendor's maths, with the default benefit, goes first.
  populateMathToLLVMConversionPatterns(
      converter, patterns, /*approximateLog1p=*/false, /*benefit=*/0);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  target.addLegalOp<gpu::GPUModuleOp>();
  ConversionConfig config;
  // Keeping no record for rollback makes the conversion much quicker.
  config.allowPatternRollback = false;
  if (failed(applyFullConversion(module, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}
