//===- Reductions.cpp - Products, reductions and norms --------------------===//

#include "../Node.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include <cfloat>

using namespace mlir;

namespace ingot::importer {

static Number first(Numbers x) { return x[0]; }

static Integers getAxesFrom(int64_t axis, const Tensor &tensor) {
  return llvm::to_vector(llvm::seq(axis, tensor.getRank()));
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

static Result multiply(Node &node, const Tensor &lhs, const Tensor &rhs,
                       bool transposeLhs, bool transposeRhs) {
  auto getSize = [](const Tensor &matrix, bool isLast) {
    return matrix.shape[matrix.getRank() - (isLast ? 1 : 2)];
  };
  auto getBatch = [](const Tensor &matrix) {
    return Tensor{matrix.element, Shape(ArrayRef(matrix.shape).drop_back(2))};
  };
  AffineExpr depth = getSize(lhs, !transposeLhs);
  IMPORT_TRY(node.equate(depth, getSize(rhs, transposeRhs),
                         "the inner sizes of the matrices"));
  IMPORT_LET(shape, node.broadcastShapes({getBatch(lhs), getBatch(rhs)}));
  shape.append({getSize(lhs, transposeLhs), getSize(rhs, !transposeRhs)});
  if (lhs.isFloat() && depth != 0)
    return node.create<MatmulOp>(lhs.element, shape, node.getValue(lhs),
                                 node.getValue(rhs), transposeLhs, transposeRhs,
                                 nullptr);

  // No matrix instruction takes 32-bit integers.
  auto spread = [&](const Tensor &matrix, bool isDepthLast, int64_t place) {
    Integers order = getAxesFrom(0, matrix);
    if (!isDepthLast)
      std::swap(order.end()[-1], order.end()[-2]);
    Tensor rows = node.transpose(matrix, order);
    Shape spaced = rows.shape;
    spaced.insert(spaced.end() - place, node.size(1));
    return node.reshape(rows, spaced);
  };
  IMPORT_LET(sums,
             node.accumulate(
                 ReductionKind::Sum,
                 {spread(lhs, !transposeLhs, 1), spread(rhs, transposeRhs, 2)},
                 std::ssize(shape), [](Numbers x) { return x[0] * x[1]; }));
  return node.reshape(sums.front(), shape);
}

static Result convertMatMul(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  IMPORT_TRY(node.requireRank(0, 1, maxRank));
  IMPORT_TRY(node.requireRank(1, 1, maxRank));
  auto asMatrix = [&](const Tensor &tensor) {
    return tensor.getRank() > 1
               ? tensor
               : node.reshape(tensor, {node.size(1), tensor.shape.front()});
  };
  bool lacksRows = node[0].getRank() == 1,
       lacksColumns = node[1].getRank() == 1;
  IMPORT_LET(product, multiply(node, asMatrix(node[0]), asMatrix(node[1]),
                               /*transposeLhs=*/false, lacksColumns));
  Shape shape = product.shape;
  if (lacksRows)
    shape.erase(shape.end() - 2);
  if (lacksColumns)
    shape.pop_back();
  return node.reshape(product, shape);
}

static Result convertGemm(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  IMPORT_TRY(node.requireRank(0, 2, 2));
  IMPORT_TRY(node.requireRank(1, 2, 2));
  IMPORT_LET(product, multiply(node, node[0], node[1], node.getInt("transA", 0),
                               node.getInt("transB", 0)));
  float alpha = node.getFloat("alpha", 1), beta = node.getFloat("beta", 1);
  SmallVector<Tensor, 2> terms = {product};
  if (node[2] && beta != 0)
    terms.push_back(node[2]);
  else if (alpha == 1)
    return product;
  auto scale = [](Number x, float factor) {
    return factor == 1 ? x : x.toFloat() * factor;
  };
  return node.map(product.element, terms, [&](Numbers x) {
    Number sum = scale(x[0], alpha);
    if (x.size() > 1)
      sum = alpha == 1 && beta == 1
                ? sum + x[1]
                : sum.toFloat() + scale(x[1], beta).toFloat();
    return product.isFloat() ? sum : sum.toInteger();
  });
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Reduces `axes`, in ascending order, and leaves them with size 1.
using Reducer = Result (*)(Node &, const Tensor &, const Integers &axes);

static Shape collapse(Node &node, Shape shape, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    shape[axis] = node.size(1);
  return shape;
}

static Tensor dropAxes(Node &node, const Tensor &tensor,
                       ArrayRef<int64_t> axes) {
  Shape shape = tensor.shape;
  if (!node.getInt("keepdims", 1))
    for (int64_t axis : llvm::reverse(axes))
      shape.erase(&shape[axis]);
  return node.reshape(tensor, shape);
}

template <Reducer Reduce> static Result convertReduction(Node &node) {
  IMPORT_LET(given, node.getKnownInts(1, "axes"));
  if (given.empty() && !node.getInt("noop_with_empty_axes", 0))
    given = getAxesFrom(0, node[0]);
  IMPORT_LET(axes, node.resolveAxes(given, node[0].getRank()));
  llvm::sort(axes);
  IMPORT_LET(result, Reduce(node, node[0], axes));
  return dropAxes(node, result, axes);
}

/// Gives `Finish` of the sum of `Term` of the elements.
template <auto Term, auto Finish = std::identity{}>
static Result sumOf(Node &node, const Tensor &input, const Integers &axes) {
  IMPORT_LET(sums, node.accumulate(ReductionKind::Sum, input, axes,
                                   [](Numbers x) { return Term(x[0]); }));
  return node.map(input.element, sums, [&](Numbers x) {
    Number result = Finish(x[0]);
    return input.isFloat() ? result : result.toInteger();
  });
}

static Number square(Number x) { return x * x; }

/// Returns what reducing no elements gives.
static double getIdentity(ReduceMode mode, Type element) {
  if (mode == ReduceMode::Sum || mode == ReduceMode::Mean)
    return mode == ReduceMode::Sum ? 0 : NAN;
  if (element.isFloat())
    return mode == ReduceMode::Max ? -INFINITY : INFINITY;
  unsigned bits = std::min(element.getIntOrFloatBitWidth(), 32U);
  if (element.isUnsignedInteger() || bits == 1)
    return mode == ReduceMode::Max
               ? 0
               : double(llvm::maxUIntN(std::min(bits, 31U)));
  return double(mode == ReduceMode::Max ? llvm::minIntN(bits)
                                        : llvm::maxIntN(bits));
}

template <ReduceMode Mode>
static Result reduce(Node &node, const Tensor &input, const Integers &axes) {
  Shape shape = collapse(node, input.shape, axes);
  if (input.isEmpty())
    return node.fill(input.element, shape, getIdentity(Mode, input.element));
  if (axes.empty())
    return input;
  return node.create<ReduceOp>(input.element, shape, Mode,
                               node.getExactValue(input), axes);
}

static Result reduceMean(Node &node, const Tensor &input,
                         const Integers &axes) {
  if (input.isFloat() || input.isEmpty())
    return reduce<ReduceMode::Mean>(node, input, axes);
  IMPORT_LET(sums, node.accumulate(ReductionKind::Sum, input, axes, first));
  AffineExpr count = node.count(llvm::map_to_vector(
      axes, [&](int64_t axis) { return input.shape[axis]; }));
  return node.map(input.element,
                  {sums.front(), node.reshape(node.list(count), {})},
                  [](Numbers x) { return x[0] / x[1]; });
}

static Result reduceLogSumExp(Node &node, const Tensor &input,
                              const Integers &axes) {
  IMPORT_LET(maxima, node.accumulate(ReductionKind::Max, input, axes, first));
  // An infinite maximum would turn the differences into NaN.
  auto getShift = [](Number x) { return min(max(x, -FLT_MAX), FLT_MAX); };
  IMPORT_LET(sums, node.accumulate(
                       ReductionKind::Sum, {input, maxima.front()}, axes,
                       [&](Numbers x) { return exp(x[0] - getShift(x[1])); }));
  return node.map(input.element, {sums.front(), maxima.front()},
                  [&](Numbers x) { return log(x[0]) + getShift(x[1]); });
}

/// Kernels have no such reduction, so this multiplies halves of each axis.
static Result reduceProduct(Node &node, const Tensor &input,
                            const Integers &axes) {
  Shape shape = collapse(node, input.shape, axes);
  if (input.isEmpty())
    return node.fill(input.element, shape, 1);
  Tensor result = input;
  if (std::optional<int64_t> count = countIfSmall(input.shape);
      count && input.isKnown() && input.element.isInteger(64) &&
      countIfSmall(shape) == 1) {
    result.known = {{node.count(llvm::map_to_vector(
        llvm::seq(*count), [&](int64_t at) { return input.at(at).size; }))}};
    return node.reshape(result, shape);
  }
  for (int64_t axis : axes) {
    IMPORT_LET(size, node.requireStatic(input.shape[axis], "a reduced size"));
    for (; size > 1; size -= size / 2) {
      AffineExpr half = node.size(size / 2);
      IMPORT_LET(products,
                 node.map(input.element,
                          {node.slice(result, axis, node.size(0), half),
                           node.slice(result, axis, half, half)},
                          [](Numbers x) { return x[0] * x[1]; }));
      result = node.concat(
          {products, node.slice(result, axis, half * 2, node.size(size % 2))},
          axis);
    }
  }
  return result;
}

template <ReduceMode Mode> static Result convertArg(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 0), input.getRank()));
  AffineExpr size = input.shape[axis];
  bool isFromEnd = node.getInt("select_last_index", 0);
  if (isFromEnd)
    input = node.slice(input, axis, size - 1, size, -1);
  Result places = node.create<ReduceOp>(
      node.getI64Type(), collapse(node, input.shape, axis), Mode,
      node.getExactValue(input), ArrayRef(axis));
  if (isFromEnd)
    places = node.map(node.getI64Type(), {node.list(size - 1), *places},
                      [](Numbers x) { return x[0] - x[1]; });
  IMPORT_TRY(places);
  return dropAxes(node, *places, axis);
}

