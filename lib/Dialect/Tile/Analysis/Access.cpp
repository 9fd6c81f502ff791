//===- Access.cpp - What memory an element of a view refers to ------------===//

#include "ingot/Dialect/Tile/Analysis/Access.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace ingot::tile;

bool Bound::alwaysHolds() const {
  return value.getRange().min >= 0 && (limit - value).getRange().min > 0;
}

bool Bound::neverHolds() const {
  return value.getRange().max < 0 || (limit - value).getRange().max <= 0;
}

static void require(ElementAddress &address, const Bound &bound) {
  if (!bound.alwaysHolds() && !llvm::is_contained(address.bounds, bound))
    address.bounds.push_back(bound);
}

//===----------------------------------------------------------------------===//
// Swizzling
//===----------------------------------------------------------------------===//

/// Permutes the chunks of the panel row at `position`. It is its own inverse.
static IndexExpr swizzleColumn(SharedType type, const IndexExpr &position,
                               const IndexExpr &column) {
  int64_t chunk = getChunkElements(type),
          chunks = type.getSwizzle().getPanel() / chunk;
  IndexExpr key = position / (lineBytes / chunkBytes / chunks) % chunks;
  return (column / chunk ^ key) * chunk + column % chunk;
}

IndexExpr ingot::tile::getSwizzledOffset(SharedType type,
                                         const IndexExpr &position,
                                         const IndexExpr &column) {
  int64_t panel = type.getSwizzle().getPanel();
  int64_t rows = countIndices(type.getSwizzle().getRows());
  return (column / panel * rows + position) * panel +
         swizzleColumn(type, position, column % panel);
}

SmallVector<IndexExpr, 2>
ingot::tile::getSwizzledCoordinates(SharedType type, const IndexExpr &offset) {
  SwizzleAttr swizzle = type.getSwizzle();
  int64_t rows = countIndices(swizzle.getRows()), panel = swizzle.getPanel();
  IndexExpr position = offset / panel % rows;
  SmallVector<IndexExpr, 2> coordinates(
      2, toCoordinates(swizzle.getRows(), position, 1)[0]);
  coordinates[swizzle.getMinorDim()] =
      offset / (panel * rows) * panel +
      swizzleColumn(type, position, offset % panel);
  return coordinates;
}

//===----------------------------------------------------------------------===//
// Access
//===----------------------------------------------------------------------===//

ElementAddress Access::locate(ArrayRef<IndexExpr> coordinates) const {
  ElementAddress result;
  SmallVector<IndexExpr> inView;
  for (auto [start, coordinate, size] :
       llvm::zip_equal(origin, coordinates, viewSizes)) {
    inView.push_back(start + coordinate);
    require(result, {inView.back(), size});
  }
  for (const Bound &bound : address.bounds)
    require(result, {bound.value.substitute(variables, inView), bound.limit});
  result.offset = address.offset.substitute(variables, inView).recombine();
  return result;
}

SmallVector<IndexExpr> Access::createCoordinates() const {
  return llvm::map_to_vector(tileShape, [&](int64_t size) {
    return IndexExpr(context->createVariable({0, size - 1}));
  });
}

int64_t Access::getVectorWidth(unsigned dim) const {
  for (int64_t width = getChunkElements(root.getType()); width > 1;
       width /= 2) {
    if (tileShape[dim] % width != 0)
      continue;
    const Atom *element = context->createVariable({0, width - 1});
    const Atom *vector =
        context->createVariable({0, tileShape[dim] / width - 1});
    SmallVector<IndexExpr> coordinates = createCoordinates();
    coordinates[dim] = IndexExpr(vector) * width + IndexExpr(element);

    auto isAlignedRun = [&](const IndexExpr &expr) {
      IndexExpr start = expr - IndexExpr(element);
      return !start.dependsOn(element) && start.isMultipleOf(width);
    };
    auto holdsForAllOrNone = [&](const Bound &bound) {
      return !bound.value.dependsOn(element) ||
             (isAlignedRun(bound.value) && bound.limit.isMultipleOf(width));
    };
    ElementAddress located = locate(coordinates);
    if (isAlignedRun(located.offset) &&
        llvm::all_of(located.bounds, holdsForAllOrNone))
      return width;
  }
  return 1;
}

