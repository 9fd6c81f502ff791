//===- DecomposeReorder.cpp - Reorder as pointwise ops --------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// Builds a product that the back end cannot contract with a later sum. Adding
/// -0 changes no value, not even a zero.
static Value buildRoundedProduct(ImplicitLocOpBuilder &b, Value x, Value y) {
  return math::FmaOp::create(b, x, y, buildConstant(b, -0.0f));
}

/// Builds one element of the result from one of each of the op's operands.
static Value buildElement(ImplicitLocOpBuilder &b, ReorderOp op,
                          ValueRange elements) {
  Type element = getElementTypeOrSelf(op.getOutput());
  if (elements.size() == 1)
    return getElementTypeOrSelf(op.getSource()) == element
               ? elements[0]
               : buildRounding(b, elements[0], element);

  auto take = [&](Value operand) -> Value {
    if (!operand)
      return nullptr;
    Value first = elements.front();
    elements = elements.drop_front();
    return convertWide(b, b.getLoc(), first, b.getF32Type());
  };
  Value x = take(op.getSource());
  Value sourceScale = take(op.getSourceScale());
  Value resultScale = take(op.getResultScale());
  Value sourceZero = take(op.getSourceZeroPoint());
  Value resultZero = take(op.getResultZeroPoint());
  Value old = take(op.getSum());

  if (sourceZero)
    x = buildDifference(b, x, sourceZero);
  if (sourceScale)
    x = buildRoundedProduct(b, sourceScale, x);
  if (old) {
    if (resultZero)
      old = buildDifference(b, old, resultZero);
    if (std::optional<APFloat> beta = op.getBeta())
      old =
          buildRoundedProduct(b, buildConstant(b, beta->convertToFloat()), old);
    x = buildSum(b, x, old);
  }
  if (resultScale)
    x = buildQuotient(b, x, resultScale);
  if (resultZero)
    x = buildSum(b, x, resultZero);
  return buildRounding(b, x, element);
}

/// Returns the map from physical coordinates in one format to those in another.
static AffineMap getRelayout(Builder &b, const FormatTag &from,
                             const FormatTag &to) {
  AffineMap toLogical = from.getLogicalMap(b.getContext());
  if (from == to)
    return b.getMultiDimIdentityMap(toLogical.getNumDims());
  return to.getPhysicalMap(b.getContext()).compose(toLogical);
}

/// Creates the result's elements in `format`, which must have no padding.
static Value createElements(ImplicitLocOpBuilder &b, ReorderOp op,
                            const FormatTag &format, RankedTensorType type) {
  SmallVector<AffineMap> maps = {getRelayout(b, format, op.getSourceTag())};
  auto logicalType = RankedTensorType::get(op.getShape(), b.getF32Type());
  for (Value parameter : op.getParameters())
    maps.push_back(getBroadcastMap(cast<RankedTensorType>(parameter.getType()),
                                   logicalType)
                       .compose(format.getLogicalMap(b.getContext())));
  if (op.getSum())
    maps.push_back(getRelayout(b, format, op.getResultTag()));
  return PointwiseOp::create(b, type, op.getOperands(), maps,
                             [&](ImplicitLocOpBuilder &b, ValueRange x) {
                               return buildElement(b, op, x);
                             });
}

/// Padding is what a copy reads outside the unpadded elements. Those keep the
/// source's order, so that they can join whatever kernel computes the source.
static Value createOutput(ImplicitLocOpBuilder &b, ReorderOp op) {
  FormatTag source = op.getSourceTag(), result = op.getResultTag();
  RankedTensorType type = op.getOutput().getType();
  if (!result.hasPadding(op.getShape()))
    return createElements(b, op, result, type);

  FormatTag plain = source.withoutBlocks();
  LoopBuilder sizes(op);
  for (auto [dim, size] :
       llvm::zip(plain.getOrder(), getShapeOf(op.getSource())))
    sizes.add(ShapedType::isDynamic(op.getShape()[dim])
                  ? size
                  : b.getAffineConstantExpr(op.getShape()[dim]));
  Value elements = createElements(
      b, op, plain, getTensorType(sizes.getExtents(), type.getElementType()));
  return createCopy(b, b.getLoc(), type, elements,
                    getRelayout(b, result, plain));
}

static Value createCompensation(ImplicitLocOpBuilder &b, ReorderOp op,
                                Value output, ReorderOp::Compensation kind) {
  FormatTag format = op.getResultTag();
  SmallVector<int64_t> padded = format.getPaddedShape(op.getShape());
  LoopBuilder loops(op);
  Shape logicalAt(format.getRank());
  for (unsigned dim : format.getOrder())
    logicalAt[dim] = loops.add(padded[dim]);
  auto keptAt = llvm::map_to_vector(
      kind.dims, [&](int64_t dim) { return logicalAt[dim]; });
  auto sums = ReductionOp::create(
      b, ReductionKind::Sum, output, loops.getExtents(),
      format.getPhysicalMap(b.getContext()).compose(loops.getMap(logicalAt)),
      loops.getMap(keptAt), /*skipPadding=*/false,
      [](ImplicitLocOpBuilder &, ValueRange x) {
        return SmallVector<Value>(x);
      });
  return createPointwise(b, sums.getType(0), sums.getResults(),
                         [&](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
                           Value factor = arith::ConstantOp::create(
                               b, b.getI32IntegerAttr(kind.factor));
                           return arith::MulIOp::create(b, x[0], factor);
                         });
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b, ReorderOp op) {
  SmallVector<Value> results = {createOutput(b, op)};
  for (ReorderOp::Compensation kind : op.getCompensationKinds())
    results.push_back(createCompensation(b, op, results.front(), kind));
  return results;
}
