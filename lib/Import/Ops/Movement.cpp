//===- Movement.cpp - Ops that rearrange elements -------------------------===//

#include "../Node.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot::importer {

//===----------------------------------------------------------------------===//
// New shapes
//===----------------------------------------------------------------------===//

static Result convertReshape(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(shape, node.getKnownSizes(1, "shape"));
  bool copiesZeros = !node.getInt("allowzero", 0);
  AffineExpr *inferred = nullptr;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (size == 0 && copiesZeros) {
      if (dim >= input.shape.size())
        return node.error() << "a 0 in 'shape' is beyond the input's rank";
      size = input.shape[dim];
    } else if (size == -1 && !inferred) {
      size = node.size(1);
      inferred = &size;
    }
  }
  IMPORT_TRY(node.checkShape(shape));

  auto [given, taken] = cancelFactors(input.shape, shape, node.getContext());
  if (inferred && getConstant(taken) > 0) {
    *inferred = simplifySize(given.floorDiv(taken));
    taken = taken * *inferred;
  }
  const Sizes &sizes = node.getSizes();
  if (getConstant(given) && getConstant(taken) && given != taken)
    return node.error() << "the elements of " << sizes.describe(input.shape)
                        << " do not fill " << sizes.describe(shape);
  // Where several run-time sizes are divided, each must be a multiple.
  for (AffineExpr size : shape)
    if (auto quotient = dyn_cast<AffineBinaryOpExpr>(size);
        !areEqual(given, taken) && size.getKind() == AffineExprKind::FloorDiv &&
        llvm::is_contained(input.shape, quotient.getLHS()))
      IMPORT_TRY(node.equate(quotient.getLHS(), size * quotient.getRHS(),
                             "a size and the product of its parts"));
  IMPORT_TRY(node.equate(given, taken, "the factors of the two shapes"));
  return node.reshape(input, shape);
}

static Result convertFlatten(Node &node) {
  Tensor input = node[0];
  int64_t axis = node.getInt("axis", 1);
  if (axis != input.getRank()) {
    IMPORT_LET(resolved, node.resolveAxis(axis, input.getRank()));
    axis = resolved;
  }
  ArrayRef<AffineExpr> shape = input.shape;
  return node.reshape(input, {node.count(shape.take_front(axis)),
                              node.count(shape.drop_front(axis))});
}

static Result convertSqueeze(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(given, node.getKnownInts(1, "axes"));
  IMPORT_LET(axes, node.resolveAxes(given, input.getRank()));
  Shape shape;
  for (auto [dim, size] : llvm::enumerate(input.shape)) {
    if (llvm::is_contained(axes, dim)) {
      IMPORT_TRY(node.equate(size, node.size(1), "a squeezed size and 1"));
      continue;
    }
    if (axes.empty() && size == 1)
      continue;
    // The rank would differ if a run-time size were 1.
    if (axes.empty() && !getConstant(size) &&
        !node.getSizes().assumeAtMost(node.size(2), size))
      IMPORT_TRY(node.requireStatic(size, "without 'axes', a size"));
    shape.push_back(size);
  }
  return node.reshape(input, shape);
}

static Result convertUnsqueeze(Node &node) {
  Shape shape = node[0].shape;
  IMPORT_LET(given, node.getKnownInts(1, "axes"));
  IMPORT_LET(axes,
             node.resolveAxes(given, node[0].getRank() + std::ssize(given)));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, node.size(1));
  return node.reshape(node[0], shape);
}

static Result convertExpand(Node &node) {
  IMPORT_LET(given, node.getKnownSizes(1, "shape"));
  IMPORT_TRY(node.checkShape(given));
  IMPORT_LET(shape, node.broadcastShapes({node[0], {node[0].element, given}}));
  return node.broadcast(node[0], shape);
}

static Result convertTile(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(shape, node.getKnownSizes(1, "repeats"));
  if (shape.size() != input.shape.size())
    return node.error() << "'repeats' must have a count for each dimension";
  Shape coordinates = node.getCoordinates(input.getRank());
  for (auto [size, own, place] : llvm::zip(shape, input.shape, coordinates)) {
    place = size == 1 || own == 0 ? place : place % own;
    size = own * size;
  }
  IMPORT_TRY(node.checkShape(shape));
  return node.remap(input, shape, coordinates);
}

