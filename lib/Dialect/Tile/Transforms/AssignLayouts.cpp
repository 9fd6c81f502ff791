//===- AssignLayouts.cpp - Distributes tiles over threads -----------------===//

#include "ingot/Dialect/Tile/Analysis/Access.h"
#include "ingot/Dialect/Tile/Analysis/DotLayout.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"

#include <numeric>

namespace ingot::tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "ingot/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace ingot::tile

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

namespace {

/// Tiles that must share a layout, and what the choice depends on.
struct Group {
  SmallVector<Value> tiles;
  SmallVector<ContractOp> contractions;
  /// The operands of `tile.dot` among the tiles.
  SmallVector<OpOperand *> dotOperands;
  /// Stores come first, since they suffer most from a poor layout.
  SmallVector<Access, 1> globalAccesses;
  /// The stages and rings that the tiles are written to.
  SmallVector<Value> sharedTargets;

  RankedTensorType getType() const {
    return cast<RankedTensorType>(tiles.front().getType());
  }
};

class LayoutAssigner {
public:
  LayoutAssigner(gpu::GPUFuncOp kernel, const Chip &chip)
      : kernel(kernel), chip(chip), indices(kernel) {}

  LogicalResult run();

private:
  void findGroups();
  FailureOr<LayoutAttr> chooseMatrixLayout(const Group &group);
  LayoutAttr chooseCoalescedLayout(const Group &group);
  SwizzleAttr swizzleOperand(Value operand, ArrayRef<Digit> rows,
                             int64_t rowsRead);

  gpu::GPUFuncOp kernel;
  const Chip &chip;
  IndexAnalysis indices;
  llvm::MapVector<Value, Group> groups;
  /// How many operands of contractions each stage or ring is.
  DenseMap<Value, int> operandUses;
  /// The rings whose copies run along the rows.
  DenseSet<Value> transposed;
};

} // namespace

void LayoutAssigner::findGroups() {
  llvm::EquivalenceClasses<Value> classes;
  SmallVector<Value> tiles;
  auto unite = [&](ValueRange values) {
    auto members = llvm::make_filter_range(
        values, [](Value value) { return isTile(value.getType()); });
    for (Value value : members) {
      if (!classes.contains(value))
        tiles.push_back(value);
      classes.unionSets(*members.begin(), value);
    }
  };
  DenseMap<Value, Value> firstParked;
  kernel.walk([&](Operation *op) {
    if (auto dot = dyn_cast<DotOp>(op)) {
      unite({dot.getAccumulator(), dot});
    } else if (isa<ParkOp, UnparkOp>(op)) {
      Value tile = isa<ParkOp>(op) ? op->getOperand(0) : op->getResult(0);
      Value ring = getRootMemory(op->getOperands().back());
      unite({firstParked.try_emplace(ring, tile).first->second, tile});
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      for (auto [init, carried, yielded, result] :
           llvm::zip_equal(loop.getInits(), loop.getRegionIterArgs(),
                           loop.getYieldedValues(), loop.getResults()))
        unite({init, carried, yielded, result});
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      for (OpResult result : branch.getResults())
        unite({result, branch.thenYield().getOperand(result.getResultNumber()),
               branch.elseYield().getOperand(result.getResultNumber())});
    } else if (!isa<scf::YieldOp>(op)) {
      unite(llvm::to_vector(
          llvm::concat<Value>(op->getOperands(), op->getResults())));
    }
  });

  auto getGroup = [&](Value tile) -> Group & {
    return groups[classes.getOrInsertLeaderValue(tile)];
  };
  for (Value tile : tiles)
    getGroup(tile).tiles.push_back(tile);
  auto addAccess = [&](Value tile, Value memory, ValueRange origin) {
    Group &group = getGroup(tile);
    Access access =
        indices.getAccess(memory, origin, group.getType().getShape());
    if (!access.isShared())
      group.globalAccesses.push_back(access);
    return access;
  };
  kernel.walk([&](StoreOp op) {
    Access access = addAccess(op.getTile(), op.getTarget(), op.getOrigin());
    if (access.isShared())
      getGroup(op.getTile()).sharedTargets.push_back(access.getRoot());
  });
  kernel.walk(
      [&](LoadOp op) { addAccess(op, op.getSource(), op.getOrigin()); });
  kernel.walk(
      [&](StageOp op) { getGroup(op.getTile()).sharedTargets.push_back(op); });
  kernel.walk([&](CopyAsyncOp op) {
    Access access = indices.getAccess(op.getSource(), op.getOrigin(),
                                      op.getTarget().getType().getShape());
    if (findAsyncCopyDim(access, chip) == 0u)
      transposed.insert(getRootMemory(op.getTarget()));
  });
  kernel.walk([&](DotOp op) {
    for (OpOperand &operand : op->getOpOperands())
      getGroup(operand.get()).dotOperands.push_back(&operand);
  });
  kernel.walk([&](ContractOp op) {
    getGroup(op).contractions.push_back(op);
    ++operandUses[getRootMemory(op.getLhs())];
    ++operandUses[getRootMemory(op.getRhs())];
  });
}

