//===- RnnOps.cpp - Recurrent networks and their gradients ----------------===//

#include "Verification.h"
#include "ingot/Dialect/Ingot/IR/Rnn.h"

using namespace mlir;
using namespace ingot;

//===----------------------------------------------------------------------===//
// Geometry
//===----------------------------------------------------------------------===//

StringRef RnnGeometry::getDefaultGates(RnnCell cell) {
  if (cell == RnnCell::Lstm)
    return "ifgo";
  return cell == RnnCell::Gru ? "rzn" : "h";
}

/// `perLayer` has a tensor for each layer, whose last dimension is the units.
template <typename Op>
static RnnGeometry getGeometry(Op op, ValueRange perLayer) {
  return {
      .cell = op.getCell(),
      .gates =
          op.getGates().value_or(RnnGeometry::getDefaultGates(op.getCell())),
      .resetsBefore = op.getResetBefore(),
      .skipsInput = op.getSkipInput(),
      .isPacked = op.getOffsets() != nullptr,
      .isBatchMajor = op.getBatchMajor(),
      .layers = std::ssize(perLayer),
      .directions = op.getDirection() == RnnDirection::Bidirectional ? 2 : 1,
      .units = getStaticShape(perLayer.front()).back()};
}

RnnGeometry RnnGeometry::of(RnnOp op) {
  return getGeometry(op, op.getRecurrent());
}

RnnGeometry RnnGeometry::of(RnnDataGradOp op) {
  return getGeometry(op, op.getRecurrent());
}

RnnGeometry RnnGeometry::of(RnnWeightGradOp op) {
  return getGeometry(op, op.getReserve());
}

int64_t RnnGeometry::getNumActivations() const {
  return std::max<int64_t>(getNumGates() - 1, 1);
}

bool RnnGeometry::savesOutput(int64_t layer) const {
  return getNumGates() == 1 || layer + 1 < layers;
}

int64_t RnnGeometry::getNumSaved(int64_t layer) const {
  return (getNumGates() == 1 ? 1 : getNumGates() + 2) + savesOutput(layer);
}

ResultRange RnnOp::getFinalStates() {
  return getStatesAndReserve().take_front(
      RnnGeometry::of(*this).getNumStates());
}

ResultRange RnnOp::getReserve() {
  return getStatesAndReserve().drop_front(getFinalStates().size());
}

ResultRange RnnDataGradOp::getStateGrads() {
  return getStateAndGateGrads().drop_back(getReserve().size());
}

ResultRange RnnDataGradOp::getGateGrads() {
  return getStateAndGateGrads().take_back(getReserve().size());
}

ResultRange RnnWeightGradOp::getWeightGrads() {
  return getResults().take_front(getReserve().size() - getSkipInput());
}

ResultRange RnnWeightGradOp::getRecurrentGrads() {
  return getResults().slice(getWeightGrads().size(), getReserve().size());
}

