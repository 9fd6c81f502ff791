//===- KernelBuilder.cpp - A kernel's signature, indices and tile ops -----===//

#include "KernelBuilder.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"
#include <cmath>

using namespace mlir;
using namespace ingot;

static int64_t evaluateSize(AffineExpr size, ArrayRef<int64_t> symbols) {
  auto values = llvm::to_vector_of<tile::IndexExpr>(symbols);
  return tile::IndexExpr::evaluate(size, {}, values).getConstant();
}

static int64_t getGreatestSize(AffineExpr size, ArrayRef<SizeAttr> sizes) {
  return evaluateSize(
      size, llvm::map_to_vector(sizes, std::mem_fn(&SizeAttr::getMax)));
}

/// Returns the function whose sizes the kernel of `region` is built for.
/// Variants share what is prepared, so that is built as for their original.
static func::FuncOp getSizingFunction(FusedOp region) {
  auto function = region->getParentOfType<func::FuncOp>();
  StringAttr original =
      tile::TileDialect::VariantOfAttrHelper(region.getContext())
          .getAttr(function);
  if (!original || !region.getPrepare())
    return function;
  auto found =
      SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(function, original);
  return found && getSizes(found).size() == getSizes(function).size()
             ? found
             : function;
}

/// Returns the sizes that `function` names, or else the geometric means of
/// their bounds.
static SmallVector<int64_t> getTypicalSizes(func::FuncOp function) {
  if (DenseI64ArrayAttr named =
          tile::TileDialect::TypicalSizesAttrHelper(function.getContext())
              .getAttr(function);
      named && size_t(named.size()) == getSizes(function).size())
    return llvm::to_vector(named.asArrayRef());
  return llvm::map_to_vector(getSizes(function), [](SizeAttr size) -> int64_t {
    return std::ceil(std::sqrt(double(size.getMin()) * size.getMax()));
  });
}

KernelBuilder::KernelBuilder(FusedOp region, StringRef name,
                             gpu::GPUModuleOp module, const Chip &chip,
                             function_ref<void(FusedOp)> onReplace)
    : ImplicitLocOpBuilder(atBlockEnd(region.getLoc(), module.getBody())),
      region(region), chip(chip), onReplace(onReplace),
      sizes(getSizes(getSizingFunction(region))),
      typicalSizes(getTypicalSizes(getSizingFunction(region))) {
  SmallVector<Type> sizeTypes(sizes.size(), getIndexType());
  kernel = gpu::GPUFuncOp::create(*this, name, getFunctionType(sizeTypes, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), getUnitAttr());
  for (auto [index, size] : llvm::enumerate(sizes)) {
    kernel.setArgAttr(index, tile::rangeAttrName,
                      getDenseI64ArrayAttr({size.getMin(), size.getMax()}));
    symbols.push_back(kernel.getArgument(index));
  }
  getUsedValuesDefinedAbove(region.getBody(), region.getBody(), inputs);
  for (Value input : inputs)
    addArgument(cast<RankedTensorType>(input.getType()));
  setInsertionPointToStart(&kernel.front());
  setInsertionPoint(gpu::ReturnOp::create(*this));
}

static gpu::GPUModuleOp createDetachedModule(Location loc) {
  OpBuilder detached(loc.getContext());
  return gpu::GPUModuleOp::create(detached, loc, "scratch");
}

ScratchKernel::ScratchKernel(FusedOp region, const Chip &chip)
    : module(createDetachedModule(region.getLoc())),
      builder(region, "probe", *module, chip, nullptr) {}

KernelBuilder KernelBuilder::startHelper(StringRef suffix) {
  return {region, (kernel.getName() + "_" + suffix).str(),
          kernel->getParentOfType<gpu::GPUModuleOp>(), chip, onReplace};
}

void KernelBuilder::setSchedule(ScheduleAttr schedule) {
  tile::TileDialect::ScheduleAttrHelper(getContext()).setAttr(kernel, schedule);
}

LogicalResult KernelBuilder::refuseSchedule(Operation *op, llvm::Error reason) {
  return mlir::emitError(op->getLoc())
         << "the schedule does not fit " << chip.name << ": "
         << toString(std::move(reason));
}

SmallVector<Value> KernelBuilder::getOutputs() const {
  return FusedOp(region).getComputedValues();
}

FusedOp KernelBuilder::getFollower() const {
  FusedOp own = region, next = dyn_cast<FusedOp>(own->getNextNode());
  bool fits = next && !hasInserts() && next.getPrepare() == own.getPrepare() &&
              llvm::all_of(next.getOps(), llvm::IsaPred<PointwiseOp, YieldOp>);
  return fits ? next : nullptr;
}

