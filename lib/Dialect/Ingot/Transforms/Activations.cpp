//===- Activations.cpp - The maths of the activation modes ----------------===//

#include "Activations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

static Value buildConstant(ImplicitLocOpBuilder &b, float value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

Value ingot::buildShift(ImplicitLocOpBuilder &b, Value x, float addend) {
  if (addend == 0)
    return x;
  return arith::AddFOp::create(b, x, buildConstant(b, addend));
}

static Value buildScale(ImplicitLocOpBuilder &b, Value x, float factor) {
  if (factor == 1)
    return x;
  return arith::MulFOp::create(b, x, buildConstant(b, factor));
}

// Unlike maxnumf and minnumf, these two keep a NaN.
static Value buildAtLeast(ImplicitLocOpBuilder &b, Value x, float bound) {
  return arith::MaximumFOp::create(b, x, buildConstant(b, bound));
}

static Value buildAtMost(ImplicitLocOpBuilder &b, Value x, float bound) {
  return arith::MinimumFOp::create(b, x, buildConstant(b, bound));
}

/// Builds `x > 0 ? positive : otherwise`. A NaN takes the second branch.
static Value buildIfPositive(ImplicitLocOpBuilder &b, Value x, Value positive,
                             Value otherwise) {
  if (positive == otherwise)
    return positive;
  Value isPositive = arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, x,
                                           buildConstant(b, 0));
  return arith::SelectOp::create(b, isPositive, positive, otherwise);
}

static Value buildExpOfNegative(ImplicitLocOpBuilder &b, Value x) {
  return math::ExpOp::create(b, arith::NegFOp::create(b, x));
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
  case ActivationMode::Logistic: {
    // An exponential that overflows gives the right limit, 0.
    Value divisor = buildShift(b, buildExpOfNegative(b, x), 1);
    return arith::DivFOp::create(b, buildConstant(b, 1), divisor);
  }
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
    return buildPositivePower(b, buildShift(b, buildScale(b, x, beta), alpha),
                              gamma);
  case ActivationMode::ClippedRelu:
    return buildAtMost(b, buildAtLeast(b, x, 0), alpha);
  case ActivationMode::LeakyRelu:
    return buildIfPositive(b, x, x, buildScale(b, x, alpha));
  case ActivationMode::Elu:
    return buildIfPositive(b, x, x,
                           buildScale(b, math::ExpM1Op::create(b, x), alpha));
  case ActivationMode::Clamp:
    return buildAtLeast(b, buildAtMost(b, x, beta), alpha);
  }
  llvm_unreachable("unknown activation mode");
}