ResultRange RnnWeightGradOp::getBiasGrads() {
  return getResults().drop_front(getWeightGrads().size() + getReserve().size());
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

namespace {

/// Checks the tensors of an RNN op against each other. Each check passes
/// silently once one has failed, so that only the first fault is reported.
class Checker {
public:
  /// `sequence` is x or dy. `perLayer`, which messages call `name`, gives the
  /// layers, the units and the type of the products.
  template <typename Op>
  Checker(Op op, Value sequence, StringRef name, ValueRange perLayer);

  explicit operator bool() const { return isValid; }
  const RnnGeometry *operator->() const { return &geometry; }

  void require(bool condition, const Twine &message);
  void checkShape(const Twine &name, Value tensor, ArrayRef<int64_t> shape);
  void checkFactor(const Twine &name, Value tensor);

  /// Checks x or dx, whose width the later checks use.
  void checkInput(StringRef name, Value tensor);
  void checkOutput(StringRef name, Value tensor);
  /// Checks hx and cx, or their like. Either may be null.
  void checkStates(StringRef hidden, StringRef cell, ValueRange tensors);
  void checkWeights(ValueRange weights, ValueRange recurrent);
  /// Checks a list that has `count` values for each unit, or is empty.
  void checkVectors(StringRef name, ValueRange tensors, int64_t count);
  void checkReserve(ValueRange tensors);
  void checkGateGrads(ValueRange tensors);

private:
  template <typename Op> void checkClauses(Op op);
  void checkList(StringRef name, ValueRange tensors, int64_t firstLayer,
                 function_ref<SmallVector<int64_t>(int64_t layer)> getShape);
  SmallVector<int64_t> getRowsOf(ArrayRef<int64_t> row) const;

  Operation *op;
  bool isValid = true;
  RnnGeometry geometry{};
  Type element;
  ArrayRef<int64_t> rows;
  std::optional<int64_t> samples;
  int64_t inputWidth = 0;
};

} // namespace

template <typename Op>
Checker::Checker(Op op, Value sequence, StringRef name, ValueRange perLayer)
    : op(op) {
  require(!perLayer.empty(), name + " must list a tensor for each layer");
  if (!isValid)
    return;
  ArrayRef<int64_t> first = getStaticShape(perLayer.front());
  require(!first.empty() && ShapedType::isStatic(first.back()),
          "the last dimension of " + name +
              " must be a static number of units");
  require(getStaticShape(sequence).size() == (op.getOffsets() ? 2 : 3),
          "a sequence must have rank 3, or rank 2 with offsets");
  if (!isValid)
    return;
  geometry = RnnGeometry::of(op);
  element = getElementTypeOrSelf(perLayer.front());
  rows = getStaticShape(sequence).drop_back();
  if (!geometry.isPacked)
    samples = rows[geometry.isBatchMajor ? 0 : 1];
  checkClauses(op);
}

template <typename Op> void Checker::checkClauses(Op op) {
  StringRef gates = geometry.gates;
  if (geometry.cell == RnnCell::Lstm)
    require(std::ranges::is_permutation(gates, StringRef("ifgo")),
            "the gates of an LSTM must be an order of ifgo");
  else if (geometry.cell == RnnCell::Gru)
    require(gates == "rzn" || gates == "zrn",
            "the gates of a GRU must be rzn or zrn");
  else
    require(!op.getGates(), "only an LSTM or a GRU has an order of gates");
  require(!geometry.resetsBefore || geometry.cell == RnnCell::Gru,
          "only a GRU can reset_before");

  if (Value offsets = op.getOffsets()) {
    require(!op.getLengths() && !geometry.isBatchMajor,
            "a sequence with offsets takes neither lengths nor batch_major");
    require(getStaticShape(offsets).front() != 1,
            "offsets needs one more element than there are steps");
  } else if (Value lengths = op.getLengths()) {
    checkShape("lengths", lengths, *samples);
  }

  require(bool(op.getSeed()) == op.getDropout().has_value(),
          "dropout and seed need each other");
  if (op.getSeed() && isValid) {
    float share = op.getDropoutAttr().getValue().convertToFloat();
    require(share >= 0 && share < 1, "dropout must be at least 0 and below 1");
    checkShape("seed", op.getSeed(), 2);
  }
}

void Checker::require(bool condition, const Twine &message) {
  if (isValid && !condition)
    op->emitOpError(message);
  isValid &= condition;
}

void Checker::checkShape(const Twine &name, Value tensor,
                         ArrayRef<int64_t> shape) {
  isValid = isValid && succeeded(verifyShape(op, name, tensor, shape));
}

void Checker::checkFactor(const Twine &name, Value tensor) {
  if (!isValid || getElementTypeOrSelf(tensor) == element)
    return;
  op->emitOpError() << name << " has the element type "
                    << getElementTypeOrSelf(tensor) << ", expected " << element;
  isValid = false;
}

SmallVector<int64_t> Checker::getRowsOf(ArrayRef<int64_t> row) const {
  SmallVector<int64_t> shape(rows);
  llvm::append_range(shape, row);
  return shape;
}

void Checker::checkInput(StringRef name, Value tensor) {
  ArrayRef<int64_t> shape = getStaticShape(tensor);
  inputWidth =
      geometry.skipsInput || shape.empty() ? geometry.units : shape.back();
  require(ShapedType::isStatic(inputWidth),
          "the width of " + name + " must be static");
  checkShape(name, tensor, getRowsOf(inputWidth));
}

void Checker::checkOutput(StringRef name, Value tensor) {
  checkShape(name, tensor, getRowsOf(geometry.directions * geometry.units));
}

void Checker::checkStates(StringRef hidden, StringRef cell,
                          ValueRange tensors) {
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    if (!tensor)
      continue;
    require(int64_t(index) < geometry.getNumStates(),
            "only an LSTM takes " + cell);
    ArrayRef<int64_t> shape = getStaticShape(tensor);
    if (!samples)
      samples = shape.size() == 3 ? shape[1] : ShapedType::kDynamic;
    checkShape(
        index == 0 ? hidden : cell, tensor,
        {geometry.layers * geometry.directions, *samples, geometry.units});
  }
}

void Checker::checkList(
    StringRef name, ValueRange tensors, int64_t firstLayer,
    function_ref<SmallVector<int64_t>(int64_t layer)> getShape) {
  int64_t expected = geometry.layers - firstLayer;
  require(std::ssize(tensors) == expected,
          name + " lists " + Twine(tensors.size()) + " tensors, expected " +
              Twine(expected));
  for (auto [index, tensor] : llvm::enumerate(tensors))
    checkShape(name + " #" + Twine(index), tensor,
               getShape(firstLayer + int64_t(index)));
}

void Checker::checkWeights(ValueRange weights, ValueRange recurrent) {
  int64_t directions = geometry.directions, units = geometry.units;
  int64_t height = geometry.getNumGates() * units;
  checkList("recurrent", recurrent, 0, [&](int64_t) {
    return SmallVector<int64_t>{directions, height, units};
  });
  checkList("weights", weights, geometry.skipsInput, [&](int64_t layer) {
    return SmallVector<int64_t>{directions, height,
                                layer == 0 ? inputWidth : directions * units};
  });
}