void KernelBuilder::admitFollower() {
  visitUsedValuesDefinedAbove(getFollower()->getRegions(), [&](OpOperand *use) {
    if (use->get().getDefiningOp() != region && inputs.insert(use->get()))
      addArgument(cast<RankedTensorType>(use->get().getType()));
  });
}

void KernelBuilder::turnToFollower() {
  region = getFollower();
  outputViews.clear();
}

bool KernelBuilder::sharesInputWithEarlierKernel() const {
  return llvm::any_of(inputs, [&](Value input) {
    return getShapeOf(input) == getShapeOf(getOutputs().front()) &&
           (input.getDefiningOp<tile::LaunchOp>() ||
            llvm::any_of(input.getUsers(), llvm::IsaPred<tile::LaunchOp>));
  });
}

Value KernelBuilder::getView(Value tensor) {
  return kernel.getArgument(llvm::find(inputs, tensor) - inputs.begin());
}

Value KernelBuilder::addUpdatedInput(Value tensor) {
  inputs.insert(updatedInput = tensor);
  return addArgument(cast<RankedTensorType>(tensor.getType()));
}

std::pair<AffineExpr, AffineExpr> KernelBuilder::addPhases(AffineExpr count) {
  phases = count;
  int64_t most = getGreatestSize(count, sizes);
  auto addBound = [&](int64_t least) {
    unsigned index = kernel.getNumArguments();
    NamedAttribute range(tile::rangeAttrName,
                         getDenseI64ArrayAttr({least, most - 1 + least}));
    (void)kernel.insertArgument(index, getIndexType(), getDictionaryAttr(range),
                                getLoc());
    return addSymbol(kernel.getArgument(index));
  };
  return {addBound(0), addBound(1)};
}

Value KernelBuilder::addArgument(RankedTensorType type) {
  unsigned index =
      llvm::count_if(kernel.getArgumentTypes(), llvm::IsaPred<tile::ViewType>);
  auto view = tile::ViewType::get(
      getContext(), type.getShape(), getStorageType(type.getElementType()),
      cast_or_null<AffineMapAttr>(type.getEncoding()));
  (void)kernel.insertArgument(index, view, nullptr, getLoc());
  return kernel.getArgument(index);
}

/// Returns the map that spells out a shape with a `?`, and null for any other.
static AffineMapAttr getSymbolicSizes(ArrayRef<int64_t> shape,
                                      AffineMap sizes) {
  return ShapedType::isDynamicShape(shape) ? AffineMapAttr::get(sizes)
                                           : nullptr;
}

Value KernelBuilder::addResult(ArrayRef<AffineExpr> extents, Type elementType) {
  auto shape = llvm::map_to_vector(extents, getStaticSize);
  auto type = RankedTensorType::get(
      shape, elementType,
      getSymbolicSizes(shape,
                       AffineMap::get(0, sizes.size(), extents, getContext())));
  resultTypes.push_back(type);
  return addArgument(type);
}

Location KernelBuilder::getLaunchLocation() {
  SmallVector<FusedOp> regions = storedRegions;
  if (regions.empty())
    regions.push_back(region);
  SmallVector<Location> places = {regions.front().getLoc()};
  for (FusedOp part : regions)
    for (Operation &op : part.getBody().front().without_terminator())
      places.push_back(op.getLoc());
  return getFusedLoc(places, regions.front().getBoundaryAttr());
}

SmallVector<Value> KernelBuilder::launch() {
  prefetchWeights();
  IRRewriter rewriter(getContext());
  (void)runRegionDCE(rewriter, kernel.getBody());
  BitVector unused(kernel.getNumArguments());
  SmallVector<Value> operands;
  SmallVector<int64_t> updates;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (input == updatedInput)
      updates.push_back(operands.size());
    unused[index] =
        kernel.getArgument(index).use_empty() &&
        !llvm::is_contained(llvm::make_second_range(continued), input);
    if (!unused[index])
      operands.push_back(input);
  }
  (void)kernel.eraseArguments(unused);

  SmallVector<int64_t> continues(continued.empty() ? 0 : resultTypes.size(),
                                 -1);
  for (auto [result, input] : continued)
    continues[result] = llvm::find(operands, input) - operands.begin();

  AffineExpr one = getAffineConstantExpr(1);
  auto module = kernel->getParentOfType<gpu::GPUModuleOp>();
  setInsertionPoint(region);
  ValueRange results =
      tile::LaunchOp::create(
          *this, getLaunchLocation(), resultTypes,
          SymbolRefAttr::get(module.getNameAttr(),
                             SymbolRefAttr::get(kernel.getNameAttr())),
          operands,
          AffineMap::get(0, sizes.size(), {workgroups, one, one}, getContext()),
          region.getPrepare(),
          phases ? AffineMapAttr::get(AffineMap::get(0, sizes.size(), phases))
                 : nullptr,
          updates, continues, runsBackwards)
          .getResults();

  for (FusedOp stored : storedRegions) {
    onReplace(stored);
    unsigned count = stored.getNumResults();
    rewriter.replaceOp(stored, results.take_front(count));
    results = results.drop_front(count);
  }
  return results;
}

