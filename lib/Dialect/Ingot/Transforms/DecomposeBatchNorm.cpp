//===- DecomposeBatchNorm.cpp - Batchnorm as reductions and maths ---------===//
//
// What is the same for all the elements of a parameter is an op of its own, so
// that it is folded, or computed once after the reduction that it comes from.
// The mean is never folded into the bias: that would lose the precision of an
// input that is close to a large mean.
//
//===----------------------------------------------------------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

namespace {

/// Builds the primitives of one batchnorm op.
class BatchNormBuilder {
public:
  template <typename Op>
  BatchNormBuilder(ImplicitLocOpBuilder &b, Op op)
      : b(b), op(op), mode(op.getMode()), layout(op.getLayout()),
        input(op.getInput()), scale(op.getScale()) {}

  /// Creates an f32 parameter with the shape of `scale` from other parameters,
  /// or from tensors of rank 0.
  Value createParameter(ValueRange operands, ScalarBuilder buildBody);
  Value createInverseDeviation(Value variance, FloatAttr epsilon);
  Value createFactor(Value inverseDeviation);

  /// Creates a tensor like the input from `data`, which have its shape, and
  /// then `parameters`.
  Value createElements(Value result, ValueRange data, ValueRange parameters,
                       ScalarBuilder buildBody);
  Value createNormalized(Value mean, Value factor, Value bias);

  /// Reduces the elements of each parameter, with inputs as above. If asked to,
  /// it appends their number to the results.
  SmallVector<Value> reduce(SmallVector<ReductionKind> kinds, ValueRange data,
                            ValueRange parameters, bool countsElements,
                            ScalarsBuilder buildBody);
  /// Returns the mean, the variance and perhaps the number of elements.
  SmallVector<Value> createMoments(bool countsElements);

private:
  SmallVector<AffineMap> getMaps(ValueRange data, ValueRange parameters);
  std::optional<int64_t> getStaticCount();

  ImplicitLocOpBuilder &b;
  Operation *op;
  BatchNormMode mode;
  Layout layout;
  Value input, scale;
};

} // namespace

static SmallVector<Value> concatenate(ValueRange first, ValueRange second) {
  SmallVector<Value> values(first);
  llvm::append_range(values, second);
  return values;
}

SmallVector<AffineMap> BatchNormBuilder::getMaps(ValueRange data,
                                                 ValueRange parameters) {
  SmallVector<AffineMap> maps(data.size(),
                              b.getMultiDimIdentityMap(layout.getRank()));
  for (Value parameter : parameters)
    maps.push_back(getParameterMap(mode, layout, parameter));
  return maps;
}

Value BatchNormBuilder::createParameter(ValueRange operands,
                                        ScalarBuilder buildBody) {
  RankedTensorType type = withElementType(scale.getType(), b.getF32Type());
  // In inference, `C` and `1xCx1x1` may be mixed.
  AffineMap toInput = inverseAndBroadcastProjectedPermutation(
      getParameterMap(mode, layout, scale));
  auto maps = llvm::map_to_vector(operands, [&](Value operand) {
    auto operandType = cast<RankedTensorType>(operand.getType());
    if (llvm::is_contained({int64_t(0), type.getRank()}, operandType.getRank()))
      return getBroadcastMap(operandType, type);
    return getParameterMap(mode, layout, operand).compose(toInput);
  });
  return PointwiseOp::create(b, type, operands, maps, buildBody);
}

static Value buildInverseDeviation(ImplicitLocOpBuilder &b, Value variance,
                                   FloatAttr epsilon) {
  return math::RsqrtOp::create(
      b, buildShift(b, variance, epsilon.getValue().convertToFloat()));
}

static Value buildProductOfInputs(ImplicitLocOpBuilder &b, ValueRange x) {
  return buildProduct(b, x[0], x[1]);
}

Value BatchNormBuilder::createInverseDeviation(Value variance,
                                               FloatAttr epsilon) {
  return createParameter(variance, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    return buildInverseDeviation(b, x[0], epsilon);
  });
}

Value BatchNormBuilder::createFactor(Value inverseDeviation) {
  return createParameter({scale, inverseDeviation}, buildProductOfInputs);
}

Value BatchNormBuilder::createElements(Value result, ValueRange data,
                                       ValueRange parameters,
                                       ScalarBuilder buildBody) {
  return PointwiseOp::create(b, cast<RankedTensorType>(result.getType()),
                             concatenate(data, parameters),
                             getMaps(data, parameters), buildBody);
}

Value BatchNormBuilder::createNormalized(Value mean, Value factor, Value bias) {
  return createElements(op->getResult(0), input, {mean, factor, bias},
                        [](ImplicitLocOpBuilder &b, ValueRange x) {
                          Value centered = buildDifference(b, x[0], x[1]);
                          return buildSum(b, buildProduct(b, centered, x[2]),
                                          x[3]);
                        });
}

std::optional<int64_t> BatchNormBuilder::getStaticCount() {
  AffineMap toParameter = getParameterMap(mode, layout, scale);
  int64_t count = 1;
  for (auto [dim, size] : llvm::enumerate(getStaticShape(input))) {
    if (toParameter.isFunctionOfDim(dim))
      continue;
    if (ShapedType::isDynamic(size))
      return std::nullopt;
    count *= size;
  }
  return count;
}

