//===- Decompose.cpp - Rewrites the user's ops as primitives --------------===//

#include "Activations.h"
#include "Graph.h"
#include "ScalarMath.h"
#include "SymbolicShapes.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Pointwise ops
//===----------------------------------------------------------------------===//

/// Creates a pointwise op whose inputs broadcast as in NumPy.
static Value createPointwise(ImplicitLocOpBuilder &b, RankedTensorType type,
                             ValueRange inputs, ScalarBuilder buildBody) {
  return PointwiseOp::create(b, type, inputs, ArrayRef<AffineMap>(), buildBody);
}

template <typename ScalarOp>
static Value buildBinary(ImplicitLocOpBuilder &b, ValueRange x) {
  return ScalarOp::create(b, x[0], x[1]);
}

/// Returns the map to a parameter with one value for each channel, from a
/// tensor of rank `rank` whose channels are dimension `channelDim`.
static AffineMap getChannelMap(Value parameter, Layout layout, unsigned rank,
                               unsigned channelDim) {
  Builder b(parameter.getContext());
  SmallVector<AffineExpr> coordinates(
      cast<RankedTensorType>(parameter.getType()).getRank(),
      b.getAffineConstantExpr(0));
  coordinates[coordinates.size() == 1 ? 0 : layout.getChannelDim()] =
      b.getAffineDimExpr(channelDim);
  return AffineMap::get(rank, 0, coordinates, b.getContext());
}

/// Creates a pointwise op on `inputs[0]`, which has `layout`, and parameters
/// with one value for each channel.
static Value createPerChannel(ImplicitLocOpBuilder &b, ValueRange inputs,
                              Layout layout, ScalarBuilder buildBody) {
  SmallVector<AffineMap> maps = {b.getMultiDimIdentityMap(layout.getRank())};
  for (Value parameter : inputs.drop_front())
    maps.push_back(getChannelMap(parameter, layout, layout.getRank(),
                                 layout.getChannelDim()));
  return PointwiseOp::create(b, cast<RankedTensorType>(inputs[0].getType()),
                             inputs, maps, buildBody);
}

static Value decompose(ImplicitLocOpBuilder &b, BiasOp op) {
  return createPerChannel(b, op.getOperands(), Layout(op.getLayout()),
                          buildBinary<arith::AddFOp>);
}

/// The factor is an op of its own, so that it can be folded, or computed once
/// for each channel. Folding the mean into the bias as well would lose the
/// precision of an input that is close to a large mean.
static Value decompose(ImplicitLocOpBuilder &b, BatchNormOp op) {
  auto buildFactor = [&](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
    Value variance = buildShift(b, x[1], op.getEpsilon().convertToFloat());
    return arith::MulFOp::create(b, x[0], math::RsqrtOp::create(b, variance));
  };
  auto buildResult = [](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
    Value centered = arith::SubFOp::create(b, x[0], x[1]);
    return arith::AddFOp::create(b, arith::MulFOp::create(b, centered, x[2]),
                                 x[3]);
  };
  Value scale = op.getScale(), variance = op.getVariance();

  if (op.getMode() == BatchNormMode::PerActivation) {
    Value factor =
        createPointwise(b, withElementType(scale.getType(), b.getF32Type()),
                        {scale, variance}, buildFactor);
    return createPointwise(b, op.getType(),
                           {op.getInput(), op.getMean(), factor, op.getBias()},
                           buildResult);
  }

  Layout layout(op.getLayout());
  int64_t channels = op.getType().getDimSize(layout.getChannelDim());
  AffineMap maps[] = {getChannelMap(scale, layout, 1, 0),
                      getChannelMap(variance, layout, 1, 0)};
  Value factor =
      PointwiseOp::create(b, RankedTensorType::get(channels, b.getF32Type()),
                          ValueRange{scale, variance}, maps, buildFactor);
  return createPerChannel(b,
                          {op.getInput(), op.getMean(), factor, op.getBias()},
                          layout, buildResult);
}

static Value decompose(ImplicitLocOpBuilder &b, ActivationOp op) {
  if (op.getMode() == ActivationMode::Identity)
    return op.getInput();
  return createPointwise(b, op.getType(), op.getInput(),
                         [&](ImplicitLocOpBuilder &b, ValueRange x) {
                           return buildActivation(b, op.getMode(),
                                                  op.getCoefficients(), x[0]);
                         });
}

static Value decompose(ImplicitLocOpBuilder &b, AddOp op) {
  return createPointwise(b, op.getType(), op.getOperands(),
                         buildBinary<arith::AddFOp>);
}

static Value decompose(ImplicitLocOpBuilder &b, MultiplyOp op) {
  return createPointwise(b, op.getType(), op.getOperands(),
                         buildBinary<arith::MulFOp>);
}

/// The rounding is in the body, since fusion may widen the result's type.
static Value decompose(ImplicitLocOpBuilder &b, CastOp op) {
  Type target = op.getType().getElementType();
  auto round = [&](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
    if (target.isF32())
      return x[0];
    Value rounded = arith::TruncFOp::create(b, target, x[0]);
    return arith::ExtFOp::create(b, b.getF32Type(), rounded);
  };
  return createPointwise(b, op.getType(), op.getInput(), round);
}

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

