//===- ReductionParts.cpp - Reductions that workgroups share --------------===//

#include "Moments.h"
#include "Reduction.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace ingot;

Tiles Reduction::addPartResults(KernelBuilder &builder, ValueRange totals,
                                AffineExpr parts) const {
  Coordinates shape = {parts};
  shape.append(getShapeOf(op->getResult(0)));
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
      getShapeOf(parts.front()), op->getContext());
  auto sums = ReductionOp::create(
      rewriter, loc, combined, inputs, extents, inputMaps, kept,
      /*skipPadding=*/false, [&](ImplicitLocOpBuilder &b, ValueRange v) {
        Tiles terms;
        auto firstMean = v.begin() + parts.size();
        for (ReductionKind kind : kinds) {
          ValueRange own = v.drop_front(terms.size());
          terms.push_back(own[0]);
          if (kind != ReductionKind::Moments)
            continue;
          Value distance =
              buildDifference(b, own[1], buildPivot(b, *firstMean++));
          terms.push_back(buildProduct(b, own[0], distance));
          terms.push_back(buildProduct(
              b, own[0],
              buildSum(b, own[2], buildProduct(b, distance, distance))));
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
          [&](ImplicitLocOpBuilder &b, ValueRange v) {
            Value distance = buildAverage(b, v[1], v[0]);
            return isMean ? buildSum(b, buildPivot(b, v[3]), distance)
                          : buildVariance(b, buildAverage(b, v[2], v[0]),
                                          distance);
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
