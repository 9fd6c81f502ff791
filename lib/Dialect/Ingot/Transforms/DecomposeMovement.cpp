//===- DecomposeMovement.cpp - Rearrangements as pointwise ops ------------===//

#include "Decomposition.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot;

using enum arith::CmpIPredicate;

static AffineExpr getProduct(ArrayRef<AffineExpr> sizes, MLIRContext *context) {
  return llvm::product_of(sizes, getAffineConstantExpr(1, context));
}

/// Returns the coordinates in `to` of the element that is `at` in `from`. The
/// shapes are cut wherever they agree, which keeps the expressions short.
static Shape reshapeCoordinates(ArrayRef<AffineExpr> at,
                                ArrayRef<AffineExpr> from,
                                ArrayRef<AffineExpr> to, MLIRContext *context) {
  auto agree = [&](ArrayRef<AffineExpr> lhs, ArrayRef<AffineExpr> rhs) {
    return getProduct(lhs, context) == getProduct(rhs, context);
  };
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      if (i + j == 0 || i + j == from.size() + to.size() ||
          !(agree(from.take_front(i), to.take_front(j)) ||
            agree(from.drop_front(i), to.drop_front(j))))
        continue;
      Shape coordinates = reshapeCoordinates(
          at.take_front(i), from.take_front(i), to.take_front(j), context);
      coordinates.append(reshapeCoordinates(
          at.drop_front(i), from.drop_front(i), to.drop_front(j), context));
      return coordinates;
    }
  }
  AffineExpr position = getAffineConstantExpr(0, context);
  for (auto [dim, coordinate] : llvm::enumerate(at))
    if (from[dim] != 1)
      position =
          position + coordinate * getProduct(from.drop_front(dim + 1), context);
  return llvm::map_to_vector(llvm::seq(to.size()), [&](size_t dim) {
    AffineExpr rest =
        position.floorDiv(getProduct(to.drop_front(dim + 1), context));
    return dim == 0 ? rest : rest % to[dim];
  });
}

/// Creates the result of `op` as a copy of its first operand.
static Value createView(ImplicitLocOpBuilder &b, Operation *op,
                        ArrayRef<AffineExpr> coordinates) {
  Value result = op->getResult(0);
  return createCopy(b, b.getLoc(), result.getType(), op->getOperand(0),
                    getMapFrom(result, coordinates));
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ReshapeOp op) {
  return createView(b, op,
                    reshapeCoordinates(getCoordinates(op), getShapeOf(op),
                                       getShapeOf(op.getInput()),
                                       b.getContext()));
}

Value ingot::decompose(ImplicitLocOpBuilder &b, BroadcastOp op) {
  return createView(
      b, op,
      getBroadcastMap(op.getInput().getType(), op.getType()).getResults());
}

Value ingot::decompose(ImplicitLocOpBuilder &b, TransposeOp op) {
  return createView(b, op,
                    applyPermutation(getCoordinates(op),
                                     invertPermutationVector(op.getOrder())));
}

Value ingot::decompose(ImplicitLocOpBuilder &b, SliceOp op) {
  Shape at = getCoordinates(op);
  AffineExpr first = op.getRange(getShapeOf(op.getInput())[op.getDim()]).first;
  at[op.getDim()] = at[op.getDim()] * int64_t(op.getStep()) + first;
  return createView(b, op, at);
}

/// Creates, for each position along `dim` of a padded result, the input's
/// position that is repeated there.
static Value createSources(ImplicitLocOpBuilder &b, PadOp op, unsigned dim) {
  AffineExpr size = getShapeOf(op.getInput())[dim],
             length = getShapeOf(op)[dim];
  MappedInputs inputs(getIndexType(op, length));
  inputs.addIndex(b, b.getAffineDimExpr(0), length);
  inputs.addIndex(b, size - 1, size);
  return inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    Value last = x[1];
    Value position = arith::SubIOp::create(
        b, x[0], buildInteger(b, int32_t(op.getBefore()[dim])));
    if (op.getMode() == PadMode::Edge)
      return buildClampedIndex(b, position, last);
    auto negate = [&](Value value) {
      return arith::SubIOp::create(b, buildInteger(b, 0), value);
    };
    auto magnitude = [&](Value value) {
      return arith::MaxSIOp::create(b, value, negate(value));
    };
    Value period = arith::MaxSIOp::create(
        b, arith::AddIOp::create(b, last, last), buildInteger(b, 1));
    Value phase = arith::RemSIOp::create(b, magnitude(position), period);
    return Value(arith::SubIOp::create(
        b, last, magnitude(arith::SubIOp::create(b, last, phase))));
  });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, PadOp op) {
  Shape at = getCoordinates(op), shape = getShapeOf(op.getInput());
  SmallVector<int64_t> extended;
  for (auto [dim, before, after] :
       llvm::enumerate(op.getBefore(), op.getAfter())) {
    at[dim] = at[dim] - before;
    if (before > 0 || after > 0)
      extended.push_back(dim);
  }
  if (op.getMode() == PadMode::Wrap)
    for (int64_t dim : extended)
      at[dim] = at[dim] % shape[dim];
  bool isConstant = op.getMode() == PadMode::Constant;
  APFloat value = op.getValue().value_or(APFloat(0.0f));
  if (extended.empty() || op.getMode() == PadMode::Wrap ||
      (isConstant && value.isPosZero()))
    return createView(b, op, at);

  MappedInputs inputs(op);
  inputs.add(op.getInput(), at);
  if (!isConstant) {
    for (int64_t dim : extended)
      inputs.addLookup(dim, createSources(b, op, dim), b.getAffineDimExpr(dim));
    return inputs.create(b, getFirstScalar);
  }
  for (int64_t dim : extended)
    inputs.addIndex(b, at[dim] + 1, shape[dim] + 1);
  return inputs.create(b, [&](ImplicitLocOpBuilder &b, ValueRange x) {
    Value result = x[0];
    Value filler =
        convertWide(b, b.getLoc(), buildConstant(b, value.convertToFloat()),
                    op.getType().getElementType());
    for (Value position : x.drop_front())
      result = arith::SelectOp::create(b, buildIsNonZero(b, position), result,
                                       filler);
    return result;
  });
}

Value ingot::decompose(ImplicitLocOpBuilder &b, GatherOp op) {
  unsigned dim = op.getDim();
  RankedTensorType indexType = op.getIndices().getType();
  AffineExpr size = getShapeOf(op.getInput())[dim];
  MappedInputs given(withElementType(indexType, b.getI32Type()));
  given.add(op.getIndices(), getCoordinates(op.getIndices()));
  given.addIndex(b, size, size + 1);
  Value positions = given.create(b, [](ImplicitLocOpBuilder &b, ValueRange x) {
    return arith::SelectOp::create(
        b, arith::CmpIOp::create(b, slt, x[0], buildInteger(b, 0)),
        arith::AddIOp::create(b, x[0], x[1]), x[0]);
  });

  Shape at = getCoordinates(op);
  Shape indexAt(ArrayRef(at).slice(dim, indexType.getRank()));
  at.insert(at.erase(at.begin() + dim, at.begin() + dim + indexAt.size()),
            b.getAffineConstantExpr(0));
  MappedInputs inputs(op);
  inputs.add(op.getInput(), at);
  inputs.addLookup(dim, positions, indexAt);
  return inputs.create(b, getFirstScalar);
}
