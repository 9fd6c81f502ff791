//===- Movement.cpp - The reference for ops that rearrange ----------------===//

#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "ingot/Harness/Errors.h"

using namespace mlir;
using llvm::Expected;

namespace ingot::harness {

/// Returns the element at `coordinates`, or `outside` if there is none.
static Bounded read(const BoundedTensor &tensor, ArrayRef<int64_t> coordinates,
                    double outside = 0) {
  int64_t index = 0;
  for (auto [coordinate, extent] : llvm::zip(coordinates, tensor.getShape())) {
    if (coordinate < 0 || coordinate >= extent)
      return Bounded::exact(outside);
    index = index * extent + coordinate;
  }
  return tensor[index];
}

/// Returns the tensor whose elements `element` gives from their coordinates.
template <typename Element>
static Expected<Tensors> generate(Operation *op, const Shape &shape,
                                  int64_t cost, const Element &element) {
  if (llvm::any_of(shape, [](int64_t extent) { return extent < 1; }))
    return badInput("the result of {0} is empty at these sizes", op->getName());
  return Tensors{{shape, cost, [shape, element](int64_t index) {
                    return element(getCoordinates(shape, index));
                  }}};
}

Expected<Tensors> evaluate(ReshapeOp op, const Tensors &operands,
                           ArrayRef<int64_t> sizes) {
  const BoundedTensor &x = operands[0];
  Shape shape = getEncodedShape(op, sizes), given;
  for (auto [declared, extent] :
       llvm::zip(getDeclaredShape(op.getInput()), x.getShape()))
    if (ShapedType::isDynamic(declared))
      given.push_back(extent);
  SmallVector<int64_t *> unknown;
  for (int64_t &extent : shape)
    if (ShapedType::isDynamic(extent))
      unknown.push_back(&extent);
  for (auto [extent, size] : llvm::zip(unknown, given))
    *extent = extent == unknown.back() ? 1 : size;
  if (!unknown.empty())
    *unknown.back() = x.size() / getNumElements(shape);
  if (llvm::Error error = checkAgreement(op, getNumElements(shape), x.size()))
    return error;
  return Tensors{{shape, 1, [x](int64_t index) { return x[index]; }}};
}

Expected<Tensors> evaluate(BroadcastOp op, const Tensors &operands,
                           ArrayRef<int64_t> sizes) {
  const BoundedTensor &x = operands[0];
  Shape shape = getEncodedShape(op, sizes);
  for (auto [extent, given] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(x.getShape())))
    if (ShapedType::isDynamic(extent))
      extent = given;
  return Tensors{{shape, 1,
                  [x, find = Broadcast::ofParameter(shape, x.getShape(), "")](
                      int64_t index) { return x[find(index)]; }}};
}

Expected<Tensors> evaluate(TransposeOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  ArrayRef<int64_t> order = op.getOrder();
  Shape shape;
  for (int64_t dim : order)
    shape.push_back(x.getShape()[dim]);
  return generate(op, shape, 1, [x, order](const Shape &at) {
    Shape source(at.size());
    for (auto [dim, coordinate] : llvm::zip(order, at))
      source[dim] = coordinate;
    return read(x, source);
  });
}

Expected<Tensors> evaluate(SliceOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Shape shape = x.getShape();
  int64_t dim = op.getDim(), step = op.getStep(), size = shape[dim];
  auto resolve = [&](std::optional<int64_t> position, int64_t fallback) {
    return !position ? fallback : *position + (*position < 0 ? size : 0);
  };
  int64_t first = resolve(op.getFrom(), step > 0 ? 0 : size - 1);
  int64_t end = resolve(op.getTo(), step > 0 ? size : -1);
  shape[dim] = llvm::divideCeilSigned(end - first, step);
  return generate(op, shape, 1, [=](Shape at) {
    at[dim] = first + at[dim] * step;
    return read(x, at);
  });
}

