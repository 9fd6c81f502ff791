//===- ScalarOps.cpp - The ops that a pointwise body may hold -------------===//

#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace ingot;

uint16_t ingot::encodeF16(float value) {
  return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
}

float ingot::decodeF16(uint16_t bits) { return std::bit_cast<_Float16>(bits); }

uint16_t ingot::encodeBF16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  // Rounding could carry a NaN's payload into infinity, or beyond.
  if (std::isnan(value))
    return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

float ingot::decodeBF16(uint16_t bits) {
  return std::bit_cast<float>(uint32_t(bits) << 16);
}

static ScalarFunction getConstantFunction(arith::ConstantOp op) {
  float value = 0;
  if (auto number = dyn_cast<FloatAttr>(op.getValue()))
    value = number.getValueAsDouble();
  else if (auto flag = dyn_cast<BoolAttr>(op.getValue()))
    value = flag.getValue();
  return [value](const float *) { return value; };
}

static ScalarFunction getComparisonFunction(arith::CmpFOp op) {
  return [predicate = op.getPredicate()](const float *x) {
    return arith::applyCmpPredicate(predicate, APFloat(x[0]), APFloat(x[1]));
  };
}

static ScalarFunction getRoundingFunction(arith::TruncFOp op) {
  if (op.getType().isF16())
    return [](const float *x) { return decodeF16(encodeF16(x[0])); };
  return [](const float *x) { return decodeBF16(encodeBF16(x[0])); };
}

/// IEEE 754's maximum: NaN wins, and -0 is less than +0.
static float maximum(float a, float b) {
  if (std::isnan(a) || a > b)
    return a;
  return a == b && std::signbit(b) ? a : b;
}

ScalarFunction ingot::getScalarFunction(Operation *op) {
#define SCALAR_OP(Op, expression)                                              \
  if (isa<Op>(op))                                                             \
  return [](const float *x) -> float { return expression; }

  SCALAR_OP(arith::AddFOp, x[0] + x[1]);
  SCALAR_OP(arith::SubFOp, x[0] - x[1]);
  SCALAR_OP(arith::MulFOp, x[0] * x[1]);
  SCALAR_OP(arith::DivFOp, x[0] / x[1]);
  SCALAR_OP(arith::NegFOp, -x[0]);
  SCALAR_OP(arith::MaximumFOp, maximum(x[0], x[1]));
  SCALAR_OP(arith::MinimumFOp, -maximum(-x[0], -x[1]));
  SCALAR_OP(arith::MaxNumFOp, std::fmax(x[0], x[1]));
  SCALAR_OP(arith::MinNumFOp, std::fmin(x[0], x[1]));
  SCALAR_OP(arith::SelectOp, x[0] != 0 ? x[1] : x[2]);
  SCALAR_OP(arith::AndIOp, x[0] != 0 && x[1] != 0);
  SCALAR_OP(arith::OrIOp, x[0] != 0 || x[1] != 0);
  SCALAR_OP(arith::XOrIOp, x[0] != x[1]);
  SCALAR_OP(arith::ExtFOp, x[0]);
  SCALAR_OP(math::AbsFOp, std::fabs(x[0]));
  SCALAR_OP(math::CopySignOp, std::copysign(x[0], x[1]));
  SCALAR_OP(math::FmaOp, std::fma(x[0], x[1], x[2]));
  SCALAR_OP(math::FloorOp, std::floor(x[0]));
  SCALAR_OP(math::CeilOp, std::ceil(x[0]));
  SCALAR_OP(math::RoundEvenOp, std::nearbyint(x[0]));
  SCALAR_OP(math::SqrtOp, std::sqrt(x[0]));
  SCALAR_OP(math::RsqrtOp, 1 / std::sqrt(double(x[0])));
  SCALAR_OP(math::ExpOp, std::exp(x[0]));
  SCALAR_OP(math::Exp2Op, std::exp2(x[0]));
  SCALAR_OP(math::ExpM1Op, std::expm1(x[0]));
  SCALAR_OP(math::LogOp, std::log(x[0]));
  SCALAR_OP(math::Log2Op, std::log2(x[0]));
  SCALAR_OP(math::Log1pOp, std::log1p(x[0]));
  SCALAR_OP(math::PowFOp, std::pow(x[0], x[1]));
  SCALAR_OP(math::TanhOp, std::tanh(x[0]));
  SCALAR_OP(math::ErfOp, std::erf(x[0]));
#undef SCALAR_OP

  return TypeSwitch<Operation *, ScalarFunction>(op)
      .Case<arith::ConstantOp>(getConstantFunction)
      .Case<arith::CmpFOp>(getComparisonFunction)
      .Case<arith::TruncFOp>(getRoundingFunction)
      .Default([](Operation *) { return nullptr; });
}
