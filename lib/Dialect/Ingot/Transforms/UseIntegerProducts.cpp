//===- UseIntegerProducts.cpp - Multiplies quantised values as integers ---===//
//
// With x = sx * (qx - zx) and w = sw * qw, a sum of x * w is
// sx * sw * (sum of qx * qw - zx * sum of qw). The last sum leaves out the taps
// that meet padding, and depends only on the weights.
//
//===----------------------------------------------------------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_USEINTEGERPRODUCTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// So many products of a difference of bytes and a byte cannot overflow an i32.
constexpr int64_t maxProducts = INT32_MAX / (255 * 128);

namespace {

/// How the dimensions of the weights and of the result go together.
struct Geometry {
  /// The output channels.
  unsigned weightsDim, resultDim;
  /// The input's dimensions along which the sums of the weights differ.
  SmallVector<unsigned> paddedDims;
};

} // namespace

static Geometry getGeometry(ConvOp op) {
  ConvGeometry conv = op.getGeometry();
  Geometry geometry = {conv.filter.getBatchDim(), conv.output.getChannelDim()};
  for (auto [index, window] : llvm::enumerate(conv.windows))
    if (window.padBefore > 0 || window.padAfter > 0)
      geometry.paddedDims.push_back(conv.input.getSpatialDim(index));
  return geometry;
}

static Geometry getGeometry(MatmulOp op) {
  return {unsigned(op.getRhs().getType().getRank()) -
              (op.getTransposeRhs() ? 2 : 1),
          unsigned(op.getType().getRank()) - 1};
}

/// Returns the least input that gives every distinct sum of the weights.
static SmallVector<int64_t> getProbeShape(ConvOp op, const Geometry &geometry) {
  ConvGeometry conv = op.getGeometry();
  SmallVector<int64_t> shape(getStaticShape(op.getInput()));
  shape[conv.input.getBatchDim()] = 1;
  for (auto [index, window] : llvm::enumerate(conv.windows))
    if (unsigned dim = conv.input.getSpatialDim(index);
        !llvm::is_contained(geometry.paddedDims, dim))
      shape[dim] = window.getSpan();
  return shape;
}

static SmallVector<int64_t> getProbeShape(MatmulOp op, const Geometry &) {
  int64_t depth =
      op.getRhs().getType().getShape().end()[op.getTransposeRhs() ? -1 : -2];
  if (op.getTransposeLhs())
    return {depth, 1};
  return {1, depth};
}

/// Returns the op that gives `value` from bytes without rounding them to less
/// than f32, or null.
static DequantizeOp getBytes(Value value) {
  auto op = value.getDefiningOp<DequantizeOp>();
  if (!op || !op.getType().getElementType().isF32() ||
      !getElementTypeOrSelf(op.getInput()).isInteger(8) ||
      (op.getZeroPoint() && getElementTypeOrSelf(op.getZeroPoint()) !=
                                getElementTypeOrSelf(op.getInput())))
    return nullptr;
  return op;
}

/// Unsigned bytes are multiplied as signed ones, less this.
static int32_t getShift(DequantizeOp op) {
  return getElementTypeOrSelf(op.getInput()).isUnsignedInteger() ? 128 : 0;
}

/// Returns whether the signed bytes stand for themselves times the scale.
static bool isSymmetric(DequantizeOp op) {
  if (!op.getZeroPoint())
    return getShift(op) == 0;
  auto constant = op.getZeroPoint().getDefiningOp<ConstantOp>();
  auto value =
      constant ? cast<DenseElementsAttr>(constant.getValue()) : nullptr;
  return value && value.isSplat() &&
         value.getSplatValue<APInt>().getZExtValue() == uint64_t(getShift(op));
}

/// Returns whether `parameter` is the same throughout `tensor`, but along
/// `dim`.
static bool variesOnlyAlong(Value parameter, Value tensor,
                            std::optional<unsigned> dim) {
  ArrayRef<int64_t> shape = getStaticShape(parameter);
  size_t offset = getStaticShape(tensor).size() - shape.size();
  return llvm::all_of(llvm::seq(shape.size()), [&](size_t own) {
    return shape[own] == 1 || offset + own == dim;
  });
}

static Value createSigned(ImplicitLocOpBuilder &b, DequantizeOp op) {
  if (getShift(op) == 0)
    return op.getInput();
  return createPointwise(
      b, withElementType(op.getInput().getType(), b.getI8Type()), op.getInput(),
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return arith::SubIOp::create(b, x[0], buildInteger(b, getShift(op)));
      });
}

