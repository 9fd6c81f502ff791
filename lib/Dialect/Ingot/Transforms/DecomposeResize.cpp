//===- DecomposeResize.cpp - Resizing as weighted look-ups ----------------===//
//
// Each resized dimension gets small tables of positions and weights, which fold
// to constants where the sizes are static.
//
//===----------------------------------------------------------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace ingot;

namespace {

/// One of the elements that each result weighs along a dimension.
struct Tap {
  Value positions;
  /// Null if the element is the only one.
  Value weights;
};

} // namespace

/// Returns how many results repeat each element along `dim`, if that is all
/// that the op does there.
static std::optional<int64_t> getRepeats(ResizeOp op, unsigned dim) {
  bool isNearest = op.getMode() == ResizeMode::NearestDown ||
                   op.getMode() == ResizeMode::NearestUp;
  if (!(op.getGrid() == ResizeGrid::HalfPixel && isNearest) &&
      !(op.getGrid() == ResizeGrid::Asymmetric &&
        op.getMode() == ResizeMode::Floor))
    return std::nullopt;
  if (std::optional<ArrayRef<float>> scales = op.getScales()) {
    float scale = (*scales)[dim];
    return scale == std::floor(scale) ? std::optional<int64_t>(scale)
                                      : std::nullopt;
  }
  AffineExpr from = getShapeOf(op.getInput())[dim], to = getShapeOf(op)[dim];
  int64_t repeats = to.getLargestKnownDivisor() / from.getLargestKnownDivisor();
  return simplifySize(from * repeats - to) == 0 ? std::optional(repeats)
                                                : std::nullopt;
}

/// Creates the position that each result samples along `dim`.
static Value createGrid(ImplicitLocOpBuilder &b, ResizeOp op, unsigned dim) {
  AffineExpr from = getShapeOf(op.getInput())[dim], to = getShapeOf(op)[dim];
  MappedInputs inputs(withElementType(getIndexType(op, to), b.getF32Type()));
  inputs.addIndex(b, b.getAffineDimExpr(0), to);
  inputs.addIndex(b, from, from + 1);
  inputs.addIndex(b, to, to + 1);
  return inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    auto real = [&](Value integer) {
      return convertWide(b, b.getLoc(), integer, b.getF32Type());
    };
    Value index = real(x[0]), input = real(x[1]), output = real(x[2]);
    if (op.getGrid() == ResizeGrid::AlignCorners) {
      Value stretched = buildProduct(b, index, buildShift(b, input, -1));
      return buildQuotient(b, stretched,
                           buildAtLeast(b, buildShift(b, output, -1), 1));
    }
    Value factor = op.getScales() ? buildConstant(b, (*op.getScales())[dim])
                                  : buildQuotient(b, output, input);
    float centre = op.getGrid() == ResizeGrid::HalfPixel ? 0.5f : 0;
    return buildShift(b, buildQuotient(b, buildShift(b, index, centre), factor),
                      -centre);
  });
}

static Value buildRounded(ImplicitLocOpBuilder &b, ResizeMode mode, Value x) {
  switch (mode) {
  case ResizeMode::Ceil:
    return math::CeilOp::create(b, x);
  case ResizeMode::NearestDown:
    return math::CeilOp::create(b, buildShift(b, x, -0.5f));
  case ResizeMode::NearestUp:
    return math::FloorOp::create(b, buildShift(b, x, 0.5f));
  default:
    return math::FloorOp::create(b, x);
  }
}

