//===- MovementOps.cpp - Ops that rearrange elements ----------------------===//

#include "Verification.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace ingot;

static LogicalResult inferLike(Value input, ArrayRef<int64_t> shape,
                               SmallVectorImpl<Type> &inferred) {
  inferred.push_back(RankedTensorType::get(shape, getElementTypeOrSelf(input)));
  return success();
}

static LogicalResult verifyDistance(OptionalLoc loc, StringRef name,
                                    int64_t value) {
  if (value < -maxElements || value > maxElements)
    return emitOptionalError(loc, name, " has the value ", value,
                             ", but its magnitude is limited to 2^",
                             llvm::Log2_64(maxElements));
  return success();
}

//===----------------------------------------------------------------------===//
// ReshapeOp, BroadcastOp and TransposeOp
//===----------------------------------------------------------------------===//

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = getInput().getType(), result = getType();
  if (input.hasStaticShape() != result.hasStaticShape() ||
      (input.hasStaticShape() &&
       input.getNumElements() != result.getNumElements()))
    return emitOpError("result has shape ")
           << formatShape(result.getShape())
           << ", which does not hold the elements of "
           << formatShape(input.getShape());
  return success();
}

LogicalResult BroadcastOp::verify() {
  return verifyBroadcastsTo(*this, "input", getInput(), getType().getShape());
}

LogicalResult TransposeOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                            Adaptor op,
                                            SmallVectorImpl<Type> &inferred) {
  ArrayRef<int64_t> shape = getStaticShape(op.getInput());
  if (!std::ranges::is_permutation(
          op.getOrder(), llvm::to_vector(llvm::seq(std::ssize(shape)))))
    return emitOptionalError(loc, "order must list each of the ", shape.size(),
                             " dimensions once");
  return inferLike(op.getInput(), applyPermutation(shape, op.getOrder()),
                   inferred);
}

LogicalResult TransposeOp::verify() { return verifyInferredShape(*this); }

//===----------------------------------------------------------------------===//
// SliceOp
//===----------------------------------------------------------------------===//

template <typename Op>
static std::pair<AffineExpr, AffineExpr> getSliceRange(Op op, AffineExpr size) {
  AffineExpr zero = getAffineConstantExpr(0, size.getContext());
  auto locate = [&](std::optional<int64_t> position, AffineExpr fallback) {
    return position ? (*position < 0 ? size : zero) + *position : fallback;
  };
  int64_t step = op.getStep();
  AffineExpr first = locate(op.getFrom(), step > 0 ? zero : size - 1);
  AffineExpr end = locate(op.getTo(), step > 0 ? size : zero - 1);
  AffineExpr distance = simplifySize(step > 0 ? end - first : first - end);
  return {first, (distance + (std::abs(step) - 1)).floorDiv(std::abs(step))};
}

std::pair<AffineExpr, AffineExpr> SliceOp::getRange(AffineExpr size) {
  return getSliceRange(*this, size);
}

LogicalResult SliceOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                        Adaptor op,
                                        SmallVectorImpl<Type> &inferred) {
  SmallVector<int64_t> shape(getStaticShape(op.getInput()));
  int64_t step = op.getStep();
  if (failed(verifyDim(loc, op.getDim(), shape.size())) ||
      failed(verifyDistance(loc, "from", op.getFrom().value_or(0))) ||
      failed(verifyDistance(loc, "to", op.getTo().value_or(0))) ||
      failed(verifyDistance(loc, "step", step)))
    return failure();
  if (step == 0)
    return emitOptionalError(loc, "step must not be 0");

  auto [first, count] =
      getSliceRange(op, getPlaceholderShape(op.getInput())[op.getDim()]);
  int64_t size = std::exchange(shape[op.getDim()], getStaticSize(count));
  if (isa<AffineConstantExpr>(count) && getStaticSize(count) < 1)
    return emitOptionalError(loc, "the slice is empty");
  if (ShapedType::isStatic(size))
    for (AffineExpr end : {first, first + (count - 1) * step})
      if (getStaticSize(end) < 0 || getStaticSize(end) >= size)
        return emitOptionalError(loc, "the slice takes element ",
                                 getStaticSize(end), " of ", size);
  return inferLike(op.getInput(), shape, inferred);
}

LogicalResult SliceOp::verify() { return verifyInferredShape(*this); }

//===----------------------------------------------------------------------===//
// ConcatOp, PadOp and GatherOp
//===----------------------------------------------------------------------===//

