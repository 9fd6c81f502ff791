//===- ConvOps.cpp - Convolutions, their gradients, and matmul ------------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

template <typename Op>
static ConvGeometry getConvGeometry(Op op, Value filter) {
  StringRef layout = op.getLayout();
  Layout filterLayout(op.getFilterLayout().value_or(layout));
  SmallVector<int64_t> sizes;
  for (unsigned index : llvm::seq(filterLayout.getRank() - 2))
    sizes.push_back(getStaticShape(filter)[filterLayout.getSpatialDim(index)]);
  return {Layout(layout), filterLayout,
          Layout(op.getOutputLayout().value_or(layout)),
          WindowClauses::of(op).getWindows(sizes),
          static_cast<int64_t>(op.getGroups())};
}

/// Checks what `getConvGeometry` relies on.
template <typename Op>
static LogicalResult verifyConvClauses(OptionalLoc loc, Op op, Value input,
                                       Value filter) {
  size_t rank = getStaticShape(input).size();
  if (rank < 3 || rank > 5)
    return emitOptionalError(loc, "input has rank ", rank, ", expected 3 to 5");
  ArrayRef<int64_t> shape = getStaticShape(filter);
  if (shape.size() != rank || ShapedType::isDynamicShape(shape))
    return emitOptionalError(loc, "filter has shape ", formatShape(shape),
                             ", expected a static shape of rank ", rank);

  const std::pair<StringRef, std::optional<StringRef>> layouts[] = {
      {"layout", op.getLayout()},
      {"filter_layout", op.getFilterLayout()},
      {"output_layout", op.getOutputLayout()}};
  for (auto [name, letters] : layouts)
    if (letters && failed(verifyLayout(loc, name, *letters, rank)))
      return failure();
  return WindowClauses::of(op).verify(loc, rank - 2);
}

static LogicalResult verifyConvSizes(OptionalLoc loc,
                                     const ConvGeometry &geometry,
                                     ArrayRef<int64_t> input,
                                     ArrayRef<int64_t> filter) {
  int64_t channels = input[geometry.input.getChannelDim()];
  int64_t outputChannels = filter[geometry.filter.getBatchDim()];
  if (ShapedType::isDynamic(channels))
    return emitOptionalError(loc, "input must have a static channel count");
  if (geometry.groups < 1 || channels % geometry.groups != 0 ||
      outputChannels % geometry.groups != 0)
    return emitOptionalError(loc, "groups is ", geometry.groups,
                             ", expected a divisor of the ", channels,
                             " input and ", outputChannels, " output channels");

  SmallVector<int64_t> expected(filter);
  expected[geometry.filter.getChannelDim()] = channels / geometry.groups;
  if (filter != ArrayRef(expected))
    return emitOptionalError(loc, "filter has shape ", formatShape(filter),
                             ", expected ", formatShape(expected),
                             " for an input with ", channels, " channels");

  return verifyWindowsFit(loc, "filter", geometry.windows, geometry.input,
                          input);
}

/// Returns the shape of the forward convolution's result.
template <typename Op>
static FailureOr<SmallVector<int64_t>>
inferOutputShape(OptionalLoc loc, Op op, Value input, Value filter) {
  if (failed(verifyConvClauses(loc, op, input, filter)))
    return failure();
  ConvGeometry geometry = getConvGeometry(op, filter);
  ArrayRef<int64_t> filterShape = getStaticShape(filter);
  if (failed(
          verifyConvSizes(loc, geometry, getStaticShape(input), filterShape)))
    return failure();
  return SmallVector<int64_t>(llvm::map_range(
      geometry.getOutputShape(getPlaceholderShape(input),
                              filterShape[geometry.filter.getBatchDim()]),
      getStaticSize));
}

static Type getSumType(ArrayRef<int64_t> shape, Value factor) {
  Type element = getElementTypeOrSelf(factor);
  return RankedTensorType::get(shape, element.isInteger() ? getWideType(element)
                                                          : element);
}

//===----------------------------------------------------------------------===//
// ConvOp and its gradients
//===----------------------------------------------------------------------===//

ConvGeometry ConvOp::getGeometry() {
  return getConvGeometry(*this, getFilter());
}

ConvGeometry ConvDataGradOp::getGeometry() {
  return getConvGeometry(*this, getFilter());
}

ConvGeometry ConvWeightGradOp::getGeometry() {
  return getConvGeometry(*this, getResult());
}

LogicalResult ConvOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &inferred) {
  std::optional<SmallVector<int64_t>> shape =
      inferOutputShape(loc, op, op.getInput(), op.getFilter());
  if (shape)
    inferred.push_back(getSumType(*shape, op.getInput()));
  return success(shape.has_value());
}

LogicalResult ConvOp::verify() {
  if (failed(verifyProductTypes(*this, "input", "filter")))
    return failure();
  return verifyInferredShape(*this);
}

template <typename Op>
static LogicalResult verifyOutputGrad(Op op, Value input, Value filter) {
  std::optional<SmallVector<int64_t>> shape =
      inferOutputShape(op.getLoc(), op, input, filter);
  if (!shape)
    return failure();
  return verifyShape(op, "output_grad", op.getOutputGrad(), *shape);
}

LogicalResult ConvDataGradOp::verify() {
  if (failed(verifyProductTypes(*this, "output_grad", "filter")))
    return failure();
  return verifyOutputGrad(*this, getResult(), getFilter());
}

LogicalResult ConvWeightGradOp::verify() {
  if (failed(verifyProductTypes(*this, "input", "output_grad")))
    return failure();
  return verifyOutputGrad(*this, getInput(), getResult());
}

