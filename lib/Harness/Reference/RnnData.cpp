//===- RnnData.cpp - Seeded inputs for recurrent networks -----------------===//

#include "RnnData.h"

#include "Indexing.h"
#include "ingot/Dialect/Ingot/IR/Rnn.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot::harness {

namespace {
/// Gives an element from its index and a number in [0, 1).
using Draw = function_ref<double(int64_t index, double uniform)>;

class RnnData {
public:
  RnnData(MutableArrayRef<HostTensor> inputs, DataKind kind, RandomBits bits)
      : inputs(inputs), kind(kind), bits(bits) {}

  void add(RnnOp op);
  void add(RnnDataGradOp op);
  void add(RnnWeightGradOp op);
  void add(RecurrenceOp op);

private:
  /// Returns the input that `value` is, if any.
  HostTensor *find(Value value) const;
  /// Sets the elements of the inputs that `value` is made of.
  void fill(Value value, Draw draw);
  /// Gives each row of a matrix about this Euclidean length.
  void fillMatrix(Value matrix, double norm, int64_t width);
  void fillSigned(ValueRange tensors, double limit);
  template <typename Op> void fillWeights(Op op);
  template <typename Op> void fillReserve(Op op);

  void fillLengths(Value lengths, int64_t steps);
  void fillOffsets(Value offsets, int64_t rows, int64_t samples);
  /// `states` are tensors like hx, and may be null.
  template <typename Op> void fillBatch(Op op, ValueRange states);

  MutableArrayRef<HostTensor> inputs;
  DataKind kind;
  RandomBits bits;
  uint64_t numFilled = 0;
  /// The ops of one network share their lengths.
  DenseSet<Value> counted;
};
} // namespace

HostTensor *RnnData::find(Value value) const {
  auto argument = dyn_cast_if_present<BlockArgument>(value);
  return argument ? &inputs[argument.getArgNumber()] : nullptr;
}

void RnnData::fill(Value value, Draw draw) {
  // A slice of a flat tensor keeps its order. Other ops scramble the index,
  // which only decides the biases.
  int64_t start = 0;
  std::optional<int64_t> count;
  while (Operation *op = value.getDefiningOp()) {
    if (isa<ConcatOp>(op))
      for (Value part : op->getOperands().drop_front())
        fill(part, draw);
    else if (!isa<CastOp, ReshapeOp, SliceOp, TransposeOp>(op))
      return;
    value = op->getOperand(0);
    auto slice = dyn_cast<SliceOp>(op);
    Shape whole = getDeclaredShape(value);
    if (slice && whole.size() == 1 && slice.getStep() == 1 &&
        ShapedType::isStatic(whole[0]) && !count) {
      start = (int64_t(slice.getFrom().value_or(0)) + whole[0]) % whole[0];
      count = slice.getType().getNumElements();
    }
  }
  HostTensor &tensor = *find(value);
  start = std::min(start, tensor.size());
  RandomBits own = bits.fork(numFilled++);
  forEachRange(std::min(count.value_or(INT64_MAX), tensor.size() - start),
               [&](int64_t begin, int64_t end) {
                 for (int64_t index = begin; index < end; ++index)
                   tensor.set(start + index,
                              draw(index, own.getUniform(index)));
               });
}

void RnnData::fillMatrix(Value matrix, double norm, int64_t width) {
  // With magnitudes this alike, even a row of two has about the right length.
  double scale = norm / std::sqrt(width);
  fill(matrix, [&](int64_t, double uniform) {
    return scale * (uniform - 0.5 + std::copysign(0.75, uniform - 0.5));
  });
}

void RnnData::fillSigned(ValueRange tensors, double limit) {
  for (Value tensor : tensors)
    fill(tensor,
         [&](int64_t, double uniform) { return limit * (2 * uniform - 1); });
}

template <typename Op> void RnnData::fillWeights(Op op) {
  // A cell that keeps its state for longer also keeps an error for longer.
  double norm = op.getCell() == RnnCell::Lstm  ? 0.25
                : op.getCell() == RnnCell::Gru ? 0.4
                                               : 0.55;
  for (Value matrix : op.getRecurrent())
    fillMatrix(matrix, norm, getDeclaredShape(matrix).back());
  for (Value matrix : op.getWeights())
    fillMatrix(matrix, 1, getDeclaredShape(matrix).back());
}

template <typename Op> void RnnData::fillReserve(Op op) {
  int64_t units = RnnGeometry::of(op).units;
  // The logistic gates are an `s`.
  StringRef places = op.getCell() == RnnCell::Lstm  ? "--ss-s-"
                     : op.getCell() == RnnCell::Gru ? "-ss---"
                                                    : "--";
  for (Value reserve : op.getReserve()) {
    int64_t count = getDeclaredShape(reserve).end()[-2];
    fill(reserve, [&](int64_t index, double uniform) {
      return places[index / units % count] == 's' ? 0.1 + 0.85 * uniform
                                                  : 1.8 * uniform - 0.9;
    });
  }
}

void RnnData::fillLengths(Value lengths, int64_t steps) {
  if (counted.insert(lengths).second)
    fill(lengths, [&](int64_t sample, double uniform) {
      return sample == 0 ? double(steps)
                         : std::floor(uniform * double(steps + 1));
    });
}

