//===- LoopNest.cpp - A point in the loops of a contraction or reduction --===//

#include "LoopNest.h"
#include "mlir/Analysis/FlatLinearValueConstraints.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

SmallVector<AffineExpr> ingot::splitIndex(AffineExpr index,
                                          ArrayRef<AffineExpr> extents) {
  SmallVector<AffineExpr> coordinates(extents.size());
  AffineExpr stride = getAffineConstantExpr(1, index.getContext());
  // The outermost coordinate needs no remainder.
  size_t outermost =
      llvm::find_if(extents, [](AffineExpr extent) { return extent != 1; }) -
      extents.begin();
  for (size_t dim : llvm::reverse(llvm::seq(extents.size()))) {
    AffineExpr rest = index.floorDiv(stride);
    coordinates[dim] = dim == outermost ? rest : rest % extents[dim];
    stride = stride * extents[dim];
  }
  return coordinates;
}

LoopNest::LoopNest(AffineMap extents)
    : extents(extents),
      indices(extents.getNumResults(),
              getAffineConstantExpr(0, extents.getContext())) {}

Loops LoopNest::getLoops() const {
  return llvm::filter_to_vector(
      llvm::seq(extents.getNumResults()),
      [&](unsigned loop) { return extents.getResult(loop) != 1; });
}

AffineExpr LoopNest::getExtent(unsigned loop) const {
  return extents.getResult(loop).replaceDims(indices);
}

SmallVector<AffineExpr> LoopNest::getExtents(ArrayRef<unsigned> loops) const {
  return llvm::map_to_vector(loops,
                             [&](unsigned loop) { return getExtent(loop); });
}

AffineExpr LoopNest::getCount(ArrayRef<unsigned> loops) const {
  return llvm::product_of(getExtents(loops),
                          getAffineConstantExpr(1, extents.getContext()));
}

LoopNest LoopNest::at(ArrayRef<unsigned> loops, AffineExpr position) const {
  LoopNest point = *this;
  for (auto [loop, index] :
       llvm::zip_equal(loops, splitIndex(position, getExtents(loops))))
    point[loop] = index;
  return point;
}

SmallVector<AffineExpr> LoopNest::locate(AffineMap map) const {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr coordinate) {
    return coordinate.replaceDims(indices);
  });
}

SmallVector<AffineExpr> LoopNest::locateAnywhere(AffineMap map) const {
  LoopNest point = *this;
  for (unsigned loop : getLoops())
    point[loop] = getAffineDimExpr(loop, map.getContext());
  return point.locate(map);
}

std::optional<Span> LoopNest::findSpan(AffineExpr coordinate,
                                       std::optional<unsigned> pixel,
                                       ArrayRef<unsigned> taps) const {
  // The coefficient of each loop, then the constant.
  SmallVector<int64_t> linear;
  unsigned loops = extents.getNumResults();
  if (!coordinate.isPureAffine() ||
      failed(getFlattenedAffineExpr(coordinate, loops, extents.getNumSymbols(),
                                    &linear)))
    return std::nullopt;
  Span span = {pixel ? std::exchange(linear[*pixel], 0) : 0,
               linear.pop_back_val(), 1};
  for (unsigned tap : taps) {
    auto count = dyn_cast<AffineConstantExpr>(getExtent(tap));
    if (!count)
      return std::nullopt;
    int64_t reach = std::exchange(linear[tap], 0) * (count.getValue() - 1);
    span.first += std::min<int64_t>(reach, 0);
    span.extent += std::abs(reach);
  }
  if (span.stride < 0 ||
      llvm::any_of(linear, [](int64_t factor) { return factor != 0; }))
    return std::nullopt;
  return span;
}
