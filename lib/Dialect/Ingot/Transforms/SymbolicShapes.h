//===- SymbolicShapes.h - Infers shapes in terms of run-time sizes --------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SYMBOLICSHAPES_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SYMBOLICSHAPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Gives every type with a `?` its symbolic shape as its encoding, and lists
/// all symbols in the function's `ingot.sizes`. A shape that no rule in
/// ShapeRules.h gives must be stated.
mlir::LogicalResult assignSymbolicShapes(mlir::func::FuncOp function);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SYMBOLICSHAPES_H