Expected<Tensors> evaluate(ConcatOp op, const Tensors &operands) {
  Shape shape = operands[0].getShape();
  int64_t dim = op.getDim(), total = 0;
  for (const BoundedTensor &part : operands) {
    total += shape[dim] = part.getShape()[dim];
    if (llvm::Error error = checkAgreement(op, shape, part.getShape()))
      return error;
  }
  shape[dim] = total;
  return generate(op, shape, 1, [operands, dim](Shape at) {
    const BoundedTensor *part = operands.begin();
    for (; at[dim] >= part->getShape()[dim]; ++part)
      at[dim] -= part->getShape()[dim];
    return read(*part, at);
  });
}

/// Returns the position whose element padding repeats at `position`.
static int64_t extend(PadMode mode, int64_t position, int64_t size) {
  switch (mode) {
  case PadMode::Constant:
    return position;
  case PadMode::Edge:
    return std::clamp<int64_t>(position, 0, size - 1);
  case PadMode::Wrap:
    return llvm::mod(position, size);
  case PadMode::Reflect:
    while (size > 1 && (position < 0 || position >= size))
      position = position < 0 ? -position : 2 * (size - 1) - position;
    return size > 1 ? position : 0;
  }
  llvm_unreachable("unknown mode");
}

Expected<Tensors> evaluate(PadOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Shape shape = x.getShape();
  for (auto [extent, before, after] :
       llvm::zip(shape, op.getBefore(), op.getAfter()))
    extent += before + after;
  double value = op.getValue() ? op.getValue()->convertToFloat() : 0;
  return generate(
      op, shape, 1,
      [x, value, mode = op.getMode(), amounts = op.getBefore()](Shape at) {
        for (auto [position, before, size] :
             llvm::zip(at, amounts, x.getShape()))
          position = extend(mode, position - before, size);
        return read(x, at, value);
      });
}

Expected<Tensors> evaluate(GatherOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0], &indices = operands[1];
  Shape shape = x.getShape();
  int64_t dim = op.getDim(), size = shape[dim];
  shape.insert(shape.erase(&shape[dim]), indices.getShape().begin(),
               indices.getShape().end());
  return generate(op, shape, 2, [=](Shape at) {
    size_t rank = indices.getShape().size();
    Bounded index = read(indices, ArrayRef(at).slice(dim, rank));
    auto position = int64_t(index.value);
    at.insert(at.erase(at.begin() + dim, at.begin() + dim + rank),
              position < 0 ? position + size : position);
    Bounded element = read(x, at);
    return index.isExact() ? element : Bounded::unknown(element.value);
  });
}

//===----------------------------------------------------------------------===//
// Resizing
//===----------------------------------------------------------------------===//

namespace {
struct Tap {
  int64_t position;
  Bounded weight;
};
using Taps = SmallVector<Tap, 4>;
} // namespace

/// Keys' kernel, whose terms cancel: each may be off in its last places.
static Bounded getCubicWeight(double distance, double a) {
  double weight = distance <= 1
                      ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                      : a * (((distance - 5) * distance + 8) * distance - 4);
  double error = 32 * f32Ulp * (std::abs(a) + 1);
  return Bounded::between(weight, weight - error, weight + error);
}

/// Returns what element `index` of `output` weighs among `input` elements.
static Taps getTaps(ResizeOp op, int64_t index, int64_t input, int64_t output,
                    float factor) {
  float position = float(index) / factor;
  if (op.getGrid() == ResizeGrid::HalfPixel)
    position = (float(index) + 0.5f) / factor - 0.5f;
  if (op.getGrid() == ResizeGrid::AlignCorners)
    position =
        float(index * (input - 1)) / float(std::max<int64_t>(output - 1, 1));

  Taps taps;
  auto add = [&](double at, Bounded weight = Bounded::exact(1)) {
    taps.push_back({std::clamp<int64_t>(int64_t(at), 0, input - 1), weight});
  };
  double below = std::floor(position), fraction = position - below;
  switch (op.getMode()) {
  case ResizeMode::Floor:
    add(below);
    break;
  case ResizeMode::Ceil:
    add(below + (fraction > 0));
    break;
  case ResizeMode::NearestDown:
    add(below + (fraction > 0.5));
    break;
  case ResizeMode::NearestUp:
    add(below + (fraction >= 0.5));
    break;
  case ResizeMode::Linear:
    for (int step : {0, 1}) {
      double weight = step ? fraction : 1 - fraction;
      add(below + step,
          Bounded::between(weight, weight - f32Ulp, weight + f32Ulp));
    }
    break;
  case ResizeMode::Cubic:
    for (int step : {-1, 0, 1, 2})
      add(below + step,
          getCubicWeight(std::abs(fraction - step),
                         op.getAlpha() ? op.getAlpha()->convertToFloat()
                                       : -0.75));
  }
  return taps;
}

