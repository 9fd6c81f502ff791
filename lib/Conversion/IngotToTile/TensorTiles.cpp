//===- TensorTiles.cpp - Computes tiles of a region's tensors -------------===//

#include "KernelBuilder.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

/// A tile reads zeros past a tensor's end. If it divided by them, LLVM could
/// conclude that no thread gets there.
static void avoidZero(OpOperand &divisor) {
  ImplicitLocOpBuilder b(divisor.getOwner()->getLoc(), divisor.getOwner());
  Value isNonZero = buildIsNonZero(b, divisor.get());
  divisor.set(
      arith::SelectOp::create(b, isNonZero, divisor.get(), buildInteger(b, 1)));
}

Value KernelBuilder::inlineBody(Block &body, Value result, ValueRange tensors,
                                ValueRange elements) {
  IRMapping mapping;
  for (auto [argument, tensor, element] :
       llvm::zip(body.getArguments(), tensors, elements))
    mapping.map(argument, widenElement(*this, getLoc(), element,
                                       getElementTypeOrSelf(tensor)));
  for (Operation &scalar : body.without_terminator()) {
    Operation *copy = clone(scalar, mapping);
    if (isa<arith::DivSIOp, arith::RemSIOp>(copy))
      avoidZero(copy->getOpOperand(1));
  }
  return mapping.lookup(result);
}

Value KernelBuilder::widenTile(Value tile, Value tensor) {
  return createMap(tile, getStaticShape(tile), [&](ValueRange stored) {
    return widenElement(*this, getLoc(), stored[0],
                        getElementTypeOrSelf(tensor));
  });
}

Value KernelBuilder::applyPointwise(PointwiseOp op, ValueRange tiles,
                                    ArrayRef<int64_t> shape) {
  Type type = op.getType().getElementType();
  // A value that is only moved keeps its bits.
  if (auto moved = dyn_cast<BlockArgument>(op.getYieldedValue());
      moved &&
      getElementTypeOrSelf(op.getInputs()[moved.getArgNumber()]) == type)
    return tiles[moved.getArgNumber()];
  return createMap(tiles, shape, [&](ValueRange elements) {
    Value wide = inlineBody(op.getBody().front(), op.getYieldedValue(),
                            op.getInputs(), elements);
    return narrowElement(*this, op.getLoc(), wide, type);
  });
}

/// Returns the map to an input's coordinates, given the one to the result's.
static AffineMap composeMaps(AffineMap input, AffineMap result) {
  return input.replaceDimsAndSymbols(
      result.getResults(), {}, result.getNumDims(),
      std::max(input.getNumSymbols(), result.getNumSymbols()));
}

void KernelBuilder::visitInputs(Value tensor, AffineMap map,
                                function_ref<bool(Value, AffineMap)> visit) {
  SetVector<std::pair<Value, AffineMap>> found;
  found.insert({tensor, map});
  for (size_t next = 0; next < found.size(); ++next) {
    auto [value, coordinates] = found[next];
    auto op = value.getDefiningOp<PointwiseOp>();
    if (visit(value, coordinates) && op)
      for (auto [index, input, inputMap] :
           llvm::enumerate(op.getInputs(), op.getIndexingMaps()))
        if (!op.looksUp(index))
          found.insert({input, composeMaps(inputMap, coordinates)});
  }
}

/// Returns the tile of the first input of `op`, which `map` and the tiles of
/// the inputs after it lead to.
Value KernelBuilder::lookUp(PointwiseOp op, AffineMap map, ValueRange indices,
                            const Frame &frame) {
  // The view gets a further dimension for each index, which is the whole
  // coordinate.
  Value source = op.getInputs().front();
  Coordinates coordinates(map.getResults()), extents = frame.sizes;
  SmallVector<Value> wideIndices;
  for (auto [dim, tensor, tile] :
       llvm::zip(*op.getLookup(), op.getInputs().drop_front(), indices)) {
    coordinates[dim] = getAffineDimExpr(extents.size());
    extents.push_back(getShapeOf(source)[dim]);
    wideIndices.push_back(widenTile(tile, tensor));
  }
  Value view =
      createView(getView(source), getMap(extents.size(), coordinates), extents);
  return tile::GatherOp::create(
      *this, RankedTensorType::get(frame.tileShape, getElementTypeOrSelf(view)),
      view, frame.origin, wideIndices);
}

/// Returns the op that gives `tensor`, if it only copies from memory. Its
/// bounds can then be the load's, so that nothing outside it is touched.
static PointwiseOp getLoadedCopy(const KernelBuilder &builder, Value tensor) {
  auto op = tensor.getDefiningOp<PointwiseOp>();
  bool isLoaded = op && op.getInputs().size() == 1 &&
                  isa<BlockArgument>(op.getYieldedValue()) &&
                  !op.readsInPlace(0) && builder.isInput(op.getOperand(0)) &&
                  !op.getOperand(0).getDefiningOp<IotaOp>();
  return isLoaded ? op : nullptr;
}

