//===- Scalars.h - Reference maths on single elements ---------------------===//

#ifndef INGOT_HARNESS_REFERENCE_SCALARS_H
#define INGOT_HARNESS_REFERENCE_SCALARS_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/Bounded.h"

#include <functional>

namespace ingot::harness {

/// Computes one element from an array of operands. Threads may share it.
using ElementFunction = std::function<Bounded(const Bounded *)>;

/// `type` is an element type of the dialect, or a tensor of one.
ElementType getElementType(mlir::Type type);

// The accuracy demanded of maths functions, in last places of f32. These are
// OpenCL's limits, to which the ROCm device libraries are written.
constexpr double elementaryUlps = 3, tanhUlps = 5, specialUlps = 16;

/// Applies a maths function that only rises or only falls.
Bounded approximate(double (*function)(double), Bounded x,
                    double ulps = elementaryUlps);
/// Converts an integer to f32.
Bounded toFloat(Bounded x);

Bounded divide(Bounded x, Bounded y);
Bounded negate(Bounded condition);

/// Arithmetic in i32.
Bounded wrapAround(Bounded x);
Bounded addIntegers(Bounded x, Bounded y);
Bounded multiplyIntegers(Bounded x, Bounded y);

ElementFunction getActivationFunction(ActivationAttr attr);
ElementFunction getActivationFunction(ActivationOp op);
ElementFunction getActivationFunction(ActivationGradOp op);
/// `op` is one of the scalar ops of a body.
ElementFunction getOpFunction(mlir::Operation *op);
ElementFunction getBodyFunction(PointwiseOp op);

/// Returns scale / sqrt(variance + epsilon).
Bounded getBatchNormFactor(Bounded scale, Bounded variance, float epsilon);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_SCALARS_H
