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
  Operation *op;
  /// The op in the buffer's own block that holds its last use.
  Operation *lastUse;
  /// Its place among the kernel's buffers.
  size_t number;
  int64_t bytes, alignment, offset = 0;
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

static SmallVector<Buffer> findBuffers(gpu::GPUFuncOp kernel) {
  SmallVector<Buffer> buffers;
  kernel.walk([&](Operation *op) {
    int64_t bytes = getSharedBytes(op);
    if (bytes == 0)
      return;
    auto type = dyn_cast<SharedType>(op->getResult(0).getType());
    buffers.push_back(
        {op, type ? findLastUse(op->getResult(0), op) : op, buffers.size(),
         bytes, type && type.getSwizzle() ? swizzleAlignment : chunkBytes});
  });
  return buffers;
}

static bool liveTogether(const Buffer &first, const Buffer &second) {
  if (first.number > second.number)
    return liveTogether(second, first);
  Operation *ancestor =
      first.lastUse->getBlock()->findAncestorOpInBlock(*second.op);
  return ancestor && !first.lastUse->isBeforeInBlock(ancestor);
}

/// Gives each buffer in turn the lowest offset that is free for its lifetime,
/// and returns the bytes that they take.
static int64_t place(MutableArrayRef<Buffer> buffers) {
  SmallVector<const Buffer *> placed; // Ordered by offset.
  int64_t total = 0;
  for (Buffer &buffer : buffers) {
    buffer.offset = 0;
    for (const Buffer *other : placed)
      if (buffer.offset + buffer.bytes > other->offset &&
          liveTogether(buffer, *other))
        buffer.offset = std::max<int64_t>(
            buffer.offset,
            llvm::alignTo(other->offset + other->bytes, buffer.alignment));
    placed.insert(
        std::ranges::upper_bound(placed, buffer.offset, {}, &Buffer::offset),
        &buffer);
    total = std::max(total, buffer.offset + buffer.bytes);
  }
  return total;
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

    SmallVector<Buffer> buffers = findBuffers(kernel);
    int64_t total = place(buffers);
    // In program order, a buffer may be too large for the gaps that dead ones
    // have left.
    if (total > chip->workgroupSharedBytes) {
      std::ranges::sort(buffers, {}, [](const Buffer &buffer) {
        return std::pair(-buffer.bytes, buffer.number);
      });
      total = std::min(total, place(buffers));
    }
    if (total > chip->workgroupSharedBytes) {
      emitError(kernel.getLoc())
          << "the kernel needs " << total << " bytes of shared memory, but "
          << chip->name << " has " << chip->workgroupSharedBytes;
      return signalPassFailure();
    }
    Builder builder(kernel);
    for (const Buffer &buffer : buffers)
      buffer.op->setAttr("offset", builder.getI64IntegerAttr(buffer.offset));
    TileDialect::SharedBytesAttrHelper(&getContext())
        .setAttr(kernel, builder.getI64IntegerAttr(total));
  }
};
} // namespace
