//===- Recurrence.cpp - The reference for ingot.recurrence ----------------===//

#include "Estimates.h"
#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "Sequences.h"
#include "ingot/Harness/Errors.h"

using namespace mlir;
using llvm::Expected;

namespace ingot::harness {

namespace {
/// Finds the elements of a tensor through a linear map.
class Place {
public:
  Place(const BoundedTensor &tensor, AffineMap map);

  Bounded read(ArrayRef<int64_t> loops) const {
    std::optional<int64_t> index = find(loops);
    return index ? tensor[*index] : Bounded::exact(0);
  }
  void write(ArrayRef<int64_t> loops, Bounded value) {
    if (std::optional<int64_t> index = find(loops))
      tensor.set(*index, value);
  }

private:
  std::optional<int64_t> find(ArrayRef<int64_t> loops) const;

  BoundedTensor tensor;
  /// The coordinates where all loops are 0, and their steps along each loop.
  SmallVector<int64_t> origin;
  SmallVector<SmallVector<int64_t>> steps;
};

/// Runs one direction. Each scalar of the body is a list over the samples and
/// their units.
class Interpreter {
public:
  Interpreter(RecurrenceOp op, const Tensors &operands, const Tensors &results,
              const Sequences &sequences, int64_t direction, int64_t units)
      : op(op), operands(operands), results(results), sequences(sequences),
        direction(direction), units(units) {}

  void run();

private:
  using List = std::vector<Bounded>;

  /// Calls `body` with the loops and the index of each element of a list.
  void forEachUnit(int64_t step,
                   function_ref<void(ArrayRef<int64_t>, int64_t)> body) const;
  List read(OperandRange tensors, size_t index, ArrayAttr maps,
            int64_t step) const;
  void multiply(MixOp mix);
  void apply(Operation &scalar);
  void runStep(int64_t step);

