//===- RnnGradients.cpp - The reference for the gradients of RNNs ---------===//

#include "RnnProblem.h"

using namespace mlir;

namespace ingot::harness {

constexpr Bounded zero = {0, 0, 0}, one = {1, 1, 1};

/// The factors of a gradient may be multiplied in any order.
static Bounded chain(Bounded grad, Bounded factor, Bounded slope) {
  return (grad * factor * slope).withUlps(2);
}

static Bounded getLogisticSlope(Bounded y) { return y * (one - y); }
static Bounded getTanhSlope(Bounded y) { return one - y * y; }

//===----------------------------------------------------------------------===//
// The data
//===----------------------------------------------------------------------===//

namespace {
class DataGrad : public RnnProblem {
public:
  DataGrad(RnnDataGradOp op, const Tensors &operands)
      : RnnProblem(op, operands, op.getRecurrent()), rnn(op) {}

  Tensors run();

private:
  /// One unit of one sample at one step.
  struct Unit {
    std::array<Bounded, 6> saved;
    /// The gradients of the new states, and then of the old ones but for what
    /// passes through R.
    Bounded dh, dc;
    /// What `gate_grads` lists.
    std::array<Bounded, 4> gates;
  };

  void retreatPlain(Unit &unit) const;
  void retreatLstm(Unit &unit) const;
  void retreatGru(Unit &unit) const;
  void runDirection(const BoundedTensor &outputGrad, int64_t layer, int64_t d);
  BoundedTensor getInputGrad(int64_t layer);

