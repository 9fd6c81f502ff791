//===- DecomposeReduce.cpp - Reductions and softmax as primitives ---------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

namespace {

/// Builds reductions over the elements of `op`'s first operand.
struct Reducer {
  Reducer(ImplicitLocOpBuilder &b, Operation *op, AffineMap toResult)
      : b(b), loops(op), toResult(toResult), inputs{op->getOperand(0)},
        maps{loops.getMap(loops.addAll(getShapeOf(inputs.front())))} {}

  Value reduce(ReductionKind kind, ScalarBuilder buildTerm) {
    return ReductionOp::create(b, kind, inputs, loops.getExtents(), maps,
                               toResult, /*skipPadding=*/false,
                               [&](ImplicitLocOpBuilder &b, ValueRange x) {
                                 return SmallVector<Value>{buildTerm(b, x)};
                               })
        .getResult(0);
  }

  /// Lets later terms read `input`.
  void add(Value input, AffineMap map) {
    inputs.push_back(input);
    maps.push_back(map);
  }

  ImplicitLocOpBuilder &b;
  LoopBuilder loops;
  AffineMap toResult;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
};

} // namespace

static Value createMean(ImplicitLocOpBuilder &b, ReduceOp op, Value sums) {
  MappedInputs inputs(op);
  inputs.add(sums, getCoordinates(op));
  float staticCount = 1;
  for (int64_t dim : op.getDims()) {
    AffineExpr size = getShapeOf(op.getInput())[dim];
    if (isa<AffineConstantExpr>(size))
      staticCount *= float(getStaticSize(size));
    else
      inputs.addIndex(b, size, size + 1);
  }
  return inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    Value count = buildConstant(b, staticCount);
    for (Value size : x.drop_front())
      count = buildProduct(b, count,
                           convertWide(b, b.getLoc(), size, b.getF32Type()));
    return convertWide(b, b.getLoc(), buildQuotient(b, x[0], count),
                       op.getType().getElementType());
  });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ReduceOp op) {
  using enum ReduceMode;
  ReduceMode mode = op.getMode();
  Reducer reducer(b, op, op.getResultMap());
  if (mode == Sum)
    return createConversion(b, op.getType(),
                            reducer.reduce(ReductionKind::Sum, getFirstScalar));

  // The least element is the greatest of the negated ones.
  auto buildTerm = [&](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
    Value real = convertWide(b, b.getLoc(), x[0], b.getF32Type());
    return mode == Min || mode == ArgMin ? arith::NegFOp::create(b, real)
                                         : real;
  };
  if (mode == Mean)
    return createMean(b, op, reducer.reduce(ReductionKind::Sum, buildTerm));
  Value result = reducer.reduce(ReductionKind::Max, buildTerm);
  if (mode == Max)
    return createConversion(b, op.getType(), result);

  if (mode != Min) {
    int64_t dim = op.getDims().front();
    reducer.add(result, reducer.toResult);
    reducer.add(createIota(b, getShapeOf(op.getInput())[dim]),
                reducer.loops.getMap(b.getAffineDimExpr(dim)));
    result = reducer.reduce(
        ReductionKind::Max, [&](ImplicitLocOpBuilder &b, ValueRange x) {
          return buildEarliness(b, buildTerm(b, x), x[1], x[2]);
        });
  }
  return createPointwise(
      b, op.getType(), result, [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return convertWide(b, b.getLoc(), arith::NegFOp::create(b, x[0]),
                           op.getType().getElementType());
      });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, SoftmaxOp op) {
  Reducer reducer(
      b, op,
      b.getMultiDimIdentityMap(op.getType().getRank()).dropResult(op.getDim()));
  auto buildPower = [](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
    return math::ExpOp::create(b, buildDifference(b, x[0], x[1]));
  };
  reducer.add(reducer.reduce(ReductionKind::Max, getFirstScalar),
              reducer.toResult);
  Value sums = reducer.reduce(ReductionKind::Sum, buildPower);
  if (op.getLog())
    sums = createPointwise(b, sums.getType(), sums,
                           [](ImplicitLocOpBuilder &b, ValueRange x) {
                             return math::LogOp::create(b, x[0]);
                           });
  reducer.add(sums, reducer.toResult);
  return PointwiseOp::create(
      b, op.getType(), reducer.inputs, reducer.maps,
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return op.getLog()
                   ? buildDifference(b, buildDifference(b, x[0], x[1]), x[2])
                   : buildQuotient(b, buildPower(b, x), x[2]);
      });
}
