//===- Chain.cpp - Decides which layers run as one kernel -----------------===//

#include "Chain.h"
#include "../Kernels.h"
#include "../Matrix/ScheduleChooser.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

/// Returns the gap that a further kernel leaves on the chip. One that cannot
/// start early is taken to cost 2 µs, as in the simulator's estimate.
static double getLaunchCycles(const Chip &chip) {
  return chip.startsKernelsEarly ? 600 : 4000;
}

SmallVector<Link *> Chain::getLinks() {
  SmallVector<Link *> links;
  auto append = [&](std::optional<Link> &link) {
    if (link)
      links.push_back(&*link);
  };
  append(head);
  llvm::append_range(links, llvm::make_pointer_range(expansions));
  append(window);
  append(projection);
  return links;
}

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

static double estimateWindowAlone(const Link &link, KernelBuilder &builder) {
  const Chip &chip = builder.getChip();
  double results = llvm::product_of(link.traits.shape), inputs = 1;
  for (AffineExpr size : getShapeOf(link.getInput().get()))
    inputs *= builder.getTypicalSize(size);
  double bytes =
      (inputs + results) * link.getElementType().getIntOrFloatBitWidth() / 8;
  constexpr double latency = 2000;
  double termsPerCycle = chip.getScalarOpsPerCycle() * 3 / 16;
  return latency + std::max(bytes / (0.8 * chip.memoryBytesPerCycle),
                            results * link.depth / termsPerCycle) /
                       chip.computeUnits;
}

static std::optional<Link> survey(FusedOp region, const Chip &chip,
                                  ScheduleChooser &chooser) {
  std::optional<Layer> layer = Layer::match(region, chip);
  if (!layer)
    return std::nullopt;
  Link link = {*layer};
  LayerTraits &traits = link.traits;
  ScratchKernel scratch(region, chip);
  KernelBuilder &builder = scratch.builder;
  for (AffineExpr size : link.shape)
    traits.shape.push_back(builder.getTypicalSize(size));
  for (PointwiseOp op : region.getOps<PointwiseOp>()) {
    if (getShapeOf(op) != link.shape)
      continue;
    traits.arithmetic +=
        llvm::count_if(op.getBody().front(), [](Operation &scalar) {
          return scalar.getNumOperands() != 0 && scalar.getNumResults() != 0;
        });
  }
  for (Value addend : builder.findAddends(link.outputs))
    traits.addedBytes += tile::getElementBytes(addend.getType());
  if (link.kind == Layer::Kind::Window) {
    traits.cyclesAlone = estimateWindowAlone(link, builder);
    return link;
  }

  auto op = cast<ContractionOp>(link.anchor);
  ContractionTraits problem = getMatrixTraits(builder, op);
  std::optional<Schedule> alone =
      llvm::expectedToOptional(chooser.choose(op, problem));
  if (!alone)
    return std::nullopt;
  traits.operands = problem.operands;
  traits.patch = problem.patch;
  traits.cyclesAlone = alone->cycles;
  return link;
}

//===----------------------------------------------------------------------===//
// Candidates
//===----------------------------------------------------------------------===//

/// Returns what a region yields as `result`.
static Value getYielded(Value result) {
  return result.getDefiningOp<FusedOp>().getBody().front().back().getOperand(
      cast<OpResult>(result).getResultNumber());
}

static bool feeds(const Link &from, const Link &to) {
  return to.getInput().get().getDefiningOp() == from.region;
}

/// Checks that the links use each other's results only as the kernel can supply
/// them, and notes what must be stored for others.
static bool connect(Chain &chain) {
  SmallVector<Link *> links = chain.getLinks();
  auto isExpansion = [&](const Link *link) {
    return link >= chain.expansions.begin() && link < chain.expansions.end();
  };
  for (auto [index, from] : llvm::enumerate(links)) {
    bool isUsed = from == links.back();
    for (Value result : from->region.getResults()) {
      bool isStored = false;
      for (OpOperand &use : result.getUses()) {
        Link **found = llvm::find_if(links, [&](Link *link) {
          return use.getOwner()->getParentOp() == link->region;
        });
        if (found == links.end()) {
          isStored = true;
          continue;
        }
        Link *to = *found;
        bool isNext =
            to == links[index + 1] || (isExpansion(to) && !isExpansion(from));
        if (isExpansion(from) && isExpansion(to)
                ? !to->isEpilogueRead(use)
                : !isNext || &use != &to->getInput() ||
                      !(to->isPerPixel || to->kind == Layer::Kind::Window) ||
                      !llvm::is_contained(from->outputs, getYielded(result)))
          return false;
        if (isExpansion(from) && isExpansion(to))
          to->traits.addedBytes = std::max<int64_t>(
              to->traits.addedBytes - tile::getElementBytes(result.getType()),
              0);
        to->readsHead |= isExpansion(to) && !isExpansion(from);
        isUsed = true;
      }
      if (isStored)
        from->storedBytes += tile::getElementBytes(result.getType());
    }
    if (!isUsed)
      return false;
  }
  // Neighbouring tiles both compute the halo, and neither may have all pixels.
  return !chain.window || chain.expansions.front().storedBytes == 0;
}

