//===- Activations.h - The maths of the activation modes ------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACTIVATIONS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACTIVATIONS_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// Builds the activation of the f32 `x` from alpha, beta and gamma.
mlir::Value buildActivation(mlir::ImplicitLocOpBuilder &builder,
                            ActivationMode mode,
                            std::array<float, 3> coefficients, mlir::Value x);

/// Builds `dy` times the derivative of that activation at `x`.
mlir::Value buildActivationGrad(mlir::ImplicitLocOpBuilder &builder,
                                ActivationMode mode,
                                std::array<float, 3> coefficients,
                                mlir::Value x, mlir::Value dy);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACTIVATIONS_H
