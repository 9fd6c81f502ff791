//===- Rnn.cpp - The reference for ingot.rnn ------------------------------===//

#include "RnnProblem.h"

using namespace mlir;

namespace ingot::harness {

constexpr Bounded zero = {0, 0, 0}, one = {1, 1, 1};

namespace {
class Forward : public RnnProblem {
public:
  Forward(RnnOp op, const Tensors &operands)
      : RnnProblem(op, operands, op.getRecurrent()), rnn(op) {}

  Tensors run();

private:
  /// One unit of one sample at one step.
  struct Unit {
    /// For each gate, W x + bw and R h + br.
    std::array<Bounded, 4> p, q;
    std::array<Bounded, 3> peepholes;
    Bounded h, c;
    /// What the reserve lists.
    SmallVector<Bounded, 7> saved;
  };

  void chooseFunctions();
  Bounded apply(unsigned function, Bounded x) const {
    return functions[function](&x);
  }
  Bounded applyGate(unsigned function, Bounded sum) const;
  /// Returns the logistic gate called `letter`.
  Bounded getControl(const Unit &unit, char letter, Bounded peeped) const;
  void advanceLstm(Unit &unit) const;
  void advanceGru(Unit &unit) const;

  /// Returns element `index` of the current direction in a list of vectors.
  Bounded getElement(ValueRange vectors, int64_t index) const;
  BoundedTensor project(const BoundedTensor &input) const;
  void runDirection(const BoundedTensor &input, BoundedTensor &output);