static Result convertSoftmax(Node &node) {
  Tensor input = node[0];
  // Before opset 13, the dimensions from the axis on count as one.
  bool flattens = node.getOpset() < 13;
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", flattens ? 1 : -1),
                                    input.getRank()));
  Shape shape = input.shape;
  if (flattens && axis + 1 < input.getRank()) {
    shape[axis] = node.count(ArrayRef(shape).drop_front(axis));
    shape.truncate(axis + 1);
  }
  return node.reshape(
      node.create<SoftmaxOp>(input.element, shape,
                             node.getValue(node.reshape(input, shape)), axis,
                             node.getOpType() == "LogSoftmax"),
      input.shape);
}

//===----------------------------------------------------------------------===//
// Normalisation
//===----------------------------------------------------------------------===//

static float getEpsilon(Node &node) { return node.getFloat("epsilon", 1e-5F); }

namespace {
struct Normalized {
  Tensor result, mean, variance;
};
} // namespace

/// Gives `input` a mean of 0 and a variance of 1 along `axes`, then a `scale`
/// and an optional `bias`, which broadcast.
static FailureOr<Normalized> normalize(Node &node, const Tensor &input,
                                       ArrayRef<int64_t> axes,
                                       const Tensor &scale,
                                       const Tensor &bias) {
  IMPORT_LET(moments,
             node.accumulate(ReductionKind::Moments, input, axes, first));
  SmallVector<Tensor> operands = {input, moments[0], moments[1], scale};
  if (bias)
    operands.push_back(bias);
  IMPORT_LET(result, node.map(input.element, operands, [&](Numbers x) {
    Number y = (x[0] - x[1]) * (x[2] + getEpsilon(node)).apply<math::RsqrtOp>();
    return bias ? y * x[3] + x[4] : y * x[3];
  }));
  return Normalized{result, moments[0], moments[1]};
}

