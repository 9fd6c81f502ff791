//===- Pipeline.cpp - Fetches staged tiles ahead of their use -------------===//

#include "ingot/Dialect/Tile/Analysis/Access.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "ingot/Dialect/Tile/Transforms/Passes.h"
#include "ingot/Dialect/Tile/Transforms/PipelineDepth.h"
#include "ingot/Target/Chip.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

namespace ingot::tile {
#define GEN_PASS_DEF_PIPELINEPASS
#include "ingot/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace ingot::tile

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

namespace {

/// The successive values of a staged tile that can be fetched ahead.
struct Stream {
  StageOp stage;
  /// The ops in the loop that compute the tile, in order.
  SmallVector<Operation *> producers;
  bool isCopied = false;
  Value ring;
};

/// An iteration, counted from the first one or from the running one.
struct Iteration {
  Value from;
  int64_t ahead;
};

class LoopPipeliner {
public:
  LoopPipeliner(scf::ForOp loop, const Chip &chip, int64_t stages)
      : loop(loop), chip(chip), stages(stages), rewriter(loop),
        indices(loop->getParentOfType<gpu::GPUFuncOp>()), loc(loop.getLoc()) {}

  void run();

private:
  std::optional<Stream> analyze(StageOp stage);
  bool canCopyAsync(StageOp stage);
  ContractOp findAsyncContraction();

  Value apply(AffineExpr expr, Iteration iteration);
  Value getInductionValue(Iteration iteration);
  Value getSlot(const Stream &stream, Iteration iteration);
  IRMapping cloneProducers(const Stream &stream, Iteration iteration,
                           IRMapping mapping = {});

  /// Runs `buildThen` if the loop has `iteration`, and otherwise `buildElse`.
  using ValuesBuilder = function_ref<SmallVector<Value>()>;
  SmallVector<Value> ifReached(
      Iteration iteration, ValuesBuilder buildThen,
      ValuesBuilder buildElse = [] { return SmallVector<Value>(); });

  void startCopies(Iteration iteration);
  void awaitCopies(const PipelineDepth &depth);
  SmallVector<Value> loadRegisters(Iteration iteration);
  void storeRegisters(Iteration iteration, ValueRange loaded);

  scf::ForOp loop;
  const Chip &chip;
  int64_t stages;
  IRRewriter rewriter;
  IndexAnalysis indices;
  Location loc;
  SmallVector<Stream> copied, viaRegisters;
};

} // namespace

/// Returns whether `memory` is a kernel argument that nothing writes.
static bool isKernelInput(Value memory) {
  auto root = dyn_cast<BlockArgument>(getRootMemory(memory));
  auto findWrite = [&](StoreOp store) {
    return getRootMemory(store.getTarget()) == root ? WalkResult::interrupt()
                                                    : WalkResult::advance();
  };
  return root && !root.getOwner()->walk(findWrite).wasInterrupted();
}

std::optional<Stream> LoopPipeliner::analyze(StageOp stage) {
  Block *body = loop.getBody();
  BackwardSliceOptions options(
      [&](Operation *op) { return op->getBlock() == body; });
  options.omitBlockArguments = true;
  options.omitUsesFromAbove = false;
  SetVector<Operation *> slice;
  if (failed(getBackwardSlice(stage.getOperation(), &slice, options)) ||
      slice.empty())
    return std::nullopt;

  for (Operation *op : slice) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? !isKernelInput(load.getSource()) : !isPure(op))
      return std::nullopt;
  }
  auto isUsedByProducer = [&](Value carried) {
    return llvm::any_of(carried.getUsers(), [&](Operation *user) {
      return slice.contains(body->findAncestorOpInBlock(*user));
    });
  };
  if (llvm::any_of(loop.getRegionIterArgs(), isUsedByProducer))
    return std::nullopt;
  return Stream{stage, slice.takeVector(), canCopyAsync(stage)};
}

bool LoopPipeliner::canCopyAsync(StageOp stage) {
  auto load = stage.getTile().getDefiningOp<LoadOp>();
  if (!load || stages == 1 || stage->use_empty() ||
      !llvm::all_of(stage->getUsers(), llvm::IsaPred<ContractOp>))
    return false;
  RankedTensorType type = load.getType();
  Access access =
      indices.getAccess(load.getSource(), load.getOrigin(), type.getShape());
  return findAsyncCopyDim(access, chip).has_value();
}

