//===- KernelBuilder.cpp - Builds the tile program of a fused region ------===//

#include "KernelBuilder.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;

static SmallVector<AffineExpr> getShape(Value tensor) {
  return getSymbolicShape(cast<RankedTensorType>(tensor.getType()));
}

SmallVector<AffineExpr> ingot::splitIndex(AffineExpr index,
                                          ArrayRef<AffineExpr> extents) {
  SmallVector<AffineExpr> coordinates(extents.size());
  AffineExpr stride = getAffineConstantExpr(1, index.getContext());
  // The outermost coordinate needs no remainder.
  size_t outermost =
      llvm::find_if(extents, [](AffineExpr extent) { return extent != 1; }) -
      extents.begin();
  for (size_t dim : llvm::reverse(llvm::seq(extents.size()))) {
    AffineExpr rest = index.floorDiv(stride);
    coordinates[dim] = dim == outermost ? rest : rest % extents[dim];
    stride = stride * extents[dim];
  }
  return coordinates;
}

KernelBuilder::KernelBuilder(FusedOp region, StringRef name,
                             gpu::GPUModuleOp module, const Chip &chip)
    : ImplicitLocOpBuilder(atBlockEnd(region.getLoc(), module.getBody())),
      region(region), chip(chip),
      sizes(getSizes(region->getParentOfType<func::FuncOp>())) {
  getUsedValuesDefinedAbove(region.getBody(), region.getBody(), inputs);
  SmallVector<Type> types;
  for (Value tensor : llvm::concat<const Value>(
           inputs, llvm::to_vector_of<Value>(region.getResults())))
    types.push_back(
        getViewType(getShape(tensor), getElementTypeOrSelf(tensor)));
  types.append(sizes.size(), getIndexType());

  kernel = gpu::GPUFuncOp::create(*this, name, getFunctionType(types, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), getUnitAttr());
  for (auto [size, argument] :
       llvm::zip_equal(sizes, kernel.getArguments().take_back(sizes.size()))) {
    kernel.setArgAttr(argument.getArgNumber(), tile::rangeAttrName,
                      getDenseI64ArrayAttr({size.getMin(), size.getMax()}));
    symbols.push_back(argument);
  }
  setInsertionPointToStart(&kernel.front());
  setInsertionPoint(gpu::ReturnOp::create(*this));
}

ValueRange KernelBuilder::getOutputs() const {
  return region->getRegion(0).front().getTerminator()->getOperands();
}