static LogicalResult requireFloatParameters(Node &node) {
  if (llvm::any_of(node.getInputs(),
                   [](const Tensor &x) { return x && !x.isFloat(); }))
    return node.error() << "takes only floats";
  return success();
}

static Result convertBatchNormalization(Node &node) {
  IMPORT_TRY(requireFloatParameters(node));
  IMPORT_TRY(node.requireRank(0, 1, maxRank));
  Tensor input = node[0];
  if (input.getRank() == 1)
    input = node.reshape(input, {input.shape.front(), node.size(1)});
  int64_t rank = input.getRank();
  // Before opset 9, each place of a sample may have its own parameters.
  Integers axes = getAxesFrom(node.getInt("spatial", 1) ? 2 : rank, input);
  ArrayRef<AffineExpr> shape =
      ArrayRef(input.shape).drop_front().drop_back(axes.size());
  SmallVector<Tensor> operands = {input};
  for (size_t index : {1, 2, 3, 4}) {
    IMPORT_TRY(node.requireShape(index, shape));
    operands.push_back(node.alignWith(node[index], 1, rank));
  }

  if (node.getInt("training_mode", node.wantsOutput(1))) {
    axes.push_back(0);
    IMPORT_LET(batch, normalize(node, input, axes, operands[1], operands[2]));
    double momentum = node.getFloat("momentum", 0.9F);
    for (size_t index : {1, 2}) {
      Tensor old = node[2 + index];
      Tensor fresh = index == 1 ? batch.mean : batch.variance;
      IMPORT_LET(updated,
                 node.map(old.element, {old, node.reshape(fresh, old.shape)},
                          [&](Numbers x) {
                            return x[0] * momentum + x[1] * (1 - momentum);
                          }));
      node.setOutput(index, updated);
    }
    return node.reshape(batch.result, node[0].shape);
  }

  // The op takes a few spatial dimensions, and a parameter for each channel.
  if (shape.size() > 1 || rank > 5)
    input = node.reshape(
        input, {input.shape.front(), node.count(shape),
                node.count(ArrayRef(input.shape).take_back(axes.size()))});
  auto get = [&](size_t index) {
    return node.getExactValue(node.reshape(node[index], {input.shape[1]}));
  };
  return node.reshape(node.create<BatchNormOp>(
                          input.element, input.shape, BatchNormMode::Spatial,
                          node.getValue(input), get(1), get(2), get(3), get(4),
                          Layout::getCanonicalLetters(input.getRank()),
                          APFloat(getEpsilon(node))),
                      node[0].shape);
}