//===----------------------------------------------------------------------===//
// ConvTransposeOp
//===----------------------------------------------------------------------===//

static ConvGeometry getTransposedGeometry(ConvTransposeOp::Adaptor op) {
  ConvGeometry geometry = getConvGeometry(op, op.getFilter());
  std::swap(geometry.input, geometry.output);
  return geometry;
}

ConvGeometry ConvTransposeOp::getGeometry() {
  return getTransposedGeometry(*this);
}

static LogicalResult verifyTransposedSizes(OptionalLoc loc,
                                           ConvTransposeOp::Adaptor op,
                                           const ConvGeometry &geometry) {
  int64_t channels =
      getStaticShape(op.getInput())[geometry.output.getChannelDim()];
  int64_t filters =
      getStaticShape(op.getFilter())[geometry.filter.getBatchDim()];
  if (channels != filters)
    return emitOptionalError(loc, "input must have ", filters,
                             " channels, the filter's N");
  if (geometry.groups < 1 || channels % geometry.groups != 0)
    return emitOptionalError(loc, "groups is ", geometry.groups,
                             ", expected a divisor of the ", channels,
                             " input channels");
  if (failed(verifySpatialList(loc, "output_padding", op.getOutputPadding(),
                               geometry.windows.size(), 0, maxWindowStep)))
    return failure();
  for (auto [padding, window] :
       llvm::zip(op.getOutputPadding().value_or(ArrayRef<int64_t>()),
                 geometry.windows))
    if (padding >= window.stride)
      return emitOptionalError(loc, "output_padding holds ", padding,
                               ", expected less than the stride ",
                               window.stride);
  return success();
}

LogicalResult
ConvTransposeOp::inferReturnTypes(MLIRContext *, OptionalLoc loc, Adaptor op,
                                  SmallVectorImpl<Type> &inferred) {
  if (failed(verifyConvClauses(loc, op, op.getInput(), op.getFilter())))
    return failure();
  ConvGeometry geometry = getTransposedGeometry(op);
  if (failed(verifyTransposedSizes(loc, op, geometry)))
    return failure();
  auto shape = llvm::map_to_vector(
      geometry.getInputShape(
          getPlaceholderShape(op.getInput()), getStaticShape(op.getFilter()),
          op.getOutputPadding().value_or(ArrayRef<int64_t>())),
      getStaticSize);
  for (auto [dim, size] : llvm::enumerate(shape))
    if (ShapedType::isStatic(size) && size < 1)
      return emitOptionalError(loc,
                               "padding leaves nothing of the result along ",
                               geometry.input.getLetters().substr(dim, 1));
  inferred.push_back(getSumType(shape, op.getInput()));
  return success();
}

LogicalResult ConvTransposeOp::verify() {
  if (failed(verifyProductTypes(*this, "input", "filter")))
    return failure();
  return verifyInferredShape(*this);
}

//===----------------------------------------------------------------------===//
// MatmulOp
//===----------------------------------------------------------------------===//

LogicalResult MatmulOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &inferred) {
  ArrayRef<int64_t> lhs = getStaticShape(op.getLhs());
  ArrayRef<int64_t> rhs = getStaticShape(op.getRhs());
  auto refuse = [&](StringRef cause) {
    return emitOptionalError(loc, "cannot multiply ", formatShape(lhs), " by ",
                             formatShape(rhs), ": ", cause);
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return refuse("a matrix has at least two dimensions");
  auto getMatrix = [](ArrayRef<int64_t> shape, bool isTransposed) {
    int64_t rows = shape.drop_back().back(), columns = shape.back();
    return isTransposed ? std::pair(columns, rows) : std::pair(rows, columns);
  };
  auto [rows, lhsDepth] = getMatrix(lhs, op.getTransposeLhs());
  auto [rhsDepth, columns] = getMatrix(rhs, op.getTransposeRhs());
  if (lhsDepth != rhsDepth)
    return refuse("the summed dimensions differ");
  std::optional<SmallVector<int64_t>> shape =
      broadcastShapes(lhs.drop_back(2), rhs.drop_back(2));
  if (!shape)
    return refuse("the batch dimensions do not broadcast");
  shape->append({rows, columns});
  inferred.push_back(getSumType(*shape, op.getLhs()));
  return success();
}

LogicalResult MatmulOp::verify() {
  if (failed(verifyProductTypes(*this, "lhs", "rhs")))
    return failure();
  return verifyInferredShape(*this);
}

std::array<AffineMap, 2> MatmulOp::getOperandMaps() {
  Builder builder(getContext());
  unsigned rank = getType().getRank();
  auto getMap = [&](Value operand, unsigned row, unsigned column,
                    bool isTransposed) {
    ArrayRef<int64_t> batch = getStaticShape(operand).drop_back(2);
    SmallVector<AffineExpr> coordinates;
    for (auto [dim, size] : llvm::enumerate(batch))
      coordinates.push_back(
          size == 1 ? builder.getAffineConstantExpr(0)
                    : builder.getAffineDimExpr(rank - 2 - batch.size() + dim));
    if (isTransposed)
      std::swap(row, column);
    coordinates.append(
        {builder.getAffineDimExpr(row), builder.getAffineDimExpr(column)});
    return AffineMap::get(rank + 1, 0, coordinates, getContext());
  };
  return {getMap(getLhs(), rank - 2, rank, getTransposeLhs()),
          getMap(getRhs(), rank, rank - 1, getTransposeRhs())};
}
