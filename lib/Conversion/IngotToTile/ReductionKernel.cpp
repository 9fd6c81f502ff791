//===- ReductionKernel.cpp - Tiles long reductions ------------------------===//

#include "Kernels.h"
#include "Reduction.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;



namespace {

/// The frame is results by terms. A tile is one vector for each thread, which
/// keeps its own totals while it moves along the terms.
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
  int64_t threads = 256;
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
      .at(kept, builder.getAffineDimExpr(0))
      .at(summed, builder.getAffineDimExpr(1) * neighbours + neighbour);
}

SmallVector<int64_t> ReductionKernel::chooseTileShape() {
  Value input = reduction.op->getOperand(primary);
  LoopNest point = getPoint(builder.getAffineConstantExpr(0), 0);
  LoadTraits traits = builder.probe(
      input, builder.getMap(2, point.locate(reduction.maps[primary])),
      {point.getCount(kept), point.getCount(summed).floorDiv(neighbours)});
  int64_t results = count(kept), terms = count(summed) / neighbours;
  if (results == 1 ||
      (traits.strides[1] != 0 && traits.strides[1] < traits.strides[0])) {
    // Terms are neighbours in memory: as many threads to a result as it can
    // use.
    int64_t width = traits.widths[1];
    int64_t along =
        std::clamp<int64_t>(llvm::PowerOf2Ceil(terms / width) / 8, 8, threads);
    return {threads / along, along * width};
  }

  // Results are neighbours. Take a cache line of them, and more if that leaves
  // enough workgroups, but do not overhang the end by much.
  constexpr int64_t lineBytes = 128;
  int64_t width = traits.widths[0], area = threads * width;
  int64_t line =
      std::max(width, lineBytes / tile::getElementBytes(input.getType()));
  int64_t across = line, units = builder.getChip().computeUnits;
  while (across < area && results / (2 * across) >= 2 * units)
    across *= 2;
  // With few terms, a sector for each workgroup saves a second kernel.
  constexpr int64_t fewTerms = 4096;
  while (terms <= fewTerms && across > std::max(width, line / 4) &&
         results / across < units)
    across /= 2;
  while (across > width &&
         int64_t(llvm::alignTo(results, across)) * 8 > results * 9)
    across /= 2;
  return {across, area / across};
}

void ReductionKernel::build() {
  const Chip &chip = builder.getChip();
  const LoopNest &nest = reduction.nest;
  Frame frame = {
      {nest.getCount(kept), nest.getCount(summed).floorDiv(neighbours)},
      {},
      chooseTileShape(),
      /*widensLoads=*/!jammed.empty()};
  int64_t rows = frame.tileShape[0], columns = frame.tileShape[1],
          points = count(jammed);

  // A thread issues several loads before it needs the first.
  int64_t steps = llvm::divideCeil(count(summed), columns * neighbours);
  int64_t unroll = std::min<int64_t>(points > 1                 ? 1
                                     : rows * columns > threads ? 4
                                                                : 8,
                                     steps);
  int64_t length = unroll * columns,
          iterations = llvm::divideCeil(steps, unroll);

  // Split the terms to fill the chip, if that is worth a second kernel. The
  // parts take turns, so that together they move through memory in order.
  constexpr int64_t minIterationsToSplit = 8;
  int64_t groups = llvm::divideCeil(count(kept), rows) * count(outer);
  int64_t resident = 3, wanted = resident * chip.computeUnits, parts = 1;
  if (iterations > minIterationsToSplit && groups <= wanted / 2)
    parts = llvm::divideCeil(iterations,
                             llvm::divideCeil(iterations, wanted / groups));

  Coordinates workgroup =
      builder.distribute({builder.getAffineConstantExpr(parts),
                          nest.getCount(outer), frame.sizes[0].ceilDiv(rows)},
                         threads / chip.waveSize, resident);
  AffineExpr begin = workgroup[0] * length;
  frame.origin = {builder.computeIndex(workgroup[2] * rows),
                  builder.computeIndex(begin)};

  Tiles states;
  Frame first = frame;
  for (int64_t index = 0; index < points; ++index)
    states.append(
        reduction.start(builder, getPoint(workgroup[1], index), first));
  size_t size = states.size() / points;
  auto buildBody = [&](Value counter, ValueRange carried) {
    std::vector<Frame> moved(unroll, frame);
    for (auto [step, stepFrame] : llvm::enumerate(moved))
      stepFrame.origin[1] = builder.computeIndex(builder.addSymbol(counter) +
                                                 begin + step * columns);
    auto forEachTerm =
        [&](function_ref<void(int64_t, const LoopNest &, Frame &)> visit) {
          for (Frame &stepFrame : moved)
            for (int64_t neighbour = 0; neighbour < neighbours; ++neighbour)
              for (int64_t index = 0; index < points; ++index)
                visit(index, getPoint(workgroup[1], index, neighbour),
                      stepFrame);
        };
    forEachTerm([&](int64_t, const LoopNest &point, Frame &stepFrame) {
      reduction.prefetch(builder, point, stepFrame);
    });
    Tiles next = carried;
    forEachTerm([&](int64_t index, const LoopNest &point, Frame &stepFrame) {
      llvm::copy(reduction.add(builder,
                               ArrayRef(next).slice(index * size, size), point,
                               stepFrame,
                               /*mayOvershoot=*/true),
                 &next[index * size]);
    });
    return next;
  };
  states = builder
               .createLoop(builder.getAffineConstantExpr(0), frame.sizes[1],
                           parts * length, states, buildBody)
               .getResults();

  // Every column holds the totals, and the first is stored.
  frame.sizes[1] = builder.getAffineConstantExpr(1);
  frame.origin[1] = arith::ConstantIndexOp::create(builder, 0);
  frame.widensLoads = false;
  Tiles partViews;
  for (int64_t index = 0; index < points; ++index) {
    Tiles totals = reduction.finish(
        builder, ArrayRef(states).slice(index * size, size), 1);
    AffineMap map = builder.getMap(
        2, getPoint(workgroup[1], index).locate(reduction.resultMap));
    if (parts == 1) {
      builder.storeOutputs(
          reduction.computeOutputs(builder, totals, map, frame), map, frame);
      continue;
    }
    if (partViews.empty())
      partViews = reduction.addPartResults(
          builder, totals, builder.getAffineConstantExpr(parts));
    for (auto [total, view] : llvm::zip_equal(totals, partViews))
      builder.createStore(total, view, map.insertResult(workgroup[0], 0),
                          frame);
  }
  if (Tiles stored = builder.launch(); parts > 1)
    reduction.combineParts(stored);
}

void ingot::buildReductionKernel(KernelBuilder &builder,
                                 const Reduction &reduction) {
  ReductionKernel(builder, reduction).build();
}
