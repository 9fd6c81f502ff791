//===- Real.h - Builds floating-point IR with C++ operators ---------------===//

#ifndef INGOT_LIB_TARGET_REAL_H
#define INGOT_LIB_TARGET_REAL_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

namespace ingot {

/// An f32 or f64 value. Arithmetic on it creates operations at its builder's
/// insertion point, so that `fma(x, x, 1) * 0.5` reads like the formula. C++
/// leaves the order of operands open, which only permutes those operations.
class Real {
public:
  Real(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  mlir::Value getValue() const { return value; }

  /// Creates `Op` from this value and `rest`.
  template <typename Op, typename... Operands>
  Real apply(Operands... rest) const {
    return with(Op::create(*builder, value, like(rest).value...));
  }

  /// Creates the conversion `Op` to `type`.
  template <typename Op> Real convert(mlir::Type type) const {
    return with(Op::create(*builder, type, value));
  }

  Real with(mlir::Value other) const { return {*builder, other}; }

  /// Returns `operand` as a value of this type.
  Real like(Real operand) const { return operand; }
  Real like(double number) const {
    return with(mlir::arith::ConstantOp::create(
        *builder, builder->getFloatAttr(value.getType(), number)));
  }

  Real operator-() const { return apply<mlir::arith::NegFOp>(); }
  Real operator+(auto y) const { return apply<mlir::arith::AddFOp>(y); }
  Real operator-(auto y) const { return apply<mlir::arith::SubFOp>(y); }
  Real operator*(auto y) const { return apply<mlir::arith::MulFOp>(y); }

  // A comparison with NaN is false.
  mlir::Value operator<(auto y) const { return compare(Predicate::OLT, y); }
  mlir::Value operator>(auto y) const { return compare(Predicate::OGT, y); }
  mlir::Value equals(auto y) const { return compare(Predicate::OEQ, y); }

  /// Returns this value, except that it is `other` where `condition` holds.
  Real unless(mlir::Value condition, auto other) const {
    return with(mlir::arith::SelectOp::create(*builder, condition,
                                              like(other).value, value));
  }

private:
  using Predicate = mlir::arith::CmpFPredicate;

  mlir::Value compare(Predicate predicate, auto y) const {
    return mlir::arith::CmpFOp::create(*builder, predicate, value,
                                       like(y).value);
  }

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

inline Real abs(Real x) { return x.apply<mlir::math::AbsFOp>(); }
inline Real rint(Real x) { return x.apply<mlir::math::RoundEvenOp>(); }
inline Real copysign(Real x, Real sign) {
  return x.apply<mlir::math::CopySignOp>(sign);
}
Real fma(Real x, auto y, auto z) { return x.apply<mlir::math::FmaOp>(y, z); }

// These propagate NaN.
Real minimum(Real x, auto y) { return x.apply<mlir::arith::MinimumFOp>(y); }
Real maximum(Real x, auto y) { return x.apply<mlir::arith::MaximumFOp>(y); }

inline Real widen(Real x) {
  return x.convert<mlir::arith::ExtFOp>(x.getBuilder().getF64Type());
}
inline Real narrow(Real x) {
  return x.convert<mlir::arith::TruncFOp>(x.getBuilder().getF32Type());
}

/// Evaluates a polynomial whose coefficients start with the highest degree.
inline Real polynomial(Real x, llvm::ArrayRef<double> coefficients) {
  Real sum = x.like(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = fma(sum, x, coefficient);
  return sum;
}

/// Returns what is lost by rounding `x` to f32.
constexpr double lowPart(double x) { return x - static_cast<float>(x); }

/// Whether `op` allows an approximation.
bool isQuick(auto op) {
  return bitEnumContainsAll(op.getFastmath(), mlir::arith::FastMathFlags::afn);
}

/// Within 4 ulp, on a chip's own `exp2`, which may flush a denormal result. The
/// rounding of the exponent alone would cost about |x| ulp.
inline Real quickExp(Real x, llvm::function_ref<Real(Real)> exp2) {
  using std::numbers::ln2, std::numbers::log2e;
  Real power = x * log2e;
  Real lost = fma(x, lowPart(log2e), fma(x, log2e, -power));
  return exp2(power) * fma(lost, ln2, 1.0).unless(abs(x) > 128.0, 1.0);
}

} // namespace ingot

#endif // INGOT_LIB_TARGET_REAL_H
