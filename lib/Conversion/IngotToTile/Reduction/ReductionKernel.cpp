//===- ReductionKernel.cpp - Tiles long reductions ------------------------===//

#include "../Kernels.h"
#include "Reduction.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

namespace {

/// The dimensions of the frame.
enum Dim : unsigned { Terms, Results };

/// A tile is one vector for each thread, which keeps its own totals while it
/// moves along the terms.
class ReductionKernel {
public:
  ReductionKernel(KernelBuilder &builder, const Reduction &reduction);

  void build();

private:
  int64_t count(ArrayRef<unsigned> loops) const {
    return builder.getTypicalSize(reduction.nest.getCount(loops));
  }
  LoopNest getPoint(AffineExpr outerIndex, int64_t jammedIndex,
                    int64_t neighbour = 0) const;
  SmallVector<int64_t> chooseTileShape();
  bool canFinishFollower();
  void plan();
  std::vector<Frame> getSteps(AffineExpr first);
  Tiles addTerms(AffineExpr part, AffineExpr outerIndex);
  tile::LayoutAttr getNarrowLayout();
  Tiles regroup(ValueRange tiles, tile::LayoutAttr layout);
  void finishFollower(ValueRange outputs);

  KernelBuilder &builder;
  const Reduction &reduction;
  /// The input that moves along the tile in both directions.
  unsigned primary = 0;
  /// The kept loops that it does not use, such as the taps of a weight
  /// gradient, are unrolled so that they share its loads, or else go to the
  /// grid.
  Loops kept, summed, jammed, outer;
  /// How many consecutive terms an element of the frame stands for. Their
  /// windows overlap, so they share loads.
  int64_t neighbours = 1;

  Frame frame;
  int64_t threads = 256, resident = 3;
  /// Tiles in an iteration, and workgroups that share a result's terms.
  int64_t unroll = 1, parts = 1;
  bool finishesFollower = false;
  /// Whether a thread's vector spans several results. Combining and finishing
  /// each of them in every thread would take longer than a short reduction.
  bool regroups = false;
};

} // namespace

ReductionKernel::ReductionKernel(KernelBuilder &builder,
                                 const Reduction &reduction)
    : builder(builder), reduction(reduction) {
  Loops all = reduction.nest.getLoops();
  // Prefer the input that uses the most summed loops, and slides the least.
  auto rate = [&](AffineMap map) {
    int64_t terms = 0, sliding = 0, results = 0;
    for (unsigned loop : all)
      if (map.isFunctionOfDim(loop))
        ++(reduction.isSummed(loop) ? terms
           : reduction.slides(loop) ? sliding
                                    : results);
    return std::tuple(terms, -sliding, results);
  };
  primary = std::ranges::max_element(reduction.maps, {}, rate) -
            reduction.maps.begin();

  constexpr int64_t maxJammed = 12;
  for (unsigned loop : llvm::reverse(all)) {
    int64_t extent = getStaticSize(reduction.nest.getExtent(loop));
    Loops &role =
        reduction.isSummed(loop)                        ? summed
        : reduction.maps[primary].isFunctionOfDim(loop) ? kept
        : ShapedType::isStatic(extent) && extent * count(jammed) <= maxJammed
            ? jammed
            : outer;
    role.insert(role.begin(), loop);
  }
  // Those totals take many registers, which small workgroups pack better.
  if (!jammed.empty())
    threads = 128;
  if (!jammed.empty() && !summed.empty())
    for (int64_t count : {2, 4})
      if (reduction.nest.getExtent(summed.back()).isMultipleOf(count) &&
          count * this->count(jammed) <= 3 * maxJammed)
        neighbours = count;
}

LoopNest ReductionKernel::getPoint(AffineExpr outerIndex, int64_t jammedIndex,
                                   int64_t neighbour) const {
  return reduction.nest.at(outer, outerIndex)
      .at(jammed, builder.getAffineConstantExpr(jammedIndex))
      .at(kept, builder.getAffineDimExpr(Results))
      .at(summed, builder.getAffineDimExpr(Terms) * neighbours + neighbour);
}