/// Returns the loop's contraction if nothing in the loop needs it to finish.
ContractOp LoopPipeliner::findAsyncContraction() {
  SmallVector<ContractOp> all;
  loop.walk([&](ContractOp op) { all.push_back(op); });
  if (all.size() != 1 || stages == 1)
    return nullptr;
  ContractOp op = all.front();
  const MatrixInstruction *instruction =
      chip.getInstruction(op.getFactorType());
  auto carried = dyn_cast<BlockArgument>(op.getAccumulator());
  OpOperand *yielded =
      carried ? loop.getTiedLoopYieldedValue(carried) : nullptr;
  if (!instruction || !instruction->isAsync() || !yielded ||
      yielded->get() != op || !carried.hasOneUse() || !op->hasOneUse())
    return nullptr;
  auto outlivesIteration = [&](Value operand) {
    return loop.isDefinedOutsideOfLoop(operand) ||
           llvm::any_of(llvm::concat<Stream>(copied, viaRegisters),
                        [&](Stream &stream) {
                          return operand == stream.stage.getResult();
                        });
  };
  return outlivesIteration(op.getLhs()) && outlivesIteration(op.getRhs())
             ? op
             : nullptr;
}

/// Evaluates `expr`, in which d0 is the iteration's starting point, s0 the
/// loop's lower bound and s1 its step.
Value LoopPipeliner::apply(AffineExpr expr, Iteration iteration) {
  OpFoldResult result = affine::makeComposedFoldedAffineApply(
      rewriter, loc, AffineMap::get(1, 2, expr),
      getAsOpFoldResult(
          {iteration.from, loop.getLowerBound(), loop.getStep()}));
  return getValueOrCreateConstantIndexOp(rewriter, loc, result);
}

Value LoopPipeliner::getInductionValue(Iteration iteration) {
  return apply(rewriter.getAffineDimExpr(0) +
                   rewriter.getAffineSymbolExpr(1) * iteration.ahead,
               iteration);
}

Value LoopPipeliner::getSlot(const Stream &stream, Iteration iteration) {
  AffineExpr count =
      (rewriter.getAffineDimExpr(0) - rewriter.getAffineSymbolExpr(0))
          .floorDiv(rewriter.getAffineSymbolExpr(1));
  return SlotOp::create(rewriter, loc, stream.ring,
                        apply(count + iteration.ahead, iteration));
}

/// Recomputes the stream's tile for `iteration`, except what `mapping` holds.
IRMapping LoopPipeliner::cloneProducers(const Stream &stream,
                                        Iteration iteration,
                                        IRMapping mapping) {
  mapping.map(loop.getInductionVar(), getInductionValue(iteration));
  for (Operation *op : stream.producers)
    if (!mapping.contains(op->getResult(0)))
      rewriter.clone(*op, mapping);
  return mapping;
}

SmallVector<Value> LoopPipeliner::ifReached(Iteration iteration,
                                            ValuesBuilder buildThen,
                                            ValuesBuilder buildElse) {
  Value isReached =
      arith::CmpIOp::create(rewriter, loc, arith::CmpIPredicate::slt,
                            getInductionValue(iteration), loop.getUpperBound());
  auto yieldFrom = [](ValuesBuilder build) {
    return [build](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, build());
    };
  };
  return scf::IfOp::create(rewriter, loc, isReached, yieldFrom(buildThen),
                           yieldFrom(buildElse))
      .getResults();
}

void LoopPipeliner::startCopies(Iteration iteration) {
  for (Stream &stream : copied) {
    auto load = cloneProducers(stream, iteration)
                    .lookupOrDefault(stream.stage.getTile())
                    .getDefiningOp<LoadOp>();
    CopyAsyncOp::create(rewriter, load.getLoc(), load.getSource(),
                        load.getOrigin(), getSlot(stream, iteration));
  }
}

/// Waits for the copies of the running iteration.
void LoopPipeliner::awaitCopies(const PipelineDepth &depth) {
  if (copied.empty())
    return;
  auto await = [&](int64_t pending) {
    AwaitCopiesOp::create(rewriter, loc, pending);
    return SmallVector<Value>();
  };
  int64_t later = depth.copyDistance - 1;
  // A chip that counts copies, not groups, does not see the last, empty groups.
  if (chip.asyncCopies.countsGroups || later == 0 || !depth.copiesInLoop)
    await(later);
  else
    ifReached(
        {loop.getInductionVar(), later}, [&] { return await(later); },
        [&] { return await(0); });
}

SmallVector<Value> LoopPipeliner::loadRegisters(Iteration iteration) {
  SmallVector<Value> loaded;
  for (Stream &stream : viaRegisters) {
    IRMapping mapping = cloneProducers(stream, iteration);
    for (Operation *op : stream.producers)
      if (isa<LoadOp>(op))
        loaded.push_back(mapping.lookup(op->getResult(0)));
  }
  return loaded;
}

void LoopPipeliner::storeRegisters(Iteration iteration, ValueRange loaded) {
  auto next = loaded.begin();
  for (Stream &stream : viaRegisters) {
    IRMapping mapping;
    for (Operation *op : stream.producers)
      if (isa<LoadOp>(op))
        mapping.map(op->getResult(0), *next++);
    Value tile = cloneProducers(stream, iteration, mapping)
                     .lookup(stream.stage.getTile());
    SmallVector<Value> origin(stream.stage.getType().getRank(),
                              arith::ConstantIndexOp::create(rewriter, loc, 0));
    StoreOp::create(rewriter, loc, tile, getSlot(stream, iteration), origin);
  }
}

