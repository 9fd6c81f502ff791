//===- ScalarMath.h - Shorthands for building scalar maths ----------------===//

#ifndef INGOT_DIALECT_INGOT_IR_SCALARMATH_H
#define INGOT_DIALECT_INGOT_IR_SCALARMATH_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <cmath>

namespace ingot {

inline mlir::Value buildConstant(mlir::ImplicitLocOpBuilder &b, float value) {
  return mlir::arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

inline mlir::Value buildInteger(mlir::ImplicitLocOpBuilder &b, int32_t value) {
  return mlir::arith::ConstantOp::create(b, b.getI32IntegerAttr(value));
}

// These three take integers too.
inline mlir::Value buildSum(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                            mlir::Value y) {
  return mlir::ArithBuilder(b, b.getLoc()).add(x, y);
}

inline mlir::Value buildDifference(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                   mlir::Value y) {
  return mlir::ArithBuilder(b, b.getLoc()).sub(x, y);
}

inline mlir::Value buildProduct(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                mlir::Value y) {
  return mlir::ArithBuilder(b, b.getLoc()).mul(x, y);
}

inline mlir::Value buildQuotient(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                 mlir::Value y) {
  return mlir::arith::DivFOp::create(b, x, y);
}

/// Builds `x + addend`, which for 0 is `x` itself.
inline mlir::Value buildShift(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                              float addend) {
  return addend == 0 ? x : buildSum(b, x, buildConstant(b, addend));
}

inline mlir::Value buildScale(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                              float factor) {
  return factor == 1 ? x : buildProduct(b, x, buildConstant(b, factor));
}

// Unlike maxnumf and minnumf, these two keep a NaN.
inline mlir::Value buildAtLeast(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                float bound) {
  return mlir::arith::MaximumFOp::create(b, x, buildConstant(b, bound));
}

inline mlir::Value buildAtMost(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                               float bound) {
  return mlir::arith::MinimumFOp::create(b, x, buildConstant(b, bound));
}

inline mlir::Value buildComparison(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                   mlir::arith::CmpFPredicate predicate,
                                   float bound) {
  return mlir::arith::CmpFOp::create(b, predicate, x, buildConstant(b, bound));
}

/// Builds `condition ? x : 0`, which unlike a product hides an infinite `x`.
inline mlir::Value buildMasked(mlir::ImplicitLocOpBuilder &b,
                               mlir::Value condition, mlir::Value x) {
  return mlir::arith::SelectOp::create(b, condition, x, buildConstant(b, 0));
}

/// Builds `x > 0 ? positive : otherwise`. A NaN takes the second branch.
inline mlir::Value buildIfPositive(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                   mlir::Value positive,
                                   mlir::Value otherwise) {
  if (positive == otherwise)
    return positive;
  return mlir::arith::SelectOp::create(
      b, buildComparison(b, x, mlir::arith::CmpFPredicate::OGT, 0), positive,
      otherwise);
}

inline mlir::Value buildIsNonZero(mlir::ImplicitLocOpBuilder &b,
                                  mlir::Value integer) {
  return mlir::arith::CmpIOp::create(b, mlir::arith::CmpIPredicate::ne, integer,
                                     buildInteger(b, 0));
}

/// Builds the integer from 0 to `last` that is nearest to `index`.
inline mlir::Value buildClampedIndex(mlir::ImplicitLocOpBuilder &b,
                                     mlir::Value index, mlir::Value last) {
  return mlir::arith::MinSIOp::create(
      b, mlir::arith::MaxSIOp::create(b, index, buildInteger(b, 0)), last);
}

/// Builds whether `x` is what gave `maximum`, which a NaN always is.
inline mlir::Value buildIsMaximum(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                  mlir::Value maximum) {
  using enum mlir::arith::CmpFPredicate;
  mlir::Value isEqual = mlir::arith::CmpFOp::create(b, OEQ, x, maximum);
  mlir::Value isNaN = mlir::arith::CmpFOp::create(b, UNO, x, x);
  return mlir::arith::OrIOp::create(b, isEqual, isNaN);
}

/// Builds a term whose maximum is minus the first `position` of `maximum`.
inline mlir::Value buildEarliness(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                  mlir::Value maximum, mlir::Value position) {
  mlir::Value earliness = mlir::arith::NegFOp::create(
      b, mlir::arith::SIToFPOp::create(b, b.getF32Type(), position));
  mlir::Value isMaximum = buildIsMaximum(b, x, maximum);
  return mlir::arith::SelectOp::create(b, isMaximum, earliness,
                                       buildConstant(b, -INFINITY));
}

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_SCALARMATH_H
