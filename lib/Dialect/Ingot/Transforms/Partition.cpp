//===- Partition.cpp - Decides which ops share a kernel -------------------===//
//
// Contractions, reductions and opaque ops are anchors: each starts a kernel,
// and they keep their order. An op's level is the last anchor that it depends
// on. Four sweeps place the pointwise ops:
//
// 1. Forwards, an op joins the kernel of its level as part of the epilogue.
// 2. What both a reduction and the pointwise ops after it read is cloned, so
//    that it need not be stored.
// 3. Backwards, each op that is left joins the one kernel that uses it, or else
//    starts a kernel that runs between its level and the next anchor.
// 4. Neighbouring pointwise kernels of one shape merge.
//
// An op never runs before its level, nor after a user, so no cycle can form and
// no step has to search the graph.
//
//===----------------------------------------------------------------------===//

#include "Partition.h"

#include "FusionCosts.h"
#include "Graph.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

using namespace mlir;
using namespace ingot;

/// Bounds a kernel's arguments, registers and compile time.
constexpr unsigned maxOperandsPerKernel = 128;
/// How far back to look for ops to compute again.
constexpr unsigned maxRecomputedOps = 16;

namespace {

/// A kernel while it grows.
struct Group : Kernel {
  /// The op that started it.
  Operation *root;
  unsigned numOperands = 0;

  bool hasRoomFor(unsigned operands) const {
    return numOperands + operands <= maxOperandsPerKernel;
  }
};

struct Node {
  /// The op's place in the function, from 1.
  unsigned position = 0;
  /// The position of the last anchor that the op is or depends on, or 0.
  unsigned level = 0;
  Group *group = nullptr;
  /// Whether its kernel computes each element again for many taps.
  bool isRepeated = false;
};

class Partitioner {
public:
  explicit Partitioner(func::FuncOp function)
      : body(function.front()), invariant(findInvariantValues(function)) {}

  SmallVector<Kernel> run() {
    growEpilogues();
    for (ReductionOp op : body.getOps<ReductionOp>())
      cloneSharedProducers(op);
    placeProducers();
    return orderAndMerge();
  }

private:
  Node getProducer(Value value) const {
    return nodes.lookup(value.getDefiningOp());
  }
  void join(Operation *op, Group &group);
  void start(Operation *op, Kernel::Kind kind);
  Group *findEpilogue(PointwiseOp op, unsigned level) const;
  Group *findConsumer(PointwiseOp op) const;
  bool wouldBeRepeated(PointwiseOp op) const;
  SmallVector<Operation *> findUnplacedProducers(const Group &group) const;
  void growEpilogues();
  void cloneSharedProducers(ReductionOp reduction);
  void placeProducers();
  SmallVector<Kernel> orderAndMerge();

  Block &body;
  DenseSet<Value> invariant;
  DenseMap<Operation *, Node> nodes;
  std::deque<Group> groups;
};

} // namespace

void Partitioner::join(Operation *op, Group &group) {
  nodes[op].group = &group;
  group.ops.push_back(op);
  group.numOperands += op->getNumOperands();
}

void Partitioner::start(Operation *op, Kernel::Kind kind) {
  bool isInvariant =
      kind != Kernel::Kind::Opaque && invariant.contains(op->getResult(0));
  join(op, groups.emplace_back(Group{{kind, isInvariant}, op}));
}

/// Returns the kernel of the op's level, if the op can follow its anchor.
Group *Partitioner::findEpilogue(PointwiseOp op, unsigned level) const {
  if (level == 0)
    return nullptr;
  Group *group = nullptr;
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    Node producer = getProducer(input);
    if (producer.level != level)
      continue;
    if (!producer.group || !op.readsInPlace(index))
      return nullptr;
    group = producer.group;
  }
  bool fits = group->kind == Kernel::Kind::Anchored &&
              group->isInvariant == invariant.contains(op) &&
              group->hasRoomFor(op->getNumOperands());
  return fits ? group : nullptr;
}

/// Returns the kernel that holds all users of the op, if the op should join it.
Group *Partitioner::findConsumer(PointwiseOp op) const {
  if (llvm::any_of(op->getUses(), isLookedUp))
    return nullptr;
  Group *group = nullptr;
  bool isReturned = false;
  for (Operation *user : op->getUsers()) {
    if (isa<func::ReturnOp>(user)) {
      isReturned = true;
      continue;
    }
    Group *used = nodes.lookup(user).group;
    if (group && used != group)
      return nullptr;
    group = used;
    // Weights are worth a kernel that runs once. Other invariant maths is not.
    if (isa<ContractionOp>(user) && invariant.contains(op) &&
        !group->isInvariant)
      return nullptr;
  }
  if (!group || group->kind == Kernel::Kind::Opaque ||
      !group->hasRoomFor(op->getNumOperands()))
    return nullptr;
  if (isReturned && (group->kind != Kernel::Kind::Pointwise ||
                     getShapeOf(op) != getShapeOf(group->root->getResult(0))))
    return nullptr;
  return isExpensive(op) && wouldBeRepeated(op) ? nullptr : group;
}

/// Returns whether the op would be computed for many taps in its users' kernel.
/// One for each channel, say, is too little work to count.
bool Partitioner::wouldBeRepeated(PointwiseOp op) const {
  return llvm::any_of(op->getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<ContractionOp, ReductionOp>(user))
      return isReadForManyTaps(use);
    return nodes.lookup(user).isRepeated &&
           !isBroadcast(op, user->getResult(0));
  });
}

