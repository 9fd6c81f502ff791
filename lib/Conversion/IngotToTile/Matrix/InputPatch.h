//===- InputPatch.h - Reads a convolution's input once for all its taps ---===//
//
// With a stride of 1, the rows that one tap multiplies are those of the first
// tap, shifted. That holds across the ends of an image's rows too, if the
// pixels are numbered as in a padded image:
//
//    0  1  2  .        A 3x3 window on rows of 3 pixels has a pitch of 4. The
//    4  5  6  .        dots are the padding after one row and before the next.
//    8  9 10  .        Their results are computed and dropped.
//
// So a workgroup keeps its rows and a halo in shared memory, and each tap is a
// contraction that starts further down.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_INPUTPATCH_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_INPUTPATCH_H

#include "../KernelBuilder.h"

namespace ingot {

class InputPatch {
public:
  /// Looks at operand `side` of `op`, given the loops of its rows and depth.
  static std::optional<InputPatch> match(ContractionOp op, unsigned side,
                                         llvm::ArrayRef<unsigned> rows,
                                         llvm::ArrayRef<unsigned> depth);

  PatchTraits getTraits(const KernelBuilder &builder) const {
    return {builder.getTypicalSize(countRows()), halo, channels};
  }

  /// Returns the number of rows, with the padding.
  mlir::AffineExpr countRows() const;

  /// Returns `point` with the loops of the rows at padded row `row`.
  LoopNest at(LoopNest point, mlir::AffineExpr row) const;

  /// Brings `rows` rows from `first` on, and their halo, to shared memory. A
  /// pipelined loop after this waits for them.
  mlir::Value load(KernelBuilder &builder, const LoopNest &point,
                   mlir::AffineExpr first, int64_t rows) const;

  /// Returns where in that memory the operand's column `k` starts.
  llvm::SmallVector<mlir::Value> locate(KernelBuilder &builder,
                                        mlir::AffineExpr k) const;

private:
  /// A dimension of the operand other than its channels.
  struct Dim {
    std::optional<unsigned> loop;
    /// The padded extent, and the first coordinate that a window reads.
    mlir::AffineExpr pitch;
    int64_t first;
  };

  explicit InputPatch(ContractionOp op) : nest(op.getExtents()) {}

  Coordinates split(mlir::AffineExpr row) const;

  LoopNest nest;
  mlir::Value operand;
  mlir::AffineMap map;
  Loops depth;
  llvm::SmallVector<Dim> dims;
  int64_t halo = 0, channels = 0;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_INPUTPATCH_H
