//===- Reduction.cpp - Running totals of a reduction, as tiles ------------===//

#include "Reduction.h"
#include "Moments.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include <cmath>

using namespace mlir;
using namespace ingot;

static Value mapTiles(KernelBuilder &builder, ValueRange tiles,
                      ScalarBuilder buildBody) {
  return builder.createMap(
      tiles, cast<ShapedType>(tiles.front().getType()).getShape(),
      [&](ValueRange elements) { return buildBody(builder, elements); });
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
  return {mapTiles(
      builder, inputs, [&](ImplicitLocOpBuilder &b, ValueRange factors) {
        auto widen = [&](unsigned side) {
          return widenElement(builder, builder.getLoc(), factors[side],
                              getElementTypeOrSelf(op->getOperand(side)));
        };
        Value lhs = widen(0);
        return buildProduct(b, lhs, widen(1));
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
          getShapeOf(input), builder.getMap(rank, point.locate(map)), frame));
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
      state.push_back(
          mapTiles(builder, term, [](ImplicitLocOpBuilder &b, ValueRange v) {
            return buildPivot(b, v[0]);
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
  auto updateIf =
      [&](Tiles tiles,
          function_ref<Value(ImplicitLocOpBuilder &, Value, Value)> update) {
        tiles.append(masks);
        return mapTiles(
            builder, tiles, [&](ImplicitLocOpBuilder &b, ValueRange v) {
              Value result = update(b, v[0], v[1]);
              if (masks.empty())
                return result;
              Value counts = v[2];
              for (Value mask : v.drop_front(3))
                counts = arith::AndIOp::create(b, counts, mask);
              return Value(arith::SelectOp::create(b, counts, result, v[0]));
            });
      };

  for (auto [kind, term] :
       llvm::zip_equal(kinds, computeTerms(builder, point, frame))) {
    ValueRange own = state.drop_front(next.size());
    if (kind == ReductionKind::Sum) {
      next.push_back(updateIf({own[0], term}, buildSum));
    } else if (kind == ReductionKind::Max) {
      next.push_back(updateIf(
          {own[0], term},
          [](ImplicitLocOpBuilder &b, Value total, Value term) -> Value {
            return arith::MaximumFOp::create(b, total, term);
          }));
    } else {
      // A masked term becomes the pivot, and so adds nothing.
      Value kept =
          updateIf({own[Pivot], term}, [](ImplicitLocOpBuilder &, Value,
                                          Value term) { return term; });
      Value difference = mapTiles(builder, {kept, own[Pivot]},
                                  [](ImplicitLocOpBuilder &b, ValueRange v) {
                                    return buildDifference(b, v[0], v[1]);
                                  });
      Value one =
          builder.createSplat(builder.getF32FloatAttr(1), frame.tileShape);
      next.append({own[Pivot], updateIf({own[Count], one}, buildSum),
                   mapTiles(builder, {own[Sum], difference},
                            [](ImplicitLocOpBuilder &b, ValueRange v) {
                              return buildSum(b, v[0], v[1]);
                            }),
                   mapTiles(builder, {own[Squares], difference},
                            [](ImplicitLocOpBuilder &b, ValueRange v) {
                              return buildSum(b, v[0],
                                              buildProduct(b, v[1], v[1]));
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
    Value sum =
        mapTiles(builder, state, [](ImplicitLocOpBuilder &b, ValueRange v) {
          return buildSum(b, buildProduct(b, v[Count], v[Pivot]), v[Sum]);
        });
    Tiles line = reduce(builder, tile::Combiner::Sum, {sum, state[Count]}, dim);
    Value pivot =
        mapTiles(builder, line, [](ImplicitLocOpBuilder &b, ValueRange v) {
          return buildPivot(b, buildAverage(b, v[0], v[1]));
        });
    state[Pivot] = mapTiles(builder, {state[Pivot], pivot},
                            [](ImplicitLocOpBuilder &b, ValueRange v) {
                              return buildDifference(b, v[0], v[1]);
                            });
    Value moved =
        mapTiles(builder, state, [](ImplicitLocOpBuilder &b, ValueRange v) {
          return buildSum(b, buildProduct(b, v[Count], v[Pivot]), v[Sum]);
        });
    state.push_back(moved);
    Value squares =
        mapTiles(builder, state, [](ImplicitLocOpBuilder &b, ValueRange v) {
          return buildSum(
              b, buildProduct(b, buildSum(b, v[Sum], v.back()), v[Pivot]),
              v[Squares]);
        });
    Tiles sums = reduce(builder, tile::Combiner::Sum, {moved, squares}, dim);
    state = {pivot, line[1], sums[0], sums[1]};
  }
  Value mean =
      mapTiles(builder, state, [](ImplicitLocOpBuilder &b, ValueRange v) {
        return buildSum(b, v[Pivot], buildAverage(b, v[Sum], v[Count]));
      });
  Value variance =
      mapTiles(builder, state, [](ImplicitLocOpBuilder &b, ValueRange v) {
        Value meanSquare = buildAverage(b, v[Squares], v[Count]);
        return buildVariance(b, meanSquare, buildAverage(b, v[Sum], v[Count]));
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
    return mapTiles(builder, {mask, tile},
                    [](ImplicitLocOpBuilder &b, ValueRange v) {
                      return buildMasked(b, v[0], v[1]);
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