void KernelBuilder::replaceRegion() {
  AffineExpr one = getAffineConstantExpr(1);
  setInsertionPoint(region);
  region->replaceAllUsesWith(tile::LaunchOp::create(
      *this, region.getResultTypes(),
      SymbolRefAttr::get(
          kernel->getParentOfType<gpu::GPUModuleOp>().getNameAttr(),
          SymbolRefAttr::get(kernel.getNameAttr())),
      inputs.getArrayRef(),
      AffineMap::get(0, sizes.size(), {workgroups, one, one}, getContext()),
      region.getPrepare()));
  region.erase();
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

AffineExpr KernelBuilder::addSymbol(Value index) {
  symbols.push_back(index);
  return getAffineSymbolExpr(symbols.size() - 1);
}

AffineMap KernelBuilder::getMap(unsigned rank, ArrayRef<AffineExpr> results) {
  return AffineMap::get(rank, symbols.size(), results, getContext());
}

Value KernelBuilder::computeIndex(AffineExpr expr) {
  // Composing would rewrite remainders as differences, and lose their range.
  AffineMap map = getMap(0, expr);
  SmallVector<Value> operands = symbols;
  affine::canonicalizeMapAndOperands(&map, &operands);
  if (map.isSingleConstant())
    return arith::ConstantIndexOp::create(*this, map.getSingleConstantResult());
  return affine::AffineApplyOp::create(*this, map, operands);
}

/// Evaluates `size` with each size symbol set to `choose` of its bounds.
static int64_t evaluateSize(AffineExpr size, ArrayRef<SizeAttr> sizes,
                            function_ref<int64_t(SizeAttr)> choose) {
  auto values = llvm::map_to_vector(
      sizes, [&](SizeAttr bounds) { return tile::IndexExpr(choose(bounds)); });
  return tile::IndexExpr::evaluate(size, {}, values).getConstant();
}

int64_t KernelBuilder::getTypicalSize(AffineExpr size) const {
  auto getGeometricMean = [](SizeAttr bounds) -> int64_t {
    return std::ceil(
        std::sqrt(std::max<double>(bounds.getMin(), 1) * bounds.getMax()));
  };
  return std::max<int64_t>(evaluateSize(size, sizes, getGeometricMean), 1);
}

SmallVector<AffineExpr> KernelBuilder::distribute(ArrayRef<AffineExpr> extents,
                                                  int64_t waves) {
  tile::TileDialect::WavesAttrHelper(getContext())
      .setAttr(kernel, getI64IntegerAttr(waves));
  workgroups = computeProduct(getContext(), extents);
  int64_t most =
      evaluateSize(workgroups, sizes, std::mem_fn(&SizeAttr::getMax));
  Value id = gpu::BlockIdOp::create(
      *this, gpu::Dimension::x,
      getIndexAttr(std::clamp<int64_t>(most, 1, INT32_MAX)));
  return splitIndex(addSymbol(id), extents);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

tile::ViewType KernelBuilder::getViewType(ArrayRef<AffineExpr> extents,
                                          Type elementType) {
  auto shape = llvm::map_to_vector(extents, getStaticSize);
  AffineMapAttr symbolic;
  if (ShapedType::isDynamicShape(shape))
    symbolic = AffineMapAttr::get(
        AffineMap::get(0, sizes.size(), extents, getContext()));
  return tile::ViewType::get(getContext(), shape, elementType, symbolic);
}

Value KernelBuilder::createView(Value memory, AffineMap map,
                                ArrayRef<AffineExpr> extents) {
  SmallVector<Value> used;
  for (unsigned position : llvm::seq(map.getNumSymbols()))
    if (map.isFunctionOfSymbol(position))
      used.push_back(symbols[position]);
  return tile::ViewOp::create(
      *this, getViewType(extents, getElementTypeOrSelf(memory)), memory,
      compressUnusedSymbols(map), used);
}

Value KernelBuilder::createLoad(Value view, const Frame &frame) {
  return tile::LoadOp::create(
      *this, RankedTensorType::get(frame.tileShape, getElementTypeOrSelf(view)),
      view, frame.origin);
}

Value KernelBuilder::createStage(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  return tile::StageOp::create(
      *this,
      tile::SharedType::get(getContext(), type.getShape(),
                            type.getElementType(), nullptr),
      tile, nullptr);
}

Value KernelBuilder::createMap(ValueRange tiles, ArrayRef<int64_t> shape,
                               function_ref<Value(ValueRange)> buildBody) {
  auto op = tile::MapOp::create(
      *this, RankedTensorType::get(shape, getF32Type()), tiles);
  InsertionGuard guard(*this);
  Block *body = createBlock(&op.getBody());
  for (Value tile : tiles)
    body->addArgument(getElementTypeOrSelf(tile), getLoc());
  Value result = buildBody(body->getArguments());
  tile::YieldOp::create(*this, result);
  op.getResult().setType(RankedTensorType::get(shape, result.getType()));
  return op;
}

Value KernelBuilder::applyPointwise(PointwiseOp op, ValueRange tiles,
                                    ArrayRef<int64_t> shape) {
  return createMap(tiles, shape, [&](ValueRange elements) {
    Block &body = op.getBody().front();
    Type resultType = op.getType().getElementType();
    // A value that is only moved keeps its bits.
    if (auto moved = dyn_cast<BlockArgument>(op.getYieldedValue());
        moved && elements[moved.getArgNumber()].getType() == resultType)
      return elements[moved.getArgNumber()];
    auto convert = [&](Value value, Type type) {
      return convertScalarToDtype(*this, op.getLoc(), value, type,
                                  /*isUnsignedCast=*/false);
    };
    IRMapping mapping;
    for (auto [argument, element] :
         llvm::zip_equal(body.getArguments(), elements))
      mapping.map(argument, convert(element, argument.getType()));
    for (Operation &scalar : body.without_terminator())
      clone(scalar, mapping);
    return convert(mapping.lookup(op.getYieldedValue()), resultType);
  });
}

/// Returns the maps to the inputs of `op`, given the one to its result.
static SmallVector<AffineMap> getInputMaps(PointwiseOp op, AffineMap map) {
  return llvm::map_to_vector(op.getIndexingMaps(), [&](AffineMap input) {
    return input.replaceDimsAndSymbols(map.getResults(), {}, map.getNumDims(),
                                       map.getNumSymbols());
  });
}

void KernelBuilder::visitInputs(Value tensor, AffineMap map,
                                function_ref<bool(Value, AffineMap)> visit) {
  SetVector<std::pair<Value, AffineMap>> found;
  found.insert({tensor, map});
  for (size_t next = 0; next < found.size(); ++next) {
    auto [value, coordinates] = found[next];
    auto op = value.getDefiningOp<PointwiseOp>();
    if (visit(value, coordinates) && op)
      for (auto [input, inputMap] :
           llvm::zip_equal(op.getInputs(), getInputMaps(op, coordinates)))
        found.insert({input, inputMap});
  }
}

Value KernelBuilder::computeTile(Value tensor, AffineMap map, Frame &frame) {
  if (Value known = frame.tiles.lookup({tensor, map}))
    return known;
  Value tile;
  if (isInput(tensor)) {
    Value memory =
        kernel.getArgument(llvm::find(inputs, tensor) - inputs.begin());
    tile = createLoad(createView(memory, map, frame.sizes), frame);
  } else {
    auto op = cast<PointwiseOp>(tensor.getDefiningOp());
    SmallVector<Value> operands;
    for (auto [input, inputMap] :
         llvm::zip_equal(op.getInputs(), getInputMaps(op, map)))
      operands.push_back(computeTile(input, inputMap, frame));
    tile = applyPointwise(op, operands, frame.tileShape);
  }
  return frame.tiles[{tensor, map}] = tile;
}

Value KernelBuilder::computePaddedTile(Value tensor, AffineMap map,
                                       Frame &frame) {
  Value tile = computeTile(tensor, map, frame);
  if (isInput(tensor))
    return tile;

  // The tensor is not in memory, so a view of one element stands for its shape.
  Value anyMemory = kernel.getArgument(inputs.size());
  SmallVector<AffineExpr> corner(
      cast<ShapedType>(anyMemory.getType()).getRank(),
      getAffineConstantExpr(0));
  Value shape = createView(anyMemory, getMap(map.getNumResults(), corner),
                           getShape(tensor));
  Value inside = tile::InBoundsOp::create(
      *this, RankedTensorType::get(frame.tileShape, getI1Type()),
      createView(shape, map, frame.sizes), frame.origin);
  return createMap({inside, tile}, frame.tileShape, [&](ValueRange elements) {
    Value zero =
        arith::ConstantOp::create(*this, getZeroAttr(elements[1].getType()));
    return arith::SelectOp::create(*this, elements[0], elements[1], zero);
  });
}

void KernelBuilder::storeOutputs(AffineMap map, Frame &frame) {
  // All loads come before the first store, which they could otherwise not pass.
  auto tiles = llvm::map_to_vector(getOutputs(), [&](Value output) {
    return computeTile(output, map, frame);
  });
  for (auto [index, tile] : llvm::enumerate(tiles))
    tile::StoreOp::create(
        *this, tile,
        createView(kernel.getArgument(inputs.size() + index), map, frame.sizes),
        frame.origin);
}
