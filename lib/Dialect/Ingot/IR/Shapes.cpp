//===- Shapes.cpp - Symbolic shapes, broadcasting and limits --------------===//

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Package/BatchNormShape.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;

SmallVector<AffineExpr> ingot::getSymbolicShape(RankedTensorType type) {
  if (auto encoding = dyn_cast_if_present<AffineMapAttr>(type.getEncoding()))
    return llvm::to_vector(encoding.getValue().getResults());
  assert(type.hasStaticShape() && "the function has not been decomposed");
  return getAffineConstantExprs(type.getShape(), type.getContext());
}

RankedTensorType ingot::getTensorType(AffineMap shape, Type element) {
  auto sizes = llvm::map_to_vector(shape.getResults(), getStaticSize);
  if (ShapedType::isStaticShape(sizes))
    return RankedTensorType::get(sizes, element);
  return RankedTensorType::get(
      sizes, element,
      AffineMapAttr::get(AffineMap::get(
          0, shape.getNumSymbols(), shape.getResults(), shape.getContext())));
}

ArrayRef<int64_t> ingot::getStaticShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

int64_t ingot::getStaticSize(AffineExpr size) {
  auto constant = dyn_cast<AffineConstantExpr>(size);
  return constant ? constant.getValue() : ShapedType::kDynamic;
}

bool ingot::haveSameSize(RankedTensorType lhs, unsigned lhsDim,
                         RankedTensorType rhs, unsigned rhsDim) {
  if (!lhs.getEncoding() || !rhs.getEncoding())
    return lhs.getDimSize(lhsDim) == rhs.getDimSize(rhsDim);
  AffineExpr left = getSymbolicShape(lhs)[lhsDim],
             right = getSymbolicShape(rhs)[rhsDim];
  return left == right || simplifySize(left - right) == 0;
}

bool ingot::haveSameShape(RankedTensorType lhs, RankedTensorType rhs) {
  return lhs.getRank() == rhs.getRank() &&
         llvm::all_of(llvm::seq(lhs.getRank()), [&](unsigned dim) {
           return haveSameSize(lhs, dim, rhs, dim);
         });
}

AffineExpr ingot::simplifySize(AffineExpr size) {
  return simplifyAffineExpr(
      size, 0, getIndexMap(0, size, size.getContext()).getNumSymbols());
}

AffineMap ingot::getIndexMap(unsigned rank, ArrayRef<AffineExpr> coordinates,
                             MLIRContext *context) {
  int64_t lastDim = -1, lastSymbol = -1;
  getMaxDimAndSymbol(ArrayRef(&coordinates, 1), lastDim, lastSymbol);
  return AffineMap::get(rank, lastSymbol + 1, coordinates, context);
}

AffineMap ingot::composeIndexMaps(AffineMap second, AffineMap first) {
  return getIndexMap(first.getNumDims(),
                     llvm::map_to_vector(second.getResults(),
                                         [&](AffineExpr coordinate) {
                                           return coordinate.replaceDims(
                                               first.getResults());
                                         }),
                     first.getContext());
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

SmallVector<AffineExpr> ingot::projectShape(AffineMap map,
                                            ArrayRef<AffineExpr> shape) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr coordinate) {
    auto dim = dyn_cast<AffineDimExpr>(coordinate);
    return dim ? shape[dim.getPosition()]
               : getAffineConstantExpr(1, map.getContext());
  });
}

SmallVector<int64_t> ingot::getParameterShape(BatchNormMode mode, Layout layout,
                                              ArrayRef<int64_t> shape) {
  SmallVector<int64_t> parameter(shape);
  narrowToParameterShape(parameter, layout.getLetters(),
                         mode == BatchNormMode::Spatial);
  return parameter;
}

AffineMap ingot::getParameterMap(BatchNormMode mode, Layout layout,
                                 Value parameter) {
  Builder builder(parameter.getContext());
  SmallVector<AffineExpr> coordinates;
  for (auto [dim, letter] : llvm::enumerate(layout.getLetters())) {
    if (parametersVaryAlong(letter, mode == BatchNormMode::Spatial))
      coordinates.push_back(builder.getAffineDimExpr(dim));
    else if (getStaticShape(parameter).size() == layout.getRank())
      coordinates.push_back(builder.getAffineConstantExpr(0));
  }
  return AffineMap::get(layout.getRank(), 0, coordinates, builder.getContext());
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

SmallVector<AffineExpr>
ConvGeometry::getInputShape(ArrayRef<AffineExpr> outputShape,
                            ArrayRef<int64_t> filterShape,
                            ArrayRef<int64_t> outputPadding) const {
  SmallVector<AffineExpr> shape(input.getRank());
  shape[input.getBatchDim()] = outputShape[output.getBatchDim()];
  shape[input.getChannelDim()] =
      getAffineConstantExpr(filterShape[filter.getChannelDim()] * groups,
                            outputShape.front().getContext());
  for (auto [index, window] : llvm::enumerate(windows))
    shape[input.getSpatialDim(index)] =
        window.getInputSize(outputShape[output.getSpatialDim(index)]) +
        (outputPadding.empty() ? 0 : outputPadding[index]);
  return shape;
}

SmallVector<AffineExpr>
PoolGeometry::getOutputShape(ArrayRef<AffineExpr> inputShape) const {
  SmallVector<AffineExpr> shape(inputShape);
  for (auto [index, window] : llvm::enumerate(windows)) {
    AffineExpr &size = shape[layout.getSpatialDim(index)];
    size = isGlobal ? getAffineConstantExpr(1, size.getContext())
                    : window.getOutputSize(size);
  }
  return shape;
}

bool ingot::isEmptyTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
         llvm::is_contained(tensor.getShape(), 0);
}

LogicalResult
ingot::verifyShapeLimits(ArrayRef<int64_t> shape,
                         function_ref<InFlightDiagnostic()> emitError) {
  if (llvm::Error error = checkShapeLimits(shape))
    return emitError() << toString(std::move(error));
  for (int64_t size : llvm::make_filter_range(shape, ShapedType::isStatic))
    if (size < 1)
      return emitError() << "has the empty shape " << formatShape(shape);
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
