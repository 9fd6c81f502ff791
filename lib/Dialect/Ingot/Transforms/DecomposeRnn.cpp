//===- DecomposeRnn.cpp - RNNs as contractions and recurrences ------------===//
//
// Whatever does not depend on the step before is one contraction over all rows
// and both directions. What is left is one recurrence for each layer.
//
//===----------------------------------------------------------------------===//

#include "Activations.h"
#include "RnnCells.h"
#include "RnnLayers.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Forwards
//===----------------------------------------------------------------------===//

namespace {
class Forward : RnnLayers {
public:
  Forward(ImplicitLocOpBuilder &b, RnnOp op)
      : RnnLayers(b, op, op.getInput()), rnn(op) {}

  SmallVector<Value> run();

private:
  /// Returns the biases that are simply added to the gates' sums.
  Scalars getBiases(int64_t layer);
  Value project(Signal input, int64_t layer);
  Scalars readInputs(RecurrenceBuilder &step, Signal input, int64_t layer);
  Value activate(RecurrenceBuilder &step, unsigned function,
                 ActivationMode usual, Value x);
  CellStep buildCell(RecurrenceBuilder &step, Signal input, int64_t layer);
  Signal addLayer(Signal input, int64_t layer);

  RnnOp rnn;
  Scalars finals[2], reserve;
};
} // namespace

Scalars Forward::getBiases(int64_t layer) {
  if (rnn.getInputBiases().empty())
    return {};
  if (resetsAfter())
    return {rnn.getInputBiases()[layer]};
  return {rnn.getInputBiases()[layer], rnn.getRecurrentBiases()[layer]};
}

Value Forward::project(Signal input, int64_t layer) {
  int64_t height = getNumGates() * units;
  LoopBuilder loops(op);
  Shape row = loops.addAll(rows);
  AffineExpr d = loops.add(directions), gate = loops.add(height);
  Columns columns = addColumns(loops, input.tensor.getType(), input.place);
  Type type = getRowsType({directions, height}, b.getF32Type());
  Scalars terms = {contract(loops, input.tensor, concatenate(row, columns.at),
                            rnn.getWeights()[layer - skipsInput],
                            {d, gate, columns.column}, type,
                            concatenate(row, {d, gate}))};
  terms.append(getBiases(layer));
  if (terms.size() == 1)
    return terms.front();
  return createPointwise(b, type, terms,
                         [](ImplicitLocOpBuilder &b, ValueRange x) {
                           Value sum = buildSum(b, x[0], x[1]);
                           return x.size() > 2 ? buildSum(b, sum, x[2]) : sum;
                         });
}

Scalars Forward::readInputs(RecurrenceBuilder &step, Signal input,
                            int64_t layer) {
  bool isSkipped = skipsInput && layer == 0;
  Value sums = isSkipped ? Value() : project(input, layer);
  Value skipped =
      isSkipped ? step.read(input.tensor, inRow(step, step.j)) : Value();
  Scalars inputs;
  for (int64_t gate = 0; gate < getNumGates(); ++gate) {
    Shape at = {step.d, step.j + gate * units};
    Value sum = isSkipped ? skipped : step.read(sums, inRow(step, at));
    Scalars biases = isSkipped ? getBiases(layer) : Scalars();
    if (resetsAfter() && gates[gate] != 'n' && !rnn.getInputBiases().empty())
      biases.push_back(rnn.getRecurrentBiases()[layer]);
    for (Value bias : biases)
      sum = buildSum(step.body, sum, step.read(bias, at));
    inputs.push_back(sum);
  }
  return inputs;
}

Value Forward::activate(RecurrenceBuilder &step, unsigned function,
                        ActivationMode usual, Value x) {
  std::array<float, 3> coefficients = {1, 1, 1};
  if (!rnn.getActivations())
    return buildActivation(step.body, usual, coefficients, x);
  auto apply = [&](Attribute attr) {
    auto activation = cast<ActivationAttr>(attr);
    std::array<float, 3> given = coefficients;
    if (activation.getCoefficients())
      llvm::copy(activation.getCoefficients().asArrayRef(), given.begin());
    return buildActivation(step.body, activation.getMode(), given, x);
  };
  ArrayRef<Attribute> all = rnn.getActivationsAttr().getValue();
  Attribute first = all[function],
            second = all.take_back(getNumActivations())[function];
  Value result = apply(first);
  if (first == second)
    return result;
  Value direction = step.read(createConstant(b, {2}, {0, 1}), step.d);
  return buildIfPositive(step.body, direction, apply(second), result);
}