int64_t Access::getTypicalStride(unsigned dim) const {
  SmallVector<IndexExpr> corner(variables.size(), 0), next = corner;
  next[dim] = 1;
  Interval step = (address.offset.substitute(variables, next) -
                   address.offset.substitute(variables, corner))
                      .getRange();
  return std::max(-step.min, step.max);
}

//===----------------------------------------------------------------------===//
// IndexAnalysis
//===----------------------------------------------------------------------===//

static unsigned getLoopDepth(Region *region) {
  unsigned depth = 0;
  for (; region; region = region->getParentRegion())
    depth += isa_and_present<scf::ForOp>(region->getParentOp());
  return depth;
}

/// Returns the range of an op that gives one of two values.
static Interval getRangeOfChoice(Operation *op, Interval a, Interval b) {
  auto [leastMin, greatestMin] = std::minmax(a.min, b.min);
  auto [leastMax, greatestMax] = std::minmax(a.max, b.max);
  return {isa<arith::MaxSIOp>(op) ? greatestMin : leastMin,
          isa<arith::MinSIOp>(op) ? leastMax : greatestMax};
}

IndexExpr IndexAnalysis::getIndex(Value index) {
  if (auto known = indices.find(index); known != indices.end())
    return known->second;
  IndexExpr expr = importIndex(index);
  return indices[index] = expr;
}

SmallVector<IndexExpr> IndexAnalysis::getIndices(ValueRange indices) {
  return llvm::map_to_vector(indices,
                             [&](Value index) { return getIndex(index); });
}

IndexExpr IndexAnalysis::importIndex(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  if (scf::ForOp loop = scf::getForInductionVarOwner(index))
    return getIndex(loop.getLowerBound()) +
           IndexExpr(getCounter(loop)) * getIndex(loop.getStep());

  Operation *op = index.getDefiningOp();
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return IndexExpr::evaluate(apply.getAffineMap().getResult(0),
                               getIndices(apply.getDimOperands()),
                               getIndices(apply.getSymbolOperands()));
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)) {
    IndexExpr lhs = getIndex(op->getOperand(0));
    IndexExpr rhs = getIndex(op->getOperand(1));
    return isa<arith::AddIOp>(op)   ? lhs + rhs
           : isa<arith::SubIOp>(op) ? lhs - rhs
                                    : lhs * rhs;
  }

  Interval range = {INT64_MIN / 4, INT64_MAX / 4};
  if (isa_and_present<gpu::BlockIdOp, gpu::GridDimOp>(op)) {
    auto bound = op->getAttrOfType<IntegerAttr>("upper_bound");
    int64_t count = bound ? bound.getInt() : INT32_MAX;
    range =
        isa<gpu::BlockIdOp>(op) ? Interval{0, count - 1} : Interval{1, count};
  } else if (isa_and_present<LoadIndexOp>(op)) {
    range = {0, INT32_MAX};
  } else if (isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(
                 op)) {
    range = getRangeOfChoice(
        op, getIndex(op->getOperand(op->getNumOperands() - 2)).getRange(),
        getIndex(op->getOperands().back()).getRange());
  } else if (!op && index.getParentBlock() == &kernel.front()) {
    auto declared = kernel.getArgAttrOfType<DenseI64ArrayAttr>(
        cast<BlockArgument>(index).getArgNumber(), rangeAttrName);
    range =
        declared ? Interval{declared[0], declared[1]} : Interval{0, INT32_MAX};
  }
  if (range.min == range.max)
    return range.min;
  const Atom *variable =
      context.createVariable(range, getLoopDepth(index.getParentRegion()));
  values[variable] = index;
  return IndexExpr(variable);
}

