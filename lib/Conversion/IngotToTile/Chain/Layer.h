//===- Layer.h - A fused region as a layer over pixels and channels -------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_LAYER_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_LAYER_H

#include "../KernelBuilder.h"

namespace ingot {

/// A region whose anchor gives a tensor of pixels by channels. The channels are
/// its last dimension, and all the others place the pixel.
struct Layer {
  enum class Kind {
    /// Each channel is a product of its own weights and an input that all
    /// share.
    Product,
    /// Each channel is made from a window on the same channel of the input.
    Window
  };

  /// The windows along a dimension of the input, and the dimension of the
  /// pixels that they slide with.
  struct Read : Span {
    std::optional<unsigned> dim;
  };

  static std::optional<Layer> match(FusedOp region, const Chip &chip);

  mlir::OpOperand &getInput() const { return anchor->getOpOperand(input); }
  mlir::Value getWeights() const { return anchor->getOperand(1 - input); }
  mlir::Type getElementType() const {
    return mlir::getElementTypeOrSelf(getInput().get());
  }

  /// Returns the point in the loops that gives the result at `coordinates`.
  LoopNest at(llvm::ArrayRef<mlir::AffineExpr> coordinates) const;

  /// Returns the extents of the input that the windows of `pixels` cover.
  llvm::SmallVector<int64_t> getBox(llvm::ArrayRef<int64_t> pixels) const;

  /// Returns whether `use` reads its tensor at the anchor's own coordinates.
  bool isEpilogueRead(mlir::OpOperand &use) const;

  FusedOp region;
  mlir::Operation *anchor;
  LoopNest nest;
  llvm::SmallVector<mlir::AffineMap> maps;
  Coordinates shape;
  /// What the region computes for its results.
  llvm::SmallVector<mlir::Value> outputs;

  Kind kind;
  /// The anchor's operand that depends on the pixel.
  unsigned input = 0;
  /// The loop along each dimension, unless that has one element.
  llvm::SmallVector<std::optional<unsigned>> loops;
  Loops summed;
  /// The number of channels, and of terms in each.
  int64_t channels, depth;
  /// For a product: whether it sums over the channels of just its own pixel.
  bool isPerPixel = false;
  /// One for each dimension of the input, or none if it is not read in
  /// windows. A window layer has none for the channels.
  llvm::SmallVector<Read> reads;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_LAYER_H
