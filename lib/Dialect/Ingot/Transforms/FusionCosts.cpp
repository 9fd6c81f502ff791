//===- FusionCosts.cpp - When computing a value again pays ----------------===//

#include "FusionCosts.h"

#include "Accesses.h"
#include "ingot/Dialect/Ingot/IR/Ranges.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// Writing an element and reading it back takes about as long as this many
/// evaluations of an expensive function.
constexpr double evaluationsPerElementMoved = 4;
/// And a launch about as long as this many.
constexpr double evaluationsPerLaunch = 1 << 20;

/// Returns the number of elements at the largest run-time sizes.
static double countElements(Value tensor, Operation *context) {
  RangeAnalysis ranges(context);
  double count = 1;
  for (AffineExpr size : getShapeOf(tensor))
    count *= double(ranges.getMax(size));
  return count;
}

bool ingot::isExpensive(PointwiseOp op) {
  return llvm::any_of(
      op.getBody().front(),
      llvm::IsaPred<arith::DivFOp, math::ErfOp, math::Exp2Op, math::ExpM1Op,
                    math::ExpOp, math::Log1pOp, math::Log2Op, math::LogOp,
                    math::PowFOp, math::RsqrtOp, math::SqrtOp, math::TanhOp>);
}

bool ingot::widensBytes(Operation *op) {
  auto hasBytes = [](Value tensor) {
    return getElementTypeOrSelf(tensor).getIntOrFloatBitWidth() == 8;
  };
  Value result = op->getResult(0);
  return !hasBytes(result) && llvm::all_of(op->getOperands(), [&](Value input) {
    return hasBytes(input) || isBroadcast(input, result);
  });
}

bool ingot::isReadForManyTaps(OpOperand &operand) {
  Operation *anchor = operand.getOwner();
  Shape extents = getLoopExtents(anchor);
  AffineMap map = getAccessMap(operand);
  RangeAnalysis ranges(anchor, extents);
  double reads = 1;
  for (auto [loop, extent] : llvm::enumerate(extents))
    if (map.isFunctionOfDim(loop))
      reads *= double(ranges.getMax(extent));
  return reads >
         evaluationsPerElementMoved * countElements(operand.get(), anchor) +
             evaluationsPerLaunch;
}

bool ingot::isBroadcast(Value input, Value result) {
  Operation *context = result.getDefiningOp();
  return 2 * countElements(input, context) <= countElements(result, context);
}

bool ingot::isWorthRecomputing(ArrayRef<Operation *> ops,
                               ReductionOp reduction) {
  // A window would compute each element several times.
  if (!llvm::all_of(reduction.getIndexingMaps(), [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return false;
  Operation *largest = *std::ranges::max_element(ops, {}, [](Operation *op) {
    return countElements(op->getResult(0), op);
  });
  llvm::SmallDenseSet<Value> sources;
  for (Operation *op : ops)
    for (Value input : op->getOperands())
      if (!llvm::is_contained(ops, input.getDefiningOp()) &&
          !llvm::is_contained(reduction.getInputs(), input) &&
          !isBroadcast(input, largest->getResult(0)))
        sources.insert(input);
  // Each is read once more, against one write and two reads.
  return sources.size() <= 3;
}
