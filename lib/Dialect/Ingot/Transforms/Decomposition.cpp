//===- Decomposition.cpp - What the decompositions share ------------------===//

#include "Decomposition.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot;

LoopBuilder::LoopBuilder(Operation *op)
    : context(op->getContext()),
      numSymbols(getSizes(op->getParentOfType<func::FuncOp>()).size()) {}

AffineExpr LoopBuilder::add(AffineExpr extent) {
  extents.push_back(extent);
  return getAffineDimExpr(extents.size() - 1, context);
}

AffineExpr LoopBuilder::add(int64_t extent) {
  return add(getAffineConstantExpr(extent, context));
}

Shape LoopBuilder::addAll(ArrayRef<AffineExpr> shape) {
  Shape indices;
  for (AffineExpr size : shape)
    indices.push_back(add(size));
  return indices;
}

AffineMap LoopBuilder::getExtents() const {
  return AffineMap::get(extents.size(), numSymbols, extents, context);
}

AffineMap LoopBuilder::getMap(ArrayRef<AffineExpr> coordinates) const {
  return getIndexMap(extents.size(), coordinates, context);
}

void MappedInputs::add(Value input, ArrayRef<AffineExpr> at) {
  inputs.push_back(input);
  maps.push_back(getIndexMap(result.getRank(), at, result.getContext()));
}

void MappedInputs::addIndex(ImplicitLocOpBuilder &b, AffineExpr index,
                            AffineExpr limit) {
  add(createIota(b, limit), index);
}

void MappedInputs::addLookup(int64_t dim, Value positions,
                             ArrayRef<AffineExpr> at) {
  Shape first(maps.front().getResults());
  first[dim] = getAffineConstantExpr(0, result.getContext());
  maps.front() = getIndexMap(result.getRank(), first, result.getContext());
  lookup.push_back(dim);
  add(positions, at);
}

Value MappedInputs::create(ImplicitLocOpBuilder &b, ScalarBuilder buildBody) {
  auto op = PointwiseOp::create(b, result, inputs, maps, buildBody);
  if (!lookup.empty()) {
    op.setMapsAttr(b.getAffineMapArrayAttr(maps));
    op.setLookup(lookup);
  }
  return op;
}

RankedTensorType ingot::getIndexType(Operation *op, AffineExpr size) {
  LoopBuilder positions(op);
  positions.add(size);
  return getTensorType(positions.getExtents(),
                       IntegerType::get(op->getContext(), 32));
}

Value ingot::createIota(ImplicitLocOpBuilder &b, AffineExpr size) {
  return IotaOp::create(b, getIndexType(&*b.getInsertionPoint(), size));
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
