//===- Reduction.h - Running totals of a reduction, as tiles --------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_REDUCTION_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_REDUCTION_H

#include "../KernelBuilder.h"

namespace ingot {

/// An ingot.reduction, or a contraction seen as a sum of products.
///
/// A kernel starts a state, adds the terms at each point, and finishes it. That
/// gives the totals: one tile for a sum or a maximum, and for moments the
/// count, the mean and the variance.
class Reduction {
public:
  explicit Reduction(ReductionOp op);
  explicit Reduction(ContractionOp op);

  /// Returns whether `loop` is summed, or is kept and slides along a summed
  /// one.
  bool isSummed(unsigned loop) const {
    return !resultMap.isFunctionOfDim(loop);
  }
  bool slides(unsigned loop) const;

  /// Returns the state before any term. `point` is one that will be added.
  Tiles start(KernelBuilder &builder, const LoopNest &point,
              Frame &frame) const;

  /// Adds the terms at `point`. With `mayOvershoot`, the frame's tile can reach
  /// past the end of the summed loops.
  Tiles add(KernelBuilder &builder, mlir::ValueRange state,
            const LoopNest &point, Frame &frame, bool mayOvershoot) const;

  /// Starts the loads that `add` will need, so that several can be in flight.
  void prefetch(KernelBuilder &builder, const LoopNest &point,
                Frame &frame) const;

  /// Returns the totals of each element, or of each line along `dim`.
  Tiles finish(KernelBuilder &builder, mlir::ValueRange state,
               std::optional<unsigned> dim) const;

  /// Computes the region's outputs from the final totals at `point`.
  Tiles computeOutputs(KernelBuilder &builder, mlir::ValueRange totals,
                       mlir::AffineMap map, Frame &frame) const;

  /// Adds a result to the kernel for each of `totals`, with room for `parts`.
  Tiles addPartResults(KernelBuilder &builder, mlir::ValueRange totals,
                       mlir::AffineExpr parts) const;

  /// Replaces the op by one that combines what kernels stored in those results.
  void combineParts(mlir::ValueRange parts) const;

  /// Returns the totals of the moments along `dim` of `values` where `mask`
  /// holds.
  static Tiles computeMoments(KernelBuilder &builder, mlir::Value values,
                              mlir::Value mask, unsigned dim);

  mlir::Operation *op;
  LoopNest nest;
  llvm::SmallVector<mlir::AffineMap> maps;
  mlir::AffineMap resultMap;
  llvm::SmallVector<ReductionKind> kinds;

private:
  Tiles computeTerms(KernelBuilder &builder, const LoopNest &point,
                     Frame &frame) const;
  Tiles computeMasks(KernelBuilder &builder, const LoopNest &point,
                     Frame &frame, bool mayOvershoot) const;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_REDUCTION_REDUCTION_H