ValueRange KernelBuilder::getOutputViews() {
  if (outputViews.empty()) {
    storedRegions.push_back(region);
    for (Value yielded : region.getBody().front().back().getOperands())
      outputViews.push_back(addOutput(yielded));
  }
  return outputViews;
}

/// Adds a result of the region, and returns the view of what the kernel writes.
Value KernelBuilder::addOutput(Value yielded) {
  auto insert = yielded.getDefiningOp<InsertOp>();
  if (insert && insert.getWhole())
    continued[resultTypes.size()] = insert.getWhole();
  resultTypes.push_back(yielded.getType());
  Value view = addArgument(cast<RankedTensorType>(yielded.getType()));
  if (!insert)
    return view;
  Coordinates at;
  for (auto [dim, offset] : llvm::enumerate(insert.getOffsets().getResults()))
    at.push_back(getAffineDimExpr(dim) + offset);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel.front());
  return createView(view, getMap(at.size(), at), getShapeOf(insert.getPart()));
}

void KernelBuilder::storeOutputs(ValueRange tiles, AffineMap map,
                                 const Frame &frame) {
  for (auto [tile, view] : llvm::zip_equal(tiles, getOutputViews()))
    createStore(tile, view, map, frame);
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

AffineExpr KernelBuilder::addSymbol(Value index) {
  symbols.push_back(index);
  return getAffineSymbolExpr(symbols.size() - 1);
}

AffineExpr KernelBuilder::addUnknown() {
  return addSymbol(gpu::BlockIdOp::create(*this, gpu::Dimension::x));
}

AffineMap KernelBuilder::getMap(unsigned rank, ArrayRef<AffineExpr> results) {
  return AffineMap::get(rank, symbols.size(), results, getContext());
}

AffineMap KernelBuilder::substitute(AffineMap map, unsigned rank,
                                    ArrayRef<AffineExpr> coordinates) {
  return map.replaceDimsAndSymbols(coordinates, {}, rank, symbols.size());
}

Frame KernelBuilder::getCorner(ArrayRef<AffineExpr> extents,
                               ArrayRef<int64_t> tileShape) {
  return {llvm::to_vector(extents),
          SmallVector<Value>(tileShape.size(),
                             arith::ConstantIndexOp::create(*this, 0)),
          llvm::to_vector(tileShape)};
}

SmallVector<Value>
KernelBuilder::compressSymbols(MutableArrayRef<AffineMap> maps) {
  SmallVector<Value> used;
  SmallVector<AffineExpr> renumbered;
  for (auto [position, symbol] : llvm::enumerate(symbols)) {
    renumbered.push_back(getAffineSymbolExpr(used.size()));
    if (llvm::any_of(maps, [&](AffineMap map) {
          return position < map.getNumSymbols() &&
                 map.isFunctionOfSymbol(position);
        }))
      used.push_back(symbol);
  }
  for (AffineMap &map : maps)
    map = map.replaceDimsAndSymbols({}, renumbered, map.getNumDims(),
                                    used.size());
  return used;
}

Value KernelBuilder::computeIndex(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return arith::ConstantIndexOp::create(*this, constant.getValue());
  // Composing would rewrite remainders as differences, and lose their range.
  AffineMap map = getMap(0, expr);
  SmallVector<Value> operands = compressSymbols(map);
  return affine::AffineApplyOp::create(*this, map, operands);
}

int64_t KernelBuilder::getTypicalSize(AffineExpr size) const {
  return std::max<int64_t>(evaluateSize(size, typicalSizes), 1);
}

Coordinates KernelBuilder::distribute(ArrayRef<AffineExpr> extents,
                                      int64_t waves,
                                      std::optional<int64_t> resident,
                                      bool neighboursShare) {
  if (resident)
    tile::TileDialect::ResidentWorkgroupsAttrHelper(getContext())
        .setAttr(kernel, getI64IntegerAttr(*resident));
  tile::TileDialect::WavesAttrHelper(getContext())
      .setAttr(kernel, getI64IntegerAttr(waves));
  workgroups = llvm::product_of(extents, getAffineConstantExpr(1));
  int64_t perUnit =
      llvm::divideCeil(getTypicalSize(workgroups), chip.computeUnits);
  if (chip.startsKernelsEarly && resident &&
      (perUnit <= *resident || resident == 1))
    tile::TileDialect::CrowdLimitAttrHelper(getContext())
        .setAttr(kernel, getI64IntegerAttr(std::min(perUnit, *resident)));
  int64_t most = getGreatestSize(workgroups, sizes);
  Value id = gpu::BlockIdOp::create(
      *this, gpu::Dimension::x,
      getIndexAttr(std::clamp<int64_t>(most, 1, INT32_MAX)));
  AffineExpr position = addSymbol(id);
  if (int64_t dies = getChip().dies;
      neighboursShare && dies > 1 && most > dies) {
    // The hardware deals workgroups out in turn, so the first dies may have one
    // more. The outer minimum only tells the index analysis the range.
    AffineExpr die = position % dies, share = workgroups.floorDiv(dies);
    auto getLeast = [&](AffineExpr a, AffineExpr b) {
      Value first = computeIndex(a);
      return addSymbol(createOrFold<arith::MinSIOp>(first, computeIndex(b)));
    };
    position = getLeast(die * share + getLeast(die, workgroups % dies) +
                            position.floorDiv(dies),
                        getAffineConstantExpr(most - 1));
  }
  return splitIndex(position, extents);
}

scf::ForOp KernelBuilder::createLoop(AffineExpr begin, AffineExpr end,
                                     int64_t step, ValueRange carried,
                                     BodyBuilder buildBody) {
  Value first = computeIndex(begin), last = computeIndex(end);
  return scf::ForOp::create(
      *this, first, last, computeIndex(getAffineConstantExpr(step)), carried,
      [&](OpBuilder &, Location, Value counter, ValueRange values) {
        scf::YieldOp::create(*this, buildBody(counter, values));
      });
}

scf::ForOp KernelBuilder::createPipeline(AffineExpr begin, AffineExpr end,
                                         int64_t step, int64_t stages,
                                         ValueRange carried,
                                         BodyBuilder buildBody) {
  scf::ForOp loop = createLoop(begin, end, step, carried, buildBody);
  tile::TileDialect::StagesAttrHelper(getContext())
      .setAttr(loop, getI64IntegerAttr(stages));
  return loop;
}

//===----------------------------------------------------------------------===//
// Tile ops
//===----------------------------------------------------------------------===//

tile::ViewType KernelBuilder::getViewType(ArrayRef<AffineExpr> extents,
                                          Type elementType,
                                          AffineMap symbolic) {
  auto shape = llvm::map_to_vector(extents, getStaticSize);
  return tile::ViewType::get(getContext(), shape, elementType,
                             getSymbolicSizes(shape, symbolic));
}

Value KernelBuilder::createView(Value memory, AffineMap map,
                                ArrayRef<AffineExpr> extents) {
  AffineMap maps[] = {map, getMap(0, extents)};
  SmallVector<Value> operands = compressSymbols(maps);
  return tile::ViewOp::create(
      *this, getViewType(extents, getElementTypeOrSelf(memory), maps[1]),
      memory, maps[0], operands);
}

Value KernelBuilder::createDomain(ArrayRef<AffineExpr> shape) {
  AffineMap symbolic = getMap(0, shape);
  SmallVector<Value> operands = compressSymbols(symbolic);
  return tile::DomainOp::create(
      *this, getViewType(shape, getI8Type(), symbolic), operands);
}

Value KernelBuilder::computeMask(ArrayRef<AffineExpr> shape, AffineMap map,
                                 const Frame &frame) {
  return tile::InBoundsOp::create(
      *this, RankedTensorType::get(frame.tileShape, getI1Type()),
      createView(createDomain(shape), map, frame.sizes), frame.origin);
}

tile::LoadOp KernelBuilder::createLoad(Value view, const Frame &frame) {
  return tile::LoadOp::create(
      *this, RankedTensorType::get(frame.tileShape, getElementTypeOrSelf(view)),
      view, frame.origin, frame.widensLoads);
}

tile::StoreOp KernelBuilder::createStore(Value tile, Value memory,
                                         AffineMap map, const Frame &frame) {
  return tile::StoreOp::create(
      *this, tile, createView(memory, map, frame.sizes), frame.origin);
}

Value KernelBuilder::createStage(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  return tile::StageOp::create(
      *this,
      tile::SharedType::get(getContext(), type.getShape(),
                            type.getElementType(), nullptr),
      tile, nullptr);
}

Value KernelBuilder::createRing(int64_t slots, ArrayRef<int64_t> slotShape,
                                Type elementType, bool isInbox) {
  SmallVector<int64_t> shape = {slots};
  llvm::append_range(shape, slotShape);
  return tile::RingOp::create(
      *this, tile::SharedType::get(getContext(), shape, elementType, nullptr),
      nullptr, isInbox);
}

Value KernelBuilder::getSlot(Value ring, int64_t index) {
  return tile::SlotOp::create(*this, ring,
                              arith::ConstantIndexOp::create(*this, index));
}

Value KernelBuilder::createSplat(TypedAttr value, ArrayRef<int64_t> shape) {
  return tile::SplatOp::create(*this,
                               RankedTensorType::get(shape, value.getType()),
                               arith::ConstantOp::create(*this, value));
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
