//===- ChooseLayouts.cpp - Orders the dimensions of inner tensors ---------===//
//
// A sweep backwards finds for each tensor the dimension that its readers want
// innermost. A sweep forwards moves it there, and rewrites the maps.
//
//===----------------------------------------------------------------------===//

#include "Accesses.h"
#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot {
#define GEN_PASS_DEF_CHOOSELAYOUTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

/// For each dimension of a tensor's new type, which one it used to be.
using Order = SmallVector<int64_t>;

class LayoutChooser {
public:
  explicit LayoutChooser(func::FuncOp function);

  void run();

private:
  void voteForOperands(Operation *op);
  void vote(Value tensor, std::optional<unsigned> dim);
  std::optional<unsigned> getVote(Operation *op) const;
  Order getOrder(Value tensor) const;
  void convert(OpOperand &use, const Order &order);
  void rewrite(Operation *op);
  void rewriteMaps(Operation *op, const Order &order);

  Block &body;
  DenseSet<Value> invariant;
  /// For each op whose results may change, the op that decides for them: the
  /// first of a chain of inserts, and otherwise itself.
  DenseMap<Operation *, Operation *> leaders;
  /// The dimension that should be innermost in the results of a leader.
  DenseMap<Operation *, unsigned> votes;
  /// The orders of the tensors that have changed.
  DenseMap<Value, Order> orders;
};

} // namespace

/// What follows from the arguments alone keeps their layout.
LayoutChooser::LayoutChooser(func::FuncOp function)
    : body(function.front()), invariant(findInvariantValues(function)) {
  auto mayChange = [&](Value input) {
    return leaders.contains(input.getDefiningOp());
  };
  for (Operation &op : body) {
    Operation *leader = &op;
    if (auto insert = dyn_cast<InsertOp>(op)) {
      if (insert.getWhole())
        leader = leaders.lookup(insert.getWhole().getDefiningOp());
    } else if (!hasAccessMaps(&op) || invariant.contains(op.getResult(0)) ||
               (!isa<ContractionOp>(op) &&
                llvm::none_of(op.getOperands(), mayChange))) {
      continue;
    }
    if (leader)
      leaders[&op] = leader;
  }
}

//===----------------------------------------------------------------------===//
// Choosing
//===----------------------------------------------------------------------===//

/// Returns the last dimension of more than one element that `accepts`.
static std::optional<unsigned>
findLastDim(Value tensor, function_ref<bool(unsigned)> accepts) {
  ArrayRef<int64_t> shape = getStaticShape(tensor);
  for (unsigned dim : llvm::reverse(llvm::seq(shape.size())))
    if (shape[dim] != 1 && accepts(dim))
      return dim;
  return std::nullopt;
}

