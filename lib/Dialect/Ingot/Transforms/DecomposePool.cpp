//===- DecomposePool.cpp - Pooling as reductions --------------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace ingot;

using enum ReductionKind;

static bool hasPadding(const PoolGeometry &geometry) {
  return llvm::any_of(geometry.windows, [](const Window &window) {
    return window.padBefore > 0 || window.padAfter > 0;
  });
}

/// Returns whether a window might hold nothing but padding.
static bool mayBeEmpty(const PoolGeometry &geometry) {
  return llvm::any_of(geometry.windows, [](const Window &window) {
    // A dilated window can step over a small input.
    return !ShapedType::isDynamic(window.size) &&
           (std::max(window.padBefore, window.padAfter) >= window.getSpan() ||
            (window.dilation > 1 && window.padBefore > 0));
  });
}

static SmallVector<int64_t> getWindowShape(const PoolGeometry &geometry) {
  return llvm::map_to_vector(geometry.windows,
                             [](const Window &window) { return window.size; });
}

/// Returns what an average divides by, unless a reduction has to count it.
static std::optional<float> getDivisor(PoolMode mode,
                                       const PoolGeometry &geometry) {
  SmallVector<int64_t> shape = getWindowShape(geometry);
  if (ShapedType::isDynamicShape(shape) ||
      (mode == PoolMode::Average && hasPadding(geometry)))
    return std::nullopt;
  return computeProduct(shape);
}

namespace {

/// The loops over every window and its taps, in the input's memory order.
struct WindowNest {
  /// With `isOnePlane`, they cover only the first channel of the first sample.
  WindowNest(Operation *op, const PoolGeometry &geometry,
             bool isOnePlane = false);

  /// Reduces each window without its padding. The body takes the input and then
  /// `others`.
  ReductionOp reduce(ImplicitLocOpBuilder &b, ArrayRef<ReductionKind> kinds,
                     ScalarsBuilder buildBody,
                     ArrayRef<std::pair<Value, Shape>> others = {}) const;

  LoopBuilder loops;
  Value input;
  bool skipsPadding;
  Shape inputAt, outputAt;
  /// In the order D, H, W.
  Shape tapAt;
};

} // namespace

WindowNest::WindowNest(Operation *op, const PoolGeometry &geometry,
                       bool isOnePlane)
    : loops(op), input(op->getOperand(0)), skipsPadding(hasPadding(geometry)),
      tapAt(geometry.windows.size()) {
  AffineExpr zero = getAffineConstantExpr(0, op->getContext());
  for (auto [dim, size] : llvm::enumerate(getShapeOf(input))) {
    if (!geometry.layout.isSpatial(dim)) {
      outputAt.push_back(isOnePlane ? zero : loops.add(size));
      inputAt.push_back(outputAt.back());
      continue;
    }
    unsigned index = geometry.layout.getSpatialIndex(dim);
    const Window &window = geometry.windows[index];
    if (geometry.isGlobal) {
      outputAt.push_back(zero);
      inputAt.push_back(tapAt[index] = loops.add(size));
      continue;
    }
    outputAt.push_back(loops.add(window.getOutputSize(size)));
    tapAt[index] = loops.add(window.size);
    inputAt.push_back(window.locate(outputAt.back(), tapAt[index]));
  }
}

ReductionOp WindowNest::reduce(ImplicitLocOpBuilder &b,
                               ArrayRef<ReductionKind> kinds,
                               ScalarsBuilder buildBody,
                               ArrayRef<std::pair<Value, Shape>> others) const {
  SmallVector<Value> inputs = {input};
  SmallVector<AffineMap> maps = {loops.getMap(inputAt)};
  for (const auto &[tensor, coordinates] : others) {
    inputs.push_back(tensor);
    maps.push_back(loops.getMap(coordinates));
  }
  return ReductionOp::create(b, kinds, inputs, loops.getExtents(), maps,
                             loops.getMap(outputAt), skipsPadding, buildBody);
}

//===----------------------------------------------------------------------===//
// Forward
//===----------------------------------------------------------------------===//

/// Returns what converts to the least finite value of `element`.
static float getLeast(Type element) {
  auto type = dyn_cast<FloatType>(element);
  if (!type)
    return std::numeric_limits<float>::lowest();
  return APFloat::getLargest(type.getFloatSemantics(), /*Negative=*/true)
      .convertToFloat();
}

