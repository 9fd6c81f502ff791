//===- KernelBuilder.h - Builds the tile program of a fused region --------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H

#include "LoopNest.h"
#include "ingot/Conversion/CostModel.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

/// A tile of an index space, through which a kernel looks at its tensors.
struct Frame {
  /// The extents of the space.
  llvm::SmallVector<mlir::AffineExpr> sizes;
  llvm::SmallVector<mlir::Value> origin;
  llvm::SmallVector<int64_t> tileShape;
  /// Whether the loads through this frame tend to need each other's neighbours.
  bool widensLoads = false;

  /// The tiles computed so far, by tensor and by its coordinates.
  llvm::DenseMap<std::pair<mlir::Value, mlir::AffineMap>, mlir::Value> tiles{0};

  mlir::Value recall(mlir::Value tensor, mlir::AffineMap map) const {
    return tiles.lookup({tensor, getKey(map)});
  }
  mlir::Value remember(mlir::Value tensor, mlir::AffineMap map,
                       mlir::Value tile) {
    return tiles[{tensor, getKey(map)}] = tile;
  }

  /// Maps that were made before and after a symbol was added are the same.
  static mlir::AffineMap getKey(mlir::AffineMap map) {
    return mlir::AffineMap::get(map.getNumDims(), UINT16_MAX, map.getResults(),
                                map.getContext());
  }
};

using Coordinates = llvm::SmallVector<mlir::AffineExpr>;
using Tiles = llvm::SmallVector<mlir::Value>;