/// InstanceNormalization has a group for each channel.
static Result convertGroupNormalization(Node &node) {
  IMPORT_TRY(requireFloatParameters(node));
  IMPORT_TRY(node.requireRank(0, 2, maxRank - 1));
  Tensor input = node[0];
  Shape shape = input.shape, parameters = {shape[1]};
  if (node.getOpType() == "GroupNormalization") {
    int64_t groups = node.getInt("num_groups", 0);
    if (groups < 1)
      return node.error() << "'num_groups' must be positive";
    parameters = {node.size(groups), shape[1].floorDiv(groups)};
    IMPORT_TRY(node.equate(shape[1], parameters[1] * groups,
                           "the channels and a multiple of the groups"));
    shape.insert(shape.erase(&shape[1]), parameters.begin(), parameters.end());
    // Opset 18 has parameters for each group.
    if (node.getOpset() < 21)
      parameters.pop_back();
  }
  input = node.reshape(input, shape);
  SmallVector<Tensor, 2> operands;
  for (size_t index : {1, 2}) {
    IMPORT_TRY(node.requireShape(index, node.count(parameters)));
    operands.push_back(node.alignWith(node.reshape(node[index], parameters), 1,
                                      input.getRank()));
  }
  IMPORT_LET(groups, normalize(node, input, getAxesFrom(2, input), operands[0],
                               operands[1]));
  return node.reshape(groups.result, node[0].shape);
}

