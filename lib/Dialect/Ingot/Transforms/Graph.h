//===- Graph.h - What the graph passes share ------------------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_GRAPH_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_GRAPH_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

using Shape = llvm::SmallVector<mlir::AffineExpr>;

/// Returns the dimensions d0, d1, ... of a tensor, and a map that takes them.
Shape getCoordinates(mlir::Value tensor);
mlir::AffineMap getMapFrom(mlir::Value tensor,
                           llvm::ArrayRef<mlir::AffineExpr> coordinates);

/// Returns whether a kernel keeps such elements in f32 unless it stores them.
inline bool mayStayWide(mlir::Type element) {
  return element.isF16() || element.isBF16();
}

/// Refuses a function with ops or types that decomposition would have changed.
mlir::LogicalResult verifyDecomposed(mlir::func::FuncOp function);

/// Returns the values that are the same in every call, and so may be computed
/// once: constants, immutable arguments, results of kernels marked `prepare`,
/// and what primitives compute from them alone. A returned value is not one,
/// since every call must write it.
llvm::DenseSet<mlir::Value> findInvariantValues(mlir::func::FuncOp function);

/// Erases the ingot ops that no result depends on.
void eraseDeadOps(mlir::func::FuncOp function);

/// Returns `type` with another element type and the same symbolic shape.
mlir::RankedTensorType withElementType(mlir::Type type, mlir::Type elementType);

/// Creates a pointwise op that only moves and converts elements. `map` is the
/// identity by default.
PointwiseOp createCopy(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Type type, mlir::Value input,
                       llvm::ArrayRef<mlir::AffineMap> map = {});

/// Returns whether `op` is one that `createCopy` might have made.
bool isCopy(PointwiseOp op);

/// Returns whether `use` is read at computed coordinates, and so from memory.
bool isLookedUp(mlir::OpOperand &use);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_GRAPH_H
