//===- Accesses.h - How primitives read their operands --------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACCESSES_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACCESSES_H

#include "Graph.h"

namespace ingot {

/// Each reshape may double a map's terms, so a chain of them has to end.
bool hasTooManyTerms(mlir::AffineMap map);

/// Returns whether `op` reads its operands through maps from a nest of loops.
/// Those of a pointwise op are the dimensions of its result.
inline bool hasAccessMaps(mlir::Operation *op) {
  return isa<ContractionOp, PointwiseOp, ReductionOp>(op);
}

// These take such an op, or one of its operands.

Shape getLoopExtents(mlir::Operation *op);

/// Returns the map from the loops to the coordinates of the results.
mlir::AffineMap getResultMap(mlir::Operation *op);
/// Not for a pointwise op.
void setResultMap(mlir::Operation *op, mlir::AffineMap map);

mlir::AffineMap getAccessMap(mlir::OpOperand &operand);
void setAccessMap(mlir::OpOperand &operand, mlir::AffineMap map);

/// Gives a contraction or a reduction other loops, with `extents`. `oldLoops`
/// says what each of the present ones is in terms of them.
void replaceLoops(mlir::Operation *op, llvm::ArrayRef<mlir::AffineExpr> extents,
                  llvm::ArrayRef<mlir::AffineExpr> oldLoops);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_ACCESSES_H