LogicalResult ConcatOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &inferred) {
  if (op.getInputs().empty())
    return emitOptionalError(loc, "needs at least one input");
  SmallVector<int64_t> shape(getStaticShape(op.getInputs().front()));
  uint64_t dim = op.getDim();
  if (failed(verifyDim(loc, dim, shape.size())))
    return failure();
  AffineExpr total = getAffineConstantExpr(0, op.getDimAttr().getContext());
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    ArrayRef<int64_t> own = getStaticShape(input);
    if (own.size() == shape.size())
      shape[dim] = own[dim];
    if (own != ArrayRef(shape))
      return emitOptionalError(loc, "input #", index, " has shape ",
                               formatShape(own), ", expected ",
                               formatShape(shape));
    total = total + getPlaceholderShape(input)[dim];
  }
  shape[dim] = getStaticSize(total);
  return inferLike(op.getInputs().front(), shape, inferred);
}

LogicalResult ConcatOp::verify() { return verifyInferredShape(*this); }

LogicalResult PadOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                      Adaptor op,
                                      SmallVectorImpl<Type> &inferred) {
  SmallVector<int64_t> shape(getStaticShape(op.getInput()));
  if (op.getBefore().size() != shape.size() ||
      op.getAfter().size() != shape.size())
    return emitOptionalError(loc, "before and after must each have ",
                             shape.size(), " amounts");
  for (auto [size, before, after] :
       llvm::zip(shape, op.getBefore(), op.getAfter())) {
    if (failed(verifyDistance(loc, "before", before)) ||
        failed(verifyDistance(loc, "after", after)))
      return failure();
    if (ShapedType::isDynamic(size))
      continue;
    size += before + after;
    if (size < 1)
      return emitOptionalError(loc, "the result is empty");
  }
  return inferLike(op.getInput(), shape, inferred);
}

LogicalResult PadOp::verify() {
  if (getValue() && getMode() != PadMode::Constant)
    return emitOpError() << stringifyPadMode(getMode()) << " takes no value";
  return verifyInferredShape(*this);
}

LogicalResult GatherOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &inferred) {
  SmallVector<int64_t> shape(getStaticShape(op.getInput()));
  if (failed(verifyDim(loc, op.getDim(), shape.size())))
    return failure();
  ArrayRef<int64_t> indices = getStaticShape(op.getIndices());
  shape.insert(shape.erase(&shape[op.getDim()]), indices.begin(),
               indices.end());
  return inferLike(op.getInput(), shape, inferred);
}

LogicalResult GatherOp::verify() { return verifyInferredShape(*this); }

//===----------------------------------------------------------------------===//
// ResizeOp
//===----------------------------------------------------------------------===//

/// Positions keep their halves in f32 up to here.
constexpr int64_t maxResizedSize = 1 << 22;
constexpr float maxScale = 1 << 14;
constexpr unsigned maxResizeTaps = 64;

AffineExpr ResizeOp::getScaledSize(AffineExpr size, float scale) {
  int64_t denominator = 1;
  while (scale != std::floor(scale)) {
    scale *= 2;
    denominator *= 2;
  }
  return (size * int64_t(scale)).floorDiv(denominator);
}

bool ResizeOp::resizes(unsigned dim) {
  if (std::optional<ArrayRef<float>> scales = getScales())
    return (*scales)[dim] != 1;
  return !haveSameSize(getInput().getType(), dim, getType(), dim);
}

unsigned ResizeOp::getNumTaps() {
  if (getMode() == ResizeMode::Cubic)
    return 4;
  return getMode() == ResizeMode::Linear ? 2 : 1;
}

LogicalResult ResizeOp::verify() {
  SmallVector<AffineExpr> shape = getPlaceholderShape(getInput());
  std::optional<ArrayRef<float>> scales = getScales();
  if (getType().getShape().size() != shape.size() ||
      (scales && scales->size() != shape.size()))
    return emitOpError("the result and scales must have the input's ")
           << shape.size() << " dimensions";
  if (getAlpha() && getMode() != ResizeMode::Cubic)
    return emitOpError("only cubic takes alpha");
  for (float scale : scales.value_or(ArrayRef<float>()))
    if (!(scale >= 1 / maxScale && scale <= maxScale))
      return emitOpError("scales holds ")
             << scale << ", expected 1 / " << int64_t(maxScale) << " to "
             << int64_t(maxScale);

  uint64_t taps = 1;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (!resizes(dim))
      continue;
    if (std::max(getStaticSize(size), getType().getDimSize(dim)) >
        maxResizedSize)
      return emitOpError("resizes a dimension of more than ")
             << maxResizedSize << " elements";
    taps *= getNumTaps();
    if (scales)
      size = getScaledSize(size, (*scales)[dim]);
  }
  if (taps > maxResizeTaps)
    return emitOpError("weighs ")
           << taps << " elements for each result, but the limit is "
           << maxResizeTaps;
  if (!scales)
    return success();
  return verifyShape(*this, "result", getResult(),
                     llvm::map_to_vector(shape, getStaticSize));
}
