//===- Elementwise.cpp - Arithmetic, activations and casts ----------------===//

#include "../Node.h"

#include <numbers>

using namespace mlir;

namespace ingot::importer {

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

template <auto Function> static Result convertUnary(Node &node) {
  return node.map(node[0].element, node[0],
                  [](Numbers x) { return Function(x[0]); });
}

template <typename Op> static Result convertMath(Node &node) {
  return convertUnary<[](Number x) { return x.apply<Op>(); }>(node);
}

/// Before opset 7, `axis` says where the second operand's dimensions start.
static FailureOr<SmallVector<Tensor, 2>> getOperands(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  SmallVector<Tensor, 2> operands(node.getInputs());
  if (!node.has("axis") || !node.getInt("broadcast", 0))
    return operands;
  int64_t rank = operands[0].getRank();
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 0), rank));
  if (axis + operands[1].getRank() < rank)
    operands[1] = node.alignWith(operands[1], axis, rank);
  return operands;
}

/// Combines any number of operands from left to right.
template <auto Function> static Result convertFold(Node &node) {
  IMPORT_LET(operands, getOperands(node));
  Result result = operands.front();
  for (const Tensor &operand : llvm::drop_begin(operands)) {
    result = node.map(operand.element, {*result, operand},
                      [](Numbers x) { return Function(x[0], x[1]); });
    IMPORT_TRY(result);
  }
  return result;
}

template <typename Op, auto Function> static Result convertWithOp(Node &node) {
  if (!node[0].isFloat() || node.getInputs().size() != 2)
    return convertFold<Function>(node);
  IMPORT_LET(operands, getOperands(node));
  IMPORT_LET(shape, node.broadcastShapes(operands));
  return node.create<Op>(operands[0].element, shape,
                         node.getExactValue(operands[0]),
                         node.getExactValue(operands[1]));
}

constexpr auto convertSum = convertWithOp<AddOp, std::plus<>{}>;

static Result convertMean(Node &node) {
  IMPORT_LET(sum, convertSum(node));
  return node.map(sum.element, sum, [&](Numbers x) {
    return x[0] / double(node.getInputs().size());
  });
}

/// The two integer divisions that are undefined divide by 1 in their place.
static Number makeSafeDivisor(Number y) {
  return select((y == 0) | (y == -1), 1, y);
}

static Number divide(Number x, Number y) {
  return x.isFloat() ? x / y : select(y == -1, -x, x / makeSafeDivisor(y));
}

static Result convertMod(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  if (node[0].isFloat())
    return node.error() << "is supported for integers only";
  bool hasDividendsSign = node.getInt("fmod", 0);
  return node.map(node[0].element, node.getInputs(), [&](Numbers x) {
    Number rest = Number::combine<arith::RemSIOp>(x[0], makeSafeDivisor(x[1]));
    return hasDividendsSign
               ? rest
               : select((rest != 0) & ((rest ^ x[1]) < 0), rest + x[1], rest);
  });
}

static Result convertPow(Node &node) {
  std::optional<double> exponent = node[1].getSplat();
  return node.map(node[0].element, node.getInputs(), [&](Numbers x) {
    if (exponent == 2)
      return x[0] * x[0];
    if (x[0].isFloat())
      return pow(x[0], x[1].toFloat());
    if (x[1].isFloat()) {
      // A power that is whole must not be cut down to the integer below.
      Number power = pow(x[0].toFloat(), x[1]);
      return select(x[1] == abs(round(x[1])), round(power), power).toInteger();
    }
    Number power = (x[0] & 0) + 1, square = x[0];
    for (int bit = 0; bit < 31; ++bit, square = square * square)
      power = select((x[1] & (1 << bit)) != 0, power * square, power);
    return select((x[1] < 0) & (abs(x[0]) != 1), 0, power);
  });
}

template <auto Function> static Result convertComparison(Node &node) {
  IMPORT_LET(operands, getOperands(node));
  return node.map(node.getI1Type(), operands,
                  [](Numbers x) { return Function(x[0], x[1]); });
}

template <auto Function> static Result convertLogic(Node &node) {
  return convertComparison<[](Number x, Number y) {
    return Function(x != 0, y != 0);
  }>(node);
}

static Result convertNot(Node &node) {
  return node.map(node.getI1Type(), node[0],
                  [](Numbers x) { return x[0] == 0; });
}

static Result convertIsNaN(Node &node) {
  return node.map(node.getI1Type(), node[0],
                  [](Numbers x) { return x[0] != x.front(); });
}

