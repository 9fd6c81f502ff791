//===- Decompose.cpp - Rewrites the user's ops as primitives --------------===//

#include "Decomposition.h"
#include "SymbolicShapes.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

template <typename... Ops> static void decomposeAll(func::FuncOp function) {
  for (Operation &op : llvm::make_early_inc_range(function.front()))
    TypeSwitch<Operation *>(&op).Case<Ops...>([](auto op) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      op->replaceAllUsesWith(SmallVector<Value>{decompose(builder, op)});
      op.erase();
    });
}

/// Refuses what no later stage could compile.
static LogicalResult verifyGraph(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("a function must have a single block");
  for (BlockArgument argument : function.getArguments()) {
    auto emitError = [&] {
      return mlir::emitError(argument.getLoc(), "argument #")
             << argument.getArgNumber() << " ";
    };
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || !isElementType(type.getElementType()))
      return emitError()
             << "has type " << argument.getType()
             << ", expected a ranked tensor of f64, f32, f16, bf16, "
                "fp8, or integers of 8 to 64 bits";
    if (!isEmptyTensor(type) && failed(verifyTensorType(type, emitError)))
      return failure();
  }
  for (Operation &op : function.front()) {
    StringRef dialect = op.getName().getDialectNamespace();
    if (dialect == IngotDialect::getDialectNamespace() || dialect == "tile" ||
        isa<func::ReturnOp>(op))
      continue;
    InFlightDiagnostic error = op.emitOpError("is not supported in a graph");
    if (isa<arith::ConstantOp>(op))
      error << "; use ingot.constant";
    else if (op.hasTrait<OpTrait::Elementwise>())
      error << "; put scalar maths in an ingot.pointwise";
    return error;
  }
  return success();
}

namespace {
struct DecomposePass : ingot::impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isDeclaration())
      return;
    if (failed(verifyGraph(function)) ||
        failed(loadExternalConstants(function)))
      return signalPassFailure();
    // In this order, shapes need only one rule for all the pointwise ops, and
    // the other primitives find their extents in the types.
    decomposeAll<ActivationGradOp, ActivationOp, AddOp, BatchNormApplyOp,
                 BatchNormOp, BiasOp, CastOp, DequantizeOp, MultiplyOp, PreluOp,
                 QuantizeOp>(function);
    if (failed(assignSymbolicShapes(function)))
      return signalPassFailure();
    decomposeAll<BatchNormGradOp, BatchNormTrainingOp, BiasGradOp,
                 ConvDataGradOp, ConvOp, ConvTransposeOp, ConvWeightGradOp,
                 MatmulOp, PoolGradOp, PoolOp, PreluGradOp, ReorderOp>(
        function);
    decomposeAll<RnnDataGradOp, RnnOp, RnnWeightGradOp>(function);
    decomposeAll<BroadcastOp, GatherOp, PadOp, PoolArgmaxOp, ReduceOp,
                 ReshapeOp, ResizeOp, SliceOp, SoftmaxOp, TransposeOp>(
        function);
    decomposeConcats(function);
  }
};
} // namespace
