//===- InsertBarriers.cpp - Orders accesses to shared memory --------------===//

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot::tile {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "ingot/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace ingot::tile

using namespace mlir;
using namespace ingot::tile;

/// The op that claimed some shared memory, and whether the access writes it.
using SharedAccess = std::pair<Operation *, unsigned>;

/// The accesses that some wave may have made since the last barrier.
using PendingAccesses = llvm::SmallSetVector<SharedAccess, 8>;

static SmallVector<SharedAccess> getSharedAccesses(Operation *op) {
  // Claiming space counts as writing all of it.
  if (getSharedBytes(op) > 0)
    return {{op, true}};
  SmallVector<SharedAccess> accesses;
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects)
    if (effect.getValue())
      if (Value root = getRootMemory(effect.getValue());
          isa<SharedType>(root.getType()))
        accesses.push_back({root.getDefiningOp(),
                            isa<MemoryEffects::Write>(effect.getEffect())});
  return accesses;
}

static bool overlap(Operation *a, Operation *b) {
  std::optional<int64_t> first = getSharedOffset(a),
                         second = getSharedOffset(b);
  if (!first || !second)
    return a == b;
  return *first < *second + getSharedBytes(b) &&
         *second < *first + getSharedBytes(a);
}

static bool conflict(Operation *op, SharedAccess access, SharedAccess earlier) {
  bool withinRing = access.first == earlier.first && !isa<RingOp>(op) &&
                    isa<RingOp>(access.first);
  return (access.second || earlier.second) && !withinRing &&
         overlap(access.first, earlier.first);
}

static void insertBarriers(Block &block, PendingAccesses &pending) {
  for (Operation &op : block) {
    if (isa<BarrierOp, AwaitInboxOp>(op))
      pending.clear();

    // Any region may be skipped, and a loop's runs again after itself.
    for (int visit = isa<scf::ForOp>(op) ? 2 : 1; visit > 0; --visit) {
      for (Region &region : op.getRegions()) {
        for (Block &inner : region) {
          PendingAccesses after = pending;
          insertBarriers(inner, after);
          pending.insert_range(after);
        }
      }
    }

    SmallVector<SharedAccess> accesses = getSharedAccesses(&op);
    for (SharedAccess access : accesses) {
      if (llvm::any_of(pending, [&](SharedAccess earlier) {
            return conflict(&op, access, earlier);
          })) {
        OpBuilder builder(&op);
        BarrierOp::create(builder, op.getLoc());
        pending.clear();
      }
    }
    pending.insert_range(accesses);
  }
}

namespace {
struct InsertBarriersPass
    : ingot::tile::impl::InsertBarriersPassBase<InsertBarriersPass> {
  void runOnOperation() override {
    PendingAccesses pending;
    insertBarriers(getOperation().front(), pending);
  }
};
} // namespace