static Result convertWhere(Node &node) {
  IMPORT_TRY(node.requireSameTypes(1));
  return node.map(node[1].element, node.getInputs(),
                  [](Numbers x) { return select(x[0] != 0, x[1], x[2]); });
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

static Result activate(Node &node, ActivationMode mode,
                       ArrayRef<float> coefficients = {}) {
  auto get = [&](size_t index) {
    return index < coefficients.size()
               ? node.getF32FloatAttr(coefficients[index])
               : FloatAttr();
  };
  return node.create<ActivationOp>(node[0].element, node[0].shape, mode,
                                   node.getValue(node[0]), get(0), get(1),
                                   FloatAttr());
}

template <ActivationMode Mode> static Result convertActivation(Node &node) {
  return activate(node, Mode);
}

static Result convertRelu(Node &node) {
  return node[0].isFloat()
             ? activate(node, ActivationMode::Relu)
             : convertUnary<[](Number x) { return max(x, 0); }>(node);
}

static Result convertLeakyRelu(Node &node) {
  return activate(node, ActivationMode::LeakyRelu,
                  node.getFloat("alpha", 0.01F));
}

static Result convertElu(Node &node) {
  return activate(node, ActivationMode::Elu, node.getFloat("alpha", 1));
}

static Result convertHardSigmoid(Node &node) {
  return activate(node, ActivationMode::HardSigmoid,
                  {node.getFloat("alpha", 0.2F), node.getFloat("beta", 0.5F)});
}

static Result apply(Node &node, function_ref<Number(Number)> function) {
  return node.map(node[0].element, node[0],
                  [&](Numbers x) { return function(x[0]); });
}

static Result convertGelu(Node &node) {
  if (node.getChoice("approximate", {"none", "tanh"}) == 0)
    return activate(node, ActivationMode::Gelu);
  // (1 + tanh(u)) / 2 is the logistic function of 2u, which does not cancel.
  return apply(node, [](Number x) {
    Number u = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return x / (1 + exp(-2 * u));
  });
}

static Result convertSelu(Node &node) {
  float alpha = node.getFloat("alpha", 1.67326319F);
  float gamma = node.getFloat("gamma", 1.05070102F);
  return apply(node, [&](Number x) {
    return gamma * select(x > 0, x, alpha * expm1(x));
  });
}

static Result convertCelu(Node &node) {
  float alpha = node.getFloat("alpha", 1);
  return apply(node, [&](Number x) {
    return select(x > 0, x, alpha * expm1(x / alpha));
  });
}

static Result convertThresholdedRelu(Node &node) {
  float alpha = node.getFloat("alpha", 1);
  return apply(node, [&](Number x) { return select(x > alpha, x, 0); });
}

static Result convertSwish(Node &node) {
  float alpha = node.getFloat("alpha", 1);
  return apply(node, [&](Number x) { return x / (1 + exp(-alpha * x)); });
}

static Number mish(Number x) {
  return x * exp(x).apply<math::Log1pOp>().apply<math::TanhOp>();
}

static Result convertPRelu(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  Tensor input = node[0], slope = node[1];
  // Before opset 7, a vector has a slope for each channel.
  if (node.getOpset() < 7 && slope.getRank() == 1 && input.getRank() > 2)
    slope = node.alignWith(slope, 1, input.getRank());
  return node.map(input.element, {input, slope}, [](Numbers x) {
    return select(x[0] > 0, x[0], x[0] * x[1]);
  });
}

static Result convertClip(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  Tensor input = node[0];
  SmallVector<Tensor, 3> operands = {input};
  for (auto [index, name] : {std::pair(1, "min"), std::pair(2, "max")}) {
    Tensor bound = node[index];
    double limit = index == 1 ? -INFINITY : INFINITY;
    if (!bound || bound.getSplat()) {
      limit = bound ? *bound.getSplat() : node.getFloat(name, float(limit));
      bound = input.isFloat()
                  ? node.fill(node.getF32Type(), {}, limit)
                  : node.fill(node.getI32Type(), {},
                              std::clamp<double>(limit, INT32_MIN, INT32_MAX));
    }
    operands.push_back(bound);
  }
  return node.map(input.element, operands,
                  [](Numbers x) { return min(max(x[0], x[1]), x[2]); });
}

static Result convertDropout(Node &node) {
  IMPORT_LET(isTraining, node.getKnownInts(2, "training_mode"));
  if (llvm::is_contained(isTraining, 1) && node[1].getSplat() != 0)
    return node.error() << "is supported for inference only";
  Type mask = node.getOpset() < 10 ? node[0].element : node.getI1Type();
  node.setOutput(1, node.fill(mask, node[0].shape, 1));
  return node[0];
}

//===----------------------------------------------------------------------===//
// Casts and quantisation
//===----------------------------------------------------------------------===//

/// Limits a float to the finite values of `element`.
static Number saturate(Number x, Type element) {
  double lowest = 0, highest = 0;
  if (auto type = dyn_cast<FloatType>(element)) {
    highest = APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
    lowest = -highest;
  } else {
    double count = std::ldexp(1, int(element.getIntOrFloatBitWidth()));
    lowest = element.isUnsignedInteger() ? 0 : -count / 2;
    highest = lowest + count - 1;
  }
  return min(max(x, lowest), highest);
}

static Result castTo(Node &node, Type element) {
  Tensor input = node[0];
  if (input.element == element)
    return input;
  if (element.isF16() || element.isBF16())
    return node.create<CastOp>(element, input.shape, node.getExactValue(input));
  bool saturates = element.isFloat(8) && node.getInt("saturate", 1);
  return node.map(element, input, [&](Numbers x) {
    if (element.isInteger(1))
      return x[0] != 0;
    if (element.isInteger())
      return x[0].toInteger();
    return saturates ? saturate(x[0].toFloat(), element) : x[0].toFloat();
  });
}

static Result convertCast(Node &node) {
  IMPORT_LET(element, node.getElementType("to"));
  return castTo(node, element);
}

/// Returns the input, its scale and any zero point, shaped to broadcast.
static FailureOr<SmallVector<Tensor, 3>> getQuantizationOperands(Node &node) {
  Tensor input = node[0];
  int64_t rank = input.getRank(), block = node.getInt("block_size", 0);
  if (!node[1].isFloat())
    return node.error() << "the scale must be a float";
  SmallVector<Tensor, 3> operands = {input};
  for (size_t index : {1, 2}) {
    Tensor parameter = node[index];
    if (!parameter)
      continue;
    if (countIfSmall(parameter.shape) == 1) {
      operands.push_back(node.reshape(parameter, {}));
      continue;
    }
    IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 1), rank));
    if (block <= 0) {
      IMPORT_TRY(node.requireShape(index, input.shape[axis]));
      operands.push_back(node.alignWith(parameter, axis, rank));
      continue;
    }
    Shape blocks = input.shape, coordinates = node.getCoordinates(rank);
    blocks[axis] = blocks[axis].ceilDiv(block);
    coordinates[axis] = coordinates[axis].floorDiv(block);
    IMPORT_TRY(node.requireShape(index, blocks));
    operands.push_back(node.remap(parameter, input.shape, coordinates));
  }
  return operands;
}

