//===- ScalarMath.h - Shorthands for the bodies of primitives -------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SCALARMATH_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SCALARMATH_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace ingot {

inline mlir::Value buildConstant(mlir::ImplicitLocOpBuilder &b, float value) {
  return mlir::arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

inline mlir::Value buildSum(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                            mlir::Value y) {
  return mlir::arith::AddFOp::create(b, x, y);
}

inline mlir::Value buildDifference(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                   mlir::Value y) {
  return mlir::arith::SubFOp::create(b, x, y);
}

inline mlir::Value buildProduct(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                                mlir::Value y) {
  return mlir::arith::MulFOp::create(b, x, y);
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

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SCALARMATH_H