/// Gives the memory behind `operand` a swizzle, unless it has one.
SwizzleAttr LayoutAssigner::swizzleOperand(Value operand, ArrayRef<Digit> rows,
                                           int64_t rowsRead) {
  Value root = getRootMemory(operand);
  auto type = cast<SharedType>(root.getType());
  if (type.getSwizzle())
    return type.getSwizzle();
  SwizzleAttr swizzle = transposed.contains(root)
                            ? getTransposedSwizzle(type, rowsRead)
                            : getOperandSwizzle(type, rows);
  root.setType(SharedType::get(type.getContext(), type.getShape(),
                               type.getElementType(), swizzle));
  for (Operation *user : root.getUsers())
    if (isa<SlotOp>(user))
      user->getResult(0).setType(getSlotType(root.getType()));
  return swizzle;
}

FailureOr<LayoutAttr> LayoutAssigner::chooseMatrixLayout(const Group &group) {
  int64_t run = 1;
  for (const Access &access : group.globalAccesses)
    run = std::max(run, access.getVectorWidth(1));
  for (Value target : group.sharedTargets)
    run = std::max(run, getChunkElements(target.getType()));
  // An operand that others use too cannot be reordered to suit this group.
  for (ContractOp op : group.contractions)
    if (operandUses[getRootMemory(op.getRhs())] > 1)
      run = 1;

  LayoutAttr common;
  for (ContractOp op : group.contractions) {
    FailureOr<MatrixPlan> plan = MatrixPlan::get(op, chip);
    if (failed(plan))
      return failure();
    auto [lhsRead, rhsRead] = plan->getRowsRead();
    SwizzleAttr lhs = swizzleOperand(
        op.getLhs(), Digit{0, op.getLhs().getType().getDimSize(0), 1}, lhsRead);
    SwizzleAttr rhs =
        swizzleOperand(op.getRhs(), plan->getColumnOrder(run), rhsRead);
    LayoutAttr layout = plan->getResultLayout(lhs, rhs);
    if (!layout || (common && layout != common))
      return op.emitOpError("result meets a tile of another layout; pass one "
                            "of them through tile.stage");
    common = layout;
  }

  // Each thread writes a column of short pieces, which would meet in one bank.
  for (Value target : group.sharedTargets)
    if (!operandUses.contains(target) && target.getDefiningOp<StageOp>() &&
        group.getType().getDimSize(1) % getChunkElements(target.getType()) == 0)
      swizzleOperand(target, Digit{0, group.getType().getDimSize(0), 1}, 0);
  return common;
}

/// Returns the dimensions of a tile from the closest in memory to the farthest.
static SmallVector<unsigned> getMemoryOrder(const Access *access,
                                            unsigned rank) {
  auto order = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
  if (access)
    std::ranges::sort(order, {}, [&](unsigned dim) {
      // Wrapping around puts broadcast dimensions last.
      return std::pair(uint64_t(access->getTypicalStride(dim) - 1), rank - dim);
    });
  return order;
}