/// Builds the weight of the element `step` past the one below `position`.
static Value buildWeight(ImplicitLocOpBuilder &b, ResizeOp op, Value position,
                         int step) {
  Value fraction =
      buildDifference(b, position, math::FloorOp::create(b, position));
  Value distance = math::AbsFOp::create(b, buildShift(b, fraction, -step));
  if (op.getMode() == ResizeMode::Linear)
    return buildDifference(b, buildConstant(b, 1), distance);

  float a = op.getAlpha() ? op.getAlpha()->convertToFloat() : -0.75f;
  std::array<float, 4> coefficients = {a, -5 * a, 8 * a, -4 * a};
  if (step == 0 || step == 1)
    coefficients = {a + 2, -(a + 3), 0, 1};
  Value weight = buildConstant(b, coefficients.front());
  for (float coefficient : llvm::drop_begin(coefficients))
    weight = buildShift(b, buildProduct(b, weight, distance), coefficient);
  return weight;
}

static SmallVector<Tap, 4> createTaps(ImplicitLocOpBuilder &b, ResizeOp op,
                                      unsigned dim) {
  Value grid = createGrid(b, op, dim);
  AffineExpr size = getShapeOf(op.getInput())[dim];
  int count = op.getNumTaps(), first = count == 4 ? -1 : 0;
  SmallVector<Tap, 4> taps;
  for (int step = first; step < first + count; ++step) {
    MappedInputs inputs(withElementType(grid.getType(), b.getI32Type()));
    inputs.add(grid, b.getAffineDimExpr(0));
    inputs.addIndex(b, size - 1, size);
    Tap &tap = taps.emplace_back();
    tap.positions =
        inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
          Value whole =
              buildShift(b, buildRounded(b, op.getMode(), x[0]), step);
          return buildClampedIndex(
              b, arith::FPToSIOp::create(b, b.getI32Type(), whole), x[1]);
        });
    if (count > 1)
      tap.weights = createPointwise(b, grid.getType(), grid,
                                    [&](ImplicitLocOpBuilder &b, ValueRange x) {
                                      return buildWeight(b, op, x[0], step);
                                    });
  }
  return taps;
}

namespace {

/// Sums over the taps of one dimension after another.
struct Interpolation {
  /// Returns the sums over the dimensions that have no tap `chosen` yet.
  Value create(SmallVector<Value> chosen);

  ImplicitLocOpBuilder &b;
  ResizeOp op;
  Shape at;
  SmallVector<std::pair<unsigned, SmallVector<Tap, 4>>> dims;
};

} // namespace

Value Interpolation::create(SmallVector<Value> chosen) {
  if (chosen.size() == dims.size()) {
    MappedInputs inputs(op);
    inputs.add(op.getInput(), at);
    for (auto [dim, positions] :
         llvm::zip(llvm::make_first_range(dims), chosen))
      inputs.addLookup(dim, positions, b.getAffineDimExpr(dim));
    return inputs.create(b, getFirstScalar);
  }

  const auto &[dim, taps] = dims[chosen.size()];
  MappedInputs inputs(withElementType(op.getType(), b.getF32Type()));
  chosen.emplace_back();
  for (const Tap &tap : taps) {
    chosen.back() = tap.positions;
    Value elements = create(chosen);
    if (!tap.weights)
      return elements;
    inputs.add(elements, getCoordinates(op));
    inputs.add(tap.weights, b.getAffineDimExpr(dim));
  }
  return inputs.create(b, [](ImplicitLocOpBuilder &b, ValueRange x) {
    Value sum;
    for (; !x.empty(); x = x.drop_front(2)) {
      Value term = buildProduct(
          b, convertWide(b, b.getLoc(), x[0], b.getF32Type()), x[1]);
      sum = sum ? buildSum(b, sum, term) : term;
    }
    return sum;
  });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ResizeOp op) {
  Interpolation interpolation{b, op, getCoordinates(op)};
  for (auto [dim, coordinate] : llvm::enumerate(interpolation.at)) {
    if (!op.resizes(dim))
      continue;
    if (std::optional<int64_t> repeats = getRepeats(op, dim))
      coordinate = coordinate.floorDiv(*repeats);
    else
      interpolation.dims.emplace_back(dim, createTaps(b, op, dim));
  }
  return createConversion(b, op.getType(), interpolation.create({}));
}