SmallVector<int64_t> ReductionKernel::chooseTileShape() {
  Value input = reduction.op->getOperand(primary);
  LoopNest point = getPoint(builder.getAffineConstantExpr(0), 0);
  LoadTraits traits = builder.probe(
      input, builder.getMap(2, point.locate(reduction.maps[primary])),
      frame.sizes);
  int64_t results = count(kept), terms = count(summed) / neighbours;
  if (results == 1 || (traits.strides[Terms] != 0 &&
                       traits.strides[Terms] < traits.strides[Results])) {
    // Terms are neighbours in memory: as many threads to a result as it can
    // use.
    int64_t width = traits.widths[Terms];
    int64_t along =
        std::clamp<int64_t>(llvm::PowerOf2Ceil(terms / width) / 8, 8, threads);
    return {along * width, threads / along};
  }

  // Results are neighbours. Take a cache line of them, and more if that leaves
  // enough workgroups, but do not overhang the end by much.
  int64_t width = traits.widths[Results], area = threads * width;
  int64_t line =
      std::max(width, tile::lineBytes / tile::getElementBytes(input.getType()));
  int64_t across = line, units = builder.getChip().computeUnits;
  while (across < area && results / (2 * across) >= 2 * units)
    across *= 2;
  // A sector for each workgroup may be enough to fill the chip without a split.
  while (across > std::max(width, line / 4) &&
         results / across < units * 9 / 10 &&
         results / (line / 4) >= units * 9 / 10)
    across /= 2;
  while (across > width &&
         int64_t(llvm::alignTo(results, across)) * 8 > results * 9)
    across /= 2;
  regroups = width > 1 && across < area;
  return {area / across, across};
}

/// Returns whether the next region maps each term to an output, and needs no
/// totals but that term's own, as the second half of a batchnorm does.
bool ReductionKernel::canFinishFollower() {
  FusedOp follower = builder.getFollower();
  if (!follower || !jammed.empty() || !outer.empty())
    return false;
  AffineMap loops =
      builder.getMultiDimIdentityMap(reduction.resultMap.getNumDims());
  bool fits =
      getShapeOf(follower.getResult(0)) ==
      reduction.nest.getExtents(llvm::to_vector(llvm::seq(loops.getNumDims())));
  LoopNest point = getPoint(builder.getAffineConstantExpr(0), 0);
  for (Value output : follower.getBody().front().getTerminator()->getOperands())
    if (fits)
      KernelBuilder::visitInputs(
          output, builder.getMap(2, point.locate(loops)),
          [&](Value tensor, AffineMap map) {
            if (llvm::is_contained(builder.getRegionResults(), tensor))
              fits &= map.getResults() ==
                      ArrayRef(point.locate(reduction.resultMap));
            return true;
          });
  return fits;
}

/// Chooses the tile, and how workgroups share the terms.
void ReductionKernel::plan() {
  const Chip &chip = builder.getChip();
  frame.sizes = {reduction.nest.getCount(summed).floorDiv(neighbours),
                 reduction.nest.getCount(kept)};
  frame.tileShape = chooseTileShape();
  frame.widensLoads = !jammed.empty();
  int64_t across = frame.tileShape[Results],
          groups = llvm::divideCeil(count(kept), across) * count(outer);

  // A workgroup that has all of its terms finds them in the cache when it comes
  // back for the follower. That pays unless too few would have too much to do.
  constexpr int64_t littleBytes = 128 << 10;
  int64_t groupBytes =
      across * count(summed) *
      tile::getElementBytes(reduction.op->getOperand(primary).getType());
  finishesFollower = canFinishFollower() &&
                     (groups >= chip.computeUnits * 9 / 10 ||
                      groupBytes <= (regroups ? littleBytes / 4 : littleBytes));
  if (finishesFollower && across == 1 && groupBytes > littleBytes) {
    // Fewer results at a time leave more of the cache to each.
    frame.tileShape[Terms] *= Chip::maxWorkgroupThreads / threads;
    threads = Chip::maxWorkgroupThreads;
    resident = 1;
  } else if (jammed.empty() && across * frame.tileShape[Terms] > 4 * threads) {
    // Wide vectors make for many totals.
    resident = 2;
  }

  // A thread issues several loads before it needs the first.
  int64_t steps =
      llvm::divideCeil(count(summed), frame.tileShape[Terms] * neighbours);
  bool loadsScalars = across * frame.tileShape[Terms] == threads;
  unroll = std::min<int64_t>(!jammed.empty()                 ? 1
                             : loadsScalars || resident == 2 ? 8
                                                             : 4,
                             steps);

  // Split the terms to fill the chip, if that is worth a second kernel.
  constexpr int64_t minIterationsToSplit = 4;
  int64_t iterations = llvm::divideCeil(steps, unroll),
          wanted = resident * chip.computeUnits;
  if (!finishesFollower && iterations > minIterationsToSplit &&
      groups <= wanted / 2)
    parts = llvm::divideCeil(iterations,
                             llvm::divideCeil(iterations, wanted / groups));
}