/// Creates a copy of `op` on bytes.
template <typename Op>
static Value createSums(ImplicitLocOpBuilder &b, Op op, Value data,
                        Value weights) {
  auto sums = cast<Op>(b.clone(*op));
  sums->setOperands({data, weights});
  SmallVector<Type, 1> inferred;
  (void)Op::inferReturnTypes(b.getContext(), b.getLoc(),
                             typename Op::Adaptor(sums), inferred);
  sums.getResult().setType(withElementType(inferred.front(), b.getI32Type()));
  return sums;
}

/// Returns the map that reads a parameter's values along `resultDim`.
static AffineMap getParameterMap(Value result, Value parameter,
                                 unsigned resultDim) {
  Builder builder(result.getContext());
  return getMapFrom(
      result, llvm::map_to_vector(getStaticShape(parameter), [&](int64_t size) {
        return size == 1 ? builder.getAffineConstantExpr(0)
                         : builder.getAffineDimExpr(resultDim);
      }));
}

template <typename Op> static void useIntegers(Op op) {
  DequantizeOp data = getBytes(op.getOperand(0)),
               weights = getBytes(op.getOperand(1));
  if (!data || !weights || !weights.getType().hasStaticShape() ||
      !isSymmetric(weights))
    return;
  Geometry geometry = getGeometry(op);
  SmallVector<int64_t> probeShape = getProbeShape(op, geometry);
  RankedTensorType weightsType = weights.getType();
  bool hasOneScale =
      llvm::all_of(data.getOperands().drop_front(), [&](Value each) {
        return variesOnlyAlong(each, data, std::nullopt);
      });
  if (!hasOneScale ||
      !variesOnlyAlong(weights.getScale(), weights, geometry.weightsDim) ||
      weightsType.getNumElements() /
              weightsType.getDimSize(geometry.weightsDim) >
          maxProducts ||
      (!isSymmetric(data) && ShapedType::isDynamicShape(probeShape)))
    return;

  ImplicitLocOpBuilder b(
      FusedLoc::get(op.getContext(),
                    {op.getLoc(), data.getLoc(), weights.getLoc()}),
      op);
  Value bytes = createSigned(b, weights);
  SmallVector<Value> inputs = {createSums(b, op, createSigned(b, data), bytes),
                               data.getScale(), weights.getScale()};
  if (!isSymmetric(data) && data.getZeroPoint())
    inputs.push_back(data.getZeroPoint());
  SmallVector<AffineMap> maps = {getMapFrom(op, getCoordinates(op))};
  for (Value parameter : llvm::drop_begin(inputs))
    maps.push_back(getParameterMap(op, parameter, geometry.resultDim));
  if (!isSymmetric(data)) {
    auto probeType = RankedTensorType::get(probeShape, b.getI8Type());
    Value ones = ConstantOp::create(
        b, probeType, DenseElementsAttr::get(probeType, int8_t(1)));
    inputs.push_back(createSums(b, op, ones, bytes));
    maps.push_back(getBroadcastMap(
        cast<RankedTensorType>(inputs.back().getType()), op.getType()));
  }

  op.replaceAllUsesWith(
      PointwiseOp::create(
          b, op.getType(), inputs, maps,
          [&](ImplicitLocOpBuilder &b, ValueRange x) {
            Value sum = x[0];
            if (!isSymmetric(data)) {
              Value zero = buildInteger(b, -getShift(data));
              if (data.getZeroPoint())
                zero = arith::AddIOp::create(b, x[3], zero);
              sum = arith::SubIOp::create(
                  b, sum, arith::MulIOp::create(b, zero, x.back()));
            }
            // The product of two small scales could vanish.
            Value steps = convertWide(b, b.getLoc(), sum, b.getF32Type());
            return buildProduct(b, buildProduct(b, steps, x[1]), x[2]);
          })
          .getResult());
  op.erase();
}

namespace {
struct UseIntegerProductsPass
    : ingot::impl::UseIntegerProductsPassBase<UseIntegerProductsPass> {
  void runOnOperation() override {
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps())) {
      if (auto conv = dyn_cast<ConvOp>(op))
        useIntegers(conv);
      else if (auto matmul = dyn_cast<MatmulOp>(op))
        useIntegers(matmul);
    }
  }
};
} // namespace
