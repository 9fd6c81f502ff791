//===- FoldViews.cpp - Reads through copies that only rearrange -----------===//

#include "Accesses.h"
#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "ingot/Dialect/Ingot/IR/Ranges.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDVIEWSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns whether `expr` depends on nothing but `dim` and the sizes, and never
/// falls as that rises.
static bool risesWith(AffineExpr expr, AffineExpr dim) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr == dim;
  if (expr.getKind() == AffineExprKind::Add)
    return binary.getRHS().isSymbolicOrConstant() &&
           risesWith(binary.getLHS(), dim);
  return expr.getKind() != AffineExprKind::Mod &&
         getStaticSize(binary.getRHS()) > 0 && risesWith(binary.getLHS(), dim);
}

/// Returns whether what is outside `view` along `dim` is outside its source.
static bool keepsPadding(PointwiseOp view, unsigned dim) {
  RangeAnalysis ranges(view);
  auto isAtLeast = [&](AffineExpr lhs, AffineExpr rhs) {
    std::optional<ValueBounds> bounds =
        ranges.getBounds(simplifySize(lhs - rhs));
    return bounds && bounds->min >= 0;
  };
  AffineExpr index = getAffineDimExpr(dim, view.getContext());
  AffineExpr before = getAffineConstantExpr(-1, view.getContext());
  for (auto [coordinate, size] :
       llvm::zip(view.getIndexingMaps().front().getResults(),
                 getShapeOf(view.getOperand(0))))
    if (risesWith(coordinate, index) &&
        isAtLeast(before, coordinate.replace(index, before)) &&
        isAtLeast(coordinate.replace(index, getShapeOf(view)[dim]), size))
      return true;
  return false;
}

static LogicalResult foldInto(OpOperand &use, PointwiseOp view) {
  Operation *user = use.getOwner();
  if (!hasAccessMaps(user) || isLookedUp(use))
    return failure();
  // The view's zeros count, unlike the reduction's own padding.
  if (auto reduction = dyn_cast<ReductionOp>(user);
      reduction && reduction.getSkipPadding() && view.mayReadOutside(0))
    return failure();

  AffineMap map = getAccessMap(use);
  RangeAnalysis ranges(user, getLoopExtents(user));
  for (auto [dim, coordinate, size] :
       llvm::enumerate(map.getResults(), getShapeOf(view)))
    if (!ranges.staysBelow(coordinate, size) && !keepsPadding(view, dim))
      return failure();

  map = composeIndexMaps(view.getIndexingMaps().front(), map);
  if (hasTooManyTerms(map) ||
      !llvm::all_of(map.getResults(), [&](AffineExpr coordinate) {
        return ranges.getBounds(coordinate).has_value();
      }))
    return failure();
  setAccessMap(use, ranges.simplify(map));
  use.set(view.getOperand(0));
  user->setLoc(
      FusedLoc::get(user->getContext(), {user->getLoc(), view.getLoc()}));
  return success();
}

namespace {
struct FoldViewsPass : ingot::impl::FoldViewsPassBase<FoldViewsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(verifyDecomposed(function)))
      return signalPassFailure();
    if (getFusion(function) == Fusion::None)
      return;
    // Weights are better rearranged once, and packed.
    DenseSet<Value> invariant = findInvariantValues(function);
    for (PointwiseOp op : function.getOps<PointwiseOp>()) {
      if (!isCopy(op) || invariant.contains(op) ||
          getElementTypeOrSelf(op.getOperand(0)) !=
              getElementTypeOrSelf(op.getType()))
        continue;
      if (op.readsInPlace(0) && op.getOperand(0).getType() == op.getType())
        op.replaceAllUsesWith(op.getOperand(0));
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
        (void)foldInto(use, op);
    }
    eraseDeadOps(function);
  }
};
} // namespace
