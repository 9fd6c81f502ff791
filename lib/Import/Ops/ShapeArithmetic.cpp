//===- ShapeArithmetic.cpp - Computes with shapes -------------------------===//
//
// Exporters compute shapes with ordinary ops on the result of Shape. These are
// evaluated here, in terms of the run-time sizes, and so leave no kernel.
//
//===----------------------------------------------------------------------===//

#include "../Node.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

using MaybeScalar = std::optional<Scalar>;

/// Returns a small number that makes each of `factors` a whole one.
static std::optional<int64_t> findDenominator(ArrayRef<double> factors) {
  for (int64_t denominator = 1; denominator <= 1024; ++denominator)
    if (llvm::all_of(factors, [&](double factor) {
          double scaled = std::abs(factor) * double(denominator);
          return (factor == 0 || (scaled >= 1 && scaled <= INT32_MAX)) &&
                 std::abs(scaled - std::round(scaled)) < 1e-9;
        }))
      return denominator;
  return std::nullopt;
}

static AffineExpr getNumerator(Scalar x, int64_t denominator) {
  return x.size * std::lround(x.factor * double(denominator));
}

/// Rounds a size that was scaled as a float, if the factor is a small fraction.
static MaybeScalar roundSize(Scalar x, bool roundsUp) {
  std::optional<int64_t> denominator = findDenominator(x.factor);
  if (!denominator)
    return std::nullopt;
  return Scalar{(getNumerator(x, *denominator) + roundsUp * (*denominator - 1))
                    .floorDiv(*denominator)};
}

static bool isComparison(StringRef op) {
  return op == "Equal" || op.starts_with("Less") || op.starts_with("Greater");
}

/// Returns null for what is unknown.
static AffineExpr compare(Node &node, StringRef op, AffineExpr x,
                          AffineExpr y) {
  const Sizes &sizes = node.getSizes();
  if (op.starts_with("Greater"))
    std::swap(x, y);
  bool isBelow = sizes.isAtMost(x + 1, y), isAbove = sizes.isAtMost(y + 1, x);
  bool holds = isBelow, fails = sizes.isAtMost(y, x);
  if (op == "Equal")
    std::tie(holds, fails) = std::pair(areEqual(x, y), isBelow || isAbove);
  else if (op.ends_with("OrEqual"))
    std::tie(holds, fails) = std::pair(sizes.isAtMost(x, y), isAbove);
  return holds || fails ? node.size(holds) : nullptr;
}

static AffineExpr divide(Node &node, AffineExpr x, AffineExpr y) {
  const Sizes &sizes = node.getSizes();
  if (sizes.getLeast(y) < 1 || !llvm::isInt<63>(getConstant(x).value_or(0)))
    return nullptr;
  if (!getConstant(y)) {
    auto [quotient, rest] = cancelFactors(x, y, node.getContext());
    return rest == 1 ? quotient : nullptr;
  }
  // The quotient is rounded towards zero.
  if (sizes.getLeast(x) >= 0)
    return x.floorDiv(y);
  return sizes.getLeast(-x) >= 0 ? -(-x).floorDiv(y) : nullptr;
}

static AffineExpr evaluateIntegers(Node &node, StringRef op, AffineExpr x,
                                   AffineExpr y) {
  const Sizes &sizes = node.getSizes();
  if (op == "Add")
    return x + y;
  if (op == "Sub")
    return x - y;
  if (op == "Mul")
    return x * y;
  if (op == "Neg")
    return -x;
  if (op == "Div")
    return divide(node, x, y);
  if (op == "Mod" && getConstant(y) > 0 &&
      (!node.getInt("fmod", 0) || sizes.getLeast(x) >= 0))
    return x % y;
  if (op == "Abs")
    y = -x;
  if (llvm::is_contained({"Min", "Max", "Abs"}, op) &&
      (sizes.isAtMost(x, y) || sizes.isAtMost(y, x)))
    return sizes.isAtMost(x, y) == (op == "Min") ? x : y;
  if (isComparison(op))
    return compare(node, op, x, y);
  if (!getConstant(x) || !getConstant(y))
    return nullptr;
  bool first = x != 0, second = y != 0;
  return llvm::StringSwitch<AffineExpr>(op)
      .Case("And", node.size(first && second))
      .Case("Not", node.size(!first))
      .Case("Or", node.size(first || second))
      .Case("Xor", node.size(first != second))
      .Default(nullptr);
}

