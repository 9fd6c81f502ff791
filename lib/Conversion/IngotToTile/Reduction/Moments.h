//===- Moments.h - The scalar maths of means and variances ----------------===//
//
// Moments must survive a mean far above the deviation, so squares are only ever
// taken of differences: from a thread's first value, from a workgroup's mean,
// and from the first workgroup's mean.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_MOMENTS_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_MOMENTS_H

#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace ingot {

/// Divides by a count, of which zero goes with a sum of zero.
inline mlir::Value buildAverage(mlir::ImplicitLocOpBuilder &b, mlir::Value sum,
                                mlir::Value count) {
  return buildQuotient(
      b, sum, mlir::arith::MaxNumFOp::create(b, count, buildConstant(b, 1)));
}

/// Rounding can take a variance below zero.
inline mlir::Value buildVariance(mlir::ImplicitLocOpBuilder &b,
                                 mlir::Value meanSquare, mlir::Value mean) {
  return buildAtLeast(
      b, buildDifference(b, meanSquare, buildProduct(b, mean, mean)), 0);
}

/// Builds what to take differences from. An infinite pivot would turn an
/// infinite mean into NaN.
inline mlir::Value buildPivot(mlir::ImplicitLocOpBuilder &b, mlir::Value x) {
  mlir::Value isFinite =
      buildComparison(b, mlir::math::AbsFOp::create(b, x),
                      mlir::arith::CmpFPredicate::OLT, INFINITY);
  return buildMasked(b, isFinite, x);
}

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_MOMENTS_H
