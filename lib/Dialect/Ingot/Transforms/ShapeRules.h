//===- ShapeRules.h - How each op relates symbolic shapes -----------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SHAPERULES_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SHAPERULES_H

#include "Graph.h"

namespace ingot {

struct ShapeRule {
  /// The shapes of the results. One that is missing, or that has a null size,
  /// must be stated in the result's type.
  llvm::SmallVector<Shape, 1> results;
  /// The sizes that the op needs to be equal.
  llvm::SmallVector<std::pair<mlir::AffineExpr, mlir::AffineExpr>> equalSizes;
  /// The elements before and after a reshape, which only a call can compare.
  Shape counts;
  /// A vector of boundaries, which needs at least two.
  mlir::Value offsets;
};

/// Returns the rule of a verified op. `getShape` must know its operands, and
/// the results whose types state their shapes.
ShapeRule getShapeRule(mlir::Operation *op,
                       llvm::function_ref<Shape(mlir::Value)> getShape);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SHAPERULES_H