static MaybeScalar evaluateNumbers(Node &node, StringRef op, double x, double y,
                                   Type element) {
  bool hasNaN = std::isunordered(x, y);
  auto result = llvm::StringSwitch<std::optional<double>>(op)
                    .Case("Abs", std::abs(x))
                    .Case("Add", x + y)
                    .Cases({"Cast", "CastLike"}, x)
                    .Case("Ceil", std::ceil(x))
                    .Case("Div", x / y)
                    .Case("Equal", x == y)
                    .Case("Floor", std::floor(x))
                    .Case("Greater", x > y)
                    .Case("GreaterOrEqual", x >= y)
                    .Case("Less", x < y)
                    .Case("LessOrEqual", x <= y)
                    .Case("Max", hasNaN ? NAN : std::max(x, y))
                    .Case("Min", hasNaN ? NAN : std::min(x, y))
                    .Case("Mul", x * y)
                    .Case("Neg", -x)
                    .Case("Pow", std::pow(x, y))
                    .Case("Reciprocal", 1 / x)
                    .Case("Round", std::nearbyint(x))
                    .Case("Sign", x > 0   ? 1
                                  : x < 0 ? -1
                                          : x)
                    .Case("Sqrt", std::sqrt(x))
                    .Case("Sub", x - y)
                    .Default(std::nullopt);
  if (op == "Mod" && node.getInt("fmod", 0))
    result = std::fmod(x, y);
  return result ? MaybeScalar(Scalar::get(*result, element)) : std::nullopt;
}

/// Evaluates an op that commutes with scaling, on the numerators of fractions.
static MaybeScalar evaluateFractions(Node &node, StringRef op, Scalar x,
                                     Scalar y) {
  std::optional<int64_t> denominator = findDenominator({x.factor, y.factor});
  if (!denominator)
    return std::nullopt;
  AffineExpr result = evaluateIntegers(node, op, getNumerator(x, *denominator),
                                       getNumerator(y, *denominator));
  if (!result)
    return std::nullopt;
  return Scalar{simplifySize(result),
                isComparison(op) ? 1 : 1 / double(*denominator)};
}

static MaybeScalar evaluateFloats(Node &node, StringRef op, Scalar x, Scalar y,
                                  Type element) {
  if (x.getNumber() && y.getNumber())
    return evaluateNumbers(node, op, *x.getNumber(), *y.getNumber(), element);
  if (op == "Mul")
    return Scalar{x.size * y.size, x.factor * y.factor};
  if (op == "Div" && y.getNumber())
    return Scalar{x.size, x.factor / *y.getNumber()};
  if (op == "Floor" || op == "Ceil")
    return roundSize(x, op == "Ceil");
  if (op.starts_with("Cast") && isa<FloatType>(element))
    return x;
  if (op.starts_with("Cast") && !element.isInteger(1) && x.factor > 0 &&
      node.getSizes().getLeast(x.size) >= 0)
    return roundSize(x, /*roundsUp=*/false);
  if (isComparison(op) ||
      llvm::is_contained({"Abs", "Add", "Max", "Min", "Neg", "Sub"}, op))
    return evaluateFractions(node, op, x, y);
  return std::nullopt;
}

