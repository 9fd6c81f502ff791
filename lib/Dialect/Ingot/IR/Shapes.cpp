//===- Shapes.cpp - Symbolic shapes, broadcasting and limits --------------===//

#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

SmallVector<AffineExpr> ingot::getSymbolicShape(RankedTensorType type) {
  if (auto encoding = dyn_cast_if_present<AffineMapAttr>(type.getEncoding()))
    return llvm::to_vector(encoding.getValue().getResults());
  assert(type.hasStaticShape() && "the function has not been decomposed");
  return getAffineConstantExprs(type.getShape(), type.getContext());
}

int64_t ingot::getStaticSize(AffineExpr size) {
  auto constant = dyn_cast<AffineConstantExpr>(size);
  return constant ? constant.getValue() : ShapedType::kDynamic;
}

SmallVector<SizeAttr> ingot::getSizes(func::FuncOp function) {
  auto sizes = function->getAttrOfType<ArrayAttr>(IngotDialect::sizesAttrName);
  if (!sizes)
    return {};
  return llvm::to_vector(sizes.getAsRange<SizeAttr>());
}

AffineMap ingot::getBroadcastMap(RankedTensorType input,
                                 RankedTensorType result) {
  Builder builder(result.getContext());
  if (input.getShape() == result.getShape())
    return builder.getMultiDimIdentityMap(result.getRank());
  SmallVector<AffineExpr> coordinates;
  int64_t offset = result.getRank() - input.getRank();
  for (auto [dim, size] : llvm::enumerate(input.getShape()))
    coordinates.push_back(size == 1 ? builder.getAffineConstantExpr(0)
                                    : builder.getAffineDimExpr(offset + dim));
  return AffineMap::get(result.getRank(), 0, coordinates, result.getContext());
}

SmallVector<AffineExpr>
ConvGeometry::getOutputShape(ArrayRef<AffineExpr> inputShape,
                             int64_t outputChannels) const {
  SmallVector<AffineExpr> shape(output.getRank());
  shape[output.getBatchDim()] = inputShape[input.getBatchDim()];
  shape[output.getChannelDim()] =
      getAffineConstantExpr(outputChannels, inputShape.front().getContext());
  for (auto [index, window] : llvm::enumerate(windows))
    shape[output.getSpatialDim(index)] =
        window.getOutputSize(inputShape[input.getSpatialDim(index)]);
  return shape;
}

LogicalResult
ingot::verifyShapeLimits(ArrayRef<int64_t> shape,
                         function_ref<InFlightDiagnostic()> emitError) {
  if (std::ssize(shape) > maxRank)
    return emitError() << "has rank " << shape.size() << ", but the limit is "
                       << maxRank;
  int64_t elements = 1;
  for (int64_t size : llvm::make_filter_range(shape, ShapedType::isStatic)) {
    if (size < 1)
      return emitError() << "has the empty shape " << formatShape(shape);
    if (llvm::MulOverflow(elements, size, elements) || elements > maxElements)
      return emitError() << "has the shape " << formatShape(shape)
                         << ", which exceeds the limit of 2^"
                         << llvm::Log2_64(maxElements) << " elements";
  }
  return success();
}

LogicalResult
ingot::verifyTensorType(RankedTensorType type,
                        function_ref<InFlightDiagnostic()> emitError) {
  if (failed(verifyShapeLimits(type.getShape(), emitError)))
    return failure();
  if (!type.getEncoding())
    return success();
  auto encoding = dyn_cast<AffineMapAttr>(type.getEncoding());
  if (!encoding || encoding.getValue().getNumDims() != 0 ||
      !llvm::equal(
          llvm::map_range(encoding.getValue().getResults(), getStaticSize),
          type.getShape()))
    return emitError() << "has the encoding " << type.getEncoding()
                       << ", which is not a symbolic form of its shape "
                       << formatShape(type.getShape());
  return success();
}

std::string ingot::formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(sizes, ", ") + "]";
}