//===----------------------------------------------------------------------===//
// New orders
//===----------------------------------------------------------------------===//

static Result convertTranspose(Node &node) {
  int64_t rank = node[0].getRank();
  Integers reversed = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
  IMPORT_LET(order, node.resolveAxes(node.getInts("perm", reversed), rank));
  if (std::ssize(order) != rank)
    return node.error() << "'perm' must list all " << rank << " dimensions";
  return node.transpose(node[0], order);
}

static Result convertBlocks(Node &node) {
  IMPORT_TRY(node.requireRank(0, 4, 4));
  Tensor input = node[0];
  bool isToSpace = node.getOpType() == "DepthToSpace";
  int64_t side = node.getInt("blocksize", 0);
  if (side < 1 || side > maxWindowStep)
    return node.error() << "'blocksize' must be 1 to " << maxWindowStep;
  // A factor for each dimension, by which it shrinks on the way.
  Integers factors =
      isToSpace ? Integers{1, side * side, 1, 1} : Integers{1, 1, side, side};
  Shape coarse;
  for (auto [size, factor] : llvm::zip(input.shape, factors)) {
    coarse.push_back(simplifySize(size.floorDiv(factor)));
    IMPORT_TRY(node.equate(size, coarse.back() * factor,
                           "a size and a multiple of the block"));
  }

  AffineExpr n = coarse[0], c = coarse[1], h = coarse[2], w = coarse[3];
  AffineExpr block = node.size(side);
  Shape inSpace = {n, c, h, block, w, block};
  Integers toDepth = node.getChoice("mode", {"DCR", "CRD"}) == 0
                         ? Integers{0, 3, 5, 1, 2, 4}
                         : Integers{0, 1, 3, 5, 2, 4};
  if (!isToSpace)
    return node.reshape(node.transpose(node.reshape(input, inSpace), toDepth),
                        {n, c * block * block, h, w});
  input = node.reshape(input, applyPermutation(inSpace, toDepth));
  return node.reshape(node.transpose(input, invertPermutationVector(toDepth)),
                      {n, c, h * block, w * block});
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

/// Counts a negative position from the end, and limits it to `min` to `max`.
/// Where that depends on the run-time sizes, it must be inside.
static FailureOr<AffineExpr> locate(Node &node, AffineExpr position,
                                    AffineExpr size, AffineExpr min,
                                    AffineExpr max) {
  Sizes &sizes = node.getSizes();
  if (sizes.isAtMost(position, node.size(-1)))
    position = position + size;
  else if (!sizes.assumeAtMost(node.size(0), position))
    IMPORT_TRY(node.requireStatic(position, "the sign of a position"));
  if (sizes.isAtMost(max, position))
    return max;
  if (sizes.isAtMost(position, min))
    return min;
  if (sizes.assumeAtMost(min, position) && sizes.assumeAtMost(position, max))
    return position;
  return node.error() << "position " << sizes.describe(position)
                      << " is inside the size " << sizes.describe(size)
                      << " for only some run-time sizes" << fixSizesHint;
}

static Result convertSlice(Node &node) {
  Tensor result = node[0];
  IMPORT_LET(starts, node.getKnownSizes(1, "starts"));
  IMPORT_LET(ends, node.getKnownSizes(2, "ends"));
  IMPORT_LET(given, node.getKnownInts(3, "axes"));
  IMPORT_LET(steps, node.getKnownInts(4, "steps"));
  if (given.empty())
    given = llvm::to_vector(llvm::seq(std::ssize(starts)));
  if (steps.empty())
    steps.assign(starts.size(), 1);
  IMPORT_LET(axes, node.resolveAxes(given, result.getRank()));
  if (!llvm::all_equal(
          {starts.size(), ends.size(), axes.size(), steps.size()}) ||
      llvm::is_contained(steps, 0))
    return node.error() << "needs a start, an end and a step other than 0 for "
                           "each axis";

  for (auto [start, end, axis, step] : llvm::zip(starts, ends, axes, steps)) {
    AffineExpr size = result.shape[axis], zero = node.size(0);
    if (size == 0)
      continue;
    int64_t back = step < 0, stride = std::abs(step);
    IMPORT_LET(first, locate(node, start, size, zero, size - back));
    IMPORT_LET(last, locate(node, end, size, zero - back, size - back));
    AffineExpr distance = simplifySize(back ? first - last : last - first);
    AffineExpr length = node.getSizes().isAtMost(distance, zero)
                            ? zero
                            : (distance + (stride - 1)).floorDiv(stride);
    result = node.slice(result, axis, first, length, length == 1 ? 1 : step);
  }
  return result;
}

static Result convertSplit(Node &node) {
  Tensor input = node[0];
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 0), input.getRank()));
  IMPORT_LET(lengths, node.getKnownSizes(1, "split"));
  auto parts = int64_t(node.getNumOutputs());
  AffineExpr size = input.shape[axis];
  if (lengths.empty()) {
    lengths.assign(parts, simplifySize((size + parts - 1).floorDiv(parts)));
    if (node.has("num_outputs"))
      lengths.back() = simplifySize(size - lengths.front() * (parts - 1));
  }
  if (std::ssize(lengths) != parts ||
      node.getInt("num_outputs", parts) != parts)
    return node.error() << "must have an output for each part";

  Shape starts = {node.size(0)};
  for (AffineExpr length : lengths) {
    IMPORT_TRY(node.checkShape(length));
    starts.push_back(simplifySize(starts.back() + length));
  }
  IMPORT_TRY(node.equate(size, starts.back(), "the size and the parts' sum"));
  for (auto [index, length] : llvm::enumerate(lengths))
    node.setOutput(index, node.slice(input, axis, starts[index], length));
  return node.getOutputs().front();
}

