//===- DecomposeElementwise.cpp - Bias, activations and arithmetic --------===//

#include "Activations.h"
#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// Creates the op's arithmetic, which is on integers if both operands are.
template <typename FloatOp, typename IntegerOp>
static Value createArithmetic(ImplicitLocOpBuilder &b, Operation *op,
                              ArrayRef<AffineMap> maps = {}) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto buildBody = [&](ImplicitLocOpBuilder &b, ValueRange x) {
    auto convert = [&](Value value, Type element) {
      return convertWide(b, b.getLoc(), value, element);
    };
    if (x[0].getType().isInteger() && x[1].getType().isInteger())
      return convert(IntegerOp::create(b, x[0], x[1]), type.getElementType());
    Value lhs = convert(x[0], b.getF32Type());
    Value rhs = convert(x[1], b.getF32Type());
    return convert(FloatOp::create(b, lhs, rhs), type.getElementType());
  };
  return PointwiseOp::create(b, type, op->getOperands(), maps, buildBody);
}

Value ingot::decompose(ImplicitLocOpBuilder &b, AddOp op) {
  return createArithmetic<arith::AddFOp, arith::AddIOp>(b, op);
}

Value ingot::decompose(ImplicitLocOpBuilder &b, MultiplyOp op) {
  return createArithmetic<arith::MulFOp, arith::MulIOp>(b, op);
}

Value ingot::decompose(ImplicitLocOpBuilder &b, BiasOp op) {
  Layout layout(op.getLayout());
  return createArithmetic<arith::AddFOp, arith::AddIOp>(
      b, op,
      {b.getMultiDimIdentityMap(layout.getRank()),
       getParameterMap(BatchNormMode::Spatial, layout, op.getBias())});
}

Value ingot::decompose(ImplicitLocOpBuilder &b, CastOp op) {
  return createPointwise(b, op.getType(), op.getInput(),
                         [&](ImplicitLocOpBuilder &b, ValueRange x) {
                           return buildRounding(b, x[0],
                                                op.getType().getElementType());
                         });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, QuantizeOp op) {
  Type element = op.getType().getElementType();
  return createPointwise(
      b, op.getType(), op.getOperands(),
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        Value result = buildQuotient(b, x[0], x[1]);
        if (element.isInteger())
          result = math::RoundEvenOp::create(b, result);
        if (op.getZeroPoint())
          result = buildSum(b, result,
                            convertWide(b, b.getLoc(), x[2], b.getF32Type()));
        if (auto fp8 = dyn_cast<FloatType>(element)) {
          float limit =
              APFloat::getLargest(fp8.getFloatSemantics()).convertToFloat();
          result = buildAtMost(b, buildAtLeast(b, result, -limit), limit);
        }
        return convertWide(b, b.getLoc(), result, element);
      });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, DequantizeOp op) {
  return createPointwise(
      b, op.getType(), op.getOperands(),
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        Value steps = convertWide(b, b.getLoc(), x[0], b.getF32Type());
        if (op.getZeroPoint())
          steps = buildDifference(
              b, steps, convertWide(b, b.getLoc(), x[2], b.getF32Type()));
        return buildProduct(b, steps, x[1]);
      });
}

/// Creates the sums of `buildTerm` over the elements of `inputs`, which have
/// one shape, that `toResult` takes to the same place.
static Value createSums(ImplicitLocOpBuilder &b, Value result,
                        ValueRange inputs, AffineMap toResult,
                        ScalarBuilder buildTerm) {
  LoopBuilder loops(result.getDefiningOp());
  AffineMap identity = loops.getMap(loops.addAll(getShapeOf(inputs.front())));
  auto sums = ReductionOp::create(
      b, ReductionKind::Sum, inputs, loops.getExtents(),
      SmallVector<AffineMap>(inputs.size(), identity), toResult,
      /*skipPadding=*/false, [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return SmallVector<Value>{buildTerm(b, x)};
      });
  return createConversion(b, result.getType(), sums.getResult(0));
}

Value ingot::decompose(ImplicitLocOpBuilder &b, BiasGradOp op) {
  return createSums(
      b, op, op.getOutputGrad(),
      getParameterMap(BatchNormMode::Spatial, Layout(op.getLayout()), op),
      [](ImplicitLocOpBuilder &, ValueRange x) { return x[0]; });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ActivationOp op) {
  if (op.getMode() == ActivationMode::Identity)
    return op.getInput();
  return createPointwise(b, op.getType(), op.getInput(),
                         [&](ImplicitLocOpBuilder &b, ValueRange x) {
                           return buildActivation(b, op.getMode(),
                                                  op.getCoefficients(), x[0]);
                         });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ActivationGradOp op) {
  return createPointwise(b, op.getType(), op.getOperands(),
                         [&](ImplicitLocOpBuilder &b, ValueRange x) {
                           return buildActivationGrad(b, op.getMode(),
                                                      op.getCoefficients(),
                                                      x[0], x[1]);
                         });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, PreluOp op) {
  return createPointwise(b, op.getType(), op.getOperands(),
                         [](ImplicitLocOpBuilder &b, ValueRange x) {
                           return buildIfPositive(b, x[0], x[0],
                                                  buildProduct(b, x[1], x[0]));
                         });
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b, PreluGradOp op) {
  Value inputGrad = createPointwise(
      b, op.getInputGrad().getType(), op.getOperands(),
      [](ImplicitLocOpBuilder &b, ValueRange x) {
        return buildIfPositive(b, x[0], x[2], buildProduct(b, x[1], x[2]));
      });
  Value slopeGrad = createSums(
      b, op.getSlopeGrad(), {op.getInput(), op.getOutputGrad()},
      getBroadcastMap(op.getSlope().getType(), op.getInput().getType()),
      [](ImplicitLocOpBuilder &b, ValueRange x) {
        Value isSloped = buildComparison(b, x[0], arith::CmpFPredicate::ULE, 0);
        return buildMasked(b, isSloped, buildProduct(b, x[0], x[1]));
      });
  return {inputGrad, slopeGrad};
}