  RnnDataGradOp rnn;
  Tensors states, gateGrads;
};
} // namespace

void DataGrad::retreatPlain(Unit &unit) const {
  Bounded h = unit.saved[1], dh = std::exchange(unit.dh, zero);
  if (cell == RnnCell::Tanh) {
    unit.gates[0] = chain(dh, one, getTanhSlope(h));
    return;
  }
  Bounded isPositive = isGreater(h, zero);
  Bounded grad = select(isPositive, dh, zero);
  // Where the sign is in doubt, a kernel may be off by the whole gradient.
  if (!isPositive.isExact() && std::isfinite(dh.value)) {
    double error = standardDeviations * std::abs(dh.value);
    grad = join(grad, {grad.value, grad.value - error, grad.value + error});
  }
  unit.gates[0] = grad;
}

void DataGrad::retreatLstm(Unit &unit) const {
  auto [h, c, i, f, g, o] = unit.saved;
  Bounded squashed = approximate(std::tanh, f * c + i * g, tanhUlps);
  Bounded dc = unit.dc + chain(unit.dh, o, getTanhSlope(squashed));
  unit.gates[getGate('i')] = chain(dc, g, getLogisticSlope(i));
  unit.gates[getGate('f')] = chain(dc, c, getLogisticSlope(f));
  unit.gates[getGate('g')] = chain(dc, i, getTanhSlope(g));
  unit.gates[getGate('o')] = chain(unit.dh, squashed, getLogisticSlope(o));
  unit.dh = zero;
  unit.dc = dc * f;
}

/// With `reset_before`, the gradient of r has to wait for a product.
void DataGrad::retreatGru(Unit &unit) const {
  auto [h, r, z, n, q, unused] = unit.saved;
  Bounded dn = chain(unit.dh, one - z, getTanhSlope(n));
  unit.gates[getGate('r')] = chain(dn, q, getLogisticSlope(r));
  unit.gates[getGate('z')] = chain(unit.dh, h - n, getLogisticSlope(z));
  unit.gates[getGate('n')] = dn;
  unit.gates.back() = dn * r;
  unit.dh = unit.dh * z;
}

void DataGrad::runDirection(const BoundedTensor &outputGrad, int64_t layer,
                            int64_t d) {
  int64_t numDirect = numGates - resetsBefore;
  Value recurrent = rnn.getRecurrent()[layer];
  Factors direct = readWeights(recurrent, d, 0, numDirect, true),
          late = readWeights(recurrent, d, numDirect, resetsBefore, true);
  const BoundedTensor &reserve = get(rnn.getReserve()[layer]);
  int64_t numSaved = reserve.getShape().end()[-2],
          numGrads = numGates + resetsAfter,
          samples = states.front().getShape()[1];
  std::vector<Unit> current(samples * units);
  std::vector<Step> steps = getSteps(d);
  for (const Step &step : llvm::reverse(steps)) {
    auto getState = [&](int64_t i, int64_t j) {
      return ((layer * directions + d) * samples + step.samples[i]) * units + j;
    };
    forEachUnit(step, [&](int64_t i, int64_t j) {
      Unit &unit = current[i * units + j];
      int64_t place = step.rows[i] * directions + d;
      for (int64_t index = 0; index < std::min<int64_t>(numSaved, 6); ++index)
        unit.saved[index] =
            afterStoring(reserve[(place * numSaved + index) * units + j], type);
      unit.dh = states.front()[getState(i, j)] + outputGrad[place * units + j];
      unit.dc = states.back()[getState(i, j)];
      if (cell == RnnCell::Lstm)
        retreatLstm(unit);
      else if (cell == RnnCell::Gru)
        retreatGru(unit);
      else
        retreatPlain(unit);
    });

    if (resetsBefore)
      Factors(step.size(), units, type, [&](int64_t i, int64_t j) {
        return current[i * units + j].gates[getGate('n')];
      }).multiply(late, [&](int64_t i, int64_t j, Bounded dReset) {
        Unit &unit = current[i * units + j];
        Bounded h = unit.saved[0], r = unit.saved[1];
        unit.gates[getGate('r')] = chain(dReset, h, getLogisticSlope(r));
        unit.dh = unit.dh + dReset * r;
      });
    Factors(step.size(), numDirect * units, type, [&](int64_t i, int64_t k) {
      return current[i * units + k % units].gates[getRecurrentGrad(k / units)];
    }).multiply(direct, [&](int64_t i, int64_t j, Bounded sum) {
      const Unit &unit = current[i * units + j];
      states.back().set(getState(i, j), unit.dc);
      states.front().set(getState(i, j), unit.dh + sum);
      int64_t place = step.rows[i] * directions + d;
      for (int64_t index = 0; index < numGrads; ++index)
        gateGrads[layer].set((place * numGrads + index) * units + j,
                             unit.gates[index]);
    });
  }
}

BoundedTensor DataGrad::getInputGrad(int64_t layer) {
  int64_t height = numGates * units, numGrads = numGates + resetsAfter;
  auto getGrad = [&](int64_t row, int64_t k) {
    int64_t place = row * directions + k / height;
    return gateGrads[layer][place * numGrads * units + k % height];
  };
  if (skipsInput && layer == 0) {
    BoundedTensor result = makeRows(units);
    Factors(numRows * units, directions * numGates, type,
            [&](int64_t index, int64_t gate) {
              return getGrad(index / units, gate * units + index % units);
            })
        .sumRows([&](int64_t index, Bounded sum) { result.set(index, sum); });
    return result;
  }

  const BoundedTensor &matrix = get(rnn.getWeights()[layer - skipsInput]);
  int64_t width = matrix.getShape().back();
  Factors weights(
      width, directions * height, type,
      [&](int64_t column, int64_t k) { return matrix[k * width + column]; });
  BoundedTensor result = makeRows(width);
  Factors(numRows, directions * height, type, getGrad)
      .multiply(weights, [&](int64_t row, int64_t column, Bounded sum) {
        result.set(row * width + column,
                   layer > 0 ? drop(sum, layer, row, column) : sum);
      });
  return result;
}

Tensors DataGrad::run() {
  states = copyStates({rnn.getDhy(), rnn.getDcy()});
  for (int64_t layer = 0; layer < layers; ++layer)
    gateGrads.push_back(makeRows({directions, numGates + resetsAfter, units}));
  BoundedTensor signal = operands.front();
  for (int64_t layer = layers; layer-- > 0;) {
    for (int64_t d = 0; d < directions; ++d)
      runDirection(signal, layer, d);
    signal = getInputGrad(layer);
  }
  Tensors results = {signal};
  results.append(states);
  results.append(gateGrads);
  return results;
}

llvm::Expected<Tensors> evaluate(RnnDataGradOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes) {
  DataGrad backward(op, operands);
  if (llvm::Error error =
          backward.readSequences(op.getStateGrads().front(), sizes))
    return error;
  return backward.run();
}

//===----------------------------------------------------------------------===//
// The weights
//===----------------------------------------------------------------------===//

namespace {
class WeightGrad : public RnnProblem {
public:
  WeightGrad(RnnWeightGradOp op, const Tensors &operands)
      : RnnProblem(op, operands, op.getReserve()), rnn(op) {}