/// Returns the frames of one iteration, which starts at term `first`.
std::vector<Frame> ReductionKernel::getSteps(AffineExpr first) {
  std::vector<Frame> steps(unroll, frame);
  for (auto [index, step] : llvm::enumerate(steps))
    step.origin[Terms] =
        builder.computeIndex(first + index * frame.tileShape[Terms]);
  return steps;
}

/// Returns the state of each jammed point after the workgroup's terms. The
/// parts take turns, so that together they move through memory in order.
Tiles ReductionKernel::addTerms(AffineExpr part, AffineExpr outerIndex) {
  int64_t points = count(jammed), length = unroll * frame.tileShape[Terms];
  Tiles states;
  Frame first = getSteps(part * length).front();
  for (int64_t index = 0; index < points; ++index)
    states.append(reduction.start(builder, getPoint(outerIndex, index), first));
  size_t size = states.size() / points;

  auto buildBody = [&](Value counter, ValueRange carried) {
    std::vector<Frame> steps =
        getSteps(builder.addSymbol(counter) + part * length);
    auto forEachTerm =
        [&](function_ref<void(int64_t, const LoopNest &, Frame &)> visit) {
          for (Frame &step : steps)
            for (int64_t neighbour = 0; neighbour < neighbours; ++neighbour)
              for (int64_t index = 0; index < points; ++index)
                visit(index, getPoint(outerIndex, index, neighbour), step);
        };
    forEachTerm([&](int64_t, const LoopNest &point, Frame &step) {
      reduction.prefetch(builder, point, step);
    });
    Tiles next = carried;
    forEachTerm([&](int64_t index, const LoopNest &point, Frame &step) {
      llvm::copy(reduction.add(builder,
                               ArrayRef(next).slice(index * size, size), point,
                               step,
                               /*mayOvershoot=*/true),
                 &next[index * size]);
    });
    return next;
  };
  return builder
      .createLoop(builder.getAffineConstantExpr(0), frame.sizes[Terms],
                  parts * length, states, buildBody)
      .getResults();
}

/// Returns the layout that gives each thread as few results as can be.
tile::LayoutAttr ReductionKernel::getNarrowLayout() {
  int64_t waveSize = builder.getChip().waveSize;
  tile::DigitAllocator allocator(frame.tileShape);
  tile::Digits registers, lanes, waves;
  allocator.spread(lanes, {Results, Terms}, waveSize);
  allocator.spread(waves, {Results, Terms}, threads / waveSize);
  allocator.takeRest(registers, {Results, Terms});
  return builder.getAttr<tile::LayoutAttr>(registers, lanes, waves);
}

/// Passes tiles through shared memory, into `layout` or one that is left open.
Tiles ReductionKernel::regroup(ValueRange tiles, tile::LayoutAttr layout) {
  Tiles staged = llvm::map_to_vector(
      tiles, [&](Value tile) { return builder.createStage(tile); });
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  return llvm::map_to_vector(staged, [&](Value shared) -> Value {
    auto type = RankedTensorType::get(frame.tileShape,
                                      getElementTypeOrSelf(shared), layout);
    return tile::LoadOp::create(builder, type, shared, ValueRange{zero, zero});
  });
}

