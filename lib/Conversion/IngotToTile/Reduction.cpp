//===- Reduction.cpp - Running totals of a reduction, as tiles ------------===//
//
// Moments must survive a mean far above the deviation, so squares are only ever
// taken of differences: from a thread's first value, from a workgroup's mean,
// and from the first workgroup's mean.
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/PatternMatch.h"
#include <cmath>

using namespace mlir;
using namespace ingot;

namespace {
/// Scalar maths on f32, or on i32 where upstream's helper has it.
struct Maths : ArithBuilder {
  Maths(OpBuilder &builder, Location loc)
      : ArithBuilder(builder, loc), builder(builder), loc(loc) {}

  Value constant(float value) {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getF32FloatAttr(value));
  }
  /// Divides by a count, of which zero goes with a sum of zero.
  Value average(Value sum, Value count) {
    return arith::DivFOp::create(
        builder, loc, sum,
        arith::MaxNumFOp::create(builder, loc, count, constant(1)));
  }
  /// Rounding can take a variance below zero.
  Value variance(Value meanSquare, Value mean) {
    return arith::MaximumFOp::create(
        builder, loc, sub(meanSquare, mul(mean, mean)), constant(0));
  }
  /// An infinite pivot would turn an infinite mean into NaN.
  Value pivot(Value value) {
    Value size = math::AbsFOp::create(builder, loc, value);
    return select(slt(size, constant(INFINITY)), value, constant(0));
  }

  OpBuilder &builder;
  Location loc;
};
} // namespace

static Value mapTiles(KernelBuilder &builder, ValueRange tiles,
                      function_ref<Value(Maths &, ValueRange)> buildBody) {
  Maths maths(builder, builder.getLoc());
  return builder.createMap(
      tiles, cast<ShapedType>(tiles.front().getType()).getShape(),
      [&](ValueRange elements) { return buildBody(maths, elements); });
}

Reduction::Reduction(ReductionOp op)
    : op(op), nest(op.getExtents()), maps(op.getIndexingMaps()),
      resultMap(op.getResultMap()), kinds(op.getKindList()) {}

Reduction::Reduction(ContractionOp op)
    : op(op), nest(op.getExtents()), maps{op.getLhsMap(), op.getRhsMap()},
      resultMap(op.getResultMap()), kinds{ReductionKind::Sum} {}

bool Reduction::slides(unsigned loop) const {
  for (AffineMap map : maps)
    for (AffineExpr coordinate : map.getResults())
      for (unsigned other : nest.getLoops())
        if (!isSummed(loop) && isSummed(other) &&
            coordinate.isFunctionOfDim(loop) &&
            coordinate.isFunctionOfDim(other))
          return true;
  return false;
}

//===----------------------------------------------------------------------===//
// Terms
//===----------------------------------------------------------------------===//

Tiles Reduction::computeTerms(KernelBuilder &builder, const LoopNest &point,
                              Frame &frame) const {
  Tiles inputs;
  for (auto [input, map] : llvm::zip_equal(op->getOperands(), maps))
    inputs.push_back(builder.computePaddedTile(
        input, builder.getMap(frame.sizes.size(), point.locate(map)), frame));

  if (auto reduction = dyn_cast<ReductionOp>(op))
    return llvm::map_to_vector(
        reduction.getYieldedValues(), [&](Value yielded) {
          return builder.createMap(
              inputs, frame.tileShape, [&](ValueRange elements) {
                return builder.inlineBody(reduction.getBody().front(), yielded,
                                          op->getOperands(), elements);
              });
        });
  return {mapTiles(builder, inputs, [&](Maths &maths, ValueRange factors) {
    auto widen = [&](unsigned side) {
      return widenElement(builder, builder.getLoc(), factors[side],
                          getElementTypeOrSelf(op->getOperand(side)));
    };
    Value lhs = widen(0);
    return maths.mul(lhs, widen(1));
  })};
}

