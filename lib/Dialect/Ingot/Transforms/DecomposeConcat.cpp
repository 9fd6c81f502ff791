//===- DecomposeConcat.cpp - Concatenations as inserts or selections ------===//
//
// Where kernels compute the parts, they write the result through a chain of
// inserts. A concatenation of neighbouring parts of such a chain is a view of
// it, so a dense block, which joins ever more of the same parts, copies
// nothing. Any other concatenation is one pointwise op that selects among its
// inputs.
//
//===----------------------------------------------------------------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot;

/// Every element of a selection tries to load from each part.
constexpr size_t maxSelectedParts = 8;
/// Bounds the parts that nested concatenations are taken apart into.
constexpr size_t maxNestedParts = 256;

namespace {

class ConcatLowering {
public:
  explicit ConcatLowering(func::FuncOp function);

  void run();

private:
  /// Where a part was first inserted, and the part on its right there.
  struct Place {
    InsertOp insert;
    Operation *concat;
    Value next;
  };

  unsigned getPosition(Value value) const {
    return positions.lookup(value.getDefiningOp());
  }
  bool isWorthInserting(ConcatOp op) const;
  Value findRun(ImplicitLocOpBuilder &b, ConcatOp op) const;
  Value createInserts(ImplicitLocOpBuilder b, ConcatOp op);
  void readFromWhole(Value part, InsertOp insert) const;

  DenseSet<Value> invariant;
  /// The place of each op in the function, from 1.
  DenseMap<Operation *, unsigned> positions;
  /// The position of the anchor whose kernel can compute a value.
  DenseMap<Value, unsigned> anchors;
  llvm::MapVector<ConcatOp, SmallVector<Value>> parts;
  llvm::MapVector<Value, Place> places;
};

} // namespace

ConcatLowering::ConcatLowering(func::FuncOp function)
    : invariant(findInvariantValues(function)) {
  for (Operation &op : function.front()) {
    unsigned position = positions.size() + 1, anchor = 0;
    positions[&op] = position;
    if (isa<ContractionOp, ReductionOp>(op))
      anchor = position;
    if (auto pointwise = dyn_cast<PointwiseOp>(op))
      for (auto [index, input] : llvm::enumerate(pointwise.getInputs()))
        if (pointwise.readsInPlace(index))
          anchor = std::max(anchor, anchors.lookup(input));
    for (Value result : op.getResults())
      if (anchor != 0 && !invariant.contains(result))
        anchors[result] = anchor;

    auto concat = dyn_cast<ConcatOp>(op);
    if (!concat)
      continue;
    SmallVector<Value> own;
    for (Value input : concat.getInputs()) {
      auto inner = input.getDefiningOp<ConcatOp>();
      if (inner && inner.getDim() == concat.getDim() &&
          own.size() + parts[inner].size() <= maxNestedParts)
        own.append(parts[inner]);
      else
        own.push_back(input);
    }
    parts[concat] = std::move(own);
  }
}

/// An insert whose part no anchor computes takes a kernel of its own.
bool ConcatLowering::isWorthInserting(ConcatOp op) const {
  size_t copies = llvm::count_if(parts.find(op)->second, [&](Value part) {
    return !anchors.contains(part);
  });
  return !invariant.contains(op) &&
         (copies <= 1 || op.getInputs().size() > maxSelectedParts);
}

/// Creates a view of what `insert` gives, from where `first` put its part on.
static Value createWindow(OpBuilder &builder, Location loc, Value like,
                          InsertOp first, InsertOp insert) {
  Shape at = getCoordinates(like);
  for (auto [coordinate, offset] :
       llvm::zip(at, first.getOffsets().getResults()))
    coordinate = coordinate + offset;
  return createCopy(builder, loc, like.getType(), insert, getMapFrom(like, at));
}

