//===- Indexing.cpp - Finds elements in the reference's tensors -----------===//

#include "Indexing.h"

#include "ingot/Harness/Errors.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

namespace ingot::harness {

Shape getDeclaredShape(Value value) {
  return Shape(cast<ShapedType>(value.getType()).getShape());
}

static int64_t applyExpr(AffineExpr expr, ArrayRef<int64_t> coordinates,
                         ArrayRef<int64_t> sizes) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return coordinates[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return sizes[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  int64_t lhs = applyExpr(binary.getLHS(), coordinates, sizes);
  int64_t rhs = applyExpr(binary.getRHS(), coordinates, sizes);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return llvm::mod(lhs, rhs);
  case AffineExprKind::FloorDiv:
    return llvm::divideFloorSigned(lhs, rhs);
  default:
    return llvm::divideCeilSigned(lhs, rhs);
  }
}

Shape applyMap(AffineMap map, ArrayRef<int64_t> coordinates,
               ArrayRef<int64_t> sizes) {
  return Shape(llvm::map_range(map.getResults(), [&](AffineExpr expr) {
    return applyExpr(expr, coordinates, sizes);
  }));
}

Shape getEncodedShape(Value value, ArrayRef<int64_t> sizes) {
  auto encoding = dyn_cast_if_present<AffineMapAttr>(
      cast<RankedTensorType>(value.getType()).getEncoding());
  if (!encoding || encoding.getValue().getNumSymbols() > sizes.size())
    return getDeclaredShape(value);
  return applyMap(encoding.getValue(), {}, sizes);
}

llvm::Error checkAgreement(Operation *op, ArrayRef<int64_t> some,
                           ArrayRef<int64_t> others) {
  for (auto [one, other] : llvm::zip_equal(some, others))
    if (one != other)
      return badInput("the operands of {0} disagree about a size: {1} and {2}",
                      op->getName(), one, other);
  return llvm::Error::success();
}

SmallVector<unsigned> getLogicalOrder(StringRef layout) {
  SmallVector<unsigned> order;
  for (char letter : StringRef("NCDHW"))
    if (layout.contains(letter))
      order.push_back(layout.find(letter));
  return order;
}

LogicalView::LogicalView(ArrayRef<int64_t> shape, StringRef layout) {
  Shape memoryStrides = getStrides(shape);
  for (unsigned dim : getLogicalOrder(layout)) {
    extents.push_back(shape[dim]);
    strides.push_back(memoryStrides[dim]);
  }
}

Shape getMemoryShape(ArrayRef<int64_t> extents, StringRef layout) {
  Shape shape(extents.size());
  for (auto [dim, extent] : llvm::zip_equal(getLogicalOrder(layout), extents))
    shape[dim] = extent;
  return shape;
}

WindowClauses::WindowClauses(Operation *op, size_t dim, size_t numSpatial) {
  if (auto strides = op->getAttrOfType<DenseI64ArrayAttr>("strides"))
    stride = strides[dim];
  if (auto dilations = op->getAttrOfType<DenseI64ArrayAttr>("dilations"))
    dilation = dilations[dim];
  if (auto padding = op->getAttrOfType<DenseI64ArrayAttr>("padding")) {
    before = padding[dim];
    after = padding.asArrayRef().take_back(numSpatial)[dim];
  }
}

llvm::Expected<int64_t> WindowClauses::getOutputSize(int64_t input,
                                                     int64_t taps) const {
  int64_t lastStart = input - getInputSize(1, taps);
  if (lastStart < 0)
    return badInput("a filter or window is larger than its padded input");
  return lastStart / stride + 1;
}

int64_t WindowClauses::getInputSize(int64_t output, int64_t taps) const {
  return (output - 1) * stride + (taps - 1) * dilation + 1 - before - after;
}

Broadcast::Broadcast(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  Shape periods = getStrides(shape);
  for (auto [period, extent, stride] : llvm::zip(periods, shape, strides)) {
    if (extent == 1 || stride == 0)
      continue;
    if (!runs.empty() && runs.back().period == period * extent &&
        runs.back().stride == stride * extent)
      runs.back() = {period, runs.back().extent * extent, stride};
    else
      runs.push_back({period, extent, stride});
  }
  isIdentity = runs.size() == 1 && runs[0].stride == 1 &&
               runs[0].extent == getNumElements(shape);
}

Broadcast Broadcast::ofParameter(ArrayRef<int64_t> shape,
                                 ArrayRef<int64_t> parameter,
                                 StringRef layout) {
  size_t first = parameter.size() == 1 && !layout.empty()
                     ? layout.find('C')
                     : shape.size() - parameter.size();
  Shape strides(shape.size());
  for (auto [dim, extent, stride] :
       llvm::enumerate(parameter, getStrides(parameter)))
    strides[first + dim] = extent == 1 ? 0 : stride;
  return {shape, strides};
}

} // namespace ingot::harness
