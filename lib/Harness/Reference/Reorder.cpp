//===- Reorder.cpp - The reference for ingot.reorder ----------------------===//

#include "Reorder.h"

#include "Scalars.h"
#include "ingot/Harness/Errors.h"

using namespace mlir;

// The formula rounds each product before it is added.
#pragma STDC FP_CONTRACT OFF

namespace ingot::harness {

namespace {
/// A position in memory as a number with mixed radices, each of whose digits
/// is a digit of one logical coordinate. It takes the order and the blocks from
/// the tag, and none of the index maths that the lowering uses.
class Format {
public:
  Format(const FormatTag &tag, ArrayRef<int64_t> shape);

  const Shape &getPhysicalShape() const { return radices; }
  const Shape &getPaddedShape() const { return padded; }

  int64_t getIndex(ArrayRef<int64_t> position) const;
  Shape getPosition(int64_t index) const;

private:
  /// For each digit, most significant first.
  Shape radices, dims;
  Shape padded;
};

/// Computes the elements of the first result.
class Elements {
public:
  Elements(ReorderOp op, ArrayRef<BoundedTensor> operands, const Shape &shape);

  Bounded operator()(int64_t index) const;

private:
  using Operand = std::optional<BoundedTensor>;

  Shape shape;
  Format from, to;
  ElementType type;
  bool keepsBits;
  float beta;
  BoundedTensor source;
  Operand sourceScale, resultScale, sourceZero, resultZero, sum;
};
} // namespace

Format::Format(const FormatTag &tag, ArrayRef<int64_t> shape)
    : padded(shape.size(), 1) {
  for (auto [dim, size] : tag.getBlocks())
    padded[dim] *= size;
  for (unsigned dim : tag.getOrder()) {
    dims.push_back(dim);
    radices.push_back(llvm::divideCeilSigned(shape[dim], padded[dim]));
    padded[dim] *= radices.back();
  }
  for (auto [dim, size] : tag.getBlocks()) {
    dims.push_back(dim);
    radices.push_back(size);
  }
}

int64_t Format::getIndex(ArrayRef<int64_t> position) const {
  Shape rest(position);
  int64_t index = 0, weight = 1;
  for (auto [dim, radix] : llvm::reverse(llvm::zip(dims, radices))) {
    index += rest[dim] % radix * weight;
    rest[dim] /= radix;
    weight *= radix;
  }
  return index;
}

Shape Format::getPosition(int64_t index) const {
  Shape position(padded.size());
  for (auto [dim, radix, digit] :
       llvm::zip(dims, radices, getCoordinates(radices, index)))
    position[dim] = position[dim] * radix + digit;
  return position;
}

/// Applies an f32 operation, which rounds to nearest and so stays monotonic, to
/// the operands converted to f32.
template <typename Operation>
static Bounded apply(Operation operation, Bounded x, Bounded y) {
  auto inF32 = [&](double a, double b) -> double {
    return operation(static_cast<float>(a), static_cast<float>(b));
  };
  double value = inF32(x.value, y.value);
  if ((x.isExact() && y.isExact()) || x.isNaN() || y.isNaN())
    return {value, inF32(x.low, y.low), inF32(x.low, y.low)};
  std::array corners = {inF32(x.low, y.low), inF32(x.low, y.high),
                        inF32(x.high, y.low), inF32(x.high, y.high)};
  bool hasPole = std::is_same_v<Operation, std::divides<>> && y.admits(0);
  if (hasPole || x.isUnknown() || y.isUnknown() ||
      llvm::any_of(corners, [](double corner) { return std::isnan(corner); }))
    return Bounded::unknown(value);
  return {value, *llvm::min_element(corners), *llvm::max_element(corners)};
}

static Bounded convert(Bounded x, ElementType type) {
  x = x.round(ElementType::F32).round(type);
  if (type != ElementType::I32)
    return x;
  // The greatest i32 that is also an f32.
  constexpr double limit = 2147483520;
  return {std::min(x.value, limit), std::min(x.low, limit),
          std::min(x.high, limit)};
}

/// Reads a tensor that broadcasts to the logical shape.
static Bounded readAt(const BoundedTensor &tensor, ArrayRef<int64_t> position) {
  const Shape &shape = tensor.getShape();
  int64_t index = 0;
  for (auto [size, at] : llvm::zip(shape, position.take_back(shape.size())))
    index = index * size + at % size;
  return tensor[index];
}

Elements::Elements(ReorderOp op, ArrayRef<BoundedTensor> operands,
                   const Shape &shape)
    : shape(shape), from(op.getSourceTag(), shape),
      to(op.getResultTag(), shape),
      type(getElementType(op.getOutput().getType())),
      keepsBits(operands.size() == 1 &&
                getElementType(op.getSource().getType()) == type),
      beta(op.getBeta().value_or(APFloat(1.0f)).convertToFloat()),
      source(operands.consume_front()) {
  auto take = [&](Value operand) -> Operand {
    return operand ? Operand(operands.consume_front()) : std::nullopt;
  };
  sourceScale = take(op.getSourceScale());
  resultScale = take(op.getResultScale());
  sourceZero = take(op.getSourceZeroPoint());
  resultZero = take(op.getResultZeroPoint());
  sum = take(op.getSum());
}

Bounded Elements::operator()(int64_t index) const {
  Shape at = to.getPosition(index);
  if (!llvm::all_of_zip(at, shape, std::less<>()))
    return Bounded::exact(0);
  Bounded x = source[from.getIndex(at)];
  if (keepsBits)
    return x;

  if (sourceZero)
    x = apply(std::minus<>(), x, readAt(*sourceZero, at));
  if (sourceScale)
    x = apply(std::multiplies<>(), x, readAt(*sourceScale, at));
  if (sum) {
    Bounded old = (*sum)[index];
    if (resultZero)
      old = apply(std::minus<>(), old, readAt(*resultZero, at));
    x = apply(std::plus<>(), x,
              apply(std::multiplies<>(), Bounded::exact(beta), old));
  }
  if (resultScale)
    x = apply(std::divides<>(), x, readAt(*resultScale, at));
  if (resultZero)
    x = apply(std::plus<>(), x, readAt(*resultZero, at));
  return convert(x, type);
}

/// Returns `factor` times the sums of `output` over all but the `kept`
/// dimensions.
static BoundedTensor compensate(const BoundedTensor &output,
                                const Format &format, ArrayRef<int64_t> kept,
                                int64_t factor) {
  Shape shape, summed = format.getPaddedShape();
  for (int64_t dim : kept)
    shape.push_back(std::exchange(summed[dim], 1));
  int64_t numTerms = getNumElements(summed);
  return BoundedTensor(shape, numTerms * output.getCost(),
                       [=, kept = Shape(kept)](int64_t index) -> Bounded {
                         Shape keptAt = getCoordinates(shape, index);
                         // Sums of i8 values are exact in f64. The factor swaps
                         // the ends.
                         Bounded total = Bounded::exact(0);
                         for (int64_t term = 0; term < numTerms; ++term) {
                           Shape at = getCoordinates(summed, term);
                           for (auto [dim, coordinate] :
                                llvm::zip(kept, keptAt))
                             at[dim] = coordinate;
                           Bounded x = output[format.getIndex(at)];
                           total = {total.value + double(factor) * x.value,
                                    total.low + double(factor) * x.high,
                                    total.high + double(factor) * x.low};
                         }
                         if (total.low >= INT32_MIN && total.high <= INT32_MAX)
                           return total;
                         double wrapped = int32_t(int64_t(total.value));
                         return total.isExact() ? Bounded::exact(wrapped)
                                                : Bounded::unknown(wrapped);
                       });
}

/// Checks the run-time sizes of the operands after the source.
static llvm::Error checkSizes(ReorderOp op, ArrayRef<BoundedTensor> operands,
                              ArrayRef<int64_t> shape, const Format &to) {
  bool agree =
      !op.getSum() || operands.back().getShape() == to.getPhysicalShape();
  for (const BoundedTensor &parameter :
       operands.drop_front().drop_back(op.getSum() ? 1 : 0))
    for (auto [size, full] :
         llvm::zip(llvm::reverse(parameter.getShape()), llvm::reverse(shape)))
      agree &= size == 1 || size == full;
  if (!agree)
    return badInput("the operands of ingot.reorder disagree about a size");
  return llvm::Error::success();
}

llvm::Expected<Tensors> evaluateReorder(ReorderOp op,
                                        ArrayRef<BoundedTensor> operands) {
  Shape shape(op.getShape());
  FormatTag from = op.getSourceTag();
  for (auto [dim, size] : llvm::zip(from.getOrder(), operands[0].getShape()))
    if (ShapedType::isDynamic(shape[dim]))
      shape[dim] = size;
  Format to(op.getResultTag(), shape);
  if (llvm::Error error = checkSizes(op, operands, shape, to))
    return error;

  int64_t cost = 0;
  for (const BoundedTensor &operand : operands)
    cost += 1 + operand.getCost();
  BoundedTensor output(to.getPhysicalShape(), cost,
                       Elements(op, operands, shape));
  Tensors results = {output};
  if (std::optional<ArrayRef<int64_t>> dims = op.getS8s8Compensation())
    results.push_back(compensate(output, to, *dims, -128));
  if (std::optional<ArrayRef<int64_t>> dims = op.getZeroPointCompensation())
    results.push_back(compensate(output, to, *dims, -1));
  return results;
}

} // namespace ingot::harness
