//===- Activations.cpp - The maths of the activation modes ----------------===//

#include "Activations.h"

#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace ingot;
using enum arith::CmpFPredicate;

static Value buildExpOfNegative(ImplicitLocOpBuilder &b, Value x) {
  return math::ExpOp::create(b, arith::NegFOp::create(b, x));
}

/// An exponential that overflows gives the right limit, 0.
/// Its bound leaves room for the chips' quick exponential and reciprocal.
static Value buildLogistic(ImplicitLocOpBuilder &b, Value x) {
  constexpr auto quick = arith::FastMathFlags::afn;
  Value power = math::ExpOp::create(b, arith::NegFOp::create(b, x), quick);
  Value divisor = buildShift(b, power, 1);
  return arith::DivFOp::create(b, buildConstant(b, 1), divisor, quick);
}

/// Builds the logistic function's derivative as `e / (1 + e)^2` for
/// `e = exp(-|x|)`. Unlike `y * (1 - y)`, that keeps its precision in the
/// tails.
static Value buildLogisticSlope(ImplicitLocOpBuilder &b, Value x) {
  Value e = buildExpOfNegative(b, math::AbsFOp::create(b, x));
  Value sum = buildShift(b, e, 1);
  return buildQuotient(b, e, buildProduct(b, sum, sum));
}

/// Builds the distribution function of the standard normal distribution.
static Value buildNormalShare(ImplicitLocOpBuilder &b, Value x) {
  Value erf = math::ErfOp::create(
      b, buildScale(b, x, std::numbers::sqrt2_v<float> / 2));
  return buildShift(b, buildScale(b, erf, 0.5f), 0.5f);
}