void Reduction::prefetch(KernelBuilder &builder, const LoopNest &point,
                         Frame &frame) const {
  for (auto [input, map] : llvm::zip_equal(op->getOperands(), maps))
    builder.loadInputs(
        input, builder.getMap(frame.sizes.size(), point.locate(map)), frame);
}

/// Returns the tiles of i1 that must all hold for a term to count.
Tiles Reduction::computeMasks(KernelBuilder &builder, const LoopNest &point,
                              Frame &frame, bool mayOvershoot) const {
  // Past the end both factors of a contraction are zero anyway.
  auto reduction = dyn_cast<ReductionOp>(op);
  unsigned rank = frame.sizes.size();
  Tiles masks;
  if (reduction && mayOvershoot)
    masks.push_back(builder.computeMask({}, builder.getMap(rank, {}), frame));
  if (reduction && reduction.getSkipPadding())
    for (auto [input, map] : llvm::zip_equal(op->getOperands(), maps))
      masks.push_back(builder.computeMask(
          getShape(input), builder.getMap(rank, point.locate(map)), frame));
  return masks;
}

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

/// The state of moments: a pivot, and the count, sum and sum of squares of the
/// differences from it.
enum MomentState { Pivot, Count, Sum, Squares, NumMomentStates };

Tiles Reduction::start(KernelBuilder &builder, const LoopNest &point,
                       Frame &frame) const {
  Tiles state;
  for (auto [kind, term] :
       llvm::zip_equal(kinds, computeTerms(builder, point, frame))) {
    TypedAttr first = kind == ReductionKind::Max
                          ? builder.getF32FloatAttr(-INFINITY)
                          : builder.getZeroAttr(getElementTypeOrSelf(term));
    if (kind == ReductionKind::Moments)
      state.push_back(mapTiles(builder, term, [](Maths &maths, ValueRange v) {
        return maths.pivot(v[0]);
      }));
    state.append(kind == ReductionKind::Moments ? 3 : 1,
                 builder.createSplat(first, frame.tileShape));
  }
  return state;
}

Tiles Reduction::add(KernelBuilder &builder, ValueRange state,
                     const LoopNest &point, Frame &frame,
                     bool mayOvershoot) const {
  Tiles masks = computeMasks(builder, point, frame, mayOvershoot), next;
  // Applies `update` to the first two of `tiles`, and keeps the first if
  // masked.
  auto updateIf = [&](Tiles tiles,
                      function_ref<Value(Maths &, Value, Value)> update) {
    tiles.append(masks);
    return mapTiles(builder, tiles, [&](Maths &maths, ValueRange v) {
      Value result = update(maths, v[0], v[1]);
      if (masks.empty())
        return result;
      Value counts = v[2];
      for (Value mask : v.drop_front(3))
        counts = maths._and(counts, mask);
      return maths.select(counts, result, v[0]);
    });
  };
  auto add = [](Maths &maths, Value total, Value term) {
    return maths.add(total, term);
  };

  for (auto [kind, term] :
       llvm::zip_equal(kinds, computeTerms(builder, point, frame))) {
    ValueRange own = state.drop_front(next.size());
    if (kind == ReductionKind::Sum) {
      next.push_back(updateIf({own[0], term}, add));
    } else if (kind == ReductionKind::Max) {
      next.push_back(
          updateIf({own[0], term}, [](Maths &maths, Value a, Value b) -> Value {
            return arith::MaximumFOp::create(maths.builder, maths.loc, a, b);
          }));
    } else {
      // A masked term becomes the pivot, and so adds nothing.
      Value kept = updateIf({own[Pivot], term},
                            [](Maths &, Value, Value term) { return term; });
      Value difference =
          mapTiles(builder, {kept, own[Pivot]}, [](Maths &maths, ValueRange v) {
            return maths.sub(v[0], v[1]);
          });
      Value one =
          builder.createSplat(builder.getF32FloatAttr(1), frame.tileShape);
      next.append({own[Pivot], updateIf({own[Count], one}, add),
                   mapTiles(builder, {own[Sum], difference},
                            [](Maths &maths, ValueRange v) {
                              return maths.add(v[0], v[1]);
                            }),
                   mapTiles(builder, {own[Squares], difference},
                            [](Maths &maths, ValueRange v) {
                              return maths.add(v[0], maths.mul(v[1], v[1]));
                            })});
    }
  }
  return next;
}