/// Walks back over the terms, and stores the outputs of the next region.
void ReductionKernel::finishFollower(ValueRange outputs) {
  Tiles results = builder.getRegionResults();
  builder.turnToFollower();
  int64_t length = unroll * frame.tileShape[Terms];
  AffineExpr iterations = frame.sizes[Terms].ceilDiv(length);
  AffineMap loops =
      builder.getMultiDimIdentityMap(reduction.resultMap.getNumDims());
  LoopNest point = getPoint(builder.getAffineConstantExpr(0), 0);

  auto buildBody = [&](Value counter, ValueRange) {
    std::vector<Frame> steps =
        getSteps((iterations - 1 - builder.addSymbol(counter)) * length);
    AffineMap map = builder.getMap(2, point.locate(loops));
    for (Frame &step : steps)
      for (Value output : builder.getOutputs())
        builder.loadInputs(output, map, step);
    for (Frame &step : steps)
      builder.storeOutputs(builder.computeOutputs(map, step), map, step);
    return Tiles();
  };

  // What is the same for all terms is computed before the loop.
  for (auto [result, output] : llvm::zip_equal(results, outputs))
    frame.remember(result, builder.getMap(2, point.locate(reduction.resultMap)),
                   output);
  for (Value output : builder.getOutputs())
    KernelBuilder::visitInputs(output, builder.getMap(2, point.locate(loops)),
                               [&](Value tensor, AffineMap map) {
                                 if (!map.isFunctionOfDim(Terms))
                                   builder.computeTile(tensor, map, frame);
                                 return map.isFunctionOfDim(Terms);
                               });
  builder.createLoop(builder.getAffineConstantExpr(0), iterations, 1, {},
                     buildBody);
}

void ReductionKernel::build() {
  plan();
  if (finishesFollower)
    builder.admitFollower();
  int64_t across = frame.tileShape[Results], points = count(jammed);
  AffineExpr partCount = builder.getAffineConstantExpr(parts);
  Coordinates workgroup =
      builder.distribute({partCount, reduction.nest.getCount(outer),
                          frame.sizes[Results].ceilDiv(across)},
                         threads / builder.getChip().waveSize, resident);
  frame.origin = {arith::ConstantIndexOp::create(builder, 0),
                  builder.computeIndex(workgroup[2] * across)};
  Tiles states = addTerms(workgroup[0], workgroup[1]);
  size_t size = states.size() / points;

  // Every row holds the totals, and the first is stored.
  frame.widensLoads = false;
  Frame firstRow = frame;
  firstRow.sizes[Terms] = builder.getAffineConstantExpr(1);
  Tiles partViews, outputs;
  for (int64_t index = 0; index < points; ++index) {
    Tiles state(ArrayRef(states).slice(index * size, size));
    if (regroups)
      state = regroup(state, getNarrowLayout());
    Tiles totals = reduction.finish(builder, state, Terms);
    AffineMap map = builder.getMap(
        2, getPoint(workgroup[1], index).locate(reduction.resultMap));
    if (parts == 1) {
      outputs = reduction.computeOutputs(builder, totals, map,
                                         finishesFollower ? frame : firstRow);
      builder.storeOutputs(outputs, map, firstRow);
      continue;
    }
    if (partViews.empty())
      partViews = reduction.addPartResults(builder, totals, partCount);
    for (auto [total, view] : llvm::zip_equal(totals, partViews))
      builder.createStore(total, view, map.insertResult(workgroup[0], 0),
                          firstRow);
  }
  if (finishesFollower)
    finishFollower(regroups ? regroup(outputs, nullptr) : outputs);
  if (Tiles stored = builder.launch(); parts > 1)
    reduction.combineParts(stored);
}

void ingot::buildReductionKernel(KernelBuilder &builder,
                                 const Reduction &reduction) {
  ReductionKernel(builder, reduction).build();
}
