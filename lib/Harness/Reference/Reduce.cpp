//===- Reduce.cpp - The reference for reductions and softmax --------------===//

#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "Sum.h"

using llvm::Expected;

namespace ingot::harness {

namespace {
/// Groups a tensor's elements into lines that run along some dimensions.
struct Lines {
  Lines(const Shape &shape, ArrayRef<int64_t> dims)
      : kept(shape), along(shape.size(), 1) {
    for (int64_t dim : dims)
      std::swap(kept[dim], along[dim]);
    findStart = Broadcast(kept, getStrides(shape));
    findStep = Broadcast(along, getStrides(shape));
  }

  SmallVector<Bounded> read(const BoundedTensor &tensor, int64_t line) const {
    return llvm::map_to_vector(llvm::seq(getLength()), [&](int64_t step) {
      return tensor[findStart(line) + findStep(step)];
    });
  }
  int64_t getLength() const { return getNumElements(along); }

  /// The shape with 1 for the dimensions along the lines, and for the others.
  Shape kept, along;
  Broadcast findStart, findStep;
};
} // namespace

static Bounded getMaximum(ArrayRef<Bounded> elements) {
  Bounded greatest = Bounded::exact(-INFINITY);
  for (Bounded element : elements)
    greatest = maximum(greatest, element);
  return greatest;
}

Bounded findFirstMaximum(ArrayRef<Bounded> elements) {
  Bounded greatest = getMaximum(elements);
  Bounded position = Bounded::exact(-1);
  std::optional<Bounded> found;
  for (auto [index, element] : llvm::enumerate(elements)) {
    bool isNaN = std::isnan(element.value);
    if (position.value < 0 &&
        (isNaN || (element.value == greatest.value && !greatest.isNaN())))
      position.value = double(index);
    // Rounding may favour any element that can reach the others.
    if (!element.isNaN() && !element.isUnknown() &&
        !(element.high >= greatest.low))
      continue;
    if (!found || !(found->isNaN() || found->low >= element.high)) {
      position.low = found ? position.low : double(index);
      position.high = double(index);
      found = found ? maximum(*found, element) : element;
    }
  }
  return position;
}

static Bounded reduce(ReduceMode mode, bool hasIntegers,
                      SmallVector<Bounded> elements) {
  using enum ReduceMode;
  if (mode == Sum && hasIntegers) {
    Bounded total = Bounded::exact(0);
    for (Bounded element : elements)
      total = addIntegers(total, element);
    return total;
  }
  for (Bounded &element : elements) {
    if (hasIntegers)
      element = element.round(ElementType::F32);
    if (mode == Min || mode == ArgMin)
      element = -element;
  }
  if (mode == Max || mode == Min)
    return mode == Max ? getMaximum(elements) : -getMaximum(elements);
  if (mode == ArgMax || mode == ArgMin)
    return findFirstMaximum(elements);
  harness::Sum sum;
  for (Bounded element : elements)
    sum.add(element);
  return mode == Sum ? sum.getTotal()
                     : divide(sum.getTotal(), Bounded::exact(sum.getCount()));
}

Expected<Tensors> evaluate(ReduceOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Lines lines(x.getShape(), op.getDims());
  Shape shape = lines.kept;
  if (std::ssize(shape) != op.getType().getRank())
    for (int64_t dim : llvm::reverse(op.getDims()))
      shape.erase(&shape[dim]);
  return Tensors{{shape, lines.getLength(),
                  [x, lines, mode = op.getMode(),
                   hasIntegers = isInteger(
                       getElementType(op.getInput().getType()))](int64_t line) {
                    return reduce(mode, hasIntegers, lines.read(x, line));
                  }}};
}

Expected<Tensors> evaluate(SoftmaxOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Lines lines(x.getShape(), int64_t(op.getDim()));
  BoundedTensor maxima =
      BoundedTensor(lines.kept, lines.getLength(), [&](int64_t line) {
        return getMaximum(lines.read(x, line));
      }).store();
  BoundedTensor sums =
      BoundedTensor(lines.kept, lines.getLength(), [&](int64_t line) {
        Sum sum;
        for (Bounded element : lines.read(x, line))
          sum.add(approximate(std::exp, element - maxima[line]));
        return sum.getTotal();
      }).store();
  auto formula = [x, maxima, sums, isLog = op.getLog(),
                  find = Broadcast::ofParameter(x.getShape(), lines.kept, "")](
                     int64_t index) {
    Bounded shifted = x[index] - maxima[find(index)], sum = sums[find(index)];
    return isLog ? shifted - approximate(std::log, sum)
                 : divide(approximate(std::exp, shifted), sum);
  };
  return Tensors{{x.getShape(), 4, formula}};
}

} // namespace ingot::harness