/// Returns a view of a chain that has the op's parts side by side, or null.
Value ConcatLowering::findRun(ImplicitLocOpBuilder &b, ConcatOp op) const {
  ArrayRef<Value> own = parts.find(op)->second;
  Place first = places.lookup(own.front());
  if (!first.concat || cast<ConcatOp>(first.concat).getDim() != op.getDim())
    return nullptr;
  InsertOp last = first.insert;
  for (auto [left, right] : llvm::zip(own, own.drop_front())) {
    Place place = places.lookup(right);
    if (places.lookup(left).next != right || place.concat != first.concat ||
        left == right)
      return nullptr;
    if (last->isBeforeInBlock(place.insert))
      last = place.insert;
  }
  return createWindow(b, b.getLoc(), op, first.insert, last);
}

/// Inserts each part as soon as it is there.
Value ConcatLowering::createInserts(ImplicitLocOpBuilder b, ConcatOp op) {
  ArrayRef<Value> own = parts[op];
  SmallVector<AffineMap> offsets;
  Shape at(op.getType().getRank(), b.getAffineConstantExpr(0));
  DenseMap<Value, unsigned> mentions;
  for (Value part : own) {
    ++mentions[part];
    offsets.push_back(getIndexMap(0, at, b.getContext()));
    at[op.getDim()] = at[op.getDim()] + getShapeOf(part)[op.getDim()];
  }

  auto order = llvm::to_vector(llvm::seq(own.size()));
  std::ranges::sort(order, {}, [&](size_t index) {
    return std::pair(getPosition(own[index]), index);
  });
  InsertOp whole;
  for (size_t index : order) {
    Value part = own[index];
    if (whole && getPosition(whole.getPart()) == getPosition(part))
      b.setInsertionPointAfter(whole);
    else
      b.setInsertionPointAfterValue(part);
    whole = InsertOp::create(b, op.getType(), part, whole ? whole : Value(),
                             offsets[index]);
    if (mentions[part] == 1)
      places.insert(
          {part,
           {whole, op, index + 1 < own.size() ? own[index + 1] : nullptr}});
  }
  return whole;
}

/// Lets later kernels read `part` where it was inserted, so that it is stored
/// only once.
void ConcatLowering::readFromWhole(Value part, InsertOp insert) const {
  auto isLater = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<ContractionOp, PointwiseOp, ReductionOp>(user) &&
           !isLookedUp(use) &&
           anchors.lookup(user->getResult(0)) != anchors.lookup(part);
  };
  if (!anchors.contains(part) || llvm::none_of(part.getUses(), isLater))
    return;
  OpBuilder builder(insert->getNextNode());
  part.replaceUsesWithIf(
      createWindow(builder, insert.getLoc(), part, insert, insert), isLater);
}

static Value createSelection(ImplicitLocOpBuilder &b, ConcatOp op) {
  unsigned dim = op.getDim();
  MappedInputs inputs(op);
  Shape at = getCoordinates(op), positions;
  for (Value input : op.getInputs()) {
    inputs.add(input, at);
    positions.push_back(at[dim]);
    at[dim] = at[dim] - getShapeOf(input)[dim];
  }
  // From the start of a part on, the position in it, plus one, is not zero.
  for (AffineExpr position : llvm::drop_begin(positions))
    inputs.addIndex(b, position + 1, getShapeOf(op)[dim]);
  return inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    Value result = x[0];
    for (auto [part, position] :
         llvm::zip(x.drop_front(), x.drop_front(positions.size())))
      result =
          arith::SelectOp::create(b, buildIsNonZero(b, position), part, result);
    return result;
  });
}

void ConcatLowering::run() {
  // The longest concatenation of some parts tends to be the last.
  for (ConcatOp op : llvm::reverse(llvm::make_first_range(parts))) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value result =
        op.getInputs().size() == 1 ? op.getInputs().front() : findRun(b, op);
    if (!result)
      result =
          isWorthInserting(op) ? createInserts(b, op) : createSelection(b, op);
    op.replaceAllUsesWith(result);
  }
  for (auto &[part, place] : places)
    readFromWhole(part, place.insert);
  for (ConcatOp op : llvm::make_first_range(parts))
    op.erase();
}

void ingot::decomposeConcats(func::FuncOp function) {
  if (!function.getOps<ConcatOp>().empty())
    ConcatLowering(function).run();
}
