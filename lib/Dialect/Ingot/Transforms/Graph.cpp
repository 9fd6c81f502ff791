//===- Graph.cpp - What the graph passes share ----------------------------===//

#include "Graph.h"

using namespace mlir;
using namespace ingot;

DenseSet<Value> ingot::findInvariantValues(func::FuncOp function) {
  DenseSet<Value> invariant;
  for (BlockArgument argument : function.getArguments())
    if (function.getArgAttr(argument.getArgNumber(),
                            IngotDialect::immutableAttrName))
      invariant.insert(argument);

  auto isInvariant = [&](Value value) { return invariant.contains(value); };
  for (Operation &op : function.getOps())
    if (isa<ConstantOp>(op) || op.hasAttr("prepare") ||
        (isa<PointwiseOp, ContractionOp>(op) &&
         llvm::all_of(op.getOperands(), isInvariant) &&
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
      [](ImplicitLocOpBuilder &, ValueRange scalars) { return scalars[0]; });
}

bool ingot::isCopy(PointwiseOp op) {
  return op.getInputs().size() == 1 && isa<BlockArgument>(op.getYieldedValue());
}
