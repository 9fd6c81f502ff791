//===- Graph.cpp - What the graph passes share ----------------------------===//

#include "Graph.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

Shape ingot::getCoordinates(Value tensor) {
  return Shape(AffineMap::getMultiDimIdentityMap(getStaticShape(tensor).size(),
                                                 tensor.getContext())
                   .getResults());
}

AffineMap ingot::getMapFrom(Value tensor, ArrayRef<AffineExpr> coordinates) {
  return getIndexMap(getStaticShape(tensor).size(), coordinates,
                     tensor.getContext());
}

LogicalResult ingot::verifyDecomposed(func::FuncOp function) {
  auto lacksShape = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !tensor || (!tensor.hasStaticShape() && !tensor.getEncoding());
  };
  for (Operation &op : function.getOps()) {
    bool isUserOp = isa_and_present<IngotDialect>(op.getDialect()) &&
                    !isa<ConstantOp, ContractionOp, FusedOp, InsertOp, IotaOp,
                         PointwiseOp, RecurrenceOp, ReductionOp>(op);
    if (isUserOp || llvm::any_of(op.getOperandTypes(), lacksShape) ||
        llvm::any_of(op.getResultTypes(), lacksShape))
      return op.emitOpError("must go through ingot-decompose before fusion");
  }
  return success();
}

static bool dependsOnSizes(Operation &op) {
  return ShapedType::isDynamicShape(getStaticShape(op.getResult(0))) ||
         op.getAttrDictionary()
             .walk([](AffineMapAttr map) {
               return getUnusedSymbolsBitVector(map.getValue()).all()
                          ? WalkResult::advance()
                          : WalkResult::interrupt();
             })
             .wasInterrupted();
}

DenseSet<Value> ingot::findInvariantValues(func::FuncOp function) {
  DenseSet<Value> invariant;
  for (BlockArgument argument : function.getArguments())
    if (function.getArgAttr(argument.getArgNumber(),
                            IngotDialect::immutableAttrName))
      invariant.insert(argument);

  auto isInvariant = [&](Value value) { return invariant.contains(value); };
  for (Operation &op : function.getOps())
    if (isa<ConstantOp>(op) || op.hasAttr("prepare") ||
        (isa<ConcatOp, ContractionOp, IotaOp, PointwiseOp, ReductionOp>(op) &&
         llvm::all_of(op.getOperands(), isInvariant) && !dependsOnSizes(op) &&
         llvm::none_of(op.getUsers(), llvm::IsaPred<func::ReturnOp>)))
      invariant.insert_range(op.getResults());
  return invariant;
}

void ingot::eraseDeadOps(func::FuncOp function) {
  for (Block &block : function)
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (isa_and_present<IngotDialect>(op.getDialect()) && op.use_empty())
        op.erase();
}

RankedTensorType ingot::withElementType(Type type, Type elementType) {
  return RankedTensorType::Builder(cast<RankedTensorType>(type))
      .setElementType(elementType);
}

PointwiseOp ingot::createCopy(OpBuilder &builder, Location loc, Type type,
                              Value input, ArrayRef<AffineMap> map) {
  return PointwiseOp::create(
      builder, loc, cast<RankedTensorType>(type), input, map,
      [&](ImplicitLocOpBuilder &b, ValueRange scalars) {
        return convertWide(b, loc, scalars[0], getElementTypeOrSelf(type));
      });
}

bool ingot::isCopy(PointwiseOp op) {
  return op.getInputs().size() == 1 && isa<BlockArgument>(op.getYieldedValue());
}

bool ingot::isLookedUp(OpOperand &use) {
  auto user = dyn_cast<PointwiseOp>(use.getOwner());
  return user && user.looksUp(use.getOperandNumber());
}
