//===- LoopNest.h - A point in the loops of a contraction or reduction ----===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_LOOPNEST_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_LOOPNEST_H

#include "mlir/IR/AffineMap.h"

namespace ingot {

using Loops = llvm::SmallVector<unsigned>;

/// Where windows lie along one dimension: that of pixel `p` covers `extent`
/// positions from `p * stride + first`.
struct Span {
  int64_t stride, first, extent;

  int64_t getCovered(int64_t pixels) const {
    return (pixels - 1) * stride + extent;
  }
};

/// Holds an index for each loop, at first zero. Kernels assign them from tile
/// coordinates, workgroup numbers and counters, then look up the tensors.
class LoopNest {
public:
  explicit LoopNest(mlir::AffineMap extents);

  /// Returns the loops that run more than once.
  Loops getLoops() const;

  /// Returns whether some extent depends on `loop`. Such a loop must be
  /// assigned first, and be the same throughout a workgroup.
  bool isPhase(unsigned loop) const { return extents.isFunctionOfDim(loop); }

  mlir::AffineExpr getExtent(unsigned loop) const;
  llvm::SmallVector<mlir::AffineExpr>
  getExtents(llvm::ArrayRef<unsigned> loops) const;

  /// Returns the product of the extents.
  mlir::AffineExpr getCount(llvm::ArrayRef<unsigned> loops) const;

  mlir::AffineExpr &operator[](unsigned loop) { return indices[loop]; }

  /// Returns the point at iteration `position` of `loops`, the last fastest.
  LoopNest at(llvm::ArrayRef<unsigned> loops, mlir::AffineExpr position) const;

  /// Returns the coordinates that `map` gives at this point.
  llvm::SmallVector<mlir::AffineExpr> locate(mlir::AffineMap map) const;

  /// Returns them over the loops that run more than once.
  llvm::SmallVector<mlir::AffineExpr> locateAnywhere(mlir::AffineMap map) const;

  /// Returns how such a coordinate slides along the `pixel` loop and the few
  /// `taps`, if it depends on nothing else.
  std::optional<Span> findSpan(mlir::AffineExpr coordinate,
                               std::optional<unsigned> pixel,
                               llvm::ArrayRef<unsigned> taps) const;

private:
  mlir::AffineMap extents;
  llvm::SmallVector<mlir::AffineExpr> indices;
};

/// Returns the coordinates of position `index` in a row-major array.
llvm::SmallVector<mlir::AffineExpr>
splitIndex(mlir::AffineExpr index, llvm::ArrayRef<mlir::AffineExpr> extents);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_LOOPNEST_H