Value KernelBuilder::computeTile(Value tensor, AffineMap map, Frame &frame) {
  if (Value known = frame.recall(tensor, map))
    return known;
  auto load = [&](Value input, Value memory) {
    Value loaded = createLoad(createView(memory, map, frame.sizes), frame);
    // A chunk could reach into the part that this kernel writes.
    if (llvm::any_of(region.getOps<InsertOp>(), [&](InsertOp insert) {
          return insert.getWhole() == input;
        }))
      loaded.getDefiningOp<tile::LoadOp>().setWidened(false);
    return loaded;
  };
  Value tile;
  if (tensor.getDefiningOp<IotaOp>()) {
    tile = tile::IotaOp::create(
        *this, RankedTensorType::get(frame.tileShape, getI32Type()),
        createView(createDomain(getShapeOf(tensor)), map, frame.sizes),
        frame.origin);
  } else if (auto [memory, place] = kept.lookup(tensor); memory) {
    tile = createLoad(createView(memory, composeMaps(place, map), frame.sizes),
                      frame);
  } else if (isInput(tensor)) {
    tile = load(tensor, getView(tensor));
  } else if (PointwiseOp copy = getLoadedCopy(*this, tensor)) {
    Value source = copy.getOperand(0);
    AffineMap own = copy.getIndexingMaps().front();
    Value view =
        createView(getView(source), getMap(own.getNumDims(), own.getResults()),
                   getShapeOf(tensor));
    tile = applyPointwise(copy, load(source, view), frame.tileShape);
  } else {
    auto op = cast<PointwiseOp>(tensor.getDefiningOp());
    auto maps = llvm::map_to_vector(op.getIndexingMaps(), [&](AffineMap own) {
      return composeMaps(own, map);
    });
    SmallVector<Value> operands(maps.size());
    for (auto [index, input] : llvm::enumerate(op.getInputs()))
      if (!op.looksUp(index))
        operands[index] = op.mayReadOutside(index)
                              ? computePaddedTile(input, maps[index], frame)
                              : computeTile(input, maps[index], frame);
    if (op.getLookup())
      operands[0] = lookUp(op, maps[0], ArrayRef(operands).drop_front(), frame);
    tile = applyPointwise(op, operands, frame.tileShape);
  }
  return frame.remember(tensor, map, tile);
}

void KernelBuilder::loadInputs(Value tensor, AffineMap map, Frame &frame) {
  visitInputs(tensor, map, [&](Value input, AffineMap inputMap) {
    if (isInput(input) || getLoadedCopy(*this, input))
      computeTile(input, inputMap, frame);
    return !frame.recall(input, inputMap);
  });
}

Value KernelBuilder::computePaddedTile(Value tensor, AffineMap map,
                                       Frame &frame) {
  Value tile = computeTile(tensor, map, frame);
  if (isInput(tensor) || kept.contains(tensor) || getLoadedCopy(*this, tensor))
    return tile;
  return zeroOutside(tile, getShapeOf(tensor), map, frame);
}

Value KernelBuilder::zeroOutside(Value tile, ArrayRef<AffineExpr> shape,
                                 AffineMap map, const Frame &frame) {
  Value inside = computeMask(shape, map, frame);
  return createMap({inside, tile}, frame.tileShape, [&](ValueRange elements) {
    Value zero =
        arith::ConstantOp::create(*this, getZeroAttr(elements[1].getType()));
    return arith::SelectOp::create(*this, elements[0], elements[1], zero);
  });
}

SmallVector<Value> KernelBuilder::findAddends(ValueRange outputs) {
  SetVector<Value> found;
  for (Value output : outputs) {
    Coordinates shape = getShapeOf(output), own;
    for (auto [dim, size] : llvm::enumerate(shape))
      own.push_back(size == 1 ? getAffineConstantExpr(0)
                              : getAffineDimExpr(dim));
    visitInputs(output, getMap(own.size(), own),
                [&](Value tensor, AffineMap map) {
                  if (isInput(tensor) && getShapeOf(tensor) == shape &&
                      map.getResults() == ArrayRef(own))
                    found.insert(tensor);
                  return true;
                });
  }
  return found.takeVector();
}

SmallVector<Value> KernelBuilder::computeOutputs(AffineMap map, Frame &frame) {
  return llvm::map_to_vector(getOutputs(), [&](Value output) {
    return computeTile(output, map, frame);
  });
}

LoadTraits KernelBuilder::probe(Value tensor, AffineMap map,
                                ArrayRef<AffineExpr> extents) {
  // Build a throwaway tile, and look at its loads.
  InsertionGuard guard(*this);
  auto scratch = scf::ExecuteRegionOp::create(*this, TypeRange());
  createBlock(&scratch.getRegion());
  Frame frame = {llvm::to_vector(extents)};
  frame.origin.assign(extents.size(), computeIndex(getAffineConstantExpr(0)));
  frame.tileShape.assign(extents.size(), 1024);
  Value tile = computePaddedTile(tensor, map, frame);

  LoadTraits traits;
  traits.widths.assign(extents.size(), 1);
  traits.strides.assign(extents.size(), 0);
  tile::IndexAnalysis indices(kernel);
  int64_t largest = 0;
  scratch.walk([&](tile::LoadOp load) {
    tile::Access access =
        indices.getAccess(load.getSource(), {}, frame.tileShape);
    Value input = inputs[cast<BlockArgument>(access.getRoot()).getArgNumber()];
    int64_t bytes = tile::getElementBytes(input.getType());
    for (AffineExpr size : getShapeOf(input))
      bytes *= getTypicalSize(size);
    ++traits.loads;
    traits.bytes += bytes;
    if (bytes <= largest)
      return;
    largest = bytes;
    for (unsigned dim : llvm::seq(extents.size())) {
      traits.widths[dim] = access.getVectorWidth(dim);
      traits.strides[dim] = access.getTypicalStride(dim);
    }
    if (tile == load.getResult())
      traits.copyDim = tile::findAsyncCopyDim(access, chip);
  });
  scratch.walk([&](tile::MapOp op) {
    traits.arithmetic += op.getBody().front().getOperations().size();
  });
  scratch.erase();
  return traits;
}