static Value buildNormalDensity(ImplicitLocOpBuilder &b, Value x) {
  Value exponent = buildScale(b, buildProduct(b, x, x), -0.5f);
  return buildScale(b, math::ExpOp::create(b, exponent),
                    std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

static Value buildLine(ImplicitLocOpBuilder &b, Value x, float slope,
                       float offset) {
  return buildShift(b, buildScale(b, x, slope), offset);
}

static Value buildHardSigmoid(ImplicitLocOpBuilder &b, Value x, float slope,
                              float offset) {
  return buildAtLeast(b, buildAtMost(b, buildLine(b, x, slope, offset), 1), 0);
}

/// Builds `max(x, 0) + log1p(exp(-|x|))`, whose exponential cannot overflow.
static Value buildSoftplus(ImplicitLocOpBuilder &b, Value x) {
  Value excess = math::Log1pOp::create(
      b, buildExpOfNegative(b, math::AbsFOp::create(b, x)));
  return arith::AddFOp::create(b, buildAtLeast(b, x, 0), excess);
}

static Value buildPositivePower(ImplicitLocOpBuilder &b, Value base,
                                float exponent) {
  Value clamped = buildAtLeast(b, base, 0);
  if (exponent == 1)
    return clamped;
  if (exponent == 2)
    return arith::MulFOp::create(b, clamped, clamped);
  Value power = math::PowFOp::create(b, base, buildConstant(b, exponent));
  return buildIfPositive(b, base, power, clamped);
}

Value ingot::buildActivation(ImplicitLocOpBuilder &b, ActivationMode mode,
                             std::array<float, 3> coefficients, Value x) {
  auto [alpha, beta, gamma] = coefficients;
  switch (mode) {
  case ActivationMode::Identity:
    return x;
  case ActivationMode::Logistic:
    return buildLogistic(b, x);
  case ActivationMode::Tanh:
    return buildScale(b, math::TanhOp::create(b, buildScale(b, x, alpha)),
                      beta);
  case ActivationMode::Relu:
    return buildAtLeast(b, x, 0);
  case ActivationMode::Softplus:
    return buildSoftplus(b, x);
  case ActivationMode::Abs:
    return math::AbsFOp::create(b, x);
  case ActivationMode::Power:
    return buildPositivePower(b, buildLine(b, x, beta, alpha), gamma);
  case ActivationMode::ClippedRelu:
    return buildAtMost(b, buildAtLeast(b, x, 0), alpha);
  case ActivationMode::LeakyRelu:
    return buildIfPositive(b, x, x, buildScale(b, x, alpha));
  case ActivationMode::Elu:
    return buildIfPositive(b, x, x,
                           buildScale(b, math::ExpM1Op::create(b, x), alpha));
  case ActivationMode::Clamp:
    return buildAtLeast(b, buildAtMost(b, x, beta), alpha);
  case ActivationMode::Gelu:
    return buildProduct(b, x, buildNormalShare(b, x));
  case ActivationMode::Silu:
    return buildProduct(b, x, buildLogistic(b, x));
  case ActivationMode::HardSwish:
    return buildProduct(b, x, buildHardSigmoid(b, x, 1.0f / 6, 0.5f));
  case ActivationMode::HardSigmoid:
    return buildHardSigmoid(b, x, alpha, beta);
  }
  llvm_unreachable("unknown activation mode");
}

Value ingot::buildActivationGrad(ImplicitLocOpBuilder &b, ActivationMode mode,
                                 std::array<float, 3> coefficients, Value x,
                                 Value dy) {
  auto [alpha, beta, gamma] = coefficients;
  auto times = [&](Value slope) { return buildProduct(b, dy, slope); };
  auto isWithin = [&](Value value, float low, arith::CmpFPredicate below,
                      float high) -> Value {
    Value isAbove = buildComparison(b, value, OGT, low);
    return arith::AndIOp::create(b, isAbove,
                                 buildComparison(b, value, below, high));
  };
  switch (mode) {
  case ActivationMode::Identity:
    return dy;
  case ActivationMode::Logistic:
    return times(buildLogisticSlope(b, x));
  case ActivationMode::Tanh:
    return times(buildScale(b,
                            buildLogisticSlope(b, buildScale(b, x, 2 * alpha)),
                            4 * alpha * beta));
  case ActivationMode::Relu:
    return buildMasked(b, buildComparison(b, x, OGT, 0), dy);
  case ActivationMode::Softplus:
    return times(buildLogistic(b, x));
  case ActivationMode::Abs:
    return buildIfPositive(b, x, dy, arith::NegFOp::create(b, dy));
  case ActivationMode::Power: {
    Value base = buildLine(b, x, beta, alpha);
    Value gradient = times(
        buildScale(b, buildPositivePower(b, base, gamma - 1), gamma * beta));
    return buildMasked(b, buildComparison(b, base, OGT, 0), gradient);
  }
  case ActivationMode::ClippedRelu:
    return buildMasked(b, isWithin(x, 0, OLE, alpha), dy);
  case ActivationMode::LeakyRelu:
    return buildIfPositive(b, x, dy, buildScale(b, dy, alpha));
  case ActivationMode::Elu:
    return buildIfPositive(
        b, x, dy, times(buildScale(b, math::ExpOp::create(b, x), alpha)));
  case ActivationMode::Clamp:
    return buildMasked(b, isWithin(x, alpha, OLE, beta), dy);
  case ActivationMode::Gelu: {
    Value share = buildNormalShare(b, x);
    return times(
        buildSum(b, share, buildProduct(b, x, buildNormalDensity(b, x))));
  }
  case ActivationMode::Silu: {
    Value gate = buildLogistic(b, x);
    return times(
        buildSum(b, gate, buildProduct(b, x, buildLogisticSlope(b, x))));
  }
  case ActivationMode::HardSwish: {
    Value curved = times(buildLine(b, x, 1.0f / 3, 0.5f));
    Value gradient =
        arith::SelectOp::create(b, buildComparison(b, x, OGE, 3), dy, curved);
    return buildMasked(b, buildComparison(b, x, UGT, -3), gradient);
  }
  case ActivationMode::HardSigmoid: {
    Value isOnSlope = isWithin(buildLine(b, x, alpha, beta), 0, OLT, 1);
    return buildMasked(b, isOnSlope, buildScale(b, dy, alpha));
  }
  }
  llvm_unreachable("unknown activation mode");
}
