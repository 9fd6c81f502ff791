//===- RecurrenceBuilder.cpp - Builds a recurrence from its body outwards -===//

#include "RecurrenceBuilder.h"

using namespace mlir;
using namespace ingot;

RecurrenceBuilder::RecurrenceBuilder(Operation *op,
                                     ArrayRef<AffineExpr> extents)
    : body(op->getLoc(), op->getContext()), loops(op) {
  loops.addAll(extents);
  bindDims(op->getContext(), d, t, n, j);
  body.createBlock(&region);
}

Value RecurrenceBuilder::addState(Value tensor, ArrayRef<AffineExpr> at) {
  if (tensor) {
    initial.push_back(tensor);
    initialStates.push_back(region.getNumArguments());
    initialMaps.push_back(loops.getMap(at));
  }
  return region.addArgument(body.getF32Type(), body.getLoc());
}

Value RecurrenceBuilder::read(Value tensor, ArrayRef<AffineExpr> at) {
  inputs.push_back(tensor);
  inputMaps.push_back(loops.getMap(at));
  return region.addArgument(body.getF32Type(), body.getLoc());
}

ValueRange RecurrenceBuilder::mix(ValueRange values, int64_t numResults,
                                  Value tensor, AffineMap map) {
  weights = tensor;
  return MixOp::create(body, SmallVector<Type>(numResults, body.getF32Type()),
                       values, 0, map)
      .getResults();
}

int64_t RecurrenceBuilder::addResult(Type type) {
  resultTypes.push_back(type);
  return std::ssize(resultTypes) - 1;
}

void RecurrenceBuilder::store(Value scalar, int64_t result,
                              ArrayRef<AffineExpr> at) {
  outputs.push_back(scalar);
  outputResults.push_back(result);
  outputMaps.push_back(loops.getMap(at));
}

void RecurrenceBuilder::storeFinal(int64_t state, int64_t result,
                                   ArrayRef<AffineExpr> at) {
  finalStates.push_back(state);
  finalResults.push_back(result);
  finalMaps.push_back(loops.getMap(at));
}

RecurrenceOp RecurrenceBuilder::create(ImplicitLocOpBuilder &b, ValueRange next,
                                       ArrayRef<bool> reversed, Value lengths,
                                       Value offsets, ScheduleAttr schedule) {
  outputs.insert(outputs.begin(), next.begin(), next.end());
  YieldOp::create(body, outputs);
  AffineMap nest = loops.getExtents();
  auto extents = AffineMap::get(0, nest.getNumSymbols(), nest.getResults(),
                                b.getContext());
  auto op = RecurrenceOp::create(
      b, resultTypes, inputs, weights, initial, lengths, offsets, extents,
      reversed, b.getAffineMapArrayAttr(inputMaps), initialStates,
      b.getAffineMapArrayAttr(initialMaps), outputResults,
      b.getAffineMapArrayAttr(outputMaps), finalStates, finalResults,
      b.getAffineMapArrayAttr(finalMaps), schedule);
  op.getBody().takeBody(region);
  return op;
}