static Result convertConcat(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  Shape shape = node[0].shape;
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 1), std::ssize(shape)));
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    if (input.shape.size() == shape.size())
      shape[axis] = input.shape[axis];
    IMPORT_TRY(node.requireShape(index, shape));
  }
  return node.concat(node.getInputs(), axis);
}

static Result convertGather(Node &node) {
  Tensor input = node[0], indices = node[1];
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 0), input.getRank()));
  if (indices.isFloat())
    return node.error() << "'indices' must hold integers";
  Shape shape = input.shape;
  AffineExpr size = shape[axis];
  shape.insert(shape.erase(&shape[axis]), indices.shape.begin(),
               indices.shape.end());

  SmallVector<AffineExpr> places;
  Sizes &sizes = node.getSizes();
  for (Scalar index : indices.known) {
    AffineExpr place = index.size;
    place = sizes.isAtMost(place, node.size(-1)) ? place + size : place;
    if (!sizes.assumeAtMost(node.size(0), place) ||
        !sizes.assumeAtMost(place, size - 1))
      return node.error() << "index " << sizes.describe(index.size)
                          << " is outside the size " << sizes.describe(size);
    places.push_back(place);
  }
  std::optional<int64_t> count = countIfSmall(indices.shape);
  if (!indices.known.empty() &&
      (count == 1 || (input.isKnown() && countIfSmall(shape) > 0))) {
    places.resize(*count, places.front());
    auto parts = llvm::map_to_vector<1>(places, [&](AffineExpr place) {
      return node.slice(input, axis, place, node.size(1));
    });
    return node.reshape(node.concat(parts, axis), shape);
  }
  return node.create<GatherOp>(input.element, shape, node.getValue(input),
                               node.getExactValue(indices), axis);
}