LayoutAttr LayoutAssigner::chooseCoalescedLayout(const Group &group) {
  RankedTensorType type = group.getType();
  unsigned rank = type.getRank(), last = rank - 1;
  int64_t waves = getWaveCount(kernel);
  // No run may be so long that threads go idle.
  int64_t budget = llvm::bit_floor(
      std::max<uint64_t>(type.getNumElements() / (waves * chip.waveSize), 1));

  // Follow the access that touches the most memory: the least broadcast one.
  auto countMovingDims = [&](const Access &access) {
    return llvm::count_if(llvm::seq(rank), [&](unsigned dim) {
      return access.getTypicalStride(dim) != 0;
    });
  };
  const Access *access = group.globalAccesses.empty()
                             ? nullptr
                             : &*std::ranges::max_element(group.globalAccesses,
                                                          {}, countMovingDims);
  SmallVector<unsigned> order = getMemoryOrder(access, rank);
  int64_t width = access ? 1 : getChunkElements(type);
  for (const Access &other : group.globalAccesses)
    width = std::max(width, other.getVectorWidth(order.front()));

  DigitAllocator allocator(type.getShape());
  Digits registers, lanes, waveDigits;
  int64_t lanesLeft = chip.waveSize;
  const Value *operand = llvm::find_if(group.sharedTargets, [&](Value target) {
    return operandUses.contains(target);
  });
  if (access && rank == 2 && operand != group.sharedTargets.end() &&
      (order.front() != last || width == 1)) {
    // A matrix operand that cannot be loaded in chunks of a row. If its rows
    // lie close together, each thread gathers whole chunks instead.
    constexpr int64_t sectorBytes = 32;
    if (access->getTypicalStride(0) * getElementBytes(type) <= sectorBytes) {
      int64_t chunk = getChunkElements(operand->getType());
      // Threads that the rows leave no factor of two for would hold copies.
      int64_t twos = type.getNumElements() & -type.getNumElements();
      int64_t room =
          std::min(budget, twos / std::gcd(twos, waves * chip.waveSize));
      int64_t rows = std::min(width, std::max<int64_t>(room / chunk, 1));
      budget /= allocator.take(registers, 0, rows);
      allocator.take(registers, last, std::min(chunk, budget));
      // Rows a power of two apart would be written to the same banks.
      order = rows > 1 ? SmallVector{last, 0u} : SmallVector{0u, last};
      width = 1;
    }
  }
  budget /= allocator.take(registers, order.front(), std::min(width, budget));
  for (const Access &other : group.globalAccesses) {
    unsigned across = getMemoryOrder(&other, rank).front();
    if (rank != 2 || countMovingDims(other) != 2 || across == order.front() ||
        !group.sharedTargets.empty())
      continue;
    // A transposition. Each thread turns a block over in its registers, and the
    // lanes form a block too, so that both sides move whole sectors.
    allocator.take(registers, across,
                   std::min(other.getVectorWidth(across), budget));

    int64_t lanesInLine =
        lineBytes / (width * getElementBytes(access->getRoot().getType()));
    lanesLeft /=
        allocator.take(lanes, order.front(),
                       std::clamp<int64_t>(lanesInLine, 8, chip.waveSize / 2));
    order = {across, order.front()};
    break;
  }
  allocator.spread(lanes, order, lanesLeft);
  allocator.spread(waveDigits, order, waves);
  allocator.takeRest(registers, order);
  return LayoutAttr::get(kernel.getContext(), registers, lanes, waveDigits);
}

/// A tile that costs nothing to make must not tie two contractions to one
/// layout, so each of its uses gets its own.
static void separateFreeTiles(gpu::GPUFuncOp kernel) {
  int contractions = 0;
  SmallVector<Operation *> free;
  kernel.walk([&](Operation *op) {
    contractions += isa<ContractOp>(op);
    if (isa<SplatOp, InBoundsOp, IotaOp>(op))
      free.push_back(op);
  });
  if (contractions < 2)
    return;
  for (Operation *op : free)
    while (!op->use_empty() && !op->hasOneUse())
      op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
}

LogicalResult LayoutAssigner::run() {
  separateFreeTiles(kernel);
  findGroups();
  for (Group &group : llvm::make_second_range(groups)) {
    LayoutAttr layout;
    if (!group.contractions.empty()) {
      FailureOr<LayoutAttr> required = chooseMatrixLayout(group);
      if (failed(required))
        return failure();
      layout = *required;
    }
    for (OpOperand *operand : group.dotOperands) {
      FailureOr<DotPlan> plan =
          DotPlan::get(cast<DotOp>(operand->getOwner()), chip);
      if (failed(plan))
        return failure();
      LayoutAttr required = plan->getLayout(*operand);
      if (layout && layout != required)
        return operand->getOwner()->emitOpError(
            "operand meets a tile of another layout");
      layout = required;
    }
    for (Value tile : group.tiles) {
      LayoutAttr written = getLayout(tile);
      if (written && layout && written != layout)
        return emitError(tile.getLoc()) << "tile must have layout " << layout;
      layout = layout ? layout : written;
    }
    if (!layout)
      layout = chooseCoalescedLayout(group);
    for (Value tile : group.tiles)
      tile.setType(
          cast<RankedTensorType>(tile.getType()).cloneWithEncoding(layout));
  }
  return success();
}

namespace {
struct AssignLayoutsPass
    : tile::impl::AssignLayoutsPassBase<AssignLayoutsPass> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *chip = lookupChip(chipName, getOperation());
    if (!chip || failed(verifyTileProgram(getOperation())) ||
        failed(LayoutAssigner(getOperation(), *chip).run()))
      signalPassFailure();
  }
};
} // namespace