void Checker::checkVectors(StringRef name, ValueRange tensors, int64_t count) {
  if (!tensors.empty())
    checkList(name, tensors, 0, [&](int64_t) {
      return SmallVector<int64_t>{geometry.directions, count * geometry.units};
    });
}

void Checker::checkReserve(ValueRange tensors) {
  checkList("reserve", tensors, 0, [&](int64_t layer) {
    return getRowsOf(
        {geometry.directions, geometry.getNumSaved(layer), geometry.units});
  });
  for (Value tensor : tensors)
    checkFactor("reserve", tensor);
}

void Checker::checkGateGrads(ValueRange tensors) {
  checkList("gate_grads", tensors, 0, [&](int64_t) {
    return getRowsOf(
        {geometry.directions, geometry.getNumGateGrads(), geometry.units});
  });
  for (Value tensor : tensors)
    checkFactor("gate_grads", tensor);
}

template <typename Op> static void checkOperandWeights(Checker &check, Op op) {
  check.checkWeights(op.getWeights(), op.getRecurrent());
  for (Value tensor : op.getWeights())
    check.checkFactor("weights", tensor);
  for (Value tensor : op.getRecurrent())
    check.checkFactor("recurrent", tensor);
}

/// Checks the clauses that only inference takes.
static void checkVariants(Checker &check, RnnOp op) {
  bool changesLstm = !op.getPeepholes().empty() || op.getCoupleGates();
  check.require(!changesLstm || check->cell == RnnCell::Lstm,
                "only an LSTM takes peepholes or couple_gates");
  check.checkVectors("peepholes", op.getPeepholes(), 3);
  if (FloatAttr clip = op.getClipAttr())
    check.require(clip.getValueAsDouble() > 0, "clip must be positive");
  if (ArrayAttr activations = op.getActivationsAttr()) {
    int64_t count = check->getNumActivations();
    check.require(llvm::is_contained({count, count * check->directions},
                                     std::ssize(activations)),
                  "activations must list " + Twine(count) +
                      " functions, once or for each direction");
  }
  check.require(op.getReserve().empty() ||
                    !(changesLstm || op.getClip() || op.getActivations()),
                "has no gradients, and so no reserve, with peepholes, clip, "
                "couple_gates or activations");
}

LogicalResult RnnOp::verify() {
  Checker check(*this, getInput(), "recurrent", getRecurrent());
  int64_t least = 1 + check->getNumStates(), most = least + check->layers;
  check.require(getNumResults() == least || getNumResults() == most,
                "has " + Twine(getNumResults()) + " results, expected " +
                    Twine(least) + ", or " + Twine(most) + " with a reserve");
  if (!check)
    return failure();
  check.checkInput("the input", getInput());
  check.checkFactor("the input", getInput());
  checkOperandWeights(check, *this);
  check.require(getInputBiases().size() == getRecurrentBiases().size(),
                "the two lists of biases must have one length");
  check.checkVectors("biases", getInputBiases(), check->getNumGates());
  check.checkVectors("biases", getRecurrentBiases(), check->getNumGates());
  check.checkStates("hx", "cx", {getHx(), getCx()});
  check.checkOutput("y", getOutput());
  check.checkStates("hy", "cy", getFinalStates());
  if (!getReserve().empty())
    check.checkReserve(getReserve());
  checkVariants(check, *this);
  return success(bool(check));
}

LogicalResult RnnDataGradOp::verify() {
  Checker check(*this, getOutputGrad(), "recurrent", getRecurrent());
  int64_t expected = 1 + check->getNumStates() + check->layers;
  check.require(getNumResults() == expected, "has " + Twine(getNumResults()) +
                                                 " results, expected " +
                                                 Twine(expected));
  check.checkReserve(getReserve());
  if (!check)
    return failure();
  check.checkOutput("dy", getOutputGrad());
  check.checkInput("dx", getInputGrad());
  checkOperandWeights(check, *this);
  check.checkStates("dhy", "dcy", {getDhy(), getDcy()});
  check.checkStates("dhx", "dcx", getStateGrads());
  check.checkGateGrads(getGateGrads());
  return success(bool(check));
}

LogicalResult RnnWeightGradOp::verify() {
  Checker check(*this, getInput(), "reserve", getReserve());
  int64_t layers = check->layers;
  int64_t least = 2 * layers - check->skipsInput, most = least + 2 * layers;
  check.require(getNumResults() == least || getNumResults() == most,
                "has " + Twine(getNumResults()) + " results, expected " +
                    Twine(least) + ", or " + Twine(most) + " with biases");
  if (!check)
    return failure();
  check.checkInput("the input", getInput());
  check.checkFactor("the input", getInput());
  check.checkReserve(getReserve());
  check.checkGateGrads(getGateGrads());
  check.checkWeights(getWeightGrads(), getRecurrentGrads());
  for (ValueRange biases :
       {getBiasGrads().take_front(layers), getBiasGrads().take_back(layers)})
    check.checkVectors("biases", biases, check->getNumGates());
  return success(bool(check));
}