void Partitioner::growEpilogues() {
  unsigned position = 0;
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp, IotaOp>(op))
      continue;
    ++position;
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise) {
      nodes[&op] = {position, position};
      start(&op, isa<ContractionOp, ReductionOp>(op) ? Kernel::Kind::Anchored
                                                     : Kernel::Kind::Opaque);
      continue;
    }
    unsigned level = 0;
    for (Value input : pointwise.getInputs())
      level = std::max(level, getProducer(input).level);
    nodes[&op] = {position, level};
    if (Group *group = findEpilogue(pointwise, level))
      join(&op, *group);
  }
}

/// Returns the nearest ops that `group` depends on and that have no kernel yet,
/// last first.
SmallVector<Operation *>
Partitioner::findUnplacedProducers(const Group &group) const {
  llvm::SetVector<Operation *> found(group.ops.begin(), group.ops.end());
  size_t limit = found.size() + maxRecomputedOps;
  for (size_t next = 0; next < found.size(); ++next)
    for (Value input : found[next]->getOperands())
      if (auto producer = input.getDefiningOp<PointwiseOp>();
          producer && !nodes.lookup(producer).group && found.size() < limit)
        found.insert(producer);
  SmallVector<Operation *> producers(
      found.getArrayRef().drop_front(group.ops.size()));
  std::ranges::sort(producers, std::greater(),
                    [&](Operation *op) { return nodes.lookup(op).position; });
  return producers;
}

void Partitioner::cloneSharedProducers(ReductionOp reduction) {
  Node anchor = nodes.lookup(reduction);
  // The ops that the reduction's kernel can hold, and those of them that a
  // later kernel needs as well.
  llvm::SmallDenseSet<Operation *> inside(llvm::from_range, anchor.group->ops);
  SmallVector<Operation *> shared;
  auto isInside = [&](Operation *op) { return inside.contains(op); };
  auto isLater = [&](Operation *op) {
    return llvm::is_contained(shared, op) ||
           (isa<PointwiseOp>(op) && !isInside(op) &&
            nodes.lookup(op).level >= anchor.position);
  };
  for (Operation *op : findUnplacedProducers(*anchor.group)) {
    bool isShared = llvm::any_of(op->getUsers(), isLater);
    auto needsNoKernel = [&](Operation *user) {
      return isInside(user) || isLater(user) ||
             (isShared && isa<func::ReturnOp>(user));
    };
    if (llvm::none_of(op->getUsers(), isInside) ||
        !llvm::all_of(op->getUsers(), needsNoKernel))
      continue;
    inside.insert(op);
    if (isShared)
      shared.push_back(op);
  }
  if (shared.empty() || !isWorthRecomputing(shared, reduction))
    return;

  // Users come first, so each clone is inside before its inputs are cloned.
  for (Operation *op : shared) {
    Operation *clone = OpBuilder(op).clone(*op);
    inside.erase(op);
    inside.insert(clone);
    op->replaceUsesWithIf(clone->getResults(), [&](OpOperand &use) {
      return isInside(use.getOwner());
    });
    nodes.insert({clone, nodes.lookup(op)});
    if (invariant.contains(op->getResult(0)))
      invariant.insert(clone->getResult(0));
  }
}

void Partitioner::placeProducers() {
  for (Operation &op : llvm::reverse(body)) {
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise || nodes[&op].group)
      continue;
    if (Group *group = findConsumer(pointwise)) {
      join(&op, *group);
      nodes[&op].isRepeated = wouldBeRepeated(pointwise);
    } else {
      start(&op, Kernel::Kind::Pointwise);
    }
  }
}

static bool canMerge(const Group &first, const Group &second) {
  auto looksUpFirst = [&](Operation *op) {
    return isLookedUp(op->getOpOperand(0)) &&
           llvm::is_contained(first.ops, op->getOperand(0).getDefiningOp());
  };
  return first.kind == Kernel::Kind::Pointwise && second.kind == first.kind &&
         first.isInvariant == second.isInvariant &&
         first.hasRoomFor(second.numOperands) &&
         llvm::none_of(second.ops, looksUpFirst) &&
         getShapeOf(first.root->getResult(0)) ==
             getShapeOf(second.root->getResult(0));
}

SmallVector<Kernel> Partitioner::orderAndMerge() {
  auto ordered = llvm::to_vector(llvm::make_pointer_range(groups));
  llvm::sort(ordered, [&](Group *lhs, Group *rhs) {
    unsigned left = nodes.lookup(lhs->root).level,
             right = nodes.lookup(rhs->root).level;
    return left != right ? left < right : lhs->root->isBeforeInBlock(rhs->root);
  });

  SmallVector<Group *> merged;
  for (Group *group : ordered) {
    if (merged.empty() || !canMerge(*merged.back(), *group)) {
      merged.push_back(group);
      continue;
    }
    for (Operation *op : group->ops)
      join(op, *merged.back());
  }

  SmallVector<Kernel> kernels;
  for (Group *group : merged) {
    llvm::sort(group->ops, std::mem_fn(&Operation::isBeforeInBlock));
    kernels.push_back({group->kind, group->isInvariant, std::move(group->ops)});
  }
  return kernels;
}

SmallVector<Kernel> ingot::partitionIntoKernels(func::FuncOp function) {
  return Partitioner(function).run();
}
