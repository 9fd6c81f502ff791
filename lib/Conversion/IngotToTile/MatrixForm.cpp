//===- MatrixForm.cpp - A contraction seen as a batch of matrix products --===//

#include "MatrixForm.h"
#include "KernelBuilder.h"

using namespace mlir;
using namespace ingot;

MatrixForm::MatrixForm(ContractionOp op)
    : lhs(op.getLhs()), rhs(op.getRhs()), lhsMap(op.getLhsMap()),
      rhsMap(op.getRhsMap()), resultMap(op.getResultMap()),
      extents(op.getExtents()) {
  for (unsigned loop : llvm::seq(extents.getNumResults())) {
    Group group = !resultMap.isFunctionOfDim(loop) ? K
                  : !rhsMap.isFunctionOfDim(loop)  ? M
                  : lhsMap.isFunctionOfDim(loop)   ? Batch
                                                   : N;
    if (extents.getResult(loop) != 1)
      loops[group].push_back(loop);
  }

  for (AffineExpr coordinate : llvm::reverse(resultMap.getResults())) {
    auto moves = [&](unsigned loop) {
      return coordinate.isFunctionOfDim(loop);
    };
    if (llvm::any_of(loops[N], moves))
      break;
    if (llvm::any_of(loops[M], moves)) {
      std::swap(lhs, rhs);
      std::swap(lhsMap, rhsMap);
      std::swap(loops[M], loops[N]);
      break;
    }
  }
}

SmallVector<AffineExpr> MatrixForm::getExtents(Group group) const {
  return llvm::map_to_vector(
      loops[group], [&](unsigned loop) { return extents.getResult(loop); });
}

AffineExpr MatrixForm::getExtent(Group group) const {
  return llvm::product_of(getExtents(group),
                          getAffineConstantExpr(1, extents.getContext()));
}

SmallVector<AffineExpr>
MatrixForm::locate(AffineMap map, std::array<AffineExpr, 4> position) const {
  SmallVector<AffineExpr> indices(extents.getNumResults(),
                                  getAffineConstantExpr(0, map.getContext()));
  for (Group group : {Batch, M, N, K})
    if (position[group])
      for (auto [loop, index] : llvm::zip_equal(
               loops[group], splitIndex(position[group], getExtents(group))))
        indices[loop] = index;
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr coordinate) {
    return coordinate.replaceDims(indices);
  });
}
