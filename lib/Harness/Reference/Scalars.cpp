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

// The accuracy demanded of maths functions, in last places of f32. These are
// OpenCL's limits, to which the ROCm device libraries are written.
constexpr double elementaryUlps = 3, tanhUlps = 5, specialUlps = 16;

static Bounded approximate(double (*function)(double), Bounded x,
                           double ulps = elementaryUlps) {
  return applyMonotonic(function, x).withUlps(ulps);
}

static Bounded divide(Bounded x, Bounded y) {
  return (x / y).withUlps(elementaryUlps);
}

Bounded getBatchNormFactor(Bounded scale, Bounded variance, float epsilon) {
  return divide(scale,
                approximate(std::sqrt, variance + Bounded::exact(epsilon)));
}

static double logistic(double x) { return 1 / (1 + std::exp(-x)); }

static double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

static Bounded activate(ActivationMode mode, Bounded x, Bounded alpha,
                        Bounded beta, Bounded gamma) {
  Bounded zero = Bounded::exact(0), half = Bounded::exact(0.5),
          one = Bounded::exact(1);
  switch (mode) {
  case ActivationMode::Identity:
    return x;
  case ActivationMode::Logistic:
    return approximate(logistic, x, 2 * elementaryUlps + 1);
  case ActivationMode::Tanh:
    return beta * approximate(std::tanh, alpha * x, tanhUlps);
  case ActivationMode::Relu:
    return maximum(x, zero);
  case ActivationMode::Softplus:
    return approximate(softplus, x, 2 * elementaryUlps + 1);
  case ActivationMode::Abs:
    return abs(x);
  case ActivationMode::Power: {
    Bounded base = maximum(alpha + beta * x, zero);
    if (base.isNaN())
      return base;
    return select(isEqual(base, zero), zero,
                  pow(base, gamma).withUlps(specialUlps));
  }
  case ActivationMode::ClippedRelu:
    return minimum(alpha, maximum(x, zero));
  case ActivationMode::LeakyRelu:
    return select(isGreater(x, zero), x, alpha * x);
  case ActivationMode::Elu:
    return select(isGreater(x, zero), x, alpha * approximate(std::expm1, x));
  case ActivationMode::Clamp:
    return maximum(alpha, minimum(beta, x));
  case ActivationMode::Gelu:
    return x * half *
           (one + approximate(std::erf,
                              divide(x, approximate(std::sqrt, one + one)),
                              specialUlps));
  case ActivationMode::Silu:
    return x * activate(ActivationMode::Logistic, x, alpha, beta, gamma);
  case ActivationMode::HardSwish:
    return x * maximum(zero, minimum(one, divide(x, Bounded::exact(6)) + half));
  case ActivationMode::HardSigmoid:
    return maximum(zero, minimum(one, alpha * x + beta));
  }
  llvm_unreachable("unknown activation");
}

ElementFunction getActivationFunction(ActivationOp op) {
  auto get = [](FloatAttr attr) {
    return Bounded::exact(attr ? attr.getValueAsDouble() : 1);
  };
  return [mode = op.getMode(), alpha = get(op.getAlphaAttr()),
          beta = get(op.getBetaAttr()),
          gamma = get(op.getGammaAttr())](const Bounded *x) {
    return activate(mode, x[0], alpha, beta, gamma);
  };
}

static Bounded negate(Bounded condition) {
  return Bounded::exact(1) - condition;
}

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

static Bounded maxNumber(Bounded x, Bounded y) {
  return select(isNaN(x), y, select(isNaN(y), x, maximum(x, y)));
}

/// The signs of zeros and NaNs are not tracked, so they may give either sign.
static Bounded copySign(Bounded x, Bounded sign) {
  Bounded isPositive = {double(!std::signbit(sign.value)), double(sign.low > 0),
                        double(!(sign.high < 0))};
  return select(isPositive, abs(x), -abs(x));
}

static double rsqrt(double x) { return 1 / std::sqrt(x); }

/// The verifier admits no other ops than these to a pointwise body.
static ElementFunction getOpFunction(Operation *op) {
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
  SCALAR_OP(math::RsqrtOp, approximate(rsqrt, x[0]));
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
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return [type = getElementType(truncation.getType())](const Bounded *x) {
      return x[0].round(type);
    };
  Attribute constant = cast<arith::ConstantOp>(op).getValue();
  float value = isa<BoolAttr>(constant)
                    ? cast<BoolAttr>(constant).getValue()
                    : cast<FloatAttr>(constant).getValueAsDouble();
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
