//===- PoolOps.cpp - Pooling and its gradient -----------------------------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

template <typename Op> static PoolGeometry getPoolGeometry(Op op) {
  Layout layout(op.getLayout());
  if (OptionalList window = op.getWindow())
    return {layout, WindowClauses::of(op).getWindows(*window), false};
  PoolGeometry geometry{layout, {}, true};
  for (unsigned index : llvm::seq(layout.getRank() - 2)) {
    int64_t size = getStaticShape(op.getInput())[layout.getSpatialDim(index)];
    geometry.windows.push_back({.size = size, .stride = size, .dilation = 1});
  }
  return geometry;
}

PoolGeometry PoolOp::getGeometry() { return getPoolGeometry(*this); }

PoolGeometry PoolArgmaxOp::getGeometry() { return getPoolGeometry(*this); }

PoolGeometry PoolGradOp::getGeometry() { return getPoolGeometry(*this); }

static LogicalResult verifyTapCount(OptionalLoc loc, ArrayRef<Window> windows) {
  int64_t taps = 1;
  for (const Window &window : windows) {
    if (ShapedType::isDynamic(window.size))
      return emitOptionalError(
          loc, "the gradient of global max pooling needs static spatial sizes");
    if (window.size > maxPoolTaps / taps)
      return emitOptionalError(loc, "window has more than ", maxPoolTaps,
                               " elements");
    taps *= window.size;
  }
  return success();
}

template <typename Op>
static FailureOr<SmallVector<int64_t>> inferOutputShape(OptionalLoc loc,
                                                        Op op) {
  ArrayRef<int64_t> input = getStaticShape(op.getInput());
  size_t rank = input.size();
  if (rank < 3 || rank > 5)
    return emitOptionalError(loc, "input has rank ", rank, ", expected 3 to 5");
  if (!op.getWindow() &&
      (op.getStrides() || op.getPadding() || op.getDilations()))
    return emitOptionalError(loc,
                             "strides, padding and dilations need a window");
  if (failed(verifyLayout(loc, "layout", op.getLayout(), rank)) ||
      failed(verifySpatialList(loc, "window", op.getWindow(), rank - 2, 1,
                               maxPoolTaps)) ||
      failed(WindowClauses::of(op).verify(loc, rank - 2)))
    return failure();

  PoolGeometry geometry = getPoolGeometry(op);
  if (!geometry.isGlobal &&
      (failed(verifyTapCount(loc, geometry.windows)) ||
       failed(verifyWindowsFit(loc, "window", geometry.windows, geometry.layout,
                               input))))
    return failure();
  return SmallVector<int64_t>(llvm::map_range(
      geometry.getOutputShape(getPlaceholderShape(op.getInput())),
      getStaticSize));
}

LogicalResult PoolOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &inferred) {
  std::optional<SmallVector<int64_t>> shape = inferOutputShape(loc, op);
  if (shape)
    inferred.push_back(
        RankedTensorType::get(*shape, getElementTypeOrSelf(op.getInput())));
  return success(shape.has_value());
}

LogicalResult PoolOp::verify() { return verifyInferredShape(*this); }

LogicalResult PoolArgmaxOp::verify() {
  std::optional<SmallVector<int64_t>> shape = inferOutputShape(getLoc(), *this);
  if (!shape)
    return failure();
  PoolGeometry geometry = getGeometry();
  int64_t positions = 1;
  for (auto [dim, size] : llvm::enumerate(getStaticShape(getInput())))
    if (geometry.layout.isSpatial(dim) && ShapedType::isStatic(size))
      positions *= size;
  if (positions > maxPoolTaps)
    return emitOpError("input has ")
           << positions << " positions, but the limit is " << maxPoolTaps;
  return verifyShape(*this, "result", getResult(), *shape);
}

LogicalResult PoolGradOp::verify() {
  std::optional<SmallVector<int64_t>> shape = inferOutputShape(getLoc(), *this);
  if (!shape ||
      failed(verifyShape(*this, "output_grad", getOutputGrad(), *shape)))
    return failure();
  if (getMode() == PoolMode::Max &&
      failed(verifyTapCount(getLoc(), getGeometry().windows)))
    return failure();
  return verifyShape(*this, "result", getResult(), getStaticShape(getInput()));
}