  RecurrenceOp op;
  const Tensors &operands, &results;
  const Sequences &sequences;
  int64_t direction, units;
  DenseMap<Value, List> lists;
  DenseMap<MixOp, Factors> weights;
};
} // namespace

Place::Place(const BoundedTensor &tensor, AffineMap map) : tensor(tensor) {
  SmallVector<int64_t> loops(map.getNumDims());
  origin = map.compose(loops);
  for (int64_t &loop : loops) {
    loop = 1;
    steps.emplace_back(map.compose(loops));
    for (auto [step, start] : llvm::zip(steps.back(), origin))
      step -= start;
    loop = 0;
  }
}

std::optional<int64_t> Place::find(ArrayRef<int64_t> loops) const {
  int64_t index = 0;
  for (auto [dim, extent] : llvm::enumerate(tensor.getShape())) {
    int64_t coordinate = origin[dim];
    for (auto [loop, step] : llvm::zip(loops, steps))
      coordinate += loop * step[dim];
    if (coordinate < 0 || coordinate >= extent)
      return std::nullopt;
    index = index * extent + coordinate;
  }
  return index;
}

static AffineMap getMap(ArrayAttr maps, size_t index) {
  return cast<AffineMapAttr>(maps[index]).getValue();
}

void Interpreter::forEachUnit(
    int64_t step, function_ref<void(ArrayRef<int64_t>, int64_t)> body) const {
  int64_t t = sequences.isPacked() ? sequences.offsets[step] : step;
  for (int64_t n = 0; n < sequences.samples; ++n)
    for (int64_t j = 0; j < units; ++j)
      body({direction, t, n, j}, n * units + j);
}

Interpreter::List Interpreter::read(OperandRange tensors, size_t index,
                                    ArrayAttr maps, int64_t step) const {
  Place place(operands[tensors.getBeginOperandIndex() + index],
              getMap(maps, index));
  List list;
  forEachUnit(step, [&](ArrayRef<int64_t> loops, int64_t) {
    list.push_back(place.read(loops));
  });
  return list;
}

void Interpreter::multiply(MixOp mix) {
  ElementType type = getElementType(mix.getWeightTensor().getType());
  int64_t depth = mix.getNumOperands() * units;
  if (!weights.contains(mix)) {
    Place place(
        operands[op.getWeights().getBeginOperandIndex() + mix.getWeights()],
        mix.getMap());
    weights.try_emplace(mix, mix.getNumResults() * units, depth, type,
                        [&](int64_t row, int64_t k) {
                          return place.read({direction, row / units,
                                             row % units, k / units,
                                             k % units});
                        });
  }
  Factors values(sequences.samples, depth, type, [&](int64_t n, int64_t k) {
    return lists.at(mix.getOperand(k / units))[n * units + k % units];
  });
  SmallVector<List> sums(mix.getNumResults(), List(sequences.samples * units));
  values.multiply(weights.at(mix), [&](int64_t n, int64_t row, Bounded sum) {
    sums[row / units][n * units + row % units] = sum;
  });
  for (auto [result, list] : llvm::zip(mix.getResults(), sums))
    lists[result] = std::move(list);
}

void Interpreter::apply(Operation &scalar) {
  ElementFunction function = getOpFunction(&scalar);
  auto arguments = llvm::map_to_vector(scalar.getOperands(), [&](Value value) {
    return lists.at(value).data();
  });
  List list(sequences.samples * units);
  for (auto [index, result] : llvm::enumerate(list)) {
    Bounded x[3];
    for (auto [element, argument] : llvm::zip(x, arguments))
      element = argument[index];
    result = function(x);
  }
  lists[scalar.getResult(0)] = std::move(list);
}

void Interpreter::runStep(int64_t step) {
  for (auto [index, scalar] : llvm::enumerate(op.getInputScalars()))
    lists[scalar] = read(op.getInputs(), index, op.getInputMaps(), step);
  for (Operation &scalar : op.getBody().front().without_terminator()) {
    if (auto mix = dyn_cast<MixOp>(scalar))
      multiply(mix);
    else
      apply(scalar);
  }

  for (auto [output, scalar] : llvm::enumerate(op.getOutputScalars())) {
    Place place(results[op.getOutputResults()[output]],
                getMap(op.getOutputMaps(), output));
    const List &list = lists.at(scalar);
    forEachUnit(step, [&](ArrayRef<int64_t> loops, int64_t index) {
      if (sequences.isActive(step, index / units))
        place.write(loops, list[index]);
      else if (!sequences.isPacked())
        place.write(loops, Bounded::exact(0));
    });
  }
  auto next = llvm::map_to_vector(op.getNextStates(),
                                  [&](Value value) { return lists.at(value); });
  for (auto [state, list] : llvm::zip(op.getStates(), next))
    for (auto [index, element] : llvm::enumerate(lists[state]))
      if (sequences.isActive(step, int64_t(index) / units))
        element = list[index];
}

void Interpreter::run() {
  for (Value state : op.getStates())
    lists[state].assign(sequences.samples * units, Bounded::exact(0));
  for (auto [index, state] : llvm::enumerate(op.getInitialStates()))
    lists[op.getStates()[state]] =
        read(op.getInitial(), index, op.getInitialMaps(), 0);
  for (int64_t step = 0; step < sequences.steps; ++step)
    runStep(op.getReversed()[direction] ? sequences.steps - 1 - step : step);
  for (auto [final, state] : llvm::enumerate(op.getFinalStates())) {
    Place place(results[op.getFinalResults()[final]],
                getMap(op.getFinalMaps(), final));
    const List &list = lists.at(op.getStates()[state]);
    forEachUnit(0, [&](ArrayRef<int64_t> loops, int64_t index) {
      place.write(loops, list[index]);
    });
  }
}

Expected<Tensors> evaluate(RecurrenceOp op, const Tensors &operands,
                           ArrayRef<int64_t> sizes) {
  if (op.getExtents().getNumSymbols() > sizes.size())
    return badInput("the reference needs the run-time sizes of {0}",
                    op->getName());
  Shape extents = applyMap(op.getExtents(), {}, sizes);
  Expected<Sequences> sequences = Sequences::read(
      op, extents[RecurrenceOp::Step], extents[RecurrenceOp::Sample],
      op.getLengths() ? &operands.back() : nullptr,
      op.getOffsets() ? &operands.back() : nullptr);
  if (!sequences)
    return sequences.takeError();

  Tensors results;
  for (Value result : op.getResults()) {
    Shape shape = getEncodedShape(result, sizes);
    if (llvm::Error error = checkHostMemory(
            double(getNumElements(shape)) * sizeof(Bounded), "the reference"))
      return error;
    // What no map covers may hold anything.
    results.push_back(BoundedTensor(shape, 1, [](int64_t) {
                        return Bounded::unknown(0);
                      }).store());
  }
  for (int64_t d = 0; d < extents[RecurrenceOp::Direction]; ++d)
    Interpreter(op, operands, results, *sequences, d,
                extents[RecurrenceOp::Unit])
        .run();
  return results;
}

} // namespace ingot::harness