static FailureOr<Type> getOutputType(Node &node, Type fallback) {
  return node.getInt("output_dtype", 0) ? node.getElementType("output_dtype")
                                        : fallback;
}

template <typename Op>
static Result createQuantization(Node &node, Type element,
                                 ArrayRef<Tensor> operands) {
  return node.create<Op>(
      element, operands[0].shape, node.getExactValue(operands[0]),
      node.getExactValue(operands[1]),
      operands.size() > 2 ? node.getExactValue(operands[2]) : Value());
}

static Result convertQuantize(Node &node) {
  IMPORT_LET(operands, getQuantizationOperands(node));
  IMPORT_LET(element,
             getOutputType(node, node[2] ? node[2].element
                                         : node.getIntegerType(8, false)));
  bool saturates = element.isInteger() || node.getInt("saturate", 1);
  if (saturates && element.getIntOrFloatBitWidth() == 8 && node[0].isFloat())
    return createQuantization<QuantizeOp>(node, element, operands);
  return node.map(element, operands, [&](Numbers x) {
    Number level = x[0].toFloat() / x[1];
    level = element.isInteger() ? round(level) : level;
    level = x.size() > 2 ? level + x[2].toFloat() : level;
    return saturates ? saturate(level, element) : level;
  });
}

static Result convertDequantize(Node &node) {
  IMPORT_LET(operands, getQuantizationOperands(node));
  IMPORT_LET(element, getOutputType(node, node[1].element));
  if (node[2] && node[2].element != node[0].element)
    return node.error() << "the zero point must have the input's type";
  return createQuantization<DequantizeOp>(node, element, operands);
}

