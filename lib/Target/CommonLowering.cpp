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
#include "mlir/Dialect/Arith/Utils/Utils.h"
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

/// LLVM does arithmetic in f16 if the result is rounded to that and the
/// operands have no more digits, which loses the range of bf16 operands. So
/// where it could, they are widened by a shift that it does not see through.
static void hideBFloatOperands(FunctionOpInterface function) {
  WalkResult narrows = function.walk([](arith::TruncFOp op) {
    return WalkResult(failure(getElementTypeOrSelf(op.getType()).isF16()));
  });
  if (!narrows.wasInterrupted())
    return;
  function.walk([](arith::ExtFOp op) {
    if (!getElementTypeOrSelf(op.getIn()).isBF16() ||
        !getElementTypeOrSelf(op.getType()).isF32())
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto getIntegers = [&](unsigned width) -> Type {
      auto vector = dyn_cast<VectorType>(op.getType());
      return vector ? Type(vector.clone(b.getIntegerType(width)))
                    : b.getIntegerType(width);
    };
    Value bits = arith::ExtUIOp::create(
        b, getIntegers(32),
        arith::BitcastOp::create(b, getIntegers(16), op.getIn()));
    bits = arith::ShLIOp::create(
        b, bits,
        createScalarOrSplatConstant(b, op.getLoc(), bits.getType(), 16));
    op.replaceAllUsesWith(
        arith::BitcastOp::create(b, op.getType(), bits).getResult());
    op.erase();
  });
}

LogicalResult ingot::convertToLLVM(gpu::GPUModuleOp module,
                                   LLVMTypeConverter &converter,
                                   ConversionTarget &target,
                                   RewritePatternSet patterns) {
  for (auto function : module.getOps<FunctionOpInterface>())
    hideBFloatOperands(function);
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