Value ingot::decompose(ImplicitLocOpBuilder &b, PoolOp op) {
  PoolGeometry geometry = op.getGeometry();
  bool isMax = op.getMode() == PoolMode::Max;
  std::optional<float> divisor = getDivisor(op.getMode(), geometry);
  bool counts = isMax ? mayBeEmpty(geometry) : !divisor;

  SmallVector<ReductionKind> kinds = {isMax ? Max : Sum};
  if (counts)
    kinds.push_back(Sum);
  ReductionOp reduction =
      WindowNest(op, geometry)
          .reduce(b, kinds, [&](ImplicitLocOpBuilder &b, ValueRange x) {
            SmallVector<Value> terms = {
                convertWide(b, b.getLoc(), x[0], b.getF32Type())};
            if (counts)
              terms.push_back(buildConstant(b, 1));
            return terms;
          });
  if (isMax && !counts)
    return createConversion(b, op.getType(), reduction.getResult(0));

  Type element = op.getType().getElementType();
  return createPointwise(
      b, op.getType(), reduction.getResults(),
      [&](ImplicitLocOpBuilder &b, ValueRange x) {
        Value result;
        if (isMax)
          result = buildIfPositive(b, x[1], x[0],
                                   buildConstant(b, getLeast(element)));
        else
          result = buildQuotient(b, x[0],
                                 counts ? buildAtLeast(b, x[1], 1)
                                        : buildConstant(b, *divisor));
        return convertWide(b, b.getLoc(), result, element);
      });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, PoolArgmaxOp op) {
  PoolGeometry geometry = op.getGeometry();
  WindowNest nest(op, geometry);
  AffineExpr position = b.getAffineConstantExpr(0), count = position + 1;
  for (unsigned index : llvm::seq(geometry.windows.size())) {
    unsigned dim = geometry.layout.getSpatialDim(index);
    AffineExpr size = getShapeOf(op.getInput())[dim];
    position = position * size + nest.inputAt[dim];
    count = count * size;
  }
  auto widen = [](ImplicitLocOpBuilder &b, Value x) {
    return convertWide(b, b.getLoc(), x, b.getF32Type());
  };
  ReductionOp maxima =
      nest.reduce(b, Max, [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return SmallVector<Value>{widen(b, x[0])};
      });
  ReductionOp winners = nest.reduce(b, Max,
                                    [&](ImplicitLocOpBuilder &b, ValueRange x) {
                                      return SmallVector<Value>{buildEarliness(
                                          b, widen(b, x[0]), x[1], x[2])};
                                    },
                                    {{maxima.getResult(0), nest.outputAt},
                                     {createIota(b, count), {position}}});
  return createPointwise(
      b, op.getType(), winners.getResults(),
      [](ImplicitLocOpBuilder &b, ValueRange x) {
        Value isEmpty =
            buildComparison(b, x[0], arith::CmpFPredicate::OEQ, -INFINITY);
        Value negated =
            arith::SelectOp::create(b, isEmpty, buildConstant(b, 1), x[0]);
        return arith::FPToSIOp::create(b, b.getI32Type(),
                                       arith::NegFOp::create(b, negated));
      });
}

//===----------------------------------------------------------------------===//
// Backward
//===----------------------------------------------------------------------===//

/// Sums for each element of the input what its windows give it. `buildShare`
/// takes that window's `output_grad`, its `perWindow` if that is not null, and
/// the element's entry of `perTap`. It must give 0 if the last is 0, or if the
/// others are, which is how they read where there is no such tap or window.
static Value createGather(ImplicitLocOpBuilder &b, PoolGradOp op,
                          Value perWindow, Value perTap,
                          ScalarBuilder buildShare) {
  PoolGeometry geometry = op.getGeometry();
  LoopBuilder loops(op);
  Shape inputAt, outputAt, tapAt(geometry.windows.size());
  bool windowsOverlap = false;
  for (auto [dim, size] : llvm::enumerate(getShapeOf(op))) {
    inputAt.push_back(loops.add(size));
    outputAt.push_back(inputAt.back());
    if (!geometry.layout.isSpatial(dim))
      continue;
    unsigned index = geometry.layout.getSpatialIndex(dim);
    const Window &window = geometry.windows[index];
    AffineExpr back = b.getAffineConstantExpr(0);
    if (window.getSpan() > window.stride) {
      back = loops.add(llvm::divideCeilSigned(window.getSpan(), window.stride));
      windowsOverlap = true;
    }
    AffineExpr padded = inputAt.back() + window.padBefore;
    outputAt.back() = padded.floorDiv(window.stride) - back;
    AffineExpr offset = padded % window.stride + back * window.stride;
    // An offset between two taps lands beyond the last one.
    tapAt[index] = offset.floorDiv(window.dilation) +
                   offset % window.dilation * window.size;
  }

  SmallVector<Value> inputs = {op.getOutputGrad()};
  SmallVector<AffineMap> maps = {loops.getMap(outputAt)};
  if (perWindow) {
    for (auto [dim, size] : llvm::enumerate(getStaticShape(perWindow)))
      if (!geometry.layout.isSpatial(dim) && size == 1)
        outputAt[dim] = b.getAffineConstantExpr(0);
    inputs.push_back(perWindow);
    maps.push_back(loops.getMap(outputAt));
  }
  inputs.push_back(perTap);
  maps.push_back(loops.getMap(tapAt));

  if (!windowsOverlap)
    return PointwiseOp::create(b, op.getType(), inputs, maps, buildShare);
  auto sums = ReductionOp::create(
      b, Sum, inputs, loops.getExtents(), maps, loops.getMap(inputAt),
      /*skipPadding=*/false, [&](ImplicitLocOpBuilder &b, ValueRange x) {
        return SmallVector<Value>{buildShare(b, x)};
      });
  return createConversion(b, op.getType(), sums.getResult(0));
}

