//===- PreviousLaunch.cpp - Makes use of the launch before a kernel -------===//

#include "KernelBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace ingot;

void KernelBuilder::awaitPreviousAfterReading(ValueRange tensors) {
  // A kernel lets the next one start only after its own wait, so all launches
  // but the last have ended.
  auto previous = dyn_cast_if_present<tile::LaunchOp>(region->getPrevNode());
  if (previous && previous.getPrepare() == region.getPrepare() &&
      llvm::none_of(tensors, [&](Value tensor) {
        return tensor.getDefiningOp() == previous;
      }))
    tile::AwaitPreviousOp::create(*this);
}

static bool isInvariant(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return cast<func::FuncOp>(argument.getOwner()->getParentOp())
               .getArgAttr(argument.getArgNumber(),
                           IngotDialect::immutableAttrName) != nullptr;
  auto launch = tensor.getDefiningOp<tile::LaunchOp>();
  return launch ? launch.getPrepare()
                : tensor.getDefiningOp<ConstantOp>() != nullptr;
}

/// While they wait for the previous launch, the first workgroups each bring a
/// part of the weights into the cache.
void KernelBuilder::prefetchWeights() {
  constexpr int64_t stepBytes = 64, leastBytes = 4096, maxPerThread = 8;
  if (!chip.startsKernelsEarly || region.getPrepare() ||
      !kernel.getOps<tile::AwaitPreviousOp>().empty())
    return;
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel.front());
  int64_t parts = std::min(getTypicalSize(workgroups), chip.computeUnits);
  int64_t threads = tile::getWaveCount(kernel) * chip.waveSize;
  scf::IfOp isFirst;
  AffineExpr part;
  for (Value input : inputs) {
    auto type = cast<RankedTensorType>(input.getType());
    if (!isInvariant(input) || !type.hasStaticShape() ||
        getView(input).use_empty())
      continue;
    int64_t elementBytes = tile::getElementBytes(type);
    int64_t bytes = type.getNumElements() * elementBytes;
    if (bytes < leastBytes)
      continue;
    if (!isFirst) {
      Value id = gpu::BlockIdOp::create(*this, gpu::Dimension::x);
      part = addSymbol(id);
      isFirst = scf::IfOp::create(
          *this,
          arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, id,
                                arith::ConstantIndexOp::create(*this, parts)));
      tile::AwaitPreviousOp::create(*this);
      setInsertionPoint(isFirst.thenYield());
    }
    int64_t steps = bytes / stepBytes;
    int64_t length = std::min<int64_t>(
        llvm::alignTo(llvm::divideCeil(steps, parts), threads),
        maxPerThread * threads);
    AffineExpr element = (part * length + getAffineDimExpr(0)) % steps *
                         (stepBytes / elementBytes);
    Frame frame = getCorner(getAffineConstantExpr(length), length);
    tile::PrefetchOp::create(
        *this,
        createView(getView(input),
                   getMap(1, splitIndex(element, getShapeOf(input))),
                   frame.sizes),
        frame.origin, createSplat(getF32FloatAttr(0), length));
  }
}

AffineExpr KernelBuilder::orderForCache(AffineExpr index, AffineExpr count) {
  // Only a grid of several rounds has an order.
  if (getTypicalSize(count) <= 1 ||
      getTypicalSize(workgroups) <= chip.computeUnits)
    return index;
  for (Operation *op = region->getPrevNode(); op; op = op->getPrevNode()) {
    if (auto previous = dyn_cast<tile::LaunchOp>(op);
        previous && !previous.getPrepare()) {
      runsBackwards = !previous.getBackwards();
      break;
    }
  }
  return runsBackwards ? count - 1 - index : index;
}
