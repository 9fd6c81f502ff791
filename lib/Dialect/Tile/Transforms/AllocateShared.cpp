//===- AllocateShared.cpp - Places tiles in shared memory -----------------===//

#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "ingot/Target/Chip.h"

namespace ingot::tile {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "ingot/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace ingot::tile

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

namespace {
struct Buffer {
  int64_t begin, end;
  /// The op in the buffer's own block that holds its last use.
  Operation *lastUse;
};
} // namespace

static Operation *findLastUse(Value memory, Operation *last) {
  for (Operation *user : memory.getUsers()) {
    Operation *use = last->getBlock()->findAncestorOpInBlock(*user);
    if (last->isBeforeInBlock(use))
      last = use;
    // An asynchronous contraction reads until the wait that follows its loop.
    if (auto contract = dyn_cast<ContractOp>(user);
        contract && contract.getAsync())
      for (auto await : last->getBlock()->getOps<AwaitContractOp>())
        if (await.getPending() == 0 && use->isBeforeInBlock(await)) {
          last = last->isBeforeInBlock(await) ? await : last;
          break;
        }
    if (isa<ViewOp, SlotOp>(user))
      last = findLastUse(user->getResult(0), last);
  }
  return last;
}

static bool isLiveAt(const Buffer &buffer, Operation *op) {
  Operation *ancestor = buffer.lastUse->getBlock()->findAncestorOpInBlock(*op);
  return ancestor && !buffer.lastUse->isBeforeInBlock(ancestor);
}

namespace {
struct AllocateSharedPass
    : tile::impl::AllocateSharedPassBase<AllocateSharedPass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUFuncOp kernel = getOperation();
    const Chip *chip = lookupChip(chipName, kernel);
    if (!chip)
      return signalPassFailure();

    Builder builder(kernel);
    SmallVector<Buffer> live; // Ordered by offset.
    int64_t total = 0;
    kernel.walk([&](Operation *op) {
      int64_t bytes = getSharedBytes(op), offset = 0;
      if (bytes == 0)
        return;
      llvm::erase_if(live,
                     [&](Buffer buffer) { return !isLiveAt(buffer, op); });
      auto type = dyn_cast<SharedType>(op->getResult(0).getType());
      auto *next = live.begin();
      for (; next != live.end() && offset + bytes > next->begin; ++next)
        offset = llvm::alignTo(next->end, type && type.getSwizzle()
                                              ? swizzleAlignment
                                              : chunkBytes);
      live.insert(next, {offset, offset + bytes,
                         type ? findLastUse(op->getResult(0), op) : op});
      op->setAttr("offset", builder.getI64IntegerAttr(offset));
      total = std::max(total, offset + bytes);
    });

    if (total > chip->workgroupSharedBytes) {
      emitError(kernel.getLoc())
          << "the kernel needs " << total << " bytes of shared memory, but "
          << chip->name << " has " << chip->workgroupSharedBytes;
      return signalPassFailure();
    }
    TileDialect::SharedBytesAttrHelper(&getContext())
        .setAttr(kernel, builder.getI64IntegerAttr(total));
  }
};
} // namespace