ArrayRef<Rule> getElementwiseRules() {
  using enum Rule::Takes;
  using Mode = ActivationMode;
  constexpr unsigned many = Rule::many;
  constexpr StringRef legacy = "axis broadcast";
  static constexpr Rule rules[] = {
      {"Abs", convertUnary<[](Number x) { return abs(x); }>, Anything, 1, 1},
      {"Add", convertSum, Anything, 2, 2, legacy},
      {"And", convertLogic<std::bit_and<>{}>, Anything, 2, 2, legacy},
      {"Cast", convertCast, Anything, 1, 1, "round_mode saturate to"},
      {"CastLike", [](Node &node) { return castTo(node, node[1].element); },
       Anything, 2, 2, "round_mode saturate"},
      {"Ceil", convertMath<math::CeilOp>, Floats, 1, 1},
      {"Celu", convertCelu, Floats, 1, 1, "alpha"},
      {"Clip", convertClip, Anything, 1, 3, "max min"},
      {"DequantizeLinear", convertDequantize, Anything, 2, 3,
       "axis block_size output_dtype"},
      {"Div", convertFold<divide>, Anything, 2, 2, legacy},
      {"Dropout", convertDropout, Floats, 1, 3, "is_test ratio seed", 1},
      {"Elu", convertElu, Floats, 1, 1, "alpha"},
      {"Equal", convertComparison<std::equal_to<>{}>, Anything, 2, 2, legacy},
      {"Erf", convertMath<math::ErfOp>, Floats, 1, 1},
      {"Exp", convertMath<math::ExpOp>, Floats, 1, 1},
      {"Floor", convertMath<math::FloorOp>, Floats, 1, 1},
      {"Gelu", convertGelu, Floats, 1, 1, "approximate"},
      {"Greater", convertComparison<std::greater<>{}>, Anything, 2, 2, legacy},
      {"GreaterOrEqual", convertComparison<std::greater_equal<>{}>, Anything, 2,
       2},
      {"HardSigmoid", convertHardSigmoid, Floats, 1, 1, "alpha beta"},
      {"HardSwish", convertActivation<Mode::HardSwish>, Floats, 1, 1},
      {"IsNaN", convertIsNaN, Floats, 1, 1},
      {"LeakyRelu", convertLeakyRelu, Floats, 1, 1, "alpha"},
      {"Less", convertComparison<std::less<>{}>, Anything, 2, 2, legacy},
      {"LessOrEqual", convertComparison<std::less_equal<>{}>, Anything, 2, 2},
      {"Log", convertMath<math::LogOp>, Floats, 1, 1},
      {"Max", convertFold<[](Number x, Number y) { return max(x, y); }>,
       Anything, 1, many},
      {"Mean", convertMean, Floats, 1, many},
      {"Min", convertFold<[](Number x, Number y) { return min(x, y); }>,
       Anything, 1, many},
      {"Mish", convertUnary<mish>, Floats, 1, 1},
      {"Mod", convertMod, Anything, 2, 2, "fmod"},
      {"Mul", convertWithOp<MultiplyOp, std::multiplies<>{}>, Anything, 2, 2,
       legacy},
      {"Neg", convertUnary<std::negate<>{}>, Anything, 1, 1},
      {"Not", convertNot, Anything, 1, 1},
      {"Or", convertLogic<std::bit_or<>{}>, Anything, 2, 2, legacy},
      {"PRelu", convertPRelu, Anything, 2, 2},
      {"Pow", convertPow, Anything, 2, 2, "broadcast"},
      {"QuantizeLinear", convertQuantize, Anything, 2, 3,
       "axis block_size output_dtype precision saturate"},
      {"Reciprocal", convertUnary<[](Number x) { return 1 / x; }>, Floats, 1,
       1},
      {"Relu", convertRelu, Anything, 1, 1},
      {"Round", convertMath<math::RoundEvenOp>, Floats, 1, 1},
      {"Selu", convertSelu, Floats, 1, 1, "alpha gamma"},
      {"Sigmoid", convertActivation<Mode::Logistic>, Floats, 1, 1},
      {"Sign", convertUnary<[](Number x) {
         return select(x > 0, 1, select(x < 0, -1, x));
       }>,
       Anything, 1, 1},
      {"Softplus", convertActivation<Mode::Softplus>, Floats, 1, 1},
      {"Softsign", convertUnary<[](Number x) { return x / (1 + abs(x)); }>,
       Floats, 1, 1},
      {"Sqrt", convertMath<math::SqrtOp>, Floats, 1, 1},
      {"Sub", convertFold<std::minus<>{}>, Anything, 2, 2, legacy},
      {"Sum", convertSum, Floats, 1, many},
      {"Swish", convertSwish, Floats, 1, 1, "alpha"},
      {"Tanh", convertActivation<Mode::Tanh>, Floats, 1, 1},
      {"ThresholdedRelu", convertThresholdedRelu, Floats, 1, 1, "alpha"},
      {"Where", convertWhere, Anything, 3, 3},
      {"Xor", convertLogic<std::bit_xor<>{}>, Anything, 2, 2, legacy}};
  return rules;
}

} // namespace ingot::importer
