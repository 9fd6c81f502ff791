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
  double value = 0;
  if (auto number = dyn_cast<FloatAttr>(op.getValue()))
    value = number.getValueAsDouble();
  else if (auto flag = dyn_cast<BoolAttr>(op.getValue()))
    value = flag.getValue();
  else if (auto integer = dyn_cast<IntegerAttr>(op.getValue()))
    value = integer.getValue().signedRoundToDouble();
  return [value](const double *) { return value; };
}

static ScalarFunction getFloatComparison(arith::CmpFOp op) {
  return [predicate = op.getPredicate()](const double *x) {
    return arith::applyCmpPredicate(predicate, APFloat(x[0]), APFloat(x[1]));
  };
}

static ScalarFunction getIntegerComparison(arith::CmpIOp op) {
  return [predicate = op.getPredicate()](const double *x) {
    auto get = [](double value) {
      return APInt(32, static_cast<int64_t>(value), /*isSigned=*/true);
    };
    return arith::applyCmpPredicate(predicate, get(x[0]), get(x[1]));
  };
}

static ScalarFunction getRoundingFunction(arith::TruncFOp op) {
  if (op.getType().isF16())
    return [](const double *x) { return decodeF16(encodeF16(float(x[0]))); };
  return [](const double *x) { return decodeBF16(encodeBF16(float(x[0]))); };
}

/// The op leaves a value out of range undefined, but the host must not trap.
static int32_t truncateToInteger(double value) {
  if (std::isnan(value))
    return 0;
  return static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

/// IEEE 754's maximum: NaN wins, and -0 is less than +0.
static float maximum(float a, float b) {
  if (std::isnan(a) || a > b)
    return a;
  return a == b && std::signbit(b) ? a : b;
}

ScalarFunction ingot::getScalarFunction(Operation *op) {
// Integers are computed in 64 bits, and wrap around on the way to `Result`.
#define SCALAR_OP(Op, Operand, Result, expression)                             \
  if (isa<Op>(op))                                                             \
  return [count = op->getNumOperands()](const double *operands) {              \
    Operand x[3] = {};                                                         \
    std::copy_n(operands, count, x);                                           \
    return static_cast<Result>(expression);                                    \
  }
#define FLOAT_OP(Op, expression) SCALAR_OP(Op, float, float, expression)
#define INTEGER_OP(Op, expression) SCALAR_OP(Op, int64_t, int32_t, expression)

  FLOAT_OP(arith::AddFOp, x[0] + x[1]);
  FLOAT_OP(arith::SubFOp, x[0] - x[1]);
  FLOAT_OP(arith::MulFOp, x[0] * x[1]);
  FLOAT_OP(arith::DivFOp, x[0] / x[1]);
  FLOAT_OP(arith::NegFOp, -x[0]);
  FLOAT_OP(arith::MaximumFOp, maximum(x[0], x[1]));
  FLOAT_OP(arith::MinimumFOp, -maximum(-x[0], -x[1]));
  FLOAT_OP(arith::MaxNumFOp, std::fmax(x[0], x[1]));
  FLOAT_OP(arith::MinNumFOp, std::fmin(x[0], x[1]));
  FLOAT_OP(arith::ExtFOp, x[0]);
  FLOAT_OP(math::AbsFOp, std::fabs(x[0]));
  FLOAT_OP(math::CopySignOp, std::copysign(x[0], x[1]));
  FLOAT_OP(math::FmaOp, std::fma(x[0], x[1], x[2]));
  FLOAT_OP(math::FloorOp, std::floor(x[0]));
  FLOAT_OP(math::CeilOp, std::ceil(x[0]));
  FLOAT_OP(math::RoundEvenOp, std::nearbyint(x[0]));
  FLOAT_OP(math::SqrtOp, std::sqrt(x[0]));
  FLOAT_OP(math::RsqrtOp, 1 / std::sqrt(double(x[0])));
  FLOAT_OP(math::ExpOp, std::exp(x[0]));
  FLOAT_OP(math::Exp2Op, std::exp2(x[0]));
  FLOAT_OP(math::ExpM1Op, std::expm1(x[0]));
  FLOAT_OP(math::LogOp, std::log(x[0]));
  FLOAT_OP(math::Log2Op, std::log2(x[0]));
  FLOAT_OP(math::Log1pOp, std::log1p(x[0]));
  FLOAT_OP(math::PowFOp, std::pow(x[0], x[1]));
  FLOAT_OP(math::TanhOp, std::tanh(x[0]));
  FLOAT_OP(math::ErfOp, std::erf(x[0]));
  INTEGER_OP(arith::AddIOp, x[0] + x[1]);
  INTEGER_OP(arith::SubIOp, x[0] - x[1]);
  INTEGER_OP(arith::MulIOp, x[0] * x[1]);
  // The host must not trap where an op is undefined.
  INTEGER_OP(arith::DivSIOp, x[1] == 0 ? 0 : x[0] / x[1]);
  INTEGER_OP(arith::RemSIOp, x[1] == 0 ? 0 : x[0] % x[1]);
  INTEGER_OP(arith::ShLIOp, x[0] << (x[1] & 31));
  INTEGER_OP(arith::ShRUIOp, uint32_t(x[0]) >> (x[1] & 31));
  INTEGER_OP(arith::ShRSIOp, x[0] >> (x[1] & 31));
  INTEGER_OP(arith::MaxSIOp, std::max(x[0], x[1]));
  INTEGER_OP(arith::MinSIOp, std::min(x[0], x[1]));
  INTEGER_OP(arith::AndIOp, x[0] & x[1]);
  INTEGER_OP(arith::OrIOp, x[0] | x[1]);
  INTEGER_OP(arith::XOrIOp, x[0] ^ x[1]);
  SCALAR_OP(arith::SelectOp, double, double, x[0] != 0 ? x[1] : x[2]);
  SCALAR_OP(arith::SIToFPOp, double, float, x[0]);
  SCALAR_OP(arith::FPToSIOp, double, int32_t, truncateToInteger(x[0]));
#undef INTEGER_OP
#undef FLOAT_OP
#undef SCALAR_OP

  return TypeSwitch<Operation *, ScalarFunction>(op)
      .Case<arith::ConstantOp>(getConstantFunction)
      .Case<arith::CmpFOp>(getFloatComparison)
      .Case<arith::CmpIOp>(getIntegerComparison)
      .Case<arith::TruncFOp>(getRoundingFunction)
      .Default([](Operation *) { return nullptr; });
}