/// Returns whether `coordinate` depends on a loop that `accepts`.
static bool usesLoop(AffineExpr coordinate,
                     function_ref<bool(unsigned)> accepts) {
  return coordinate
      .walk([&](AffineExpr part) {
        auto loop = dyn_cast<AffineDimExpr>(part);
        return loop && accepts(loop.getPosition()) ? WalkResult::interrupt()
                                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Returns the channels of `data`: a dimension along which the weights vary
/// too, and preferably one that is summed.
static std::optional<unsigned> findChannels(OpOperand &data,
                                            OpOperand &weights) {
  AffineMap map = getAccessMap(data), weightsMap = getAccessMap(weights);
  AffineMap resultMap = getResultMap(data.getOwner());
  auto isChannel = [&](unsigned dim) {
    return !map.getResult(dim).isSymbolicOrConstant() &&
           !usesLoop(map.getResult(dim), [&](unsigned loop) {
             return !weightsMap.isFunctionOfDim(loop);
           });
  };
  std::optional<unsigned> summed = findLastDim(data.get(), [&](unsigned dim) {
    return isChannel(dim) && usesLoop(map.getResult(dim), [&](unsigned loop) {
             return !resultMap.isFunctionOfDim(loop);
           });
  });
  return summed ? summed : findLastDim(data.get(), isChannel);
}

/// The first vote, which is the last reader's, decides.
void LayoutChooser::vote(Value tensor, std::optional<unsigned> dim) {
  if (Operation *leader = leaders.lookup(tensor.getDefiningOp()); leader && dim)
    votes.insert({leader, *dim});
}

std::optional<unsigned> LayoutChooser::getVote(Operation *op) const {
  auto found = votes.find(leaders.lookup(op));
  return found == votes.end() ? std::nullopt : std::optional(found->second);
}

void LayoutChooser::voteForOperands(Operation *op) {
  if (isa<ContractionOp>(op)) {
    // Only weights that are packed can follow the data into another order.
    for (unsigned side : {0, 1}) {
      OpOperand &data = op->getOpOperand(side),
                &other = op->getOpOperand(1 - side);
      vote(data.get(),
           invariant.contains(other.get())
               ? findChannels(data, other)
               : findLastDim(data.get(), [](unsigned) { return true; }));
    }
    return;
  }

  std::optional<unsigned> wanted = getVote(op);
  if (auto insert = dyn_cast<InsertOp>(op))
    return vote(insert.getPart(), wanted);
  if (!wanted)
    return;
  AffineExpr innermost = getResultMap(op).getResult(*wanted);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = getAccessMap(operand);
    vote(operand.get(), findLastDim(operand.get(), [&](unsigned dim) {
           return usesLoop(map.getResult(dim), [&](unsigned loop) {
             return innermost.isFunctionOfDim(loop);
           });
         }));
  }
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static Order getPlainOrder(Value tensor) {
  return llvm::to_vector(llvm::seq(std::ssize(getStaticShape(tensor))));
}

static AffineMap permuteResults(AffineMap map, const Order &order) {
  return AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                        applyPermutation(map.getResults(), order),
                        map.getContext());
}

static RankedTensorType permute(Type type, const Order &order) {
  auto tensor = cast<RankedTensorType>(type);
  auto shape = cast_if_present<AffineMapAttr>(tensor.getEncoding());
  return RankedTensorType::get(
      applyPermutation(tensor.getShape(), order), tensor.getElementType(),
      shape ? AffineMapAttr::get(permuteResults(shape.getValue(), order))
            : nullptr);
}

/// Returns the map from coordinates in `order` to the original ones.
static AffineMap getMapToOriginal(const Order &order, MLIRContext *context) {
  return permuteResults(
      AffineMap::getMultiDimIdentityMap(order.size(), context),
      invertPermutationVector(order));
}

/// Nests the loops of a contraction or a reduction as they run through memory.
static void sortLoops(Operation *op, AffineMap operandMap) {
  AffineMap resultMap = getResultMap(op);
  Order order = llvm::to_vector(llvm::seq<int64_t>(resultMap.getNumDims()));
  std::ranges::sort(order, {}, [&](int64_t loop) {
    bool followsResult =
        isa<ContractionOp>(op) && resultMap.isFunctionOfDim(loop);
    ArrayRef<AffineExpr> coordinates =
        (followsResult ? resultMap : operandMap).getResults();
    while (!coordinates.empty() && !coordinates.back().isFunctionOfDim(loop))
      coordinates = coordinates.drop_back();
    return std::tuple(!followsResult, coordinates.size(), loop);
  });
  ArrayRef<AffineExpr> oldLoops =
      getMapToOriginal(order, op->getContext()).getResults();
  Shape extents = applyPermutation(getLoopExtents(op), order);
  for (AffineExpr &extent : extents)
    extent = extent.replaceDims(oldLoops);
  replaceLoops(op, extents, oldLoops);
}

Order LayoutChooser::getOrder(Value tensor) const {
  return orders.lookup_or(tensor, getPlainOrder(tensor));
}

/// Gives an op that has no map for it an operand in `order`.
void LayoutChooser::convert(OpOperand &use, const Order &order) {
  Order present = getOrder(use.get());
  if (present == order)
    return;
  OpBuilder builder(use.getOwner());
  Type original =
      permute(use.get().getType(), invertPermutationVector(present));
  use.set(createCopy(
      builder, use.get().getLoc(), permute(original, order), use.get(),
      permuteResults(getMapToOriginal(order, builder.getContext()), present)));
}

void LayoutChooser::rewrite(Operation *op) {
  if (!hasAccessMaps(op) && !isa<InsertOp>(op)) {
    for (OpOperand &operand : op->getOpOperands())
      convert(operand, getPlainOrder(operand.get()));
    return;
  }

  Value result = op->getResult(0);
  Order order = getPlainOrder(result);
  std::optional<unsigned> wanted = getVote(op);
  bool moves =
      wanted && wanted != findLastDim(result, [](unsigned) { return true; });
  if (moves)
    std::rotate(&order[*wanted], &order[*wanted] + 1, order.end());

  if (auto insert = dyn_cast<InsertOp>(op)) {
    convert(insert.getPartMutable(), order);
    insert.setOffsets(permuteResults(insert.getOffsets(), order));
  } else {
    rewriteMaps(op, order);
  }
  if (moves)
    for (Value each : op->getResults()) {
      each.setType(permute(each.getType(), order));
      orders[each] = order;
    }
}

/// Follows the new orders of the operands, and `order` for the results.
void LayoutChooser::rewriteMaps(Operation *op, const Order &order) {
  bool moves = !llvm::is_sorted(order);
  auto *changed = llvm::find_if(op->getOpOperands(), [&](OpOperand &operand) {
    return orders.contains(operand.get());
  });
  if (!moves && changed == op->getOpOperands().end())
    return;

  auto pointwise = dyn_cast<PointwiseOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map =
        permuteResults(getAccessMap(operand), getOrder(operand.get()));
    if (pointwise)
      map = composeIndexMaps(map, getMapToOriginal(order, op->getContext()));
    setAccessMap(operand, map);
  }
  if (pointwise) {
    if (std::optional<ArrayRef<int64_t>> lookup = pointwise.getLookup()) {
      Order places = invertPermutationVector(getOrder(op->getOperand(0)));
      pointwise.setLookup(ArrayRef<int64_t>(llvm::map_to_vector(
          *lookup, [&](int64_t dim) { return places[dim]; })));
    }
    return;
  }

  setResultMap(op, permuteResults(getResultMap(op), order));
  if (changed == op->getOpOperands().end())
    changed = &op->getOpOperand(isa<ContractionOp>(op) &&
                                invariant.contains(op->getOperand(0)));
  sortLoops(op, getAccessMap(*changed));
}

void LayoutChooser::run() {
  for (Operation &op : llvm::reverse(body))
    if (leaders.contains(&op))
      voteForOperands(&op);
  // An op without maps takes them from its operands' shapes, which may change.
  for (PointwiseOp op : body.getOps<PointwiseOp>())
    op.setMapsAttr(Builder(op).getAffineMapArrayAttr(op.getIndexingMaps()));
  for (Operation &op : body)
    rewrite(&op);
  for (PointwiseOp op : body.getOps<PointwiseOp>())
    op.dropImpliedMaps();
}

namespace {
struct ChooseLayoutsPass
    : ingot::impl::ChooseLayoutsPassBase<ChooseLayoutsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isDeclaration() || getFusion(function) == Fusion::None)
      return;
    if (failed(verifyDecomposed(function)))
      return signalPassFailure();
    LayoutChooser(function).run();
  }
};
} // namespace
