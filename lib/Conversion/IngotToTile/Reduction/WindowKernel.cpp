//===- WindowKernel.cpp - Tiles pooling and depthwise convolution ---------===//

#include "../Kernels.h"
#include "Reduction.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/Sequence.h"
#include <numeric>

using namespace mlir;
using namespace ingot;

/// The most terms of one result that are unrolled, and of one thread.
static constexpr int64_t maxUnrolledTerms = 64, maxThreadTerms = 1600;

namespace {

/// The tile is a run of the results in memory order. To let windows share their
/// loads, a thread also takes a few neighbours along one sliding loop.
class WindowKernel {
public:
  WindowKernel(KernelBuilder &builder, const Reduction &reduction);

  bool isSuitable() const;
  void build();

private:
  int64_t count(ArrayRef<unsigned> loops) const {
    return builder.getTypicalSize(reduction.nest.getCount(loops));
  }
  LoopNest getNeighbour(LoopNest point, int64_t index) const;
  Tiles addTerms(ArrayRef<unsigned> loops, const LoopNest &point, Tiles states,
                 Frame &frame);

  KernelBuilder &builder;
  const Reduction &reduction;
  Loops phases, kept, summed;
  unsigned slidingLoop = 0;
  int64_t neighbours = 1;
};

} // namespace

WindowKernel::WindowKernel(KernelBuilder &builder, const Reduction &reduction)
    : builder(builder), reduction(reduction) {
  for (unsigned loop : reduction.nest.getLoops())
    (reduction.isSummed(loop)       ? summed
     : reduction.nest.isPhase(loop) ? phases
                                    : kept)
        .push_back(loop);

  // Order the kept loops as the result's memory does.
  std::ranges::sort(kept, {}, [&](unsigned loop) {
    ArrayRef<AffineExpr> coordinates = reduction.resultMap.getResults();
    auto moves = [&](AffineExpr coordinate) {
      return coordinate.isFunctionOfDim(loop);
    };
    return std::pair(llvm::find_if(llvm::reverse(coordinates), moves).base(),
                     loop);
  });
}

bool WindowKernel::isSuitable() const {
  constexpr int64_t fewTerms = 8;
  return !phases.empty() || count(summed) <= fewTerms ||
         (count(summed) <= count(kept) &&
          llvm::any_of(kept,
                       [&](unsigned loop) { return reduction.slides(loop); }) &&
          count(summed) <= 16 * maxUnrolledTerms);
}

LoopNest WindowKernel::getNeighbour(LoopNest point, int64_t index) const {
  if (index != 0)
    point[slidingLoop] = point[slidingLoop] + index;
  return point;
}

/// Adds the terms of `loops` to the states of all neighbours.
Tiles WindowKernel::addTerms(ArrayRef<unsigned> loops, const LoopNest &point,
                             Tiles states, Frame &frame) {
  int64_t terms = getStaticSize(point.getCount(loops));
  if (ShapedType::isDynamic(terms) || terms > maxUnrolledTerms) {
    auto buildBody = [&](Value counter, ValueRange carried) {
      LoopNest inner = point;
      inner[loops.front()] = builder.addSymbol(counter);
      Frame scoped = frame;
      return addTerms(loops.drop_front(), inner, carried, scoped);
    };
    return builder
        .createLoop(builder.getAffineConstantExpr(0),
                    point.getExtent(loops.front()), 1, states, buildBody)
        .getResults();
  }

  size_t size = states.size() / neighbours;
  for (int64_t term = 0; term < terms; ++term) {
    LoopNest inner = point.at(loops, builder.getAffineConstantExpr(term));
    for (int64_t index = 0; index < neighbours; ++index)
      llvm::copy(reduction.add(
                     builder, ArrayRef(states).slice(index * size, size),
                     getNeighbour(inner, index), frame, /*mayOvershoot=*/false),
                 &states[index * size]);
  }
  return states;
}

void WindowKernel::build() {
  constexpr int64_t threads = 128;
  const Chip &chip = builder.getChip();
  Value output = builder.getOutputs().front();
  Coordinates shape = getShapeOf(output);
  int64_t width =
      std::min<int64_t>(tile::getChunkElements(output.getType()), 8);
  auto inner = llvm::find_if(llvm::reverse(shape),
                             [](AffineExpr size) { return size != 1; });
  width = inner == shape.rend()
              ? 1
              : std::gcd(width, inner->getLargestKnownDivisor());

  // Sharing loads costs threads, so stop while there are enough for the chip.
  Coordinates extents = reduction.nest.getExtents(kept);
  for (size_t place :
       llvm::reverse(llvm::seq(std::max<size_t>(kept.size(), 1) - 1))) {
    // The last neighbours may overshoot, so the loop must be a whole
    // coordinate.
    if (!reduction.slides(kept[place]) ||
        !reduction.resultMap.getResultPosition(
            builder.getAffineDimExpr(kept[place])))
      continue;
    slidingLoop = kept[place];
    int64_t unrolled = std::min(count(summed), maxUnrolledTerms) * width;
    while (neighbours < 4 && 2 * neighbours <= count(slidingLoop) &&
           2 * neighbours * unrolled <= maxThreadTerms &&
           count(kept) / (2 * neighbours * width) >=
               chip.computeUnits * threads)
      neighbours *= 2;
    extents[place] = extents[place].ceilDiv(neighbours);
    break;
  }

  int64_t length = threads * width;
  AffineExpr size = llvm::product_of(extents, builder.getAffineConstantExpr(1));
  Coordinates workgroup = builder.distribute(
      {size.ceilDiv(length), reduction.nest.getCount(phases)},
      threads / chip.waveSize);
  workgroup[0] = builder.orderForCache(workgroup[0], size.ceilDiv(length));
  Frame frame = {{size},
                 {builder.computeIndex(workgroup[0] * length)},
                 {length},
                 /*widensLoads=*/true};
  LoopNest point = reduction.nest.at(phases, workgroup[1]);
  for (auto [loop, index] :
       llvm::zip_equal(kept, splitIndex(builder.getAffineDimExpr(0), extents)))
    point[loop] = loop == slidingLoop ? index * neighbours : index;

  Tiles states;
  for (int64_t index = 0; index < neighbours; ++index)
    states.append(reduction.start(builder, getNeighbour(point, index), frame));
  states = addTerms(summed, point, states, frame);

  size_t stateSize = states.size() / neighbours;
  for (int64_t index = 0; index < neighbours; ++index) {
    AffineMap map = builder.getMap(
        1, getNeighbour(point, index).locate(reduction.resultMap));
    Tiles totals = reduction.finish(
        builder, ArrayRef(states).slice(index * stateSize, stateSize),
        std::nullopt);
    builder.storeOutputs(reduction.computeOutputs(builder, totals, map, frame),
                         map, frame);
  }
  builder.launch();
}

bool ingot::isWindow(KernelBuilder &builder, const Reduction &reduction) {
  return WindowKernel(builder, reduction).isSuitable();
}

void ingot::buildWindowKernel(KernelBuilder &builder,
                              const Reduction &reduction) {
  WindowKernel(builder, reduction).build();
}
