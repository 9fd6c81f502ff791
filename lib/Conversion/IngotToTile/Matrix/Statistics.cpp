//===- Statistics.cpp - Moments that a matrix kernel starts ---------------===//

#include "Statistics.h"
#include "../Reduction/Reduction.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

static bool takesMomentsOf(ReductionOp op, Value tensor) {
  return op.getInputs().size() == 1 &&
         op.getKindList() == ArrayRef(ReductionKind::Moments) &&
         isa<BlockArgument>(op.getYieldedValues().front()) &&
         op.getIndexingMaps().front().isIdentity() &&
         op.getExtents().getResults() == ArrayRef(getShapeOf(tensor));
}

/// Returns whether `op` sums just what `loops` of the contraction run along.
static bool sumsAlong(ReductionOp op, ContractionOp contraction,
                      ArrayRef<unsigned> loops) {
  for (auto [dim, coordinate] :
       llvm::enumerate(contraction.getResultMap().getResults())) {
    bool isSummed = !op.getResultMap().isFunctionOfDim(dim);
    for (unsigned loop : LoopNest(contraction.getExtents()).getLoops())
      if (coordinate.isFunctionOfDim(loop) &&
          llvm::is_contained(loops, loop) != isSummed)
        return false;
  }
  return true;
}

std::optional<Statistics> Statistics::find(KernelBuilder &builder,
                                           ContractionOp contraction,
                                           const std::array<Loops, 2> &sides) {
  if (builder.hasInserts())
    return std::nullopt;
  Value stored = builder.getRegionResults().front();
  for (Operation *user : stored.getUsers())
    if (auto op = dyn_cast<ReductionOp>(user); op && takesMomentsOf(op, stored))
      for (unsigned side : {0, 1})
        if (sumsAlong(op, contraction, sides[side]))
          return Statistics{op, side};
  return std::nullopt;
}

void Statistics::storePart(KernelBuilder &builder, Value tile, AffineMap map,
                           const Frame &frame, AffineExpr part) {
  Value stored = builder.getRegionResults().front();
  Value values = builder.widenTile(tile, stored);
  Tiles totals = Reduction::computeMoments(
      builder, values, builder.computeMask(getShapeOf(stored), map, frame),
      side);
  Tiles views = Reduction(op).addPartResults(
      builder, totals, frame.sizes[side].ceilDiv(frame.tileShape[side]));

  Frame line = {frame.sizes, frame.origin, frame.tileShape};
  line.sizes[side] = builder.getAffineConstantExpr(1);
  line.origin[side] = arith::ConstantIndexOp::create(builder, 0);
  Coordinates place = {part};
  for (AffineExpr coordinate : op.getResultMap().getResults())
    place.push_back(coordinate.replaceDims(map.getResults()));
  for (auto [total, view] : llvm::zip_equal(totals, views))
    builder.createStore(total, view, builder.getMap(2, place), line);
}
