//===- Activations.cpp - Reference activations and their gradients --------===//

#include "Scalars.h"

#include <numbers>

namespace ingot::harness {

namespace {
struct Activation {
  template <typename Op>
  explicit Activation(Op op)
      : mode(op.getMode()), alpha(read(op.getAlphaAttr())),
        beta(read(op.getBetaAttr())), gamma(read(op.getGammaAttr())) {}

  explicit Activation(ActivationAttr attr)
      : mode(attr.getMode()), alpha(read(nullptr)), beta(alpha), gamma(alpha) {
    if (mlir::DenseF32ArrayAttr given = attr.getCoefficients())
      for (auto [coefficient, value] :
           llvm::zip(std::array{&alpha, &beta, &gamma}, given.asArrayRef()))
        *coefficient = Bounded::exact(value);
  }

  static Bounded read(mlir::FloatAttr attr) {
    return Bounded::exact(attr ? attr.getValueAsDouble() : 1);
  }

  Bounded apply(Bounded x) const;
  Bounded differentiate(Bounded x, Bounded dy) const;

  ActivationMode mode;
  Bounded alpha, beta, gamma;
};
} // namespace

constexpr Bounded zero = {0, 0, 0}, half = {0.5, 0.5, 0.5}, one = {1, 1, 1},
                  three = {3, 3, 3};

/// Allows an exponential, an addition and a division.
constexpr double logisticUlps = 2 * elementaryUlps + 1;

static Bounded logistic(Bounded x) {
  return approximate([](double x) { return 1 / (1 + std::exp(-x)); }, x,
                     logisticUlps);
}

static double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

/// The standard normal distribution function.
static Bounded normal(Bounded x) {
  Bounded scaled = divide(x, approximate(std::sqrt, one + one));
  return half * (one + approximate(std::erf, scaled, specialUlps));
}

Bounded Activation::apply(Bounded x) const {
  switch (mode) {
  case ActivationMode::Identity:
    return x;
  case ActivationMode::Logistic:
    return logistic(x);
  case ActivationMode::Softplus:
    return approximate(softplus, x, logisticUlps);
  case ActivationMode::Tanh:
    return beta * approximate(std::tanh, alpha * x, tanhUlps);
  case ActivationMode::Relu:
    return maximum(x, zero);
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
    return x * normal(x);
  case ActivationMode::Silu:
    return x * logistic(x);
  case ActivationMode::HardSwish:
    return x * maximum(zero, minimum(one, divide(x, Bounded::exact(6)) + half));
  case ActivationMode::HardSigmoid:
    return maximum(zero, minimum(one, alpha * x + beta));
  }
  llvm_unreachable("unknown activation");
}

Bounded Activation::differentiate(Bounded x, Bounded dy) const {
  auto isWithin = [&](Bounded above, Bounded upTo) {
    return minimum(isGreater(x, above), negate(isGreater(x, upTo)));
  };
  // The factors of a product may be taken in any order.
  auto times = [&](Bounded slope) { return (dy * slope).withUlps(2); };
  switch (mode) {
  case ActivationMode::Identity:
    return dy;
  case ActivationMode::Logistic:
    return times(logistic(x) * (one - logistic(x)));
  case ActivationMode::Tanh: {
    Bounded t = approximate(std::tanh, alpha * x, tanhUlps);
    return times(alpha * beta * (one - t * t));
  }
  case ActivationMode::Relu:
    return select(isGreater(x, zero), dy, zero);
  case ActivationMode::Softplus:
    return dy * logistic(x);
  case ActivationMode::Abs:
    return select(isGreater(x, zero), dy, -dy);
  case ActivationMode::Power: {
    Bounded base = alpha + beta * x;
    Bounded power = pow(maximum(base, zero), gamma - one).withUlps(specialUlps);
    return select(isGreater(base, zero), times(gamma * beta * power), zero);
  }
  case ActivationMode::ClippedRelu:
    return select(isWithin(zero, alpha), dy, zero);
  case ActivationMode::LeakyRelu:
    return select(isGreater(x, zero), dy, dy * alpha);
  case ActivationMode::Elu:
    return select(isGreater(x, zero), dy,
                  times(alpha * approximate(std::exp, x)));
  case ActivationMode::Clamp:
    return select(isWithin(alpha, beta), dy, zero);
  case ActivationMode::Gelu: {
    double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    Bounded density = Bounded::between(peak, peak, peak) *
                      approximate(std::exp, -(x * x * half));
    return dy * (normal(x) + (x * density).withUlps(2));
  }
  case ActivationMode::Silu: {
    Bounded s = logistic(x);
    return times(s + x * s * (one - s));
  }
  case ActivationMode::HardSwish:
    return select(isNaN(x), x,
                  select(negate(isGreater(x, -three)), zero,
                         select(isGreater(three, x),
                                dy * (divide(x, three) + half), dy)));
  case ActivationMode::HardSigmoid: {
    Bounded line = alpha * x + beta;
    return select(minimum(isGreater(line, zero), isGreater(one, line)),
                  dy * alpha, zero);
  }
  }
  llvm_unreachable("unknown activation");
}

static ElementFunction getForwardFunction(Activation activation) {
  return [activation](const Bounded *x) { return activation.apply(x[0]); };
}

ElementFunction getActivationFunction(ActivationAttr attr) {
  return getForwardFunction(Activation(attr));
}

ElementFunction getActivationFunction(ActivationOp op) {
  return getForwardFunction(Activation(op));
}

ElementFunction getActivationFunction(ActivationGradOp op) {
  return [activation = Activation(op)](const Bounded *x) {
    return activation.differentiate(x[0], x[1]);
  };
}

} // namespace ingot::harness
