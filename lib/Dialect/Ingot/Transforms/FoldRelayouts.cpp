//===- FoldRelayouts.cpp - Lets a contraction write another layout --------===//

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDRELAYOUTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

/// A dimension of a result, as one digit of a coordinate of an input.
struct Digit {
  int64_t weight, size;
  unsigned dim;
  auto operator<=>(const Digit &) const = default;
};

/// What is computed from a contraction in its layout, and what reads that in
/// another layout.
struct Epilogue {
  llvm::SetVector<Operation *> ops;
  llvm::SetVector<Operation *> readers;
  /// The map through which all the readers read, its inverse, and their type.
  AffineMap relayout, inverse;
  RankedTensorType type;
};

} // namespace

/// Splits a sum of multiples of dimensions into its terms.
static LogicalResult findDigits(AffineExpr expr, int64_t weight,
                                ArrayRef<int64_t> shape,
                                SmallVectorImpl<Digit> &digits) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    digits.push_back({weight, shape[dim.getPosition()], dim.getPosition()});
    return success();
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return success(
        succeeded(findDigits(binary.getLHS(), weight, shape, digits)) &&
        succeeded(findDigits(binary.getRHS(), weight, shape, digits)));
  if (expr.getKind() != AffineExprKind::Mul || weight != 1)
    return failure();
  return findDigits(binary.getLHS(), getStaticSize(binary.getRHS()), shape,
                    digits);
}

/// Returns the inverse of a map from `result` to `input` that permutes and
/// splits dimensions, or else null. What is outside one shape stays outside the
/// other.
static AffineMap invertRelayout(AffineMap map, RankedTensorType resultType,
                                RankedTensorType inputType) {
  ArrayRef<int64_t> result = resultType.getShape(),
                    input = inputType.getShape();
  Builder builder(map.getContext());
  Shape inverse(result.size());
  for (auto [position, coordinate, size] :
       llvm::enumerate(map.getResults(), input)) {
    SmallVector<Digit> digits;
    if (failed(findDigits(coordinate, 1, result, digits)))
      return {};
    llvm::sort(digits);
    int64_t covered = 1;
    for (const Digit &digit : digits) {
      if (digit.weight != covered || inverse[digit.dim] ||
          (ShapedType::isDynamic(digit.size) &&
           (digits.size() > 1 ||
            !haveSameSize(resultType, digit.dim, inputType, position))))
        return {};
      AffineExpr rest = builder.getAffineDimExpr(position).floorDiv(covered);
      inverse[digit.dim] = &digit == &digits.back() ? rest : rest % digit.size;
      covered *= digit.size;
    }
    if (covered != size)
      return {};
  }
  for (auto [coordinate, size] : llvm::zip(inverse, result)) {
    if (!coordinate && size != 1)
      return {};
    if (!coordinate)
      coordinate = builder.getAffineConstantExpr(0);
  }
  return AffineMap::get(input.size(), 0, inverse, map.getContext());
}

/// Returns the epilogue of `op`, if nothing but its readers sees its layout,
/// and they can do without it. `deadEnds` are ops that no such epilogue holds.
/// They keep the searches along a run of sums from each going to its end.
static std::optional<Epilogue> findEpilogue(ContractionOp op,
                                            DenseSet<Operation *> &deadEnds) {
  Epilogue epilogue;
  epilogue.ops.insert(op);
  DenseMap<Operation *, Operation *> reachedFrom;
  auto giveUpAt = [&](Operation *member) {
    for (; member; member = reachedFrom.lookup(member))
      deadEnds.insert(member);
    return std::nullopt;
  };
  for (size_t next = 0; next < epilogue.ops.size(); ++next) {
    Operation *member = epilogue.ops[next];
    for (OpOperand &use : member->getUses()) {
      auto user = dyn_cast<PointwiseOp>(use.getOwner());
      if (!user || isLookedUp(use))
        return giveUpAt(member);
      if (user.readsInPlace(use.getOperandNumber())) {
        if (deadEnds.contains(user))
          return giveUpAt(member);
        if (epilogue.ops.insert(user))
          reachedFrom[user] = member;
        continue;
      }
      AffineMap map = user.getIndexingMaps()[use.getOperandNumber()];
      if (epilogue.relayout &&
          (map != epilogue.relayout ||
           getShapeOf(user) != getSymbolicShape(epilogue.type)))
        return std::nullopt;
      epilogue.relayout = map;
      epilogue.type = user.getType();
      epilogue.inverse = invertRelayout(map, epilogue.type, op.getType());
      if (!epilogue.inverse)
        return giveUpAt(member);
      epilogue.readers.insert(user);
    }
  }
  auto isInEpilogue = [&](Operation *reader) {
    return epilogue.ops.contains(reader);
  };
  if (epilogue.readers.empty() || llvm::any_of(epilogue.readers, isInEpilogue))
    return std::nullopt;
  return epilogue;
}

static void foldRelayout(ContractionOp op, const Epilogue &epilogue) {
  op.setResultMap(composeIndexMaps(epilogue.inverse, op.getResultMap()));
  Builder builder(op);
  for (Operation *member :
       llvm::concat<Operation *const>(epilogue.ops, epilogue.readers)) {
    auto pointwise = dyn_cast<PointwiseOp>(member);
    if (!pointwise)
      continue;
    SmallVector<AffineMap> maps = pointwise.getIndexingMaps();
    for (auto [input, map] : llvm::zip(pointwise.getInputs(), maps)) {
      if (epilogue.ops.contains(input.getDefiningOp()))
        map = builder.getMultiDimIdentityMap(epilogue.type.getRank());
      else if (epilogue.ops.contains(member))
        map = composeIndexMaps(map, epilogue.relayout);
    }
    pointwise.setMapsAttr(builder.getAffineMapArrayAttr(maps));
  }
  for (Operation *member : epilogue.ops) {
    Value result = member->getResult(0);
    result.setType(
        withElementType(epilogue.type, getElementTypeOrSelf(result)));
  }
}

namespace {
struct FoldRelayoutsPass
    : ingot::impl::FoldRelayoutsPassBase<FoldRelayoutsPass> {
  void runOnOperation() override {
    if (failed(verifyDecomposed(getOperation())))
      return signalPassFailure();
    eraseDeadOps(getOperation());
    if (getFusion(getOperation()) == Fusion::None)
      return;
    DenseSet<Operation *> deadEnds;
    for (ContractionOp op : getOperation().getOps<ContractionOp>()) {
      while (std::optional<Epilogue> epilogue = findEpilogue(op, deadEnds)) {
        foldRelayout(op, *epilogue);
        deadEnds.clear();
      }
    }
  }
};
} // namespace
