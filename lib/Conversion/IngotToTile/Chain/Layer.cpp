//===- Layer.cpp - A fused region as a layer over pixels and channels -----===//

#include "Layer.h"
#include "../Reduction/Reduction.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;
using namespace ingot;

/// A window's terms are unrolled.
constexpr int64_t maxWindowTerms = 49;

LoopNest Layer::at(ArrayRef<AffineExpr> coordinates) const {
  LoopNest point = nest;
  for (auto [loop, coordinate] : llvm::zip_equal(loops, coordinates))
    if (loop)
      point[*loop] = coordinate;
  return point;
}

SmallVector<int64_t> Layer::getBox(ArrayRef<int64_t> pixels) const {
  SmallVector<int64_t> box;
  for (const Read &read : reads)
    box.push_back(read.getCovered(read.dim ? pixels[*read.dim] : 1));
  return box;
}

bool Layer::isEpilogueRead(OpOperand &use) const {
  auto user = dyn_cast<PointwiseOp>(use.getOwner());
  if (!user || !user.readsInPlace(use.getOperandNumber()))
    return false;
  SetVector<Operation *> epilogue;
  getForwardSlice(anchor, &epilogue);
  return epilogue.contains(user);
}

static bool usesLoop(ArrayRef<AffineExpr> coordinates,
                     std::optional<unsigned> loop) {
  return loop && llvm::any_of(coordinates, [&](AffineExpr coordinate) {
           return coordinate.isFunctionOfDim(*loop);
         });
}

/// Returns whether `coordinate` is just `loop`, or 0 if there is none.
static bool isLoop(AffineExpr coordinate, std::optional<unsigned> loop) {
  return loop ? coordinate == getAffineDimExpr(*loop, coordinate.getContext())
              : coordinate == 0;
}

/// Sets the layer's reads, if each of `input` has a span.
static bool matchReads(Layer &layer, ArrayRef<AffineExpr> input) {
  SmallVector<Layer::Read> reads;
  for (AffineExpr coordinate : input) {
    std::optional<unsigned> dim, loop;
    for (auto [index, own] : llvm::enumerate(ArrayRef(layer.loops).drop_back()))
      if (usesLoop(coordinate, own))
        std::tie(dim, loop) = std::pair(index, own);
    std::optional<Span> span =
        layer.nest.findSpan(coordinate, loop, layer.summed);
    if (!span)
      return false;
    reads.push_back({*span, dim});
  }
  layer.reads = reads;
  return true;
}

static bool matchProduct(Layer &layer, const Chip &chip) {
  if (!isa<ContractionOp>(layer.anchor))
    return false;
  layer.input =
      usesLoop(layer.nest.locateAnywhere(layer.maps[0]), layer.loops.back());
  Coordinates input = layer.nest.locateAnywhere(layer.maps[layer.input]);
  Coordinates weights = layer.nest.locateAnywhere(layer.maps[1 - layer.input]);
  auto pixelLoops = ArrayRef(layer.loops).drop_back();
  Type type = layer.getElementType();
  if (usesLoop(input, layer.loops.back()) ||
      llvm::any_of(pixelLoops, std::bind_front(usesLoop, weights)) ||
      type != getElementTypeOrSelf(layer.getWeights()) ||
      type != getStorageType(type) || !chip.getInstruction(type))
    return false;

  Coordinates shape = layer.shape;
  shape.back() = getAffineConstantExpr(layer.depth, type.getContext());
  layer.isPerPixel =
      layer.summed.size() == 1 && getShapeOf(layer.getInput().get()) == shape &&
      isLoop(input.back(), layer.summed.front()) &&
      llvm::equal(ArrayRef(input).drop_back(), pixelLoops, isLoop);
  matchReads(layer, input);
  layer.kind = Layer::Kind::Product;
  return true;
}

static bool matchWindow(Layer &layer) {
  layer.input = 0;
  Coordinates input = layer.nest.locateAnywhere(layer.maps[0]);
  if (layer.depth > maxWindowTerms || input.size() != layer.shape.size() ||
      !isLoop(input.back(), layer.loops.back()) ||
      getShapeOf(layer.getInput().get()).back() != layer.shape.back() ||
      !matchReads(layer, ArrayRef(input).drop_back()))
    return false;
  for (auto [dim, read] : llvm::enumerate(layer.reads))
    if (read.dim.value_or(dim) != dim)
      return false;
  layer.kind = Layer::Kind::Window;
  return true;
}

std::optional<Layer> Layer::match(FusedOp region, const Chip &chip) {
  std::optional<Reduction> reduction;
  for (ContractionOp op : region.getOps<ContractionOp>())
    // A schedule is written for a kernel of its own.
    if (!op.getSchedule())
      reduction.emplace(op);
  for (ReductionOp op : region.getOps<ReductionOp>())
    reduction.emplace(op);
  if (!reduction ||
      llvm::is_contained(reduction->kinds, ReductionKind::Moments))
    return std::nullopt;

  Layer layer = {region,
                 reduction->op,
                 reduction->nest,
                 reduction->maps,
                 getShapeOf(reduction->op->getResult(0)),
                 region.getComputedValues()};
  if (layer.shape.size() < 2 || layer.maps.empty())
    return std::nullopt;
  for (auto [coordinate, size] : llvm::zip_equal(
           layer.nest.locateAnywhere(reduction->resultMap), layer.shape)) {
    auto loop = dyn_cast<AffineDimExpr>(coordinate);
    if (loop ? layer.nest.getExtent(loop.getPosition()) != size
             : coordinate != 0 || size != 1)
      return std::nullopt;
    layer.loops.push_back(loop ? std::optional(loop.getPosition())
                               : std::nullopt);
  }
  for (unsigned loop : layer.nest.getLoops()) {
    if (layer.nest.isPhase(loop))
      return std::nullopt;
    if (!llvm::is_contained(layer.loops, loop))
      layer.summed.push_back(loop);
  }
  layer.channels = getStaticSize(layer.shape.back());
  layer.depth = getStaticSize(layer.nest.getCount(layer.summed));
  // A size that is not static is negative.
  if (layer.channels <= 1 || layer.depth <= 0 ||
      !(matchProduct(layer, chip) || matchWindow(layer)))
    return std::nullopt;
  return layer;
}
