//===- Ranges.h - Bounds of the values that maps take ---------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_RANGES_H
#define INGOT_DIALECT_INGOT_IR_RANGES_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// No term of a map exceeds this, so neither does a sum of two overflow.
constexpr int64_t maxMapTerm = (int64_t(1) << 62) - 1;

/// Inclusive bounds.
struct ValueBounds {
  int64_t min, max;
};

/// Bounds the expressions of one op. The bounds need not be tight.
class RangeAnalysis {
public:
  /// Takes the symbols' bounds from the function around `op`.
  explicit RangeAnalysis(mlir::Operation *op);

  /// The same, with each dimension running from 0 to below its extent. Extents
  /// may depend on the dimensions whose own extents depend on none.
  RangeAnalysis(mlir::Operation *op, llvm::ArrayRef<mlir::AffineExpr> extents);

  /// Returns nothing if `expr` has a divisor below 1, or if a term of it may
  /// exceed `maxMapTerm`.
  std::optional<ValueBounds> getBounds(mlir::AffineExpr expr) const;

  /// Returns the greatest value of a size, or `maxMapTerm` if it has no bounds.
  int64_t getMax(mlir::AffineExpr size) const;

  /// Returns whether `coordinate` is certain to be from 0 to below `size`.
  bool staysBelow(mlir::AffineExpr coordinate, mlir::AffineExpr size) const;

  /// Drops the divisions and remainders that the bounds decide.
  mlir::AffineMap simplify(mlir::AffineMap map) const;

private:
  mlir::AffineExpr simplify(mlir::AffineExpr expr) const;

  llvm::SmallVector<mlir::AffineExpr> extents;
  llvm::SmallVector<ValueBounds> dims, symbols;
};

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_RANGES_H