static Result convertLayerNormalization(Node &node) {
  IMPORT_TRY(requireFloatParameters(node));
  Tensor input = node[0];
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", -1), input.getRank()));
  IMPORT_LET(layers, normalize(node, input, getAxesFrom(axis, input), node[1],
                               node[2]));
  IMPORT_LET(inverse,
             node.map(node.getF32Type(), layers.variance, [&](Numbers x) {
               return (x[0] + getEpsilon(node)).apply<math::RsqrtOp>();
             }));
  layers.mean.element = inverse.element;
  node.setOutput(1, layers.mean);
  node.setOutput(2, inverse);
  return layers.result;
}

static Result convertLpNormalization(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", -1), input.getRank()));
  int64_t order = node.getInt("p", 2);
  if (order != 1 && order != 2)
    return node.error() << "'p' must be 1 or 2";
  IMPORT_LET(sums,
             node.accumulate(ReductionKind::Sum, input, axis, [&](Numbers x) {
               return order == 1 ? abs(x[0]) : square(x[0]);
             }));
  return node.map(input.element, {input, sums.front()}, [&](Numbers x) {
    return select(x[1] == 0, 0, x[0] / (order == 1 ? x[1] : sqrt(x[1])));
  });
}

ArrayRef<Rule> getReductionRules() {
  using enum Rule::Takes;
  using enum ReduceMode;
  constexpr auto reduction = [](llvm::StringLiteral opType,
                                Result (*convert)(Node &),
                                Rule::Takes takes = Anything) {
    return Rule{
        opType, convert, takes, 1, 2, "axes keepdims noop_with_empty_axes", 1};
  };
  constexpr auto magnitude = [](Number x) { return abs(x); };
  constexpr auto root = [](Number x) { return sqrt(x.toFloat()); };
  constexpr auto logarithm = [](Number x) { return log(x.toFloat()); };
  constexpr StringRef argAttributes = "axis keepdims select_last_index";
  static constexpr Rule rules[] = {
      {"ArgMax", convertArg<ArgMax>, Anything, 1, 1, argAttributes},
      {"ArgMin", convertArg<ArgMin>, Anything, 1, 1, argAttributes},
      {"BatchNormalization", convertBatchNormalization, Floats, 5, 5,
       "epsilon is_test momentum spatial training_mode"},
      {"Gemm", convertGemm, Anything, 2, 3,
       "alpha beta broadcast transA transB"},
      {"GroupNormalization", convertGroupNormalization, Floats, 3, 3,
       "epsilon num_groups stash_type"},
      {"InstanceNormalization", convertGroupNormalization, Floats, 3, 3,
       "epsilon"},
      {"LayerNormalization", convertLayerNormalization, Floats, 2, 3,
       "axis epsilon stash_type"},
      {"LogSoftmax", convertSoftmax, Floats, 1, 1, "axis"},
      {"LpNormalization", convertLpNormalization, Floats, 1, 1, "axis p"},
      {"MatMul", convertMatMul, Anything, 2, 2},
      reduction("ReduceL1", convertReduction<sumOf<magnitude>>),
      reduction("ReduceL2", convertReduction<sumOf<square, root>>),
      reduction("ReduceLogSum",
                convertReduction<sumOf<std::identity{}, logarithm>>),
      reduction("ReduceLogSumExp", convertReduction<reduceLogSumExp>, Floats),
      reduction("ReduceMax", convertReduction<reduce<Max>>),
      reduction("ReduceMean", convertReduction<reduceMean>),
      reduction("ReduceMin", convertReduction<reduce<Min>>),
      reduction("ReduceProd", convertReduction<reduceProduct>),
      reduction("ReduceSum", convertReduction<reduce<Sum>>),
      reduction("ReduceSumSquare", convertReduction<sumOf<square>>),
      {"Softmax", convertSoftmax, Floats, 1, 1, "axis"}};
  return rules;
}

} // namespace ingot::importer
