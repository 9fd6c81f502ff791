//===- RnnProblem.cpp - What the references for RNNs share ----------------===//

#include "RnnProblem.h"

#include "ingot/Harness/Errors.h"

using namespace mlir;
using llvm::Error;

namespace ingot::harness {

const BoundedTensor *RnnProblem::find(Value operand) const {
  auto found = llvm::find(op->getOperands(), operand);
  return operand ? &operands[found - op->operand_begin()] : nullptr;
}

Error RnnProblem::readSequences(Value states, ArrayRef<int64_t> sizes) {
  int64_t samples = states ? getEncodedShape(states, sizes)[1] : numRows;
  if (!offsets)
    samples = rows[!isBatchMajor];
  // The first operand is a sequence. Of the others, only states have rank 3
  // and a run-time size, and only reserves and their like a greater rank.
  for (auto [operand, tensor] :
       llvm::drop_begin(llvm::zip(op->getOperands(), operands))) {
    ArrayRef<int64_t> shape = tensor.getShape();
    Shape declared = getDeclaredShape(operand);
    if (shape.size() > 3) {
      if (Error error = checkAgreement(op, rows, shape.drop_back(3)))
        return error;
    } else if (shape.size() == 3 && ShapedType::isDynamic(declared[1])) {
      if (ShapedType::isDynamic(samples))
        samples = shape[1];
      if (Error error = checkAgreement(op, samples, shape[1]))
        return error;
    }
  }
  if (ShapedType::isDynamic(samples))
    return badInput("the reference needs the run-time sizes of {0}",
                    op->getName());
  // The gates' sums, and up to seven saved values for each layer.
  double elements =
      double(numRows) * double(directions * units * (4 + 7 * layers));
  if (Error error =
          checkHostMemory(elements * sizeof(Bounded), "the reference"))
    return error;

  int64_t steps = offsets ? offsets->size() - 1 : rows[isBatchMajor];
  if (Error error = Sequences::read(op, steps, samples, lengths, offsets)
                        .moveInto(sequences))
    return error;
  if (offsets && sequences.offsets.back() != numRows)
    return badInput("the offsets of {0} end at {1}, but there are {2} rows",
                    op->getName(), sequences.offsets.back(), numRows);
  return Error::success();
}

BoundedTensor RnnProblem::makeRows(ArrayRef<int64_t> row) const {
  Shape shape = rows;
  llvm::append_range(shape, row);
  return BoundedTensor(shape, 1, [](int64_t) { return Bounded::exact(0); })
      .store();
}

Tensors RnnProblem::copyStates(ValueRange given) const {
  Tensors states;
  for (Value value : given.take_front(numStates))
    states.push_back(
        BoundedTensor({layers * directions, sequences.samples, units}, 1,
                      [tensor = find(value)](int64_t index) {
                        return tensor ? (*tensor)[index] : Bounded::exact(0);
                      })
            .store());
  return states;
}

Factors RnnProblem::readWeights(Value weights, int64_t d, int64_t firstGate,
                                int64_t count, bool transposes) const {
  const BoundedTensor &tensor = get(weights);
  int64_t width = tensor.getShape().back(), height = count * units;
  int64_t start = (d * numGates + firstGate) * units * width;
  if (transposes)
    return {width, height, type, [&](int64_t column, int64_t row) {
              return tensor[start + row * width + column];
            }};
  return {height, width, type, [&](int64_t row, int64_t column) {
            return tensor[start + row * width + column];
          }};
}

std::vector<RnnProblem::Step> RnnProblem::getSteps(int64_t d) const {
  std::vector<Step> steps(sequences.steps);
  for (int64_t t = 0; t < sequences.steps; ++t)
    for (int64_t n = 0; n < sequences.samples; ++n) {
      if (!sequences.isActive(t, n))
        continue;
      steps[t].samples.push_back(n);
      steps[t].rows.push_back(offsets        ? sequences.offsets[t] + n
                              : isBatchMajor ? n * sequences.steps + t
                                             : t * sequences.samples + n);
    }
  if (isReversed || d == 1)
    std::ranges::reverse(steps);
  return steps;
}

bool RnnProblem::isPadding(int64_t row) const {
  return lengths &&
         !(isBatchMajor ? sequences.isActive(row % rows[1], row / rows[1])
                        : sequences.isActive(row / rows[1], row % rows[1]));
}

void RnnProblem::forEachUnit(const Step &step,
                             function_ref<void(int64_t, int64_t)> body) const {
  constexpr int64_t cost = 64;
  forEachRange(
      step.size() * units,
      [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index)
          body(index / units, index % units);
      },
      cost);
}

Bounded RnnProblem::drop(Bounded x, int64_t layer, int64_t row,
                         int64_t column) const {
  if (dropout == 0)
    return x;
  Shape words = {int64_t((*seed)[0].value), int64_t((*seed)[1].value)};
  Shape coordinates = getCoordinates(rows, row);
  if (isBatchMajor)
    std::ranges::reverse(coordinates);
  words.append(coordinates);
  words.push_back(column);
  uint32_t hash = uint32_t(layer) * 0x9e3779b9;
  for (int64_t word : words) {
    hash += uint32_t(word);
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    hash ^= hash >> 16;
  }
  if (hash < uint32_t(dropout * 0x1p32))
    return Bounded::exact(0);
  return divide(x, Bounded::exact(1) - Bounded::exact(dropout));
}

} // namespace ingot::harness