static Result convertGatherElements(Node &node) {
  Tensor input = node[0], indices = node[1];
  int64_t rank = input.getRank();
  IMPORT_LET(axis, node.resolveAxis(node.getInt("axis", 0), rank));
  IMPORT_TRY(node.requireRank(1, rank, rank));
  if (indices.isFloat())
    return node.error() << "'indices' must hold integers";

  // Each element's place in the flat input.
  SmallVector<Tensor> operands = {indices};
  for (int64_t dim : llvm::seq(rank)) {
    operands.push_back(node.list(input.shape[dim]));
    operands.push_back(
        node.alignWith(node.iota(indices.shape[dim]), dim, rank));
  }
  IMPORT_LET(places, node.map(node.getI32Type(), operands, [&](Numbers x) {
    Number place = 0;
    for (int64_t dim : llvm::seq(rank)) {
      Number size = x[1 + 2 * dim];
      place = place * size + (dim == axis ? select(x[0] < 0, x[0] + size, x[0])
                                          : x[2 + 2 * dim]);
    }
    return place;
  }));
  Tensor flat = node.reshape(input, {node.count(input.shape)});
  return node.create<GatherOp>(input.element, indices.shape,
                               node.getValue(flat), node.getValue(places), 0);
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

static Result padWithConstant(Node &node, const Shape &shape,
                              const Shape &before) {
  Tensor input = node[0];
  Shape coordinates = node.getCoordinates(input.getRank());
  for (auto [place, amount] : llvm::zip(coordinates, before))
    place = place - amount;
  Tensor padded = node.remap(input, shape, coordinates), value = node[2];
  if (!value || value.isEmpty())
    value = node.fill(input.element, {}, node.getFloat("value", 0));
  if (value.element != input.element || countIfSmall(value.shape) != 1)
    return node.error() << "the value must be a scalar of the input's type";
  if (value.getSplat() == 0)
    return padded;
  Tensor isInside = node.remap(node.fill(node.getI32Type(), input.shape, 1),
                               shape, coordinates);
  return node.map(input.element, {isInside, padded, node.reshape(value, {})},
                  [](Numbers x) { return select(x[0] != 0, x[1], x[2]); });
}

static Result convertPad(Node &node) {
  Tensor input = node[0];
  int64_t rank = input.getRank();
  IMPORT_LET(pads, node.getKnownSizes(1, "pads"));
  IMPORT_LET(given, node.getKnownInts(3, "axes"));
  IMPORT_LET(
      axes, node.resolveAxes(node[3] ? given : llvm::to_vector(llvm::seq(rank)),
                             rank));
  if (pads.size() != 2 * axes.size())
    return node.error() << "'pads' must have two amounts for each axis";
  Shape shape = input.shape, before(rank, node.size(0)), after = before;
  for (auto [index, axis] : llvm::enumerate(axes)) {
    before[axis] = pads[index];
    after[axis] = pads[index + axes.size()];
    shape[axis] = simplifySize(shape[axis] + before[axis] + after[axis]);
  }
  IMPORT_TRY(node.checkShape(shape));
  auto mode =
      PadMode(node.getChoice("mode", {"constant", "reflect", "edge", "wrap"}));
  if (mode == PadMode::Constant)
    return padWithConstant(node, shape, before);

  IMPORT_LET(leading, node.requireStatic(before, "'pads'"));
  IMPORT_LET(trailing, node.requireStatic(after, "'pads'"));
  // What a negative amount drops is not reflected or wrapped around.
  for (auto [axis, first, last] : llvm::enumerate(leading, trailing)) {
    int64_t front = std::max<int64_t>(-first, 0);
    int64_t back = std::max<int64_t>(-last, 0);
    AffineExpr kept = input.shape[axis] - front - back;
    IMPORT_TRY(node.checkShape(kept));
    input = node.slice(input, int64_t(axis), node.size(front), kept);
    first += front;
    last += back;
  }
  return node.create<PadOp>(input.element, shape, mode, node.getValue(input),
                            leading, trailing, FloatAttr());
}

ArrayRef<Rule> getMovementRules() {
  using enum Rule::Takes;
  static constexpr Rule rules[] = {
      {"Concat", convertConcat, Anything, 1, Rule::many, "axis"},
      {"DepthToSpace", convertBlocks, Anything, 1, 1, "blocksize mode"},
      {"Expand", convertExpand, Anything, 2, 2, "", 1},
      {"Flatten", convertFlatten, Anything, 1, 1, "axis"},
      {"Gather", convertGather, Anything, 2, 2, "axis"},
      {"GatherElements", convertGatherElements, Anything, 2, 2, "axis"},
      {"Pad", convertPad, Anything, 1, 4, "mode pads value", 1},
      {"Reshape", convertReshape, Anything, 2, 2, "allowzero", 1},
      {"Slice", convertSlice, Anything, 1, 5, "axes ends starts", 1},
      {"SpaceToDepth", convertBlocks, Anything, 1, 1, "blocksize mode"},
      {"Split", convertSplit, Anything, 1, 2, "axis num_outputs split", 1},
      {"Squeeze", convertSqueeze, Anything, 1, 2, "axes", 1},
      {"Tile", convertTile, Anything, 2, 2, "", 1},
      {"Transpose", convertTranspose, Anything, 1, 1, "perm"},
      {"Unsqueeze", convertUnsqueeze, Anything, 1, 2, "axes", 1}};
  return rules;
}

} // namespace ingot::importer
