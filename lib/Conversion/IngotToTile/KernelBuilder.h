//===- KernelBuilder.h - Builds the tile program of a fused region --------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

/// A tile of an index space, through which a kernel looks at its tensors.
struct Frame {
  /// The extents of the space, over the size symbols.
  llvm::SmallVector<mlir::AffineExpr> sizes;
  llvm::SmallVector<mlir::Value> origin;
  llvm::SmallVector<int64_t> tileShape;

  /// The tiles computed so far, by tensor and by map to its coordinates.
  llvm::DenseMap<std::pair<mlir::Value, mlir::AffineMap>, mlir::Value> tiles{0};
};

/// A map from a frame to a tensor is written over the function's size symbols,
/// followed by those that the kernel adds.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Adds an empty kernel to `module` and starts inserting into it.
  KernelBuilder(FusedOp region, llvm::StringRef name,
                mlir::gpu::GPUModuleOp module, const Chip &chip);

  FusedOp getRegion() const { return region; }
  mlir::gpu::GPUFuncOp getKernel() const { return kernel; }
  const Chip &getChip() const { return chip; }

  /// Returns the values that the region yields.
  mlir::ValueRange getOutputs() const;

  /// Makes `index` usable in maps.
  mlir::AffineExpr addSymbol(mlir::Value index);
  mlir::AffineMap getMap(unsigned rank,
                         llvm::ArrayRef<mlir::AffineExpr> results);

  /// Computes an expression of the symbols.
  mlir::Value computeIndex(mlir::AffineExpr expr);

  /// Returns the value of a size for which to optimise.
  int64_t getTypicalSize(mlir::AffineExpr size) const;

  /// Launches a workgroup of `waves` for each point of a grid with the given
  /// extents, the last fastest. Returns the workgroup's coordinates.
  llvm::SmallVector<mlir::AffineExpr>
  distribute(llvm::ArrayRef<mlir::AffineExpr> extents, int64_t waves);

  /// Returns the tile of `tensor` in `frame`, computing the region's pointwise
  /// ops and loading what lies outside it.
  mlir::Value computeTile(mlir::Value tensor, mlir::AffineMap map,
                          Frame &frame);

  /// Like computeTile, but elements outside the tensor are zero.
  mlir::Value computePaddedTile(mlir::Value tensor, mlir::AffineMap map,
                                Frame &frame);

  /// Computes and stores the tiles of all the region's results.
  void storeOutputs(mlir::AffineMap map, Frame &frame);

  /// Visits each tensor that `tensor` is computed from, itself first, with the
  /// map to its coordinates. `visit` returns whether to go on to its inputs.
  static void
  visitInputs(mlir::Value tensor, mlir::AffineMap map,
              llvm::function_ref<bool(mlir::Value, mlir::AffineMap)> visit);

  /// Returns whether the kernel reads `tensor` from memory.
  bool isInput(mlir::Value tensor) const { return inputs.contains(tensor); }

  mlir::Value createView(mlir::Value memory, mlir::AffineMap map,
                         llvm::ArrayRef<mlir::AffineExpr> sizes);
  mlir::Value createLoad(mlir::Value view, const Frame &frame);
  mlir::Value createStage(mlir::Value tile);

  /// Replaces the region by a launch of the finished kernel.
  void replaceRegion();

private:
  tile::ViewType getViewType(llvm::ArrayRef<mlir::AffineExpr> sizes,
                             mlir::Type elementType);
  mlir::Value
  createMap(mlir::ValueRange tiles, llvm::ArrayRef<int64_t> shape,
            llvm::function_ref<mlir::Value(mlir::ValueRange)> buildBody);
  mlir::Value applyPointwise(PointwiseOp op, mlir::ValueRange tiles,
                             llvm::ArrayRef<int64_t> shape);

  FusedOp region;
  const Chip &chip;
  mlir::gpu::GPUFuncOp kernel;
  llvm::SetVector<mlir::Value> inputs;
  llvm::SmallVector<SizeAttr> sizes;
  llvm::SmallVector<mlir::Value> symbols;
  mlir::AffineExpr workgroups;
};

/// Returns the coordinates of position `index` in a row-major array.
llvm::SmallVector<mlir::AffineExpr>
splitIndex(mlir::AffineExpr index, llvm::ArrayRef<mlir::AffineExpr> extents);

/// Builds the kernel of a region that has only pointwise ops.
void buildPointwiseKernel(KernelBuilder &builder);

/// Builds the kernel of the region around `contraction`.
mlir::LogicalResult buildContractionKernel(KernelBuilder &builder,
                                           ContractionOp contraction);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H
