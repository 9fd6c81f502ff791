//===- Decomposition.cpp - What the decompositions share ------------------===//

#include "Decomposition.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot;

LoopNest::LoopNest(Operation *op)
    : context(op->getContext()),
      numSymbols(getSizes(op->getParentOfType<func::FuncOp>()).size()) {}

AffineExpr LoopNest::add(AffineExpr extent) {
  extents.push_back(extent);
  return getAffineDimExpr(extents.size() - 1, context);
}

AffineExpr LoopNest::add(int64_t extent) {
  return add(getAffineConstantExpr(extent, context));
}

Shape LoopNest::addAll(ArrayRef<AffineExpr> shape) {
  Shape indices;
  for (AffineExpr size : shape)
    indices.push_back(add(size));
  return indices;
}

AffineMap LoopNest::getExtents() const {
  return AffineMap::get(extents.size(), numSymbols, extents, context);
}

AffineMap LoopNest::getMap(ArrayRef<AffineExpr> coordinates) const {
  return AffineMap::get(extents.size(), 0, coordinates, context);
}

Value ingot::createPointwise(ImplicitLocOpBuilder &b, Type type,
                             ValueRange inputs, ScalarBuilder buildBody) {
  return PointwiseOp::create(b, cast<RankedTensorType>(type), inputs,
                             ArrayRef<AffineMap>(), buildBody);
}

Value ingot::createConversion(ImplicitLocOpBuilder &b, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return createCopy(b, b.getLoc(), type, value);
}

Value ingot::createConstant(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                            ArrayRef<float> values) {
  auto type = RankedTensorType::get(shape, b.getF32Type());
  return ConstantOp::create(b, type, DenseElementsAttr::get(type, values));
}

Value ingot::buildRounding(ImplicitLocOpBuilder &b, Value x, Type element) {
  x = convertWide(b, b.getLoc(), x, element);
  if (!mayStayWide(element))
    return x;
  Value rounded = arith::TruncFOp::create(b, element, x);
  return arith::ExtFOp::create(b, b.getF32Type(), rounded);
}
