//===- Chain.h - Layers that run as one kernel ----------------------------===//
//
// A workgroup takes a tile of pixels through several layers, and what passes
// between them stays in shared memory. The widest tensor, the expansion's, is
// never there as a whole: the workgroup makes a chunk of its channels, passes
// that through the window, and adds what it contributes to the projection.
//
//   head -> expansions -> window -> projection
//
// A bottleneck block is a head, an expansion or two, and the next block's first
// layer as the projection. An inverted residual is an expansion, a window and a
// projection. A stem with its pooling is an expansion and a window.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_CHAIN_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_CHAIN_H

#include "../Matrix/InputPatch.h"
#include "Layer.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"

namespace ingot {

class ScheduleChooser;

/// What the cost model knows of a layer. Sizes are typical ones.
struct LayerTraits {
  llvm::SmallVector<int64_t> shape;
  /// How a product's input and weights are loaded.
  std::array<LoadTraits, 2> operands;
  std::optional<PatchTraits> patch;
  /// For each element of the result: the scalar ops after the anchor, and the
  /// bytes that they read from tensors of the result's shape.
  int64_t arithmetic = 0, addedBytes = 0;
  /// The estimate for a kernel of its own.
  double cyclesAlone = 0;

  int64_t countPixels() const {
    return llvm::product_of(llvm::ArrayRef(shape).drop_back());
  }
};

struct Link : Layer {
  LayerTraits traits;
  /// The bytes for each element that must still be stored.
  int64_t storedBytes = 0;
  /// For an expansion: whether its input is the head's result.
  bool readsHead = false;
};

struct ChainSchedule {
  int64_t waves, residentWorkgroups = 1;
  /// With a window: the tile's extent in each dimension but the last, and how
  /// many pixels a thread takes along `slidingDim`.
  llvm::SmallVector<int64_t> pixels;
  unsigned slidingDim = 0;
  int64_t neighbours = 1;
  /// The padded tiles of the products. The expansion's columns are the chunk.
  tile::MatrixPlan head, expansion, projection;
  /// The pipelines of the head's loop, and of the loop over chunks.
  int64_t headStages = 1, stages = 1;
  /// Whether the head keeps its input as a patch, which pads the rows.
  bool usesPatch = false;
  double cycles = 0;

  /// Returns the depth of an expansion's operands, with padding.
  int64_t getDepth(const Link &link) const;
};

struct Chain {
  std::optional<Link> head;
  /// Several have the same result shape, and each one's epilogue reads the
  /// last.
  llvm::SmallVector<Link, 1> expansions;
  /// A window needs a halo, so it comes with no head and one expansion.
  std::optional<Link> window, projection;
  ChainSchedule schedule;

  llvm::SmallVector<Link *> getLinks();

  /// Returns whether the expansion's input is gathered through shared memory.
  bool gathers() const {
    const Link &link = expansions.front();
    return window && !link.isPerPixel && !link.reads.empty() &&
           link.traits.operands[0].widths[1] <= 2;
  }
};

/// Sets the schedule's cycles and resident workgroups. Returns whether it fits.
bool estimate(const Chain &chain, const Chip &chip, ChainSchedule &schedule);

/// Returns the schedule with the least estimated time, if any fits.
std::optional<ChainSchedule> chooseSchedule(const Chain &chain,
                                            const Chip &chip);

/// Merges the runs of regions in `body` that should take less time as a chain,
/// or with `always` all that fit. Each becomes a region with several anchors,
/// which only buildChainKernel can lower.
llvm::DenseMap<FusedOp, Chain> formChains(mlir::Block &body, const Chip &chip,
                                          ScheduleChooser &chooser,
                                          bool always);

void buildChainKernel(KernelBuilder &builder, const Chain &chain);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_CHAIN_CHAIN_H