CellStep Forward::buildCell(RecurrenceBuilder &step, Signal input,
                            int64_t layer) {
  Scalars states = addStates(step, layer, {rnn.getHx(), rnn.getCx()});
  auto mix = [&](Value h, int64_t first, int64_t count) -> Scalars {
    AffineExpr d, g, j, i, k;
    bindDims(b.getContext(), d, g, j, i, k);
    return step.mix(h, count, rnn.getRecurrent()[layer],
                    AffineMap::get(5, 0, {d, g * units + j + first * units, k},
                                   b.getContext()));
  };
  auto apply = [&](unsigned function, ActivationMode usual, Value x) {
    return activate(step, function, usual, x);
  };
  ForwardCell cell = {*this, readInputs(step, input, layer), mix, apply};
  auto readVector = [&](ValueRange tensors, int64_t index) {
    return step.read(tensors[layer], {step.d, step.j + index * units});
  };
  if (resetsAfter() && !rnn.getRecurrentBiases().empty())
    cell.resetBias = readVector(rnn.getRecurrentBiases(), 2);
  if (!rnn.getPeepholes().empty())
    for (int64_t index = 0; index < 3; ++index)
      cell.peepholes.push_back(readVector(rnn.getPeepholes(), index));
  if (std::optional<APFloat> clip = rnn.getClip())
    cell.clip = clip->convertToFloat();
  cell.couplesGates = rnn.getCoupleGates();
  return cell.build(step.body, states);
}

Signal Forward::addLayer(Signal input, int64_t layer) {
  RecurrenceBuilder step(op, getExtents(rnn.getFinalStates().front()));
  auto [next, stored] = buildCell(step, input, layer);

  bool isLast = layer + 1 == layers;
  bool saves =
      !rnn.getReserve().empty() && !rnn.getReserve()[layer].use_empty();
  if (!saves)
    stored.clear();
  if (saves ? savesOutput(layer) : !isLast)
    stored.push_back(next.front());
  if (!stored.empty()) {
    step.addResult(getRowsType({directions, std::ssize(stored), units},
                               getElementTypeOrSelf(rnn.getInput())));
    for (auto [place, scalar] : llvm::enumerate(stored))
      step.store(scalar, 0, inSignal(step, place));
  }
  // A recurrence needs a result, even if nothing uses any.
  std::optional<int64_t> y;
  if (isLast && (!rnn.getOutput().use_empty() ||
                 (!saves && rnn.getFinalStates().use_empty()))) {
    y = step.addResult(rnn.getOutput().getType());
    step.store(next.front(), *y, inSignal(step, std::nullopt));
  }

  RecurrenceOp recurrence =
      finish(step, next, /*isBackward=*/false, rnn.getScheduleAttr(),
             rnn.getFinalStates(), finals);
  if (!rnn.getReserve().empty())
    reserve.push_back(saves ? recurrence.getResult(0) : Value());
  if (isLast)
    return {y ? recurrence.getResult(*y) : Value()};
  return drop({recurrence.getResult(0), std::ssize(stored) - 1}, layer + 1);
}

SmallVector<Value> Forward::run() {
  Signal signal = {rnn.getInput()};
  for (int64_t layer = 0; layer < layers; ++layer)
    signal = addLayer(signal, layer);
  SmallVector<Value> results = {signal.tensor};
  for (auto [states, parts] : llvm::zip(rnn.getFinalStates(), finals))
    results.push_back(joinLayers(states, parts));
  results.append(reserve);
  return results;
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b, RnnOp op) {
  return Forward(b, op).run();
}

//===----------------------------------------------------------------------===//
// The gradients of the data
//===----------------------------------------------------------------------===//

