//===- MatrixForm.h - A contraction seen as a batch of matrix products ----===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIXFORM_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIXFORM_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// result[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, n, k], where each of
/// b, m, n and k runs over a group of the contraction's loops. The operands are
/// exchanged if need be, so that n runs along the result's memory.
class MatrixForm {
public:
  enum Group { Batch, M, N, K };

  explicit MatrixForm(ContractionOp op);

  mlir::AffineExpr getExtent(Group group) const;

  /// Returns the coordinates in a tensor that `map` gives at b, m, n and k.
  llvm::SmallVector<mlir::AffineExpr>
  locate(mlir::AffineMap map, std::array<mlir::AffineExpr, 4> position) const;

  mlir::Value lhs, rhs;
  /// From the contraction's loops to each tensor's coordinates.
  mlir::AffineMap lhsMap, rhsMap, resultMap;

private:
  llvm::SmallVector<mlir::AffineExpr> getExtents(Group group) const;

  mlir::AffineMap extents;
  std::array<llvm::SmallVector<unsigned>, 4> loops;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIXFORM_H