  Tensors run();

private:
  /// Returns one of the S values of a reserve or its like, with a row for each
  /// unit of direction `d`.
  Factors readPlace(Value tensor, int64_t d, int64_t place) const;
  Factors readInput(int64_t layer);

  RnnWeightGradOp rnn;
};
} // namespace

Factors WeightGrad::readPlace(Value value, int64_t d, int64_t place) const {
  const BoundedTensor &tensor = get(value);
  int64_t count = tensor.getShape().end()[-2];
  return {units, numRows, type, [&](int64_t j, int64_t row) {
            return tensor[((row * directions + d) * count + place) * units + j];
          }};
}

Factors WeightGrad::readInput(int64_t layer) {
  if (layer == 0) {
    const BoundedTensor &x = operands.front();
    int64_t width = x.getShape().back();
    return {width, numRows, type, [&](int64_t column, int64_t row) {
              return isPadding(row) ? zero : x[row * width + column];
            }};
  }
  const BoundedTensor &below = get(rnn.getReserve()[layer - 1]);
  int64_t count = below.getShape().end()[-2];
  return {directions * units, numRows, type, [&](int64_t column, int64_t row) {
            int64_t place = row * directions + column / units;
            return dropStored(
                below[(place * count + count - 1) * units + column % units],
                layer, row, column);
          }};
}

Tensors WeightGrad::run() {
  Tensors results;
  for (Value result : rnn.getResults())
    results.emplace_back(getDeclaredShape(result));
  size_t firstRecurrent = layers - skipsInput,
         firstBias = firstRecurrent + layers;
  for (int64_t layer = 0; layer < layers; ++layer) {
    std::optional<Factors> input;
    if (layer >= skipsInput)
      input = readInput(layer);
    Value grads = rnn.getGateGrads()[layer];
    for (int64_t index = 0; index < directions * numGates; ++index) {
      int64_t d = index / numGates, gate = index % numGates;
      auto multiply = [&](const Factors &lhs, const Factors &rhs,
                          BoundedTensor &result) {
        lhs.multiply(rhs, [&](int64_t j, int64_t column, Bounded sum) {
          result.set((index * units + j) * result.getShape().back() + column,
                     sum);
        });
      };
      Factors dp = readPlace(grads, d, gate),
              dq = readPlace(grads, d, getRecurrentGrad(gate));
      if (input)
        multiply(dp, *input, results[layer - skipsInput]);
      bool isReset = resetsBefore && gates[gate] == 'n';
      multiply(dq, readPlace(rnn.getReserve()[layer], d, isReset ? 4 : 0),
               results[firstRecurrent + layer]);
      if (firstBias == results.size())
        continue;
      for (auto [factors, first] :
           {std::pair(&dp, firstBias), std::pair(&dq, firstBias + layers)})
        factors->sumRows([&](int64_t j, Bounded sum) {
          results[first + layer].set(index * units + j, sum);
        });
    }
  }
  return results;
}

llvm::Expected<Tensors> evaluate(RnnWeightGradOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes) {
  WeightGrad backward(op, operands);
  if (llvm::Error error = backward.readSequences(nullptr, sizes))
    return error;
  return backward.run();
}

} // namespace ingot::harness
