//===- PackWeights.cpp - Puts weights in their contraction's order --------===//

#include "Graph.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Returns the dimensions of an operand in the order that suits `op`: those of
/// the reduction last, and otherwise as the loops nest. Returns nothing if they
/// are in that order already, or if a window slides over the operand, which no
/// order makes contiguous.
static std::optional<SmallVector<unsigned>>
getPackedOrder(ContractionOp op, AffineMap map, ArrayRef<int64_t> shape) {
  struct Dim {
    bool isReduced = false;
    unsigned innermostLoop = 0;
    unsigned position = 0;
    auto operator<=>(const Dim &) const = default;
  };
  SmallVector<Dim> dims;
  for (auto [position, coordinate] : llvm::enumerate(map.getResults())) {
    Dim dim{.position = static_cast<unsigned>(position)};
    bool isRowOrColumn = false;
    for (unsigned loop = 0; loop < map.getNumDims(); ++loop) {
      if (!coordinate.isFunctionOfDim(loop))
        continue;
      if (!op.getResultMap().isFunctionOfDim(loop))
        dim.isReduced = true;
      else if (!op.getLhsMap().isFunctionOfDim(loop) ||
               !op.getRhsMap().isFunctionOfDim(loop))
        isRowOrColumn = true;
      dim.innermostLoop = loop;
    }
    if (isRowOrColumn && dim.isReduced)
      return std::nullopt;
    dims.push_back(dim);
  }
  llvm::sort(dims);

  auto order = llvm::map_to_vector(dims, [](Dim dim) { return dim.position; });
  auto affectsAddresses = [&](unsigned dim) { return shape[dim] != 1; };
  if (llvm::is_sorted(llvm::filter_to_vector(order, affectsAddresses)))
    return std::nullopt;
  return order;
}

/// Packs an operand that `op` reads through `map`, and returns the new map.
static AffineMap pack(ContractionOp op, OpOperand &operand, AffineMap map) {
  auto type = cast<RankedTensorType>(operand.get().getType());
  std::optional<SmallVector<unsigned>> order =
      getPackedOrder(op, map, type.getShape());
  if (!order)
    return map;

  OpBuilder builder(op);
  auto toPacked = AffineMap::getPermutationMap(*order, op.getContext());
  auto packedType = RankedTensorType::get(toPacked.compose(type.getShape()),
                                          type.getElementType());
  operand.set(createCopy(builder, op.getLoc(), packedType, operand.get(),
                         inversePermutation(toPacked)));
  return map.getSubMap(*order);
}

namespace {
struct PackWeightsPass : ingot::impl::PackWeightsPassBase<PackWeightsPass> {
  void runOnOperation() override {
    DenseSet<Value> invariant = findInvariantValues(getOperation());
    for (ContractionOp op : getOperation().getOps<ContractionOp>()) {
      // A contraction that itself runs only once gains nothing.
      if (invariant.contains(op))
        continue;
      if (invariant.contains(op.getLhs()))
        op.setLhsMap(pack(op, op.getLhsMutable(), op.getLhsMap()));
      if (invariant.contains(op.getRhs()))
        op.setRhsMap(pack(op, op.getRhsMutable(), op.getRhsMap()));
    }
  }
};
} // namespace