static Tiles reduce(KernelBuilder &builder, tile::Combiner combiner,
                    ValueRange tiles, std::optional<unsigned> dim) {
  if (!dim || tiles.empty())
    return tiles;
  return tile::ReduceOp::create(builder, tiles.getTypes(), combiner, tiles,
                                *dim, nullptr)
      .getResults();
}

/// Turns a state of moments into the count, the mean and the variance.
static Tiles finishMoments(KernelBuilder &builder, Tiles state,
                           std::optional<unsigned> dim) {
  if (dim) {
    // Move every element's pivot to the mean of its line, and then add them up.
    Value sum = mapTiles(builder, state, [](Maths &maths, ValueRange v) {
      return maths.add(maths.mul(v[Count], v[Pivot]), v[Sum]);
    });
    Tiles line = reduce(builder, tile::Combiner::Sum, {sum, state[Count]}, dim);
    Value pivot = mapTiles(builder, line, [](Maths &maths, ValueRange v) {
      return maths.pivot(maths.average(v[0], v[1]));
    });
    state[Pivot] = mapTiles(
        builder, {state[Pivot], pivot},
        [](Maths &maths, ValueRange v) { return maths.sub(v[0], v[1]); });
    Value moved = mapTiles(builder, state, [](Maths &maths, ValueRange v) {
      return maths.add(maths.mul(v[Count], v[Pivot]), v[Sum]);
    });
    state.push_back(moved);
    Value squares = mapTiles(builder, state, [](Maths &maths, ValueRange v) {
      return maths.add(maths.mul(maths.add(v[Sum], v.back()), v[Pivot]),
                       v[Squares]);
    });
    Tiles sums = reduce(builder, tile::Combiner::Sum, {moved, squares}, dim);
    state = {pivot, line[1], sums[0], sums[1]};
  }
  Value mean = mapTiles(builder, state, [](Maths &maths, ValueRange v) {
    return maths.add(v[Pivot], maths.average(v[Sum], v[Count]));
  });
  Value variance = mapTiles(builder, state, [](Maths &maths, ValueRange v) {
    Value meanSquare = maths.average(v[Squares], v[Count]);
    return maths.variance(meanSquare, maths.average(v[Sum], v[Count]));
  });
  return {state[Count], mean, variance};
}

Tiles Reduction::finish(KernelBuilder &builder, ValueRange state,
                        std::optional<unsigned> dim) const {
  Tiles totals, sums;
  SmallVector<size_t> sumPlaces;
  for (ReductionKind kind : kinds) {
    if (kind == ReductionKind::Moments) {
      totals.append(
          finishMoments(builder, state.take_front(NumMomentStates), dim));
    } else if (kind == ReductionKind::Max) {
      totals.append(reduce(builder, tile::Combiner::Max, state.front(), dim));
    } else {
      sums.push_back(state.front());
      sumPlaces.push_back(totals.size());
      totals.emplace_back();
    }
    state =
        state.drop_front(kind == ReductionKind::Moments ? NumMomentStates : 1);
  }
  // The sums share one exchange between waves.
  for (auto [place, sum] : llvm::zip_equal(
           sumPlaces, reduce(builder, tile::Combiner::Sum, sums, dim)))
    totals[place] = sum;
  return totals;
}

Tiles Reduction::computeMoments(KernelBuilder &builder, Value values,
                                Value mask, unsigned dim) {
  auto keepIf = [&](Value tile) {
    return mapTiles(builder, {mask, tile}, [](Maths &maths, ValueRange v) {
      return maths.select(v[0], v[1], maths.constant(0));
    });
  };
  auto splat = [&](float value) {
    return builder.createSplat(builder.getF32FloatAttr(value),
                               cast<ShapedType>(values.getType()).getShape());
  };
  return finishMoments(
      builder, {keepIf(values), keepIf(splat(1)), splat(0), splat(0)}, dim);
}

