//===- Fuse.cpp - Builds one region for each kernel -----------------------===//

#include "Graph.h"
#include "Partition.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_FUSEPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static LogicalResult verifyDecomposed(func::FuncOp function) {
  auto lacksShape = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !tensor || (!tensor.hasStaticShape() && !tensor.getEncoding());
  };
  for (Operation &op : function.getOps()) {
    bool isUserOp =
        isa_and_present<IngotDialect>(op.getDialect()) &&
        !isa<ConstantOp, ContractionOp, FusedOp, PointwiseOp, ReductionOp>(op);
    if (isUserOp || llvm::any_of(op.getOperandTypes(), lacksShape) ||
        llvm::any_of(op.getResultTypes(), lacksShape))
      return op.emitOpError("must go through ingot-decompose before fusion");
  }
  return success();
}

/// Every result has a buffer of its own that some kernel must write, so an
/// argument, a constant or a value that is returned again needs a copy.
static void copySharedResults(Operation *terminator) {
  OpBuilder builder(terminator);
  DenseSet<Value> returned;
  for (OpOperand &operand : terminator->getOpOperands()) {
    Value value = operand.get();
    if (isa<BlockArgument>(value) || value.getDefiningOp<ConstantOp>() ||
        !returned.insert(value).second)
      operand.set(
          createCopy(builder, terminator->getLoc(), value.getType(), value));
  }
}

/// Keeps in f32 the values that are neither stored nor contracted, which
/// leaves some conversions with nothing to do.
static void widenIntermediates(FusedOp fused) {
  for (PointwiseOp op :
       llvm::make_early_inc_range(fused.getBody().getOps<PointwiseOp>())) {
    if (!llvm::all_of(op->getUsers(), llvm::IsaPred<PointwiseOp>))
      continue;
    if (isCopy(op) && op.getIndexingMaps().front().isIdentity()) {
      op.replaceAllUsesWith(op.getInputs().front());
      op.erase();
      continue;
    }
    op.getResult().setType(
        withElementType(op.getType(), Float32Type::get(op.getContext())));
  }
}

/// Moves the ops of `kernel` into a new region at the builder's position.
static FusedOp createRegion(OpBuilder builder, const Kernel &kernel) {
  auto *body = new Block;
  for (Operation *op : kernel.ops)
    op->moveBefore(body, body->end());

  auto isOutside = [&](OpOperand &use) {
    return use.getOwner()->getBlock() != body;
  };
  SmallVector<Value> stored;
  for (Operation *op : kernel.ops)
    if (llvm::any_of(op->getUses(), isOutside))
      stored.push_back(op->getResult(0));

  // Errors about the kernel should point at its convolution.
  const auto *contraction =
      llvm::find_if(kernel.ops, llvm::IsaPred<ContractionOp>);
  Location loc =
      (contraction != kernel.ops.end() ? *contraction : kernel.ops.back())
          ->getLoc();
  auto fused = FusedOp::create(builder, loc, ValueRange(stored).getTypes(),
                               kernel.isInvariant);
  fused.getBody().push_back(body);
  for (auto [value, result] : llvm::zip(stored, fused.getResults()))
    value.replaceUsesWithIf(result, isOutside);
  builder.setInsertionPointToEnd(body);
  YieldOp::create(builder, loc, stored);
  return fused;
}

namespace {
struct FusePass : ingot::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isDeclaration())
      return;
    if (failed(verifyDecomposed(function)))
      return signalPassFailure();

    Operation *terminator = function.front().getTerminator();
    eraseDeadOps(function);
    copySharedResults(terminator);
    for (const Kernel &kernel : partitionIntoKernels(function)) {
      if (kernel.kind == Kernel::Kind::Opaque)
        kernel.ops.front()->moveBefore(terminator);
      else
        widenIntermediates(createRegion(OpBuilder(terminator), kernel));
    }
  }
};
} // namespace