/// Expressions here are written over a frame's coordinates, the function's size
/// symbols and the symbols that the kernel adds.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Adds an empty kernel to `module` and starts inserting into it.
  KernelBuilder(FusedOp region, llvm::StringRef name,
                mlir::gpu::GPUModuleOp module, const Chip &chip,
                llvm::function_ref<void(FusedOp)> onReplace);

  /// Starts another kernel for the region, named after this one.
  KernelBuilder startHelper(llvm::StringRef suffix);

  mlir::gpu::GPUFuncOp getKernel() const { return kernel; }
  const Chip &getChip() const { return chip; }

  /// Records the kernel's schedule, for reports.
  void setSchedule(ScheduleAttr schedule);

  /// Reports why `op` can have no schedule on the chip.
  mlir::LogicalResult refuseSchedule(mlir::Operation *op, llvm::Error reason);

  /// Returns the values that the region computes, and the region's results.
  llvm::SmallVector<mlir::Value> getOutputs() const;
  mlir::ValueRange getRegionResults() const { return region->getResults(); }

  /// Returns whether some outputs are only parts of their results.
  bool hasInserts() const {
    return !region->getRegion(0).getOps<InsertOp>().empty();
  }

  /// Returns the next region, if it is pointwise and could run in this kernel.
  FusedOp getFollower() const;

  /// Adds the inputs of that region. Call it before the kernel has results.
  void admitFollower();

  /// Makes it the region that outputs come from, once this one's are stored.
  void turnToFollower();

  /// Returns whether the kernel reads `tensor` from memory.
  bool isInput(mlir::Value tensor) const { return inputs.contains(tensor); }

  /// Returns the view of one of the kernel's inputs.
  mlir::Value getView(mlir::Value tensor);

  /// Returns the views of the region's results, which the kernel must store.
  mlir::ValueRange getOutputViews();

  /// Adds scratch memory that an earlier launch filled, and returns its view.
  /// Call it before the kernel has results.
  mlir::Value addUpdatedInput(mlir::Value tensor);

  /// Gives the launch `count` phases. Returns the first one that the kernel
  /// runs, and the one after its last.
  std::pair<mlir::AffineExpr, mlir::AffineExpr>
  addPhases(mlir::AffineExpr count);

  /// Lets what has been built so far, which only reads `tensors`, run beside
  /// the end of the previous launch, unless that writes them.
  void awaitPreviousAfterReading(mlir::ValueRange tensors);

  /// Returns whether an earlier kernel reads or writes one of the inputs that
  /// have the outputs' shape.
  bool sharesInputWithEarlierKernel() const;

  /// Adds a tensor that the kernel writes, and returns its view.
  mlir::Value addResult(llvm::ArrayRef<mlir::AffineExpr> shape,
                        mlir::Type elementType);

  /// Launches the finished kernel and returns the results of addResult. If the
  /// kernel stores the region's outputs, it replaces the region, and calls
  /// `onReplace` first.
  llvm::SmallVector<mlir::Value> launch();

  //===--------------------------------------------------------------------===//
  // Indices
  //===--------------------------------------------------------------------===//

  /// Makes `index` usable in expressions.
  mlir::AffineExpr addSymbol(mlir::Value index);

  /// Returns a symbol about whose value nothing is known, for probes.
  mlir::AffineExpr addUnknown();

  mlir::AffineMap getMap(unsigned rank,
                         llvm::ArrayRef<mlir::AffineExpr> results);

  /// Returns `map` at coordinates that are written over `rank` dimensions.
  mlir::AffineMap substitute(mlir::AffineMap map, unsigned rank,
                             llvm::ArrayRef<mlir::AffineExpr> coordinates);

  Coordinates getConstants(llvm::ArrayRef<int64_t> values) {
    return mlir::getAffineConstantExprs(values, getContext());
  }

  /// Returns the frame of the tile at the start of a space.
  Frame getCorner(llvm::ArrayRef<mlir::AffineExpr> sizes,
                  llvm::ArrayRef<int64_t> tileShape);

  /// Computes an expression of the symbols.
  mlir::Value computeIndex(mlir::AffineExpr expr);

  /// Returns the value of a size for which to optimise.
  int64_t getTypicalSize(mlir::AffineExpr size) const;

  /// Launches a workgroup of `waves` for each point of a grid with the given
  /// extents, the last fastest. Returns the workgroup's coordinates. A thread
  /// may use as many registers as leave room for `resident` workgroups. If
  /// `neighboursShare` data, each die gets a stretch of the grid.
  Coordinates distribute(llvm::ArrayRef<mlir::AffineExpr> extents,
                         int64_t waves,
                         std::optional<int64_t> resident = std::nullopt,
                         bool neighboursShare = false);

  /// Returns `index` of `count` tiles, counted backwards if the previous
  /// kernel went forwards. What that touched last is still in the cache.
  mlir::AffineExpr orderForCache(mlir::AffineExpr index,
                                 mlir::AffineExpr count);

  /// Gets a loop's counter and the carried values, and returns their next
  /// values.
  using BodyBuilder = llvm::function_ref<Tiles(mlir::Value, mlir::ValueRange)>;

  mlir::scf::ForOp createLoop(mlir::AffineExpr begin, mlir::AffineExpr end,
                              int64_t step, mlir::ValueRange carried,
                              BodyBuilder buildBody);

  /// Builds a loop whose staged tiles get `stages` buffers each.
  mlir::scf::ForOp createPipeline(mlir::AffineExpr begin, mlir::AffineExpr end,
                                  int64_t step, int64_t stages,
                                  mlir::ValueRange carried,
                                  BodyBuilder buildBody);

  //===--------------------------------------------------------------------===//
  // The region's tensors as tiles
  //===--------------------------------------------------------------------===//

  /// Returns the tile of `tensor` in `frame`, computing the region's pointwise
  /// ops and loading what lies outside it.
  mlir::Value computeTile(mlir::Value tensor, mlir::AffineMap map,
                          Frame &frame);

  /// Makes computeTile read `tensor` from shared `memory`, which also holds its
  /// padding. `map` takes the tensor's coordinates to the memory's.
  void keep(mlir::Value tensor, mlir::Value memory, mlir::AffineMap map) {
    kept[tensor] = {memory, map};
  }
  void forget(mlir::Value tensor) { kept.erase(tensor); }

  /// Emits just the loads that computeTile will need.
  void loadInputs(mlir::Value tensor, mlir::AffineMap map, Frame &frame);

  /// Like computeTile, but elements outside the tensor are zero.
  mlir::Value computePaddedTile(mlir::Value tensor, mlir::AffineMap map,
                                Frame &frame);

  /// Returns `tile` with zeros where `map` leaves `shape`.
  mlir::Value zeroOutside(mlir::Value tile,
                          llvm::ArrayRef<mlir::AffineExpr> shape,
                          mlir::AffineMap map, const Frame &frame);

  /// Returns a tile of i1 that tells where `map` stays within `shape`.
  mlir::Value computeMask(llvm::ArrayRef<mlir::AffineExpr> shape,
                          mlir::AffineMap map, const Frame &frame);

  /// Tells how `tensor` would be loaded through a frame with these sizes.
  LoadTraits probe(mlir::Value tensor, mlir::AffineMap map,
                   llvm::ArrayRef<mlir::AffineExpr> sizes);

  /// Visits each tensor that `tensor` is computed from, itself first, with the
  /// map to its coordinates. `visit` returns whether to go on to its inputs.
  static void
  visitInputs(mlir::Value tensor, mlir::AffineMap map,
              llvm::function_ref<bool(mlir::Value, mlir::AffineMap)> visit);

  /// Returns the inputs that `outputs` read at their own coordinates.
  llvm::SmallVector<mlir::Value> findAddends(mlir::ValueRange outputs);

  llvm::SmallVector<mlir::Value> computeOutputs(mlir::AffineMap map,
                                                Frame &frame);

  /// Stores a tile of each of the region's outputs.
  void storeOutputs(mlir::ValueRange tiles, mlir::AffineMap map,
                    const Frame &frame);

  //===--------------------------------------------------------------------===//
  // Tile ops
  //===--------------------------------------------------------------------===//

  mlir::Value createView(mlir::Value memory, mlir::AffineMap map,
                         llvm::ArrayRef<mlir::AffineExpr> sizes);
  tile::LoadOp createLoad(mlir::Value view, const Frame &frame);
  tile::LoadOp loadCorner(mlir::Value view, llvm::ArrayRef<int64_t> tileShape) {
    return createLoad(view, getCorner({}, tileShape));
  }
  tile::StoreOp createStore(mlir::Value tile, mlir::Value memory,
                            mlir::AffineMap map, const Frame &frame);
  mlir::Value createStage(mlir::Value tile);
  mlir::Value createRing(int64_t slots, llvm::ArrayRef<int64_t> slotShape,
                         mlir::Type elementType, bool isInbox = false);
  mlir::Value getSlot(mlir::Value ring, int64_t index = 0);
  mlir::Value createSplat(mlir::TypedAttr value, llvm::ArrayRef<int64_t> shape);
  mlir::Value
  createMap(mlir::ValueRange tiles, llvm::ArrayRef<int64_t> shape,
            llvm::function_ref<mlir::Value(mlir::ValueRange)> buildBody);

  /// Converts a tile of the stored elements of `tensor` to the type that they
  /// are computed in.
  mlir::Value widenTile(mlir::Value tile, mlir::Value tensor);

  /// Applies the scalar `body` of a primitive to stored `elements` of
  /// `tensors`, and returns the copy of its value `result`.
  mlir::Value inlineBody(mlir::Block &body, mlir::Value result,
                         mlir::ValueRange tensors, mlir::ValueRange elements);