void RnnData::fillOffsets(Value offsets, int64_t rows, int64_t samples) {
  HostTensor *tensor = find(offsets);
  if (!tensor || tensor->size() < 2 || !counted.insert(offsets).second)
    return;
  int64_t steps = tensor->size() - 1;
  if (ShapedType::isDynamic(samples))
    samples = llvm::divideCeilSigned(rows, steps);
  // The steps start out even, and the late ones then give to the early ones.
  std::vector<int64_t> batches(steps);
  for (auto [step, batch] : llvm::enumerate(batches))
    batch = (rows + int64_t(step)) / steps;
  RandomBits own = bits.fork(numFilled++);
  for (int64_t step = 0; step < steps / 2; ++step) {
    int64_t &early = batches[step], &late = batches[steps - 1 - step];
    int64_t room = std::clamp<int64_t>(samples - early, 0, late);
    auto moved = int64_t(own[step] % (room + 1));
    early += moved;
    late -= moved;
  }
  llvm::sort(batches, std::greater());
  tensor->set(0, 0);
  for (int64_t step = 0; step < steps; ++step)
    tensor->set(step + 1, tensor->get(step) + double(batches[step]));
}

template <typename Op> void RnnData::fillBatch(Op op, ValueRange states) {
  HostTensor *sequence = find(op->getOperand(0));
  auto getShape = [&](Value value) {
    return find(value) ? find(value)->getSpec().shape : getDeclaredShape(value);
  };
  Shape shape = getShape(op->getOperand(0));
  if (op.getOffsets() && ShapedType::isStatic(shape[0])) {
    int64_t samples = ShapedType::kDynamic;
    for (Value tensor : states)
      if (tensor && ShapedType::isDynamic(samples))
        samples = getShape(tensor)[1];
    fillOffsets(op.getOffsets(), shape[0], samples);
  }
  if (!op.getLengths())
    return;
  int64_t steps = shape[op.getBatchMajor()];
  fillLengths(op.getLengths(), ShapedType::isStatic(steps) ? steps : 3);

  const HostTensor *lengths = find(op.getLengths());
  if (kind == DataKind::NonFinite && sequence && lengths)
    fill(op->getOperand(0), [&](int64_t index, double uniform) {
      Shape at = getCoordinates(shape, index);
      return double(at[op.getBatchMajor()]) <
                     lengths->get(at[!op.getBatchMajor()])
                 ? 2 * uniform - 1
                 : NAN;
    });
}

void RnnData::add(RnnOp op) {
  RnnGeometry geometry = RnnGeometry::of(op);
  fillWeights(op);
  fillSigned(op.getRecurrentBiases(), 0.25);
  fillSigned(op.getPeepholes(), 0.125);
  // The gate that keeps the state gives memories of 2 to 13 steps.
  for (Value bias : op.getInputBiases())
    fill(bias, [&](int64_t index, double uniform) {
      char gate =
          geometry.gates[index / geometry.units % geometry.getNumGates()];
      return gate == 'f' || gate == 'z' ? 2.5 * uniform : (uniform - 0.5) / 2;
    });
  fillBatch(op, {op.getHx(), op.getCx(), op.getFinalStates().front()});
}

void RnnData::add(RnnDataGradOp op) {
  fillWeights(op);
  fillReserve(op);
  fillBatch(op, {op.getDhy(), op.getDcy(), op.getStateGrads().front()});
}

void RnnData::add(RnnWeightGradOp op) {
  fillReserve(op);
  fillBatch(op, {});
}

void RnnData::add(RecurrenceOp op) {
  auto getSize = [&](RecurrenceOp::Loop loop) {
    auto size = dyn_cast<AffineConstantExpr>(op.getExtent(loop));
    return size ? size.getValue() : ShapedType::kDynamic;
  };
  for (MixOp mix : op.getOps<MixOp>())
    fillMatrix(mix.getWeightTensor(), 0.4,
               getSize(RecurrenceOp::Unit) * mix.getNumOperands());
  // Whatever runs along the steps tells how many there are.
  for (auto [input, map] : llvm::zip(
           op.getInputs(), op.getInputMaps().getAsValueRange<AffineMapAttr>()))
    for (auto [dim, coordinate] : llvm::enumerate(map.getResults())) {
      if (!coordinate.isFunctionOfDim(RecurrenceOp::Step) || !find(input))
        continue;
      int64_t size = find(input)->getSpec().shape[dim];
      if (op.getLengths())
        fillLengths(op.getLengths(), size);
      if (op.getOffsets())
        fillOffsets(op.getOffsets(), size, getSize(RecurrenceOp::Sample));
    }
}

void adaptToRnns(func::FuncOp function, MutableArrayRef<HostTensor> inputs,
                 DataKind kind, RandomBits bits) {
  RnnData data(inputs, kind, bits);
  for (Operation &op : function.getOps())
    TypeSwitch<Operation *>(&op)
        .Case<RecurrenceOp, RnnDataGradOp, RnnOp, RnnWeightGradOp>(
            [&](auto op) { data.add(op); });
}

} // namespace ingot::harness
