//===- Scalars.cpp - Reference maths on single elements -------------------===//

#include "Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

namespace ingot::harness {

ElementType getElementType(Type type) {
  return *parseElementType(llvm::to_string(getElementTypeOrSelf(type)));
}

Bounded approximate(double (*function)(double), Bounded x, double ulps) {
  return applyMonotonic(function, x).withUlps(ulps);
}

Bounded divide(Bounded x, Bounded y) {
  return (x / y).withUlps(elementaryUlps);
}

Bounded getBatchNormFactor(Bounded scale, Bounded variance, float epsilon) {
  return divide(scale,
                approximate(std::sqrt, variance + Bounded::exact(epsilon)));
}

Bounded wrapAround(Bounded x) {
  if (x.low >= INT32_MIN && x.high <= INT32_MAX)
    return x;
  return x.isExact() ? Bounded::exact(int32_t(int64_t(x.low)))
                     : Bounded{x.value, INT32_MIN, INT32_MAX};
}

Bounded addIntegers(Bounded x, Bounded y) {
  return wrapAround({x.value + y.value, x.low + y.low, x.high + y.high});
}

/// Applies `function` to two values of i32, if both are known.
template <typename Function>
static Bounded applyToBits(Function function, Bounded x, Bounded y) {
  double value = int32_t(function(int64_t(x.value), int64_t(y.value)));
  return x.isExact() && y.isExact() ? Bounded::exact(value)
                                    : Bounded{value, INT32_MIN, INT32_MAX};
}

Bounded multiplyIntegers(Bounded x, Bounded y) {
  return x.isExact() && y.isExact() ? applyToBits(std::multiplies<>(), x, y)
                                    : wrapAround(x * y);
}

/// What an op gives where it is not defined.
constexpr Bounded anyInteger = {0, INT32_MIN, INT32_MAX};

template <typename Function>
static Bounded divideIntegers(Function function, Bounded x, Bounded y) {
  bool isDefined = y.value != 0 && (x.value != INT32_MIN || y.value != -1);
  return isDefined ? applyToBits(function, x, y) : anyInteger;
}

template <typename Function>
static Bounded shift(const Bounded *x, Function function) {
  return x[1].value >= 0 && x[1].value < 32 ? applyToBits(function, x[0], x[1])
                                            : anyInteger;
}

Bounded negate(Bounded condition) { return Bounded::exact(1) - condition; }

static Bounded compare(arith::CmpFPredicate predicate, Bounded x, Bounded y) {
  using enum arith::CmpFPredicate;
  Bounded isOrdered = negate(maximum(isNaN(x), isNaN(y)));
  switch (predicate) {
  case AlwaysFalse:
    return Bounded::exact(0);
  case ORD:
    return isOrdered;
  case OEQ:
    return isEqual(x, y);
  case OGT:
    return isGreater(x, y);
  case OLT:
    return isGreater(y, x);
  case ONE:
    return minimum(isOrdered, negate(isEqual(x, y)));
  case OGE:
    return minimum(isOrdered, negate(isGreater(y, x)));
  case OLE:
    return minimum(isOrdered, negate(isGreater(x, y)));
  // Each of the others is the opposite of one above.
  case AlwaysTrue:
    return Bounded::exact(1);
  case UNO:
    return negate(isOrdered);
  case UNE:
    return negate(compare(OEQ, x, y));
  case ULE:
    return negate(compare(OGT, x, y));
  case UGE:
    return negate(compare(OLT, x, y));
  case UEQ:
    return negate(compare(ONE, x, y));
  case ULT:
    return negate(compare(OGE, x, y));
  case UGT:
    return negate(compare(OLE, x, y));
  }
  llvm_unreachable("unknown predicate");
}

static Bounded compare(arith::CmpIPredicate predicate, Bounded x, Bounded y) {
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
    for (Bounded *operand : {&x, &y})
      *operand = addIntegers(*operand, Bounded::exact(INT32_MIN));
  if (predicate == eq || predicate == ne)
    return predicate == eq ? isEqual(x, y) : negate(isEqual(x, y));
  if (llvm::is_contained({slt, ult, sge, uge}, predicate))
    std::swap(x, y);
  return llvm::is_contained({sgt, ugt, slt, ult}, predicate)
             ? isGreater(x, y)
             : negate(isGreater(x, y));
}

/// The op leaves the result undefined where i32 cannot hold it.
static Bounded truncate(Bounded x) {
  Bounded whole = applyMonotonic(std::trunc, x);
  return whole.low >= INT32_MIN && whole.high <= INT32_MAX ? whole : anyInteger;
}

/// The sum turns a negative zero, which integers do not have, into a plain one.
Bounded toFloat(Bounded x) {
  return Bounded{x.value + 0.0, x.low + 0.0, x.high + 0.0}.round(
      ElementType::F32);
}

static Bounded maxNumber(Bounded x, Bounded y) {
  return select(isNaN(x), y, select(isNaN(y), x, maximum(x, y)));
}

/// The signs of zeros and NaNs are not tracked, so they may give either sign.
static Bounded copySign(Bounded x, Bounded sign) {
  Bounded isPositive = {double(!std::signbit(sign.value)), double(sign.low > 0),
                        double(!(sign.high < 0))};
  return select(isPositive, abs(x), -abs(x));
}

static Bounded rsqrt(Bounded x) {
  Bounded result = approximate([](double x) { return 1 / std::sqrt(x); }, x);
  return x.admits(0) ? Bounded::unknown(result.value) : result;
}

// The verifier admits no other ops than these to a pointwise body.
ElementFunction getOpFunction(Operation *op) {
#define SCALAR_OP(Op, expression)                                              \
  if (isa<Op>(op))                                                             \
  return [](const Bounded *x) { return expression; }

  SCALAR_OP(arith::AddFOp, x[0] + x[1]);
  SCALAR_OP(arith::SubFOp, x[0] - x[1]);
  SCALAR_OP(arith::MulFOp, x[0] * x[1]);
  SCALAR_OP(arith::DivFOp, divide(x[0], x[1]));
  SCALAR_OP(arith::NegFOp, -x[0]);
  SCALAR_OP(arith::MaximumFOp, maximum(x[0], x[1]));
  SCALAR_OP(arith::MinimumFOp, minimum(x[0], x[1]));
  SCALAR_OP(arith::MaxNumFOp, maxNumber(x[0], x[1]));
  SCALAR_OP(arith::MinNumFOp, -maxNumber(-x[0], -x[1]));
  SCALAR_OP(arith::SelectOp, select(x[0], x[1], x[2]));
  SCALAR_OP(arith::AddIOp, addIntegers(x[0], x[1]));
  SCALAR_OP(arith::SubIOp, addIntegers(x[0], -x[1]));
  SCALAR_OP(arith::MulIOp, multiplyIntegers(x[0], x[1]));
  SCALAR_OP(arith::DivSIOp, divideIntegers(std::divides<>(), x[0], x[1]));
  SCALAR_OP(arith::RemSIOp, divideIntegers(std::modulus<>(), x[0], x[1]));
  SCALAR_OP(arith::ShLIOp, shift(x, [](int64_t a, int n) { return a << n; }));
  SCALAR_OP(arith::ShRSIOp, shift(x, [](int64_t a, int n) { return a >> n; }));
  SCALAR_OP(arith::ShRUIOp, shift(x, [](uint32_t a, int n) { return a >> n; }));
  SCALAR_OP(arith::MaxSIOp, maximum(x[0], x[1]));
  SCALAR_OP(arith::MinSIOp, minimum(x[0], x[1]));
  SCALAR_OP(arith::SIToFPOp, toFloat(x[0]));
  SCALAR_OP(arith::FPToSIOp, truncate(x[0]));
  if (op->getResult(0).getType().isInteger(32)) {
    SCALAR_OP(arith::AndIOp, applyToBits(std::bit_and<>(), x[0], x[1]));
    SCALAR_OP(arith::OrIOp, applyToBits(std::bit_or<>(), x[0], x[1]));
    SCALAR_OP(arith::XOrIOp, applyToBits(std::bit_xor<>(), x[0], x[1]));
  }
  SCALAR_OP(arith::AndIOp, minimum(x[0], x[1]));
  SCALAR_OP(arith::OrIOp, maximum(x[0], x[1]));
  SCALAR_OP(arith::XOrIOp, negate(isEqual(x[0], x[1])));
  SCALAR_OP(arith::ExtFOp, x[0]);
  SCALAR_OP(math::AbsFOp, abs(x[0]));
  SCALAR_OP(math::CopySignOp, copySign(x[0], x[1]));
  SCALAR_OP(math::FmaOp, x[0] * x[1] + x[2]);
  SCALAR_OP(math::FloorOp, applyMonotonic(std::floor, x[0]));
  SCALAR_OP(math::CeilOp, applyMonotonic(std::ceil, x[0]));
  SCALAR_OP(math::RoundEvenOp, applyMonotonic(std::nearbyint, x[0]));
  SCALAR_OP(math::SqrtOp, approximate(std::sqrt, x[0]));
  SCALAR_OP(math::RsqrtOp, rsqrt(x[0]));
  SCALAR_OP(math::ExpOp, approximate(std::exp, x[0]));
  SCALAR_OP(math::Exp2Op, approximate(std::exp2, x[0]));
  SCALAR_OP(math::ExpM1Op, approximate(std::expm1, x[0]));
  SCALAR_OP(math::LogOp, approximate(std::log, x[0]));
  SCALAR_OP(math::Log2Op, approximate(std::log2, x[0]));
  SCALAR_OP(math::Log1pOp, approximate(std::log1p, x[0]));
  SCALAR_OP(math::PowFOp, pow(x[0], x[1]).withUlps(specialUlps));
  SCALAR_OP(math::TanhOp, approximate(std::tanh, x[0], tanhUlps));
  SCALAR_OP(math::ErfOp, approximate(std::erf, x[0], specialUlps));
#undef SCALAR_OP

  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return [predicate = comparison.getPredicate()](const Bounded *x) {
      return compare(predicate, x[0], x[1]);
    };
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return [predicate = comparison.getPredicate()](const Bounded *x) {
      return compare(predicate, x[0], x[1]);
    };
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return [type = getElementType(truncation.getType())](const Bounded *x) {
      return x[0].round(type);
    };
  Attribute constant = cast<arith::ConstantOp>(op).getValue();
  double value =
      isa<FloatAttr>(constant)  ? cast<FloatAttr>(constant).getValueAsDouble()
      : isa<BoolAttr>(constant) ? cast<BoolAttr>(constant).getValue()
                                : cast<IntegerAttr>(constant).getInt();
  return [value](const Bounded *) { return Bounded::exact(value); };
}

ElementFunction getBodyFunction(PointwiseOp op) {
  // Values are numbered in the order of their definitions.
  struct Step {
    ElementFunction function;
    SmallVector<unsigned, 3> operands;
  };
  Block &body = op.getBody().front();
  DenseMap<Value, unsigned> numbers;
  for (Value argument : body.getArguments())
    numbers.try_emplace(argument, numbers.size());
  std::vector<Step> steps;
  for (Operation &scalarOp : body.without_terminator()) {
    steps.push_back(
        {getOpFunction(&scalarOp),
         llvm::map_to_vector<3>(scalarOp.getOperands(), [&](Value operand) {
           return numbers.at(operand);
         })});
    numbers.try_emplace(scalarOp.getResult(0), numbers.size());
  }

  return [steps, numInputs = body.getNumArguments(),
          result = numbers.at(body.back().getOperand(0))](const Bounded *x) {
    SmallVector<Bounded, 32> values(x, x + numInputs);
    for (const Step &step : steps) {
      Bounded operands[3];
      for (auto [operand, number] : llvm::zip(operands, step.operands))
        operand = values[number];
      values.push_back(step.function(operands));
    }
    return values[result];
  };
}

} // namespace ingot::harness
