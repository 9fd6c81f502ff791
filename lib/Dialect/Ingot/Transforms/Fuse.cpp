//===- Fuse.cpp - Builds one region for each kernel -----------------------===//

#include "Graph.h"
#include "Partition.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {
#define GEN_PASS_DEF_FUSEPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Every result has a buffer of its own that some kernel must write, so an
/// argument, a constant or a value that is returned again needs a copy.
static void copySharedResults(Operation *terminator) {
  OpBuilder builder(terminator);
  DenseSet<Value> returned;
  for (OpOperand &operand : terminator->getOpOperands()) {
    Value value = operand.get();
    if (isEmptyTensor(value.getType()))
      continue;
    if (isa<BlockArgument>(value) || value.getDefiningOp<ConstantOp>() ||
        !returned.insert(value).second)
      operand.set(
          createCopy(builder, terminator->getLoc(), value.getType(), value));
  }
}

/// Copies the iotas that something needs in memory.
static void storeIotas(func::FuncOp function) {
  for (IotaOp iota : function.getOps<IotaOp>())
    for (OpOperand &use : llvm::make_early_inc_range(iota->getUses()))
      if (isLookedUp(use) || !isa<PointwiseOp, ReductionOp>(use.getOwner())) {
        OpBuilder builder(use.getOwner());
        use.set(createCopy(builder, iota.getLoc(), iota.getType(), iota));
      }
}

/// Moves the anchors that run once to the front, with what they depend on, so
/// that none comes between another anchor and its epilogue.
static void hoistInvariantAnchors(func::FuncOp function) {
  DenseSet<Value> invariant = findInvariantValues(function);
  llvm::SetVector<Operation *> hoisted;
  auto isHoisted = [&](Operation *op) { return hoisted.contains(op); };
  for (Operation &op : llvm::reverse(function.front()))
    if ((isa<ContractionOp, ReductionOp>(op) &&
         invariant.contains(op.getResult(0))) ||
        llvm::any_of(op.getUsers(), isHoisted))
      hoisted.insert(&op);
  for (Operation *op : hoisted)
    op->moveBefore(&function.front(), function.front().begin());
}

/// Keeps in f32 the 16-bit values that are neither stored nor contracted, which
/// leaves some conversions with nothing to do.
static void widenIntermediates(FusedOp fused) {
  for (PointwiseOp op :
       llvm::make_early_inc_range(fused.getBody().getOps<PointwiseOp>())) {
    if (!llvm::all_of(op->getUsers(), llvm::IsaPred<PointwiseOp, ReductionOp>))
      continue;
    Type element = op.getType().getElementType();
    if (mayStayWide(element)) {
      element = getWideType(element);
      op.getResult().setType(withElementType(op.getType(), element));
    }
    if (!isCopy(op) || !op.readsInPlace(0))
      continue;
    Value input = op.getInputs().front();
    Type source = getElementTypeOrSelf(input);
    if (element == source || (element == getWideType(source) &&
                              source.getIntOrFloatBitWidth() < 64)) {
      op.replaceAllUsesWith(input);
      op.erase();
    }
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
    for (Value result : op->getResults())
      if (isa<RecurrenceOp>(op) || llvm::any_of(result.getUses(), isOutside))
        stored.push_back(result);

  // Errors about the kernel should point at its anchor.
  const auto *anchor =
      llvm::find_if(kernel.ops, llvm::IsaPred<ContractionOp, ReductionOp>);
  Location loc =
      (anchor != kernel.ops.end() ? *anchor : kernel.ops.back())->getLoc();
  auto fused = FusedOp::create(builder, loc, ValueRange(stored).getTypes(),
                               kernel.isInvariant, nullptr);
  if (!kernel.boundary.empty())
    fused.setBoundary(kernel.boundary);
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
    hoistInvariantAnchors(function);
    storeIotas(function);
    copySharedResults(terminator);
    for (const Kernel &kernel : partitionIntoKernels(function)) {
      if (kernel.kind == Kernel::Kind::Opaque &&
          !isa<RecurrenceOp>(kernel.ops.front()))
        kernel.ops.front()->moveBefore(terminator);
      else
        widenIntermediates(createRegion(OpBuilder(terminator), kernel));
    }
  }
};
} // namespace
