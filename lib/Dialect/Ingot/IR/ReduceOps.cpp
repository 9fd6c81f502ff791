//===- ReduceOps.cpp - Reductions along dimensions, and softmax -----------===//

#include "Verification.h"

using namespace mlir;
using namespace ingot;

AffineMap ReduceOp::getResultMap() {
  Builder builder(getContext());
  int64_t rank = getInput().getType().getRank();
  SmallVector<AffineExpr> coordinates;
  for (int64_t dim : llvm::seq(rank)) {
    if (!llvm::is_contained(getDims(), dim))
      coordinates.push_back(builder.getAffineDimExpr(dim));
    else if (getType().getRank() == rank)
      coordinates.push_back(builder.getAffineConstantExpr(0));
  }
  return AffineMap::get(rank, 0, coordinates, getContext());
}

LogicalResult ReduceOp::verify() {
  ArrayRef<int64_t> input = getStaticShape(getInput());
  for (int64_t dim : getDims())
    if (failed(verifyDim(getLoc(), dim, input.size())))
      return failure();
  if (ArrayRef<int64_t> dims = getDims();
      std::ranges::adjacent_find(dims, std::greater_equal()) != dims.end())
    return emitOpError("dims must be in ascending order");
  if ((getMode() == ReduceMode::ArgMax || getMode() == ReduceMode::ArgMin) &&
      (getDims().size() != 1 || input[getDims().front()] > maxPoolTaps))
    return emitOpError() << stringifyReduceMode(getMode())
                         << " takes one dimension of at most " << maxPoolTaps
                         << " elements";
  return verifyShape(
      *this, "result", getResult(),
      llvm::map_to_vector(
          projectShape(getResultMap(), getPlaceholderShape(getInput())),
          getStaticSize));
}

LogicalResult SoftmaxOp::verify() {
  return verifyDim(getLoc(), getDim(), getType().getRank());
}