Expected<Tensors> evaluate(ResizeOp op, const Tensors &operands,
                           ArrayRef<int64_t> sizes) {
  BoundedTensor x = operands[0];
  Shape target = getEncodedShape(op, sizes);
  for (size_t dim : llvm::reverse(llvm::seq(target.size()))) {
    Shape shape = x.getShape();
    int64_t input = shape[dim];
    std::optional<ArrayRef<float>> scales = op.getScales();
    if (scales)
      shape[dim] = int64_t(double(input) * (*scales)[dim]);
    else if (ShapedType::isStatic(target[dim]))
      shape[dim] = target[dim];
    float factor = scales ? (*scales)[dim] : float(shape[dim]) / float(input);
    if (factor == 1)
      continue;

    std::vector<Taps> taps;
    for (int64_t index : llvm::seq(shape[dim]))
      taps.push_back(getTaps(op, index, input, shape[dim], factor));
    Expected<Tensors> resized = generate(op, shape, 4, [&](Shape at) {
      Bounded sum = Bounded::exact(0);
      for (const Tap &tap : taps[at[dim]]) {
        at[dim] = tap.position;
        sum = sum + read(x, at) * tap.weight;
      }
      return sum;
    });
    if (!resized)
      return resized.takeError();
    x = resized->front().store();
  }
  return Tensors{x};
}

//===----------------------------------------------------------------------===//
// Primitives that users write
//===----------------------------------------------------------------------===//

Expected<Tensors> evaluate(IotaOp op, const Tensors &,
                           ArrayRef<int64_t> sizes) {
  return Tensors{{getEncodedShape(op, sizes), 1,
                  [](int64_t index) { return Bounded::exact(index); }}};
}

Expected<Tensors> evaluate(PointwiseOp op, const Tensors &operands,
                           ArrayRef<int64_t> sizes) {
  auto maps =
      llvm::to_vector(op.getMapsAttr().getAsValueRange<AffineMapAttr>());
  Shape shape = getEncodedShape(op, sizes);
  for (auto [map, input, operand] : llvm::zip(maps, op.getInputs(), operands))
    for (auto [coordinate, declared, extent] : llvm::zip(
             map.getResults(), getDeclaredShape(input), operand.getShape()))
      if (auto dim = dyn_cast<AffineDimExpr>(coordinate);
          dim && ShapedType::isDynamic(declared) &&
          ShapedType::isDynamic(shape[dim.getPosition()]))
        shape[dim.getPosition()] = extent;

  return generate(
      op, shape, std::ssize(operands),
      [maps, operands, sizes = Shape(sizes), function = getBodyFunction(op),
       lookup = op.getLookup().value_or(ArrayRef<int64_t>())](const Shape &at) {
        SmallVector<Bounded, 4> elements(operands.size());
        for (size_t input = operands.size(); input-- > 0;) {
          Shape source = applyMap(maps[input], at, sizes);
          if (input == 0)
            for (auto [dim, index] :
                 llvm::zip(lookup, ArrayRef(elements).drop_front()))
              source[dim] = int64_t(index.value);
          elements[input] = read(operands[input], source);
        }
        return function(elements.data());
      });
}

} // namespace ingot::harness