/// Returns the chain that has exactly these links, if there is one.
static std::optional<Chain> arrange(ArrayRef<Link> links, bool hasHead) {
  Chain chain;
  auto take = [&](Layer::Kind kind) {
    return !links.empty() && links.front().kind == kind
               ? std::optional(links.consume_front())
               : std::nullopt;
  };
  if (hasHead)
    chain.head = take(Layer::Kind::Product);
  if (hasHead && !chain.head)
    return std::nullopt;
  while (!links.empty() && links.front().kind == Layer::Kind::Product &&
         (chain.expansions.empty() ||
          (links.front().shape == chain.expansions.back().shape &&
           links.front().getElementType() ==
               chain.expansions.back().getElementType() &&
           !feeds(chain.expansions.back(), links.front()))))
    chain.expansions.push_back(links.consume_front());
  if (!hasHead && chain.expansions.size() == 1)
    chain.window = take(Layer::Kind::Window);
  chain.projection = take(Layer::Kind::Product);
  if (!links.empty() || chain.expansions.empty() || !connect(chain))
    return std::nullopt;
  return chain;
}

//===----------------------------------------------------------------------===//
// Selection
//===----------------------------------------------------------------------===//

/// Puts the ops of all links in one region, where the last one was.
static FusedOp merge(Chain &chain) {
  SmallVector<Link *> links = chain.getLinks();
  auto *body = new Block;
  for (Link *link : links) {
    Block &own = link->region.getBody().front();
    body->getOperations().splice(body->end(), own.getOperations(), own.begin(),
                                 std::prev(own.end()));
  }
  SmallVector<Value> stored, replaced;
  for (Link *link : links) {
    for (Value result : link->region.getResults()) {
      result.replaceUsesWithIf(getYielded(result), [&](OpOperand &use) {
        return use.getOwner()->getBlock() == body;
      });
      if (!result.use_empty()) {
        stored.push_back(getYielded(result));
        replaced.push_back(result);
      }
    }
  }

  FusedOp first = links.front()->region;
  OpBuilder builder(links.back()->region);
  auto merged =
      FusedOp::create(builder, first.getLoc(), ValueRange(stored).getTypes(),
                      first->getOperands(), first->getAttrs());
  merged.getBody().push_back(body);
  builder.setInsertionPointToEnd(body);
  YieldOp::create(builder, first.getLoc(), stored);
  for (auto [result, replacement] :
       llvm::zip_equal(replaced, merged.getResults()))
    result.replaceAllUsesWith(replacement);
  for (Link *link : links)
    std::exchange(link->region, merged).erase();
  return merged;
}

/// Returns the chains that save the most among consecutive `links`.
static SmallVector<Chain, 0> select(ArrayRef<Link> links, const Chip &chip,
                                    bool always) {
  constexpr size_t maxLinks = 4;
  /// The best for the links before some position, and its last chain if that
  /// ends there.
  struct Best {
    double saved = 0;
    std::optional<Chain> chain;
  };
  std::vector<Best> best(links.size() + 1);
  for (size_t end = 2; end <= links.size(); ++end) {
    best[end].saved = best[end - 1].saved;
    for (size_t count = 2; count <= std::min(end, maxLinks); ++count) {
      for (bool hasHead : {false, true}) {
        std::optional<Chain> chain =
            arrange(links.slice(end - count, count), hasHead);
        std::optional<ChainSchedule> schedule =
            chain ? chooseSchedule(*chain, chip) : std::nullopt;
        if (!schedule)
          continue;
        double saved = (count - 1) * getLaunchCycles(chip) - schedule->cycles;
        for (Link *link : chain->getLinks())
          saved += link->traits.cyclesAlone;
        saved = (always ? count * count : saved) + best[end - count].saved;
        chain->schedule = *schedule;
        if (saved > best[end].saved)
          best[end] = {saved, chain};
      }
    }
  }

  SmallVector<Chain, 0> chains;
  for (size_t end = links.size(); end > 0;) {
    std::optional<Chain> &chain = best[end].chain;
    end -= chain ? chain->getLinks().size() : 1;
    if (chain)
      chains.push_back(*chain);
  }
  return chains;
}

DenseMap<FusedOp, Chain> ingot::formChains(Block &body, const Chip &chip,
                                           ScheduleChooser &chooser,
                                           bool always) {
  SmallVector<Chain, 0> chains;
  SmallVector<Link, 0> run;
  // What runs once depends on none of the others, so a chain can skip it.
  for (Operation &op : body) {
    auto region = dyn_cast<FusedOp>(op);
    if (region ? region.getPrepare()
               : op.getNumOperands() == 0 && &op != &body.back())
      continue;
    if (std::optional<Link> link =
            region ? survey(region, chip, chooser) : std::nullopt) {
      run.push_back(*link);
      continue;
    }
    chains.append(select(run, chip, always));
    run.clear();
  }

  DenseMap<FusedOp, Chain> merged;
  for (Chain &chain : chains) {
    FusedOp region = merge(chain);
    merged.try_emplace(region, chain);
  }
  return merged;
}