static Value decompose(ImplicitLocOpBuilder &b, ConvOp op) {
  auto [input, filter, output, windows, groups] = op.getGeometry();
  unsigned rank = input.getRank();
  SmallVector<AffineExpr> filterShape =
      getSymbolicShape(op.getFilter().getType());
  SmallVector<AffineExpr> outputShape = getSymbolicShape(op.getType());

  SmallVector<AffineExpr> extents;
  auto addLoop = [&](AffineExpr extent) {
    extents.push_back(extent);
    return b.getAffineDimExpr(extents.size() - 1);
  };

  // The result's loops in its memory order, with the channels split by group.
  SmallVector<AffineExpr> resultAt(rank), filterAt(rank), inputAt(rank);
  AffineExpr group = b.getAffineConstantExpr(0);
  for (auto [dim, size] : llvm::enumerate(outputShape)) {
    if (dim != output.getChannelDim()) {
      resultAt[dim] = addLoop(size);
      continue;
    }
    if (groups > 1)
      group = addLoop(b.getAffineConstantExpr(groups));
    AffineExpr groupSize = size.floorDiv(groups);
    resultAt[dim] = group * groupSize + addLoop(groupSize);
  }
  filterAt[filter.getBatchDim()] = resultAt[output.getChannelDim()];

  // The reduction's loops in the input's memory order.
  for (char letter : input.getLetters()) {
    unsigned dim = filter.getLetters().find(letter);
    if (dim != filter.getBatchDim())
      filterAt[dim] = addLoop(filterShape[dim]);
  }

  inputAt[input.getBatchDim()] = resultAt[output.getBatchDim()];
  inputAt[input.getChannelDim()] = group * filterShape[filter.getChannelDim()] +
                                   filterAt[filter.getChannelDim()];
  for (auto [index, window] : llvm::enumerate(windows))
    inputAt[input.getSpatialDim(index)] =
        resultAt[output.getSpatialDim(index)] * window.stride +
        filterAt[filter.getSpatialDim(index)] * window.dilation -
        window.padBefore;

  auto getMap = [&](ArrayRef<AffineExpr> coordinates) {
    return AffineMap::get(extents.size(), 0, coordinates, b.getContext());
  };
  unsigned numSymbols = getSizes(op->getParentOfType<func::FuncOp>()).size();
  Value sums = ContractionOp::create(
      b, withElementType(op.getType(), b.getF32Type()), op.getInput(),
      op.getFilter(), AffineMap::get(0, numSymbols, extents, b.getContext()),
      getMap(inputAt), getMap(filterAt), getMap(resultAt),
      op.getScheduleAttr());
  if (sums.getType() == op.getType())
    return sums;
  return createCopy(b, op.getLoc(), op.getType(), sums);
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

template <typename... Ops> static void decomposeAll(func::FuncOp function) {
  for (Operation &op : llvm::make_early_inc_range(function.front()))
    TypeSwitch<Operation *>(&op).Case<Ops...>([](auto op) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      op.getResult().replaceAllUsesWith(decompose(builder, op));
      op.erase();
    });
}

/// Refuses what no later stage could compile.
static LogicalResult verifyGraph(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("a function must have a single block");
  for (BlockArgument argument : function.getArguments()) {
    auto emitError = [&] {
      return mlir::emitError(argument.getLoc(), "argument #")
             << argument.getArgNumber() << " ";
    };
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type || !isElementType(type.getElementType()))
      return emitError()
             << "has type " << argument.getType()
             << ", expected a ranked tensor of f64, f32, f16, bf16, "
                "fp8, i8, ui8 or i32";
    if (failed(verifyTensorType(type, emitError)))
      return failure();
  }
  for (Operation &op : function.front()) {
    StringRef dialect = op.getName().getDialectNamespace();
    if (dialect == IngotDialect::getDialectNamespace() || dialect == "tile" ||
        isa<func::ReturnOp>(op))
      continue;
    InFlightDiagnostic error = op.emitOpError("is not supported in a graph");
    if (isa<arith::ConstantOp>(op))
      error << "; use ingot.constant";
    else if (op.hasTrait<OpTrait::Elementwise>())
      error << "; put scalar maths in an ingot.pointwise";
    return error;
  }
  return success();
}

namespace {
struct DecomposePass : ingot::impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isDeclaration())
      return;
    if (failed(verifyGraph(function)) ||
        failed(loadExternalConstants(function)))
      return signalPassFailure();
    // In this order, shapes need only one rule for all the pointwise ops, and
    // a contraction finds its extents in the types.
    decomposeAll<ActivationOp, AddOp, BatchNormOp, BiasOp, CastOp, MultiplyOp>(
        function);
    if (failed(assignSymbolicShapes(function)))
      return signalPassFailure();
    decomposeAll<ConvOp>(function);
  }
};
} // namespace
