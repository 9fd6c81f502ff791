//===- Number.h - Writes scalar bodies as formulas ------------------------===//

#ifndef INGOT_LIB_IMPORT_NUMBER_H
#define INGOT_LIB_IMPORT_NUMBER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace ingot::importer {

/// An f32, an i32 or a condition in a pointwise body, or a literal that takes
/// the type of the other operand. Operators build the op for their type.
class Number {
public:
  Number(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  Number(double literal) : literal(literal) {}

  mlir::Value getValue() const { return value; }
  bool isFloat() const { return value.getType().isF32(); }

  template <typename Op, typename... Args> Number build(Args... args) const {
    return {*builder, Op::create(*builder, args...)};
  }
  template <typename Op> Number apply() const { return build<Op>(value); }

  Number toFloat() const {
    return isFloat()
               ? *this
               : build<mlir::arith::SIToFPOp>(builder->getF32Type(), value);
  }
  /// Rounds a float towards zero.
  Number toInteger() const {
    return isFloat()
               ? build<mlir::arith::FPToSIOp>(builder->getI32Type(), value)
               : *this;
  }
  /// Turns a condition into 0 or 1.
  Number toBoolean() const {
    return select(*this, constant(1, builder->getI32Type()), 0);
  }

  template <typename FloatOp, typename IntegerOp = FloatOp>
  static Number combine(Number x, Number y) {
    match(x, y);
    return x.isFloat() ? x.build<FloatOp>(x.value, y.value)
                       : x.build<IntegerOp>(x.value, y.value);
  }

  friend Number select(Number condition, Number x, Number y) {
    match(x, y);
    return x.build<mlir::arith::SelectOp>(condition.value, x.value, y.value);
  }

#define ARITHMETIC(name, FloatOp, IntegerOp)                                   \
  friend Number name(Number x, Number y) {                                     \
    return combine<mlir::arith::FloatOp, mlir::arith::IntegerOp>(x, y);        \
  }
  ARITHMETIC(operator+, AddFOp, AddIOp)
  ARITHMETIC(operator-, SubFOp, SubIOp)
  ARITHMETIC(operator*, MulFOp, MulIOp)
  ARITHMETIC(operator/, DivFOp, DivSIOp)
  ARITHMETIC(operator&, AndIOp, AndIOp)
  ARITHMETIC(operator|, OrIOp, OrIOp)
  ARITHMETIC(operator^, XOrIOp, XOrIOp)
  ARITHMETIC(max, MaximumFOp, MaxSIOp)
  ARITHMETIC(min, MinimumFOp, MinSIOp)
#undef ARITHMETIC

#define COMPARISON(name, floatPredicate, integerPredicate)                     \
  friend Number name(Number x, Number y) {                                     \
    return compare(mlir::arith::CmpFPredicate::floatPredicate,                 \
                   mlir::arith::CmpIPredicate::integerPredicate, x, y);        \
  }
  COMPARISON(operator==, OEQ, eq)
  COMPARISON(operator!=, UNE, ne)
  COMPARISON(operator<, OLT, slt)
  COMPARISON(operator<=, OLE, sle)
  COMPARISON(operator>, OGT, sgt)
  COMPARISON(operator>=, OGE, sge)
#undef COMPARISON

  friend Number operator-(Number x) {
    return x.isFloat() ? x.apply<mlir::arith::NegFOp>() : 0 - x;
  }
  friend Number abs(Number x) {
    return x.isFloat() ? x.apply<mlir::math::AbsFOp>() : max(x, -x);
  }
  friend Number exp(Number x) { return x.apply<mlir::math::ExpOp>(); }
  friend Number expm1(Number x) { return x.apply<mlir::math::ExpM1Op>(); }
  friend Number log(Number x) { return x.apply<mlir::math::LogOp>(); }
  friend Number sqrt(Number x) { return x.apply<mlir::math::SqrtOp>(); }
  friend Number floor(Number x) { return x.apply<mlir::math::FloorOp>(); }
  friend Number round(Number x) { return x.apply<mlir::math::RoundEvenOp>(); }
  friend Number pow(Number x, Number y) {
    return combine<mlir::math::PowFOp>(x, y);
  }

private:
  Number constant(double number, mlir::Type type) const {
    return build<mlir::arith::ConstantOp>(
        type.isF32() ? mlir::TypedAttr(builder->getF32FloatAttr(float(number)))
                     : builder->getI32IntegerAttr(int32_t(number)));
  }
  static void match(Number &x, Number &y) {
    if (!x.value)
      x = y.constant(x.literal, y.value.getType());
    if (!y.value)
      y = x.constant(y.literal, x.value.getType());
  }
  static Number compare(mlir::arith::CmpFPredicate ofFloats,
                        mlir::arith::CmpIPredicate ofIntegers, Number x,
                        Number y) {
    match(x, y);
    return x.isFloat()
               ? x.build<mlir::arith::CmpFOp>(ofFloats, x.value, y.value)
               : x.build<mlir::arith::CmpIOp>(ofIntegers, x.value, y.value);
  }

  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
  double literal = 0;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_NUMBER_H