SmallVector<Value> BatchNormBuilder::reduce(SmallVector<ReductionKind> kinds,
                                            ValueRange data,
                                            ValueRange parameters,
                                            bool countsElements,
                                            ScalarsBuilder buildBody) {
  // A body cannot see a run-time size, but it can sum ones.
  std::optional<int64_t> count = getStaticCount();
  bool sumsOnes = countsElements && !count;
  if (sumsOnes)
    kinds.push_back(ReductionKind::Sum);
  LoopBuilder loops(op);
  loops.addAll(getShapeOf(input));
  auto reduction = ReductionOp::create(
      b, kinds, concatenate(data, parameters), loops.getExtents(),
      getMaps(data, parameters), getParameterMap(mode, layout, scale),
      /*skipPadding=*/false, [&](ImplicitLocOpBuilder &b, ValueRange x) {
        SmallVector<Value> terms = buildBody(b, x);
        if (sumsOnes)
          terms.push_back(buildConstant(b, 1));
        return terms;
      });
  SmallVector<Value> results = reduction.getResults();
  if (countsElements && count)
    results.push_back(createConstant(b, {}, static_cast<float>(*count)));
  return results;
}

SmallVector<Value> BatchNormBuilder::createMoments(bool countsElements) {
  return reduce({ReductionKind::Moments}, input, {}, countsElements,
                [](ImplicitLocOpBuilder &, ValueRange x) {
                  return SmallVector<Value>(x);
                });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, BatchNormOp op) {
  BatchNormBuilder builder(b, op);
  Value factor = builder.createParameter(
      {op.getScale(), op.getVariance()},
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return buildProduct(
            b, x[0], buildInverseDeviation(b, x[1], op.getEpsilonAttr()));
      });
  return builder.createNormalized(op.getMean(), factor, op.getBias());
}

Value ingot::decompose(ImplicitLocOpBuilder &b, BatchNormApplyOp op) {
  BatchNormBuilder builder(b, op);
  return builder.createNormalized(
      op.getMean(), builder.createFactor(op.getInverseDeviation()),
      op.getBias());
}

/// Builds `(1 - factor) * running + factor * latest` from those three.
static Value buildUpdate(ImplicitLocOpBuilder &b, ValueRange x) {
  Value kept =
      buildProduct(b, buildDifference(b, buildConstant(b, 1), x[0]), x[1]);
  return buildSum(b, kept, buildProduct(b, x[0], x[2]));
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b,
                                    BatchNormTrainingOp op) {
  BatchNormBuilder builder(b, op);
  OperandRange running = op.getRunning();
  SmallVector<Value> moments = builder.createMoments(!running.empty());
  Value mean = moments[0], variance = moments[1];
  Value inverseDeviation =
      builder.createInverseDeviation(variance, op.getEpsilonAttr());
  SmallVector<Value> results = {
      builder.createNormalized(mean, builder.createFactor(inverseDeviation),
                               op.getBias()),
      mean, inverseDeviation};
  if (!running.empty()) {
    Value unbiased = builder.createParameter(
        {variance, moments[2]}, [](ImplicitLocOpBuilder &b, ValueRange x) {
          Value freedom = buildAtLeast(b, buildShift(b, x[1], -1), 1);
          return buildProduct(b, x[0], buildQuotient(b, x[1], freedom));
        });
    for (auto [old, latest] :
         {std::pair(running[0], mean), std::pair(running[1], unbiased)})
      results.push_back(
          builder.createParameter({running[2], old, latest}, buildUpdate));
  }
  for (auto [result, type] : llvm::zip_equal(results, op.getResultTypes()))
    result = createConversion(b, type, result);
  return results;
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b,
                                    BatchNormGradOp op) {
  BatchNormBuilder builder(b, op);
  SmallVector<Value> saved = op.getSaved();
  if (saved.empty()) {
    saved = builder.createMoments(/*countsElements=*/false);
    saved[1] = builder.createInverseDeviation(saved[1], op.getEpsilonAttr());
  }
  Value mean = saved[0], inverseDeviation = saved[1];
  Value data[] = {op.getInput(), op.getOutputGrad()};
  SmallVector<Value> sums = builder.reduce(
      {ReductionKind::Sum, ReductionKind::Sum}, data, mean,
      /*countsElements=*/true, [](ImplicitLocOpBuilder &b, ValueRange x) {
        return SmallVector<Value>{
            x[1], buildProduct(b, x[1], buildDifference(b, x[0], x[2]))};
      });
  Value biasGrad = sums[0], count = sums[2];
  Value scaleGrad = builder.createParameter({sums[1], inverseDeviation},
                                            buildProductOfInputs);

  // The input's gradient is factor * (dy - offset - slope * (x - mean)).
  Value offset = builder.createParameter(
      {biasGrad, count}, [](ImplicitLocOpBuilder &b, ValueRange x) {
        return buildQuotient(b, x[0], x[1]);
      });
  Value slope = builder.createParameter(
      {scaleGrad, count, inverseDeviation},
      [](ImplicitLocOpBuilder &b, ValueRange x) {
        return buildProduct(b, buildQuotient(b, x[0], x[1]), x[2]);
      });
  Value inputGrad = builder.createElements(
      op.getInputGrad(), data,
      {mean, offset, slope, builder.createFactor(inverseDeviation)},
      [](ImplicitLocOpBuilder &b, ValueRange x) {
        Value trend = buildProduct(b, buildDifference(b, x[0], x[2]), x[4]);
        return buildProduct(
            b, buildDifference(b, buildDifference(b, x[1], x[3]), trend), x[5]);
      });
  return {inputGrad,
          createConversion(b, op.getScaleGrad().getType(), scaleGrad),
          createConversion(b, op.getBiasGrad().getType(), biasGrad)};
}