static Value createSum(ImplicitLocOpBuilder &b, const LoopBuilder &loops,
                       Value input, ArrayRef<AffineExpr> from,
                       ArrayRef<AffineExpr> to) {
  return ReductionOp::create(b, ReductionKind::Sum, input, loops.getExtents(),
                             loops.getMap(from), loops.getMap(to),
                             /*skipPadding=*/false,
                             [](ImplicitLocOpBuilder &, ValueRange x) {
                               return SmallVector<Value>(x);
                             })
      .getResult(0);
}

namespace {
class DataGrad : RnnLayers {
public:
  DataGrad(ImplicitLocOpBuilder &b, RnnDataGradOp op)
      : RnnLayers(b, op, op.getOutputGrad()), rnn(op) {}

  SmallVector<Value> run();

private:
  /// Returns the gradients of the layer's gates.
  Value addLayer(Signal outputGrad, int64_t layer);
  Signal getInputGrad(Value gateGrads, int64_t layer);

  RnnDataGradOp rnn;
  /// From the last layer to the first.
  Scalars finals[2];
};
} // namespace

Value DataGrad::addLayer(Signal outputGrad, int64_t layer) {
  Value recurrent = rnn.getRecurrent()[layer];
  Value transposed = createCopy(
      b, b.getLoc(),
      RankedTensorType::get({directions, units, getNumGates() * units},
                            getElementTypeOrSelf(recurrent)),
      recurrent,
      AffineMap::getPermutationMap(ArrayRef<unsigned>{0, 2, 1},
                                   b.getContext()));

  RecurrenceBuilder step(op, getExtents(rnn.getStateGrads().front()));
  Scalars grads = addStates(step, layer, {rnn.getDhy(), rnn.getDcy()});
  grads.front() =
      buildSum(step.body, grads.front(),
               step.read(outputGrad.tensor, inSignal(step, outputGrad.place)));
  auto readSaved = [&](int64_t place) {
    return step.read(rnn.getReserve()[layer], inSignal(step, place));
  };
  auto mix = [&](ValueRange values, int64_t first) {
    AffineExpr d, g, j, i, k;
    bindDims(b.getContext(), d, g, j, i, k);
    return step.mix(values, 1, transposed,
                    AffineMap::get(5, 0, {d, j, i * units + k + first * units},
                                   b.getContext()))[0];
  };
  auto [next, stored] =
      BackwardCell{*this, readSaved, mix}.build(step.body, grads);

  step.addResult(rnn.getGateGrads()[layer].getType());
  for (auto [place, scalar] : llvm::enumerate(stored))
    step.store(scalar, 0, inSignal(step, place));
  return finish(step, next, /*isBackward=*/true, rnn.getScheduleAttr(),
                rnn.getStateGrads(), finals)
      .getResult(0);
}

Signal DataGrad::getInputGrad(Value gateGrads, int64_t layer) {
  Type type = rnn.getInputGrad().getType();
  std::optional<int64_t> place;
  if (layer > 0) {
    type = getRowsType({directions, 1, units}, b.getF32Type());
    place = 0;
  }
  LoopBuilder loops(op);
  Shape row = loops.addAll(rows);
  Columns columns = addColumns(loops, type, place);
  Shape at = concatenate(row, columns.at);
  AffineExpr d = loops.add(directions), gate = loops.add(getNumGates());
  if (skipsInput && layer == 0)
    return {createConversion(
        b, type,
        createSum(b, loops, gateGrads,
                  concatenate(row, {d, gate, columns.column}), at))};

  AffineExpr j = loops.add(units);
  Value sums = contract(loops, gateGrads, concatenate(row, {d, gate, j}),
                        rnn.getWeights()[layer - skipsInput],
                        {d, gate * units + j, columns.column}, type, at);
  return layer > 0 ? drop({sums, place}, layer)
                   : Signal{createConversion(b, type, sums)};
}

SmallVector<Value> DataGrad::run() {
  Signal signal = {rnn.getOutputGrad()};
  Scalars gateGrads(layers);
  for (int64_t layer = layers; layer-- > 0;) {
    gateGrads[layer] = addLayer(signal, layer);
    signal = getInputGrad(gateGrads[layer], layer);
  }
  SmallVector<Value> results = {signal.tensor};
  for (auto [states, parts] : llvm::zip(rnn.getStateGrads(), finals)) {
    std::ranges::reverse(parts);
    results.push_back(joinLayers(states, parts));
  }
  results.append(gateGrads);
  return results;
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b, RnnDataGradOp op) {
  return DataGrad(b, op).run();
}