static MaybeScalar evaluatePair(Node &node, StringRef op, Scalar x, Scalar y,
                                Type element) {
  if (op.starts_with("Cast") && !node[0].isFloat() && element.isInteger() &&
      !element.isInteger(1))
    return x;
  if (node[0].isFloat() || op.starts_with("Cast"))
    return evaluateFloats(node, op, x, y, element);
  AffineExpr size = evaluateIntegers(node, op, x.size, y.size);
  // MLIR leaves constants that overflow unfolded.
  if (!size ||
      (getConstant(x.size) && getConstant(y.size) && !getConstant(size)))
    return std::nullopt;
  return Scalar{simplifySize(size)};
}

/// `x` has an element of each input that is not left out.
static MaybeScalar evaluateElement(Node &node, ArrayRef<Scalar> x,
                                   Type element) {
  StringRef op = node.getOpType();
  if (op == "Where") {
    std::optional<double> condition = x[0].getNumber();
    return condition ? MaybeScalar(x[*condition != 0 ? 1 : 2]) : std::nullopt;
  }
  if (x.size() == 1)
    return evaluatePair(node, op, x[0], x[0], element);
  MaybeScalar result = x[0];
  for (size_t index = 1; result && index < x.size(); ++index) {
    StringRef step = op == "Sum"             ? "Add"
                     : op != "Clip"          ? op
                     : index == 1 && node[1] ? "Max"
                                             : "Min";
    result = evaluatePair(node, step, *result, x[index], element);
  }
  return result;
}

/// Returns null for the types whose overflow only kernels model.
static Type getResultType(Node &node, ArrayRef<Tensor> inputs) {
  StringRef op = node.getOpType();
  Type element = inputs.back().element;
  if (op == "Cast")
    element = node.getElementType("to").value_or(Type());
  else if (op == "Pow")
    element = node[0].element;
  else if (isComparison(op))
    element = node.getI1Type();
  else if (op != "CastLike" && op != "Where" &&
           !llvm::all_equal(
               llvm::map_range(inputs, std::mem_fn(&Tensor::element))))
    return nullptr;
  bool isExact =
      element &&
      (element.isSignlessInteger(64) || element.isSignlessInteger(32) ||
       element.isInteger(1) || (element.isFloat() && !element.isFloat(8)));
  return isExact ? element : nullptr;
}

Tensor evaluate(Node &node) {
  StringRef op = node.getOpType();
  auto inputs = llvm::filter_to_vector<3>(
      node.getInputs(), [](const Tensor &input) { return bool(input); });
  if (inputs.empty())
    return {};
  Type element = getResultType(node, inputs);
  if (op == "CastLike")
    inputs.pop_back();
  if (!element || node.has("axis") ||
      llvm::any_of(inputs,
                   [](const Tensor &input) { return input.known.empty(); }))
    return {};
  // Only one operand may have several elements, or all the same shape.
  const Tensor *widest = &inputs.front();
  for (const Tensor &input : inputs)
    if (input.getRank() > widest->getRank() || countIfSmall(widest->shape) == 1)
      widest = input.getRank() >= widest->getRank() ? &input : widest;
  size_t count = 1;
  for (const Tensor &input : inputs) {
    if (input.shape != widest->shape && countIfSmall(input.shape) != 1)
      return {};
    count = std::max(count, input.known.size());
  }

  Tensor result{element, widest->shape};
  for (size_t index = 0; index < count; ++index) {
    MaybeScalar scalar = evaluateElement(
        node,
        llvm::map_to_vector(
            inputs, [&](const Tensor &x) { return x.at(int64_t(index)); }),
        result.element);
    if (!scalar || (result.element.isInteger(32) &&
                    !llvm::isInt<32>(getConstant(scalar->size).value_or(0))))
      return {};
    result.known.push_back(*scalar);
  }
  return result;
}

static Result convertShape(Node &node) {
  Shape shape = node[0].shape;
  int64_t rank = std::ssize(shape);
  auto locate = [&](int64_t place) {
    return std::clamp<int64_t>(place < 0 ? place + rank : place, 0, rank);
  };
  return node.list(ArrayRef(shape)
                       .take_front(locate(node.getInt("end", rank)))
                       .drop_front(std::min(locate(node.getInt("start", 0)),
                                            locate(node.getInt("end", rank)))));
}