Tiles Reduction::computeOutputs(KernelBuilder &builder, ValueRange totals,
                                AffineMap map, Frame &frame) const {
  auto total = totals.begin();
  auto result = op->result_begin();
  for (ReductionKind kind : kinds) {
    if (kind == ReductionKind::Moments) {
      ++total; // The count is no result.
      frame.remember(*result++, map, *total++);
    }
    frame.remember(*result++, map, *total++);
  }
  return builder.computeOutputs(map, frame);
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

Tiles Reduction::addPartResults(KernelBuilder &builder, ValueRange totals,
                                AffineExpr parts) const {
  Coordinates shape = {parts};
  shape.append(getShape(op->getResult(0)));
  return llvm::map_to_vector(totals, [&](Value total) {
    return builder.addResult(shape, getElementTypeOrSelf(total));
  });
}

void Reduction::combineParts(ValueRange parts) const {
  IRRewriter rewriter(op);
  Location loc = op->getLoc();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  unsigned rank = type.getRank();
  AffineMap everyPart = rewriter.getMultiDimIdentityMap(rank + 1);
  AffineMap kept = everyPart.dropResult(0);
  AffineExpr zero = rewriter.getAffineConstantExpr(0);

  // Moments become three sums, of differences from the first part's mean.
  Tiles inputs = parts;
  SmallVector<AffineMap> inputMaps(parts.size(), everyPart);
  SmallVector<ReductionKind> combined;
  for (ReductionKind kind : kinds) {
    if (kind != ReductionKind::Moments) {
      combined.push_back(kind);
      continue;
    }
    inputs.push_back(parts[combined.size() + 1]);
    inputMaps.push_back(kept.insertResult(zero, 0));
    combined.append(3, ReductionKind::Sum);
  }
  AffineMap extents = AffineMap::get(
      rank + 1, getSizes(op->getParentOfType<func::FuncOp>()).size(),
      getShape(parts.front()), op->getContext());
  auto sums = ReductionOp::create(
      rewriter, loc, combined, inputs, extents, inputMaps, kept,
      /*skipPadding=*/false, [&](ImplicitLocOpBuilder &builder, ValueRange v) {
        Maths maths(builder, loc);
        Tiles terms;
        auto firstMean = v.begin() + parts.size();
        for (ReductionKind kind : kinds) {
          ValueRange own = v.drop_front(terms.size());
          terms.push_back(own[0]);
          if (kind != ReductionKind::Moments)
            continue;
          Value distance = maths.sub(own[1], maths.pivot(*firstMean++));
          terms.push_back(maths.mul(own[0], distance));
          terms.push_back(maths.mul(
              own[0], maths.add(own[2], maths.mul(distance, distance))));
        }
        return terms;
      });

  AffineMap same = rewriter.getMultiDimIdentityMap(rank);
  Tiles results;
  unsigned next = 0;
  for (ReductionKind kind : kinds) {
    if (kind != ReductionKind::Moments) {
      results.push_back(sums.getResult(next++));
      continue;
    }
    Tiles own = sums.getResults().slice(next, 3);
    own.push_back(parts[next + 1]);
    next += 3;
    for (bool isMean : {true, false})
      results.push_back(PointwiseOp::create(
          rewriter, loc, cast<RankedTensorType>(own[0].getType()), own,
          ArrayRef({same, same, same, same.insertResult(zero, 0)}),
          [&](ImplicitLocOpBuilder &builder, ValueRange v) {
            Maths maths(builder, loc);
            Value distance = maths.average(v[1], v[0]);
            return isMean ? maths.add(maths.pivot(v[3]), distance)
                          : maths.variance(maths.average(v[2], v[0]), distance);
          }));
  }

  cast<FusedOp>(op->getParentOp())
      .setBoundary("it adds up the parts of a split reduction");
  Block *region = op->getBlock();
  rewriter.replaceOp(op, results);
  for (Operation &other : llvm::make_early_inc_range(llvm::reverse(*region)))
    if (isOpTriviallyDead(&other))
      other.erase();
}