private:
  tile::ViewType getViewType(llvm::ArrayRef<mlir::AffineExpr> extents,
                             mlir::Type elementType, mlir::AffineMap symbolic);
  mlir::Value addArgument(mlir::RankedTensorType type);
  mlir::Value addOutput(mlir::Value yielded);
  void prefetchWeights();
  mlir::Value createDomain(llvm::ArrayRef<mlir::AffineExpr> shape);
  mlir::Value lookUp(PointwiseOp op, mlir::AffineMap map,
                     mlir::ValueRange indices, const Frame &frame);
  mlir::Value applyPointwise(PointwiseOp op, mlir::ValueRange tiles,
                             llvm::ArrayRef<int64_t> shape);

  /// Returns the places of the ops that the kernel runs, with the reason for
  /// its being a kernel of its own as metadata.
  mlir::Location getLaunchLocation();

  /// Renumbers the symbols of `maps` to leave out the unused ones, and returns
  /// the values of the others.
  llvm::SmallVector<mlir::Value>
  compressSymbols(llvm::MutableArrayRef<mlir::AffineMap> maps);

  FusedOp region;
  const Chip &chip;
  llvm::function_ref<void(FusedOp)> onReplace;
  /// The regions whose results are the first ones of the kernel.
  llvm::SmallVector<FusedOp> storedRegions;
  mlir::gpu::GPUFuncOp kernel;
  llvm::SetVector<mlir::Value> inputs;
  llvm::DenseMap<mlir::Value, std::pair<mlir::Value, mlir::AffineMap>> kept;
  llvm::SmallVector<mlir::Type> resultTypes;
  /// The inputs whose memory some of the results share, by result.
  llvm::SmallDenseMap<size_t, mlir::Value> continued;
  /// The views of the region's results, once there are any.
  llvm::SmallVector<mlir::Value> outputViews;
  llvm::SmallVector<SizeAttr> sizes;
  llvm::SmallVector<int64_t> typicalSizes;
  llvm::SmallVector<mlir::Value> symbols;
  mlir::AffineExpr workgroups, phases;
  mlir::Value updatedInput;
  bool runsBackwards = false;
};

/// A kernel that is only for asking questions about a region.
struct ScratchKernel {
  ScratchKernel(FusedOp region, const Chip &chip);

  mlir::OwningOpRef<mlir::gpu::GPUModuleOp> module;
  KernelBuilder builder;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_KERNELBUILDER_H
