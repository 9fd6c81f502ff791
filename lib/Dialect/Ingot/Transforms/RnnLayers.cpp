//===- RnnLayers.cpp - What the RNN ops' decompositions share -------------===//

#include "RnnLayers.h"

#include "ingot/Dialect/Ingot/IR/ScalarMath.h"

using namespace mlir;
using namespace ingot;

Shape ingot::concatenate(ArrayRef<AffineExpr> head, ArrayRef<AffineExpr> tail) {
  Shape whole(head);
  llvm::append_range(whole, tail);
  return whole;
}

static RankedTensorType getTypeIn(Operation *op, ArrayRef<AffineExpr> shape,
                                  Type element) {
  LoopBuilder loops(op);
  loops.addAll(shape);
  return getTensorType(loops.getExtents(), element);
}

RankedTensorType RnnLayers::getRowsType(ArrayRef<int64_t> row,
                                        Type element) const {
  return getTypeIn(
      op, concatenate(rows, getAffineConstantExprs(row, b.getContext())),
      element);
}

RankedTensorType RnnLayers::getLayerType(Value states) const {
  Shape shape = getShapeOf(states);
  shape.front() = getConstant(directions);
  return getTypeIn(op, shape, getElementTypeOrSelf(states));
}

Value RnnLayers::joinLayers(Value states, ValueRange parts) const {
  if (parts.size() <= 1)
    return parts.empty() ? Value() : parts.front();
  return ConcatOp::create(b, states.getType(), parts, 0);
}

//===----------------------------------------------------------------------===//
// Recurrences
//===----------------------------------------------------------------------===//

Shape RnnLayers::getExtents(Value like) const {
  AffineExpr steps =
      isPacked ? getShapeOf(offsets).front() - 1 : rows[isBatchMajor];
  return {getConstant(directions), steps, getShapeOf(like)[1],
          getConstant(units)};
}

Shape RnnLayers::inRow(const RecurrenceBuilder &step,
                       ArrayRef<AffineExpr> rest) const {
  if (isPacked)
    return concatenate(step.t + step.n, rest);
  return isBatchMajor ? concatenate({step.n, step.t}, rest)
                      : concatenate({step.t, step.n}, rest);
}

Shape RnnLayers::inSignal(const RecurrenceBuilder &step,
                          std::optional<int64_t> place) const {
  return place ? inRow(step, {step.d, getConstant(*place), step.j})
               : inRow(step, step.d * units + step.j);
}

SmallVector<Value> RnnLayers::addStates(RecurrenceBuilder &step, int64_t layer,
                                        ValueRange initial) const {
  return llvm::map_to_vector(
      initial.take_front(getNumStates()), [&](Value tensor) {
        return step.addState(tensor,
                             {step.d + layer * directions, step.n, step.j});
      });
}

RecurrenceOp
RnnLayers::finish(RecurrenceBuilder &step, ValueRange next, bool isBackward,
                  ScheduleAttr schedule, ValueRange finals,
                  MutableArrayRef<SmallVector<Value>> parts) const {
  SmallVector<std::pair<size_t, int64_t>> stored;
  for (auto [state, tensor] : llvm::enumerate(finals)) {
    if (tensor.use_empty())
      continue;
    int64_t result = step.addResult(getLayerType(tensor));
    step.storeFinal(int64_t(state), result, {step.d, step.n, step.j});
    stored.emplace_back(state, result);
  }
  bool reversed[] = {isReversed != isBackward, !isBackward};
  RecurrenceOp recurrence =
      step.create(b, next, ArrayRef(reversed).take_front(directions), lengths,
                  offsets, schedule);
  for (auto [state, result] : stored)
    parts[state].push_back(recurrence.getResult(result));
  return recurrence;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

Columns RnnLayers::addColumns(LoopBuilder &loops, Type type,
                              std::optional<int64_t> place) const {
  if (!place) {
    AffineExpr column = loops.add(cast<ShapedType>(type).getShape().back());
    return {{column}, column};
  }
  AffineExpr d = loops.add(directions), j = loops.add(units);
  return {{d, getConstant(*place), j}, d * units + j};
}

Value RnnLayers::contract(const LoopBuilder &loops, Value lhs,
                          ArrayRef<AffineExpr> lhsAt, Value rhs,
                          ArrayRef<AffineExpr> rhsAt, Type type,
                          ArrayRef<AffineExpr> at) const {
  return ContractionOp::create(b, withElementType(type, b.getF32Type()), lhs,
                               rhs, loops.getExtents(), loops.getMap(lhsAt),
                               loops.getMap(rhsAt), loops.getMap(at),
                               ScheduleAttr());
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

/// Adds a word to a hash, and stirs it as the last step of MurmurHash3 does.
static Value buildHash(ImplicitLocOpBuilder &b, Value hash, Value word) {
  auto fold = [&](Value x, int32_t shift) -> Value {
    return arith::XOrIOp::create(
        b, x, arith::ShRUIOp::create(b, x, buildInteger(b, shift)));
  };
  auto multiply = [&](Value x, uint32_t factor) -> Value {
    return arith::MulIOp::create(b, x, buildInteger(b, int32_t(factor)));
  };
  hash = multiply(fold(arith::AddIOp::create(b, hash, word), 16), 0x85ebca6b);
  return fold(multiply(fold(hash, 13), 0xc2b2ae35), 16);
}

Signal RnnLayers::drop(Signal signal, int64_t layer) const {
  if (dropout == 0)
    return signal;
  RankedTensorType type =
      getRowsType({directions, 1, units}, getElementTypeOrSelf(signal.tensor));
  Shape at = getCoordinates(signal.tensor);
  AffineExpr d = at[rows.size()], j = at.back();
  at[rows.size() + 1] = getConstant(*signal.place);
  MappedInputs inputs(type);
  inputs.add(signal.tensor, at);
  inputs.add(seed, getConstant(0));
  inputs.add(seed, getConstant(1));
  for (size_t index = 0; index < rows.size(); ++index) {
    size_t dim = index ^ isBatchMajor;
    inputs.addIndex(b, at[dim], rows[dim]);
  }
  inputs.addIndex(b, d * units + j, getConstant(directions * units));
  auto buildBody = [&](ImplicitLocOpBuilder &b, ValueRange x) {
    Value hash = buildInteger(b, int32_t(uint32_t(layer) * 0x9e3779b9));
    for (Value word : x.drop_front())
      hash = buildHash(b, hash, word);
    Value threshold =
        buildInteger(b, int32_t(uint32_t(std::ldexp(dropout, 32))));
    Value isKept =
        arith::CmpIOp::create(b, arith::CmpIPredicate::uge, hash, threshold);
    return buildMasked(b, isKept, buildScale(b, x[0], 1 / (1 - dropout)));
  };
  return {inputs.create(b, buildBody), 0};
}

Value RnnLayers::maskPadding(Value x) const {
  if (!lengths)
    return x;
  Shape at = getCoordinates(x);
  MappedInputs inputs(cast<RankedTensorType>(x.getType()));
  inputs.add(x, at);
  inputs.addIndex(b, at[isBatchMajor], rows[isBatchMajor]);
  inputs.add(lengths, at[!isBatchMajor]);
  return inputs.create(b, [](ImplicitLocOpBuilder &b, ValueRange x) {
    return buildMasked(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::slt, x[1], x[2]),
        x[0]);
  });
}