  RnnOp rnn;
  Tensors states, reserve;
  int64_t layer = 0, d = 0;
  SmallVector<ElementFunction> functions;
  std::optional<float> clip;
};
} // namespace

void Forward::chooseFunctions() {
  using enum ActivationMode;
  SmallVector<ActivationMode> modes = {cell == RnnCell::Relu ? Relu : Tanh};
  if (numGates > 1)
    modes.insert(modes.begin(), Logistic);
  if (cell == RnnCell::Lstm)
    modes.push_back(Tanh);
  functions.clear();
  for (auto [index, mode] : llvm::enumerate(modes)) {
    Attribute chosen = ActivationAttr::get(op->getContext(), mode, nullptr);
    if (ArrayAttr given = rnn.getActivationsAttr())
      chosen = given[(d * modes.size() + index) % given.size()];
    functions.push_back(getActivationFunction(cast<ActivationAttr>(chosen)));
  }
}

Bounded Forward::applyGate(unsigned function, Bounded sum) const {
  if (clip)
    sum = minimum(maximum(sum, Bounded::exact(-*clip)), Bounded::exact(*clip));
  Bounded result = apply(function, sum);
  // Over a wide range a gate is a step, whose error is there in full or not.
  return sum.high - sum.low > 1 ? toEstimate(result) : result;
}

/// Adds terms that a kernel may add in any order, and in parts.
static Bounded addUp(ArrayRef<Bounded> terms) {
  Bounded sum = zero;
  double magnitude = 0;
  for (Bounded term : terms) {
    sum = {sum.value + term.value, sum.low + term.low, sum.high + term.high};
    if (std::isfinite(term.value))
      magnitude += std::abs(term.value);
  }
  double error = 2 * f32Ulp * magnitude;
  return Bounded::between(sum.value, sum.low - error, sum.high + error);
}

Bounded Forward::getControl(const Unit &unit, char letter,
                            Bounded peeped) const {
  int64_t gate = getGate(letter);
  return applyGate(0, addUp({unit.p[gate], unit.q[gate], peeped}));
}

void Forward::advanceLstm(Unit &unit) const {
  RnnOp lstm = rnn;
  auto getGateOf = [&, peeps = !lstm.getPeepholes().empty()](char letter) {
    int64_t index = getGate(letter) - (getGate(letter) > getGate('g'));
    return getControl(unit, letter,
                      peeps ? unit.peepholes[index] * unit.c : zero);
  };
  Bounded i = getGateOf('i');
  Bounded f = lstm.getCoupleGates() ? one - i : getGateOf('f');
  Bounded g = applyGate(1, addUp({unit.p[getGate('g')], unit.q[getGate('g')]}));
  unit.saved = {unit.h, unit.c, i, f, g};
  unit.c = f * unit.c + i * g;
  Bounded o = unit.saved.emplace_back(getGateOf('o'));
  unit.h = o * apply(2, unit.c);
}

void Forward::advanceGru(Unit &unit) const {
  Bounded r = getControl(unit, 'r', zero), z = getControl(unit, 'z', zero);
  Bounded q = unit.q[getGate('n')];
  Bounded n =
      applyGate(1, addUp({unit.p[getGate('n')], resetsBefore ? q : r * q}));
  unit.saved = {unit.h, r, z, n, resetsBefore ? r * unit.h : q};
  unit.h = (one - z) * n + z * unit.h;
}

Bounded Forward::getElement(ValueRange vectors, int64_t index) const {
  if (vectors.empty())
    return zero;
  const BoundedTensor &vector = get(vectors[layer]);
  return vector[d * vector.getShape().back() + index];
}

BoundedTensor Forward::project(const BoundedTensor &input) const {
  RnnOp forward = rnn;
  int64_t width = input.getShape().back(), height = numGates * units;
  if (skipsInput && layer == 0)
    return {{numRows, height}, 1, [=, units = units](int64_t index) {
              return input[index / height * units + index % units];
            }};
  Factors x(numRows, width, type, [&](int64_t row, int64_t column) {
    Bounded element = input[row * width + column];
    return layer == 0 ? element : dropStored(element, layer, row, column);
  });
  BoundedTensor sums(Shape{numRows, height});
  x.multiply(readWeights(forward.getWeights()[layer - skipsInput], d, 0,
                         numGates, /*transposes=*/false),
             [&](int64_t row, int64_t gate, Bounded sum) {
               sums.set(row * height + gate, sum);
             });
  return sums;
}

void Forward::runDirection(const BoundedTensor &input, BoundedTensor &output) {
  chooseFunctions();
  auto readVectors = [&](ValueRange vectors, int64_t count) {
    return llvm::map_to_vector(llvm::seq(count * units), [&](int64_t index) {
      return getElement(vectors, index);
    });
  };
  auto bw = readVectors(rnn.getInputBiases(), numGates),
       br = readVectors(rnn.getRecurrentBiases(), numGates),
       peepholes = readVectors(rnn.getPeepholes(), 3);
  BoundedTensor sums = project(input);
  // The candidate of a GRU that resets first has a product of its own.
  int64_t numDirect = numGates - resetsBefore;
  Value recurrent = rnn.getRecurrent()[layer];
  Factors direct = readWeights(recurrent, d, 0, numDirect, false),
          late = readWeights(recurrent, d, numDirect, resetsBefore, false);

  int64_t samples = states.front().getShape()[1];
  std::vector<Unit> current(samples * units);
  for (const Step &step : getSteps(d)) {
    auto getState = [&](int64_t i, int64_t j) {
      return ((layer * directions + d) * samples + step.samples[i]) * units + j;
    };
    auto multiply = [&](const Factors &weights, int64_t firstGate,
                        function_ref<Bounded(int64_t, int64_t)> element) {
      Factors(step.size(), units, type, element)
          .multiply(weights, [&](int64_t i, int64_t row, Bounded sum) {
            row += firstGate * units;
            current[i * units + row % units].q[row / units] =
                addUp({sum, br[row]});
          });
    };
    forEachUnit(step, [&](int64_t i, int64_t j) {
      Unit &unit = current[i * units + j];
      unit.h = states.front()[getState(i, j)];
      unit.c = states.back()[getState(i, j)];
      for (int64_t gate = 0; gate < numGates; ++gate)
        unit.p[gate] =
            addUp({sums[(step.rows[i] * numGates + gate) * units + j],
                   bw[gate * units + j]});
      unit.peepholes = {peepholes[j], peepholes[units + j],
                        peepholes[2 * units + j]};
    });
    multiply(direct, 0,
             [&](int64_t i, int64_t j) { return current[i * units + j].h; });
    if (resetsBefore)
      multiply(late, numDirect, [&](int64_t i, int64_t j) {
        const Unit &unit = current[i * units + j];
        return getControl(unit, 'r', zero) * unit.h;
      });

    forEachUnit(step, [&](int64_t i, int64_t j) {
      Unit &unit = current[i * units + j];
      if (cell == RnnCell::Lstm) {
        advanceLstm(unit);
        states.back().set(getState(i, j), unit.c);
      } else if (cell == RnnCell::Gru) {
        advanceGru(unit);
      } else {
        unit.saved = {unit.h};
        unit.h = applyGate(0, addUp({unit.p[0], unit.q[0]}));
      }
      states.front().set(getState(i, j), unit.h);
      int64_t place = step.rows[i] * directions + d;
      output.set(place * units + j, unit.h);
      if (reserve.empty())
        return;
      unit.saved.push_back(unit.h);
      int64_t numSaved = reserve[layer].getShape().end()[-2];
      for (int64_t index = 0; index < numSaved; ++index)
        reserve[layer].set((place * numSaved + index) * units + j,
                           unit.saved[index]);
    });
  }
}

Tensors Forward::run() {
  if (std::optional<APFloat> given = rnn.getClip())
    clip = given->convertToFloat();
  states = copyStates({rnn.getHx(), rnn.getCx()});
  for (Value result : rnn.getReserve())
    reserve.push_back(
        makeRows(ArrayRef(getDeclaredShape(result)).take_back(3)));
  BoundedTensor signal = operands.front();
  for (layer = 0; layer < layers; ++layer) {
    BoundedTensor output = makeRows(directions * units);
    for (d = 0; d < directions; ++d)
      runDirection(signal, output);
    signal = output;
  }
  Tensors results = {signal};
  results.append(states);
  results.append(reserve);
  return results;
}

llvm::Expected<Tensors> evaluate(RnnOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes) {
  Forward forward(op, operands);
  if (llvm::Error error =
          forward.readSequences(op.getFinalStates().front(), sizes))
    return error;
  return forward.run();
}

} // namespace ingot::harness
