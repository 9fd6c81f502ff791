//===- Accesses.cpp - How primitives read their operands ------------------===//

#include "Accesses.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

/// Calls `function` on a contraction or a reduction, which name their extents
/// and their result's map alike.
template <typename Function>
static auto visitAnchor(Operation *op, Function function) {
  if (auto contraction = dyn_cast<ContractionOp>(op))
    return function(contraction);
  return function(cast<ReductionOp>(op));
}

bool ingot::hasTooManyTerms(AffineMap map) {
  constexpr unsigned maxTerms = 256;
  unsigned terms = 0;
  map.walkExprs([&](AffineExpr) { ++terms; });
  return terms > maxTerms;
}

Shape ingot::getLoopExtents(Operation *op) {
  if (isa<PointwiseOp>(op))
    return getShapeOf(op->getResult(0));
  return visitAnchor(
      op, [](auto anchor) { return Shape(anchor.getExtents().getResults()); });
}

AffineMap ingot::getResultMap(Operation *op) {
  if (isa<PointwiseOp>(op))
    return getMapFrom(op->getResult(0), getCoordinates(op->getResult(0)));
  return visitAnchor(op, [](auto anchor) { return anchor.getResultMap(); });
}

void ingot::setResultMap(Operation *op, AffineMap map) {
  visitAnchor(op, [&](auto anchor) { anchor.setResultMap(map); });
}

AffineMap ingot::getAccessMap(OpOperand &operand) {
  unsigned index = operand.getOperandNumber();
  if (auto op = dyn_cast<ContractionOp>(operand.getOwner()))
    return index == 0 ? op.getLhsMap() : op.getRhsMap();
  if (auto op = dyn_cast<ReductionOp>(operand.getOwner()))
    return op.getIndexingMaps()[index];
  return cast<PointwiseOp>(operand.getOwner()).getIndexingMaps()[index];
}

void ingot::setAccessMap(OpOperand &operand, AffineMap map) {
  unsigned index = operand.getOperandNumber();
  auto update = [&](auto op) {
    SmallVector<AffineMap> maps = op.getIndexingMaps();
    maps[index] = map;
    op.setMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  };
  if (auto op = dyn_cast<ContractionOp>(operand.getOwner()))
    index == 0 ? op.setLhsMap(map) : op.setRhsMap(map);
  else if (auto op = dyn_cast<ReductionOp>(operand.getOwner()))
    update(op);
  else
    update(cast<PointwiseOp>(operand.getOwner()));
}

void ingot::replaceLoops(Operation *op, ArrayRef<AffineExpr> extents,
                         ArrayRef<AffineExpr> oldLoops) {
  AffineMap toOld = getIndexMap(extents.size(), oldLoops, op->getContext());
  for (OpOperand &operand : op->getOpOperands())
    setAccessMap(operand, composeIndexMaps(getAccessMap(operand), toOld));
  visitAnchor(op, [&](auto anchor) {
    anchor.setResultMap(composeIndexMaps(anchor.getResultMap(), toOld));
    anchor.setExtents(AffineMap::get(extents.size(),
                                     anchor.getExtents().getNumSymbols(),
                                     extents, op->getContext()));
  });
}
