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

ElementFunction getActivationFunction(ActivationOp op);
ElementFunction getBodyFunction(PointwiseOp op);

/// Returns scale / sqrt(variance + epsilon).
Bounded getBatchNormFactor(Bounded scale, Bounded variance, float epsilon);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_SCALARS_H