void LoopPipeliner::run() {
  for (StageOp stage : loop.getOps<StageOp>())
    if (std::optional<Stream> stream = analyze(stage))
      (stream->isCopied ? copied : viaRegisters).push_back(*stream);
  // The loop may read what was copied before it. Its own waits cover that, but
  // it has none without copies of its own.
  if (copied.empty() && !loop->getBlock()->getOps<CommitCopiesOp>().empty())
    AwaitCopiesOp::create(rewriter, loc, 0);
  int64_t iterations = indices.getTripCount(loop).getRange().max;
  if ((copied.empty() && viaRegisters.empty()) || iterations < 1)
    return;
  ContractOp asyncContraction = findAsyncContraction();
  PipelineDepth depth(stages, iterations, asyncContraction != nullptr);
  auto streams = llvm::concat<Stream>(copied, viaRegisters);

  // Before the loop: fill the pipeline.
  rewriter.setInsertionPoint(loop);
  for (Stream &stream : streams) {
    SharedType slot = stream.stage.getType();
    SmallVector<int64_t> shape = {stream.isCopied ? depth.copySlots
                                                  : depth.registerSlots};
    llvm::append_range(shape, slot.getShape());
    stream.ring = RingOp::create(
        rewriter, loc, slot.cloneWith(shape, slot.getElementType()), nullptr);
  }
  Value first = loop.getLowerBound();
  for (int64_t ahead = 0; !copied.empty() && ahead < depth.copyDistance;
       ++ahead) {
    startCopies({first, ahead});
    CommitCopiesOp::create(rewriter, loc);
  }
  SmallVector<Value> loaded = loadRegisters({first, 0});

  bool loadsInLoop = iterations > 1 && !loaded.empty();
  if (loadsInLoop) {
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
        rewriter, loaded, /*replaceInitOperandUsesInLoop=*/false));
    loaded = llvm::to_vector_of<Value>(
        loop.getRegionIterArgs().take_back(loaded.size()));
  }

  // At the top: complete this iteration's tiles.
  rewriter.setInsertionPointToStart(loop.getBody());
  Value current = loop.getInductionVar();
  if (loadsInLoop && depth.registerSlots == 1)
    BarrierOp::create(rewriter, loc);
  storeRegisters({current, 0}, loaded);
  awaitCopies(depth);
  BarrierOp::create(rewriter, loc);
  for (Stream &stream : streams)
    rewriter.replaceAllUsesWith(stream.stage, getSlot(stream, {current, 0}));

  // Fetch later ones in the shadow of the contraction: before one that occupies
  // its waves, or after one that only needs starting.
  Operation *yield = loop.getBody()->getTerminator();
  if (asyncContraction)
    rewriter.setInsertionPoint(yield);
  if (!copied.empty()) {
    Iteration next = {current, depth.copyDistance};
    if (depth.copiesInLoop)
      ifReached(next, [&] {
        startCopies(next);
        return SmallVector<Value>();
      });
    // An empty group keeps the number of pending ones the same.
    CommitCopiesOp::create(rewriter, loc);
  }
  if (loadsInLoop)
    yield->setOperands(yield->getNumOperands() - loaded.size(), loaded.size(),
                       ifReached(
                           {current, 1},
                           [&] { return loadRegisters({current, 1}); },
                           [&] { return loaded; }));
  auto await = [&](Value result, int64_t pending) {
    auto op = AwaitContractOp::create(rewriter, loc, result, pending);
    result.replaceAllUsesExcept(op, op);
  };
  if (asyncContraction) {
    asyncContraction.setAsync(true);
    await(asyncContraction, depth.overlap);
  }

  // After the loop: drain, so that the rings' space can be reused.
  rewriter.setInsertionPointAfter(loop);
  if (depth.overlap)
    await(loop.getTiedLoopResult(
              cast<BlockArgument>(asyncContraction.getAccumulator())),
          0);
  // The first copies start even if the loop is too short to use them.
  if (!copied.empty())
    AwaitCopiesOp::create(rewriter, loc, 0);
  for (Stream &stream : streams)
    rewriter.eraseOp(stream.stage);
}

namespace {
struct PipelinePass : tile::impl::PipelinePassBase<PipelinePass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUFuncOp kernel = getOperation();
    const Chip *chip = lookupChip(chipName, kernel);
    if (!chip)
      return signalPassFailure();
    TileDialect::StagesAttrHelper stagesAttr(&getContext());
    kernel.walk([&](scf::ForOp loop) {
      if (IntegerAttr stages = stagesAttr.getAttr(loop)) {
        stagesAttr.removeAttr(loop);
        LoopPipeliner(loop, *chip, stages.getInt()).run();
      }
    });
    IRRewriter rewriter(kernel);
    (void)runRegionDCE(rewriter, kernel.getBody());
  }
};
} // namespace