static Result convertSize(Node &node) {
  return node.reshape(node.list(node.count(node[0].shape)), {});
}

static Result convertConstant(Node &node) {
  for (StringRef name :
       {"value", "value_float", "value_floats", "value_int", "value_ints"})
    if (node.has(name))
      return node.getTensor(name);
  return node.error() << "has no value";
}

static Result convertConstantOfShape(Node &node) {
  IMPORT_LET(shape, node.getKnownSizes(0, "input"));
  if (!node.has("value"))
    return node.fill(node.getF32Type(), shape, 0);
  IMPORT_LET(value, node.getTensor("value"));
  if (!value.isSplat())
    return node.error() << "'value' must have one element";
  return node.reshape(value, shape);
}

static Result convertRange(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  for (size_t index : {0, 1, 2})
    if (countIfSmall(node[index].shape) != 1)
      return node.error() << "takes three scalars";
  IMPORT_LET(steps, node.getKnownFloats(2, "delta"));
  double step = steps.front();
  if (!(std::abs(step) > 0) || std::abs(step) > double(maxElements))
    return node.error() << "'delta' is 0 or too large";

  Tensor result{node[0].element};
  AffineExpr length;
  if (result.isFloat()) {
    IMPORT_LET(start, node.getKnownFloats(0, "start"));
    IMPORT_LET(limit, node.getKnownFloats(1, "limit"));
    length = Scalar::get(std::ceil((limit.front() - start.front()) / step),
                         node.getI64Type())
                 .size;
  } else {
    IMPORT_LET(start, node.getKnownSizes(0, "start"));
    IMPORT_LET(limit, node.getKnownSizes(1, "limit"));
    for (AffineExpr end : {start.front(), limit.front()})
      if (end == maxElements || end == -maxElements)
        return node.error() << "'start' and 'limit' must be less than 2^"
                            << llvm::Log2_64(maxElements) << " in magnitude";
    AffineExpr distance = (limit.front() - start.front()) * (step < 0 ? -1 : 1);
    auto stride = int64_t(std::abs(step));
    length = simplifySize((distance + stride - 1).floorDiv(stride));
  }
  result.shape = {getConstant(length).value_or(0) < 0 ? node.size(0) : length};

  std::optional<int64_t> count = countIfSmall(result.shape);
  Scalar start = node[0].at(0);
  if (!count) {
    if (!result.isFloat() && !(node.checkFitsDevice(step) &&
                               node.checkFitsDevice(node.getSizes().getLeast(
                                   start.size + (length - 1) * int64_t(step)))))
      return failure();
    return node.map(
        result.element, {node.iota(length), node.reshape(node[0], {})},
        [&](Numbers x) {
          return x[1] + (x[1].isFloat() ? x[0].toFloat() : x[0]) * step;
        });
  }
  for (int64_t index : llvm::seq(*count))
    result.known.push_back(
        result.isFloat()
            ? Scalar::get(*start.getNumber() + double(index) * step,
                          result.element)
            : Scalar{start.size + index * int64_t(step)});
  return result;
}

ArrayRef<Rule> getShapeRules() {
  using enum Rule::Takes;
  static constexpr Rule rules[] = {
      {"Constant", convertConstant, Anything, 0, 0,
       "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", convertConstantOfShape, Anything, 1, 1, "value", 0},
      {"Identity", [](Node &node) -> Result { return node[0]; }, Anything, 1,
       1},
      {"If", nullptr, Anything, 1, 1, "else_branch then_branch", 0},
      {"Range", convertRange, Anything, 3, 3, "stash_type", 0},
      {"Shape", convertShape, Anything, 1, 1, "end start"},
      {"Size", convertSize, Anything, 1, 1}};
  return rules;
}

} // namespace ingot::importer