/// Ranks the taps from the last, which is 1, so that the greatest rank among a
/// window's maxima names the first of them.
static Value createMaxGradient(ImplicitLocOpBuilder &b, PoolGradOp op) {
  using enum arith::CmpFPredicate;
  PoolGeometry geometry = op.getGeometry();
  SmallVector<int64_t> shape = getWindowShape(geometry);
  std::vector<float> values(computeProduct(shape));
  std::iota(values.rbegin(), values.rend(), 1.0f);
  Value ranks = createConstant(b, shape, values);

  WindowNest nest(op, geometry);
  ReductionOp maxima =
      nest.reduce(b, Max, [](ImplicitLocOpBuilder &, ValueRange x) {
        return SmallVector<Value>(x);
      });
  ReductionOp winners =
      nest.reduce(b, Max,
                  [](ImplicitLocOpBuilder &b, ValueRange x) {
                    return SmallVector<Value>{
                        buildMasked(b, buildIsMaximum(b, x[0], x[1]), x[2])};
                  },
                  {{maxima.getResult(0), nest.outputAt}, {ranks, nest.tapAt}});
  return createGather(b, op, winners.getResult(0), ranks,
                      [](ImplicitLocOpBuilder &b, ValueRange x) {
                        return buildMasked(
                            b, arith::CmpFOp::create(b, OEQ, x[1], x[2]), x[0]);
                      });
}

/// Creates one over the number of elements in each window of one plane.
static Value createReciprocalCounts(ImplicitLocOpBuilder &b, PoolGradOp op) {
  ReductionOp counts =
      WindowNest(op, op.getGeometry(), /*isOnePlane=*/true)
          .reduce(b, Sum, [](ImplicitLocOpBuilder &b, ValueRange) {
            return SmallVector<Value>{buildConstant(b, 1)};
          });
  return createPointwise(b, counts.getType(0), counts.getResults(),
                         [](ImplicitLocOpBuilder &b, ValueRange x) {
                           Value count = buildAtLeast(b, x[0], 1);
                           return buildQuotient(b, buildConstant(b, 1), count);
                         });
}

static Value createAverageGradient(ImplicitLocOpBuilder &b, PoolGradOp op) {
  PoolGeometry geometry = op.getGeometry();
  std::optional<float> divisor = getDivisor(op.getMode(), geometry);
  if (geometry.isGlobal) {
    Value share = divisor ? createConstant(b, {}, 1 / *divisor)
                          : createReciprocalCounts(b, op);
    return createPointwise(b, op.getType(), {op.getOutputGrad(), share},
                           [](ImplicitLocOpBuilder &b, ValueRange x) {
                             return buildProduct(b, x[0], x[1]);
                           });
  }
  Value shares = divisor ? Value() : createReciprocalCounts(b, op);
  Value weights =
      createConstant(b, getWindowShape(geometry), 1 / divisor.value_or(1));
  return createGather(
      b, op, shares, weights, [](ImplicitLocOpBuilder &b, ValueRange x) {
        Value isTap =
            buildComparison(b, x.back(), arith::CmpFPredicate::OGT, 0);
        return buildMasked(b, isTap, buildProduct(b, x[0], x[1]));
      });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, PoolGradOp op) {
  return op.getMode() == PoolMode::Max ? createMaxGradient(b, op)
                                       : createAverageGradient(b, op);
}