IndexExpr IndexAnalysis::getTripCount(scf::ForOp loop) {
  IndexExpr step = getIndex(loop.getStep());
  return (getIndex(loop.getUpperBound()) - getIndex(loop.getLowerBound()) +
          step - 1) /
         step;
}

const Atom *IndexAnalysis::getCounter(scf::ForOp loop) {
  if (const Atom *known = counters.lookup(loop))
    return known;
  int64_t last = std::max<int64_t>(getTripCount(loop).getRange().max - 1, 0);
  return counters[loop] =
             context.createVariable({0, last}, getLoopDepth(&loop.getRegion()));
}

SmallVector<IndexExpr> IndexAnalysis::getSizes(Value memory) {
  auto view = dyn_cast<ViewType>(memory.getType());
  if (!view || !view.getSizes())
    return llvm::to_vector_of<IndexExpr>(
        cast<ShapedType>(memory.getType()).getShape());
  Operation *op = memory.getDefiningOp();
  SmallVector<IndexExpr> symbols;
  for (Value operand :
       op ? ValueRange(op->getOperands()) : kernel.getArguments())
    if (operand.getType().isIndex())
      symbols.push_back(getIndex(operand));
  // Symbols that the kernel lacks are reported when its launch is planned.
  symbols.resize(view.getSizes().getValue().getNumSymbols());
  return llvm::map_to_vector(
      view.getSizes().getValue().getResults(),
      [&](AffineExpr size) { return IndexExpr::evaluate(size, {}, symbols); });
}

Access IndexAnalysis::getAccess(Value memory, ValueRange origin,
                                ArrayRef<int64_t> tileShape) {
  Access access;
  access.context = &context;
  access.root = getRootMemory(memory);
  access.tileShape.assign(tileShape);
  access.origin = getIndices(origin);
  access.origin.resize(tileShape.size());
  access.viewSizes = getSizes(memory);

  access.rootElements = llvm::product_of(getSizes(access.root), IndexExpr(1));

  // Simplifying on whole coordinates first finds the dimensions that merge.
  SmallVector<IndexExpr> coordinates;
  for (const IndexExpr &size : access.viewSizes) {
    int64_t last = std::max<int64_t>(size.getRange().max - 1, 0);
    access.variables.push_back(context.createVariable({0, last}));
    coordinates.emplace_back(access.variables.back());
  }
  while (auto view = memory.getDefiningOp<ViewOp>()) {
    memory = view.getSource();
    SmallVector<IndexExpr> symbols = getIndices(view.getSymbols());
    coordinates =
        llvm::map_to_vector(view.getMap().getResults(), [&](AffineExpr expr) {
          return IndexExpr::evaluate(expr, coordinates, symbols).recombine();
        });
    for (auto [coordinate, size] :
         llvm::zip_equal(coordinates, getSizes(memory)))
      require(access.address, {coordinate, size});
  }

  IndexExpr offset;
  auto shared = dyn_cast<SharedType>(memory.getType());
  if (shared && shared.getSwizzle()) {
    unsigned minor = shared.getSwizzle().getMinorDim();
    IndexExpr position = toIndex<IndexExpr>(shared.getSwizzle().getRows(),
                                            coordinates[1 - minor]);
    offset =
        getSwizzledOffset(shared, position.recombine(), coordinates[minor]);
  } else {
    for (auto [coordinate, size] :
         llvm::zip_equal(coordinates, getSizes(memory)))
      offset = offset * size + coordinate;
  }
  access.address.offset = offset.recombine() + getSlotOffset(memory);
  return access;
}

IndexExpr IndexAnalysis::getSlotOffset(Value memory) {
  auto slot = memory.getDefiningOp<SlotOp>();
  if (!slot)
    return 0;
  return getIndex(slot.getIndex()) % slot.getRing().getType().getDimSize(0) *
         slot.getType().getNumElements();
}