//===----------------------------------------------------------------------===//
// The gradients of the weights
//===----------------------------------------------------------------------===//

namespace {
class WeightGrad : RnnLayers {
public:
  WeightGrad(ImplicitLocOpBuilder &b, RnnWeightGradOp op)
      : RnnLayers(b, op, op.getInput()), rnn(op) {}

  SmallVector<Value> run();

private:
  /// Returns where the gradient of a gate's recurrent sum is stored.
  AffineExpr getRecurrentPlace(AffineExpr gate) const {
    return resetsAfter() ? gate + gate.floorDiv(2) : gate;
  }
  Value getWeightGrad(int64_t layer, Type type);
  Value getRecurrentGrad(int64_t layer, Type type);
  Value getBiasGrad(int64_t layer, bool isRecurrent, Type type);

  RnnWeightGradOp rnn;
};
} // namespace

Value WeightGrad::getWeightGrad(int64_t layer, Type type) {
  Signal input =
      layer == 0
          ? Signal{maskPadding(rnn.getInput())}
          : drop({rnn.getReserve()[layer - 1], getNumSaved(layer - 1) - 1},
                 layer);
  LoopBuilder loops(op);
  AffineExpr d = loops.add(directions), gate = loops.add(getNumGates()),
             j = loops.add(units);
  Columns columns = addColumns(loops, input.tensor.getType(), input.place);
  Shape row = loops.addAll(rows);
  return createConversion(b, type,
                          contract(loops, rnn.getGateGrads()[layer],
                                   concatenate(row, {d, gate, j}), input.tensor,
                                   concatenate(row, columns.at), type,
                                   {d, gate * units + j, columns.column}));
}

Value WeightGrad::getRecurrentGrad(int64_t layer, Type type) {
  LoopBuilder loops(op);
  AffineExpr d = loops.add(directions), gate = loops.add(getNumGates()),
             j = loops.add(units), k = loops.add(units);
  Shape row = loops.addAll(rows);
  AffineExpr multiplied = getConstant(savedOldH);
  if (resetsBefore)
    multiplied = multiplied + gate.floorDiv(2) * (savedResetH - savedOldH);
  return createConversion(
      b, type,
      contract(loops, rnn.getGateGrads()[layer],
               concatenate(row, {d, getRecurrentPlace(gate), j}),
               rnn.getReserve()[layer], concatenate(row, {d, multiplied, k}),
               type, {d, gate * units + j, k}));
}

Value WeightGrad::getBiasGrad(int64_t layer, bool isRecurrent, Type type) {
  LoopBuilder loops(op);
  Shape row = loops.addAll(rows);
  AffineExpr d = loops.add(directions),
             index = loops.add(getNumGates() * units);
  AffineExpr gate = index.floorDiv(units);
  Shape from = {d, isRecurrent ? getRecurrentPlace(gate) : gate, index % units};
  return createConversion(b, type,
                          createSum(b, loops, rnn.getGateGrads()[layer],
                                    concatenate(row, from), {d, index}));
}

SmallVector<Value> WeightGrad::run() {
  SmallVector<Value> results;
  for (auto [index, result] : llvm::enumerate(rnn.getWeightGrads()))
    results.push_back(
        getWeightGrad(int64_t(index) + skipsInput, result.getType()));
  for (auto [layer, result] : llvm::enumerate(rnn.getRecurrentGrads()))
    results.push_back(getRecurrentGrad(int64_t(layer), result.getType()));
  for (auto [index, result] : llvm::enumerate(rnn.getBiasGrads()))
    results.push_back(getBiasGrad(int64_t(index) % layers,
                                  int64_t(index) >= layers, result.getType()));
  return results;
}

SmallVector<Value> ingot::decompose(ImplicitLocOpBuilder &b,
                                    RnnWeightGradOp op) {
  return WeightGrad(b, op).run();
}
