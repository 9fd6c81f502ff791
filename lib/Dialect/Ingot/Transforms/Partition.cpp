//===- Partition.cpp - Decides which ops share a kernel -------------------===//
//
// Contractions, reductions and opaque ops are anchors: each starts a kernel,
// and they keep their order. An op's level is the last anchor that it depends
// on. Four sweeps place the pointwise ops:
//
// 1. Forwards, an op joins the kernel of its level as part of the epilogue. So
//    does an insert, or else it starts a kernel.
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

#include "Accesses.h"
#include "FusionCosts.h"
#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/Fusion.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

using namespace mlir;
using namespace ingot;

/// Bounds a kernel's arguments, registers and compile time.
constexpr unsigned maxOperandsPerKernel = 128;
/// How far back to look for ops to compute again.
constexpr unsigned maxRecomputedOps = 16;
/// A kernel computes an op once for each map through which it is read, and in a
/// chain of ops those numbers multiply.
constexpr unsigned maxEvaluations = 8;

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

/// A kernel that an op can join, or else why there is none.
struct Placement {
  Placement(Group *group) : group(group) {}
  Placement(const char *obstacle) : obstacle(obstacle) {}

  Group *group = nullptr;
  const char *obstacle = "";
};

/// The maps from a kernel's loops to where it reads an op. Null is the
/// identity.
using Paths = llvm::SmallSetVector<AffineMap, 1>;

struct Node {
  /// The op's place in the function, from 1.
  unsigned position = 0;
  /// The position of the last anchor that the op is or depends on, or 0.
  unsigned level = 0;
  Group *group = nullptr;
  /// Whether its kernel computes each element again for many taps.
  bool isRepeated = false;
  /// Whether it looks up, or follows ops without a kernel yet that do.
  bool looksUp = false;
  /// Why it is not in the kernel of its level.
  const char *obstacle = "";
  Paths paths{llvm::from_range, std::array{AffineMap()}};
};

class Partitioner {
public:
  explicit Partitioner(func::FuncOp function)
      : body(function.front()), invariant(findInvariantValues(function)) {}

  SmallVector<Kernel> run() {
    findLevels();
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
  void start(Operation *op, ArrayRef<StringRef> obstacles);
  Placement findEpilogue(Operation *op, unsigned level) const;
  Placement findConsumer(PointwiseOp op) const;
  bool wouldBeRepeated(PointwiseOp op) const;
  Paths findPaths(PointwiseOp op) const;
  SmallVector<Operation *> findUnplacedProducers(const Group &group) const;
  void findLevels();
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

/// Returns the shape that a pointwise kernel runs over.
static Shape getDomain(const Group &group) {
  auto insert = dyn_cast<InsertOp>(group.root);
  return getShapeOf(insert ? Value(insert.getPart())
                           : group.root->getResult(0));
}

/// Returns the kind of the kernel that `op` would start.
static Kernel::Kind getKind(Operation *op) {
  if (isa<PointwiseOp, InsertOp>(op))
    return Kernel::Kind::Pointwise;
  return isa<ContractionOp, ReductionOp>(op) ? Kernel::Kind::Anchored
                                             : Kernel::Kind::Opaque;
}

void Partitioner::join(Operation *op, Group &group) {
  nodes[op].group = &group;
  group.ops.push_back(op);
  group.numOperands += op->getNumOperands();
}

void Partitioner::start(Operation *op, ArrayRef<StringRef> obstacles) {
  Kernel::Kind kind = getKind(op);
  bool isInvariant =
      kind != Kernel::Kind::Opaque && invariant.contains(op->getResult(0));
  Group &group = groups.emplace_back(Group{{kind, isInvariant}, op});
  group.boundary =
      isInvariant ? "it depends only on weights, so it runs once"
                  : llvm::join(llvm::make_filter_range(
                                   obstacles, std::not_fn(&StringRef::empty)),
                               ", and ");
  join(op, group);
}

static bool readsInPlace(OpOperand &operand) {
  if (auto pointwise = dyn_cast<PointwiseOp>(operand.getOwner()))
    return pointwise.readsInPlace(operand.getOperandNumber());
  return &operand == &cast<InsertOp>(operand.getOwner()).getPartMutable();
}

/// Returns the kernel of the op's level, if the op can follow its anchor.
Placement Partitioner::findEpilogue(Operation *op, unsigned level) const {
  if (level == 0)
    return "";
  Group *group = nullptr;
  for (OpOperand &operand : op->getOpOperands()) {
    Node producer = getProducer(operand.get());
    if (producer.level != level)
      continue;
    if (operand.get().getDefiningOp<InsertOp>())
      return "it needs a concatenation that the kernel before it writes";
    if (!producer.group)
      return producer.obstacle;
    if (!readsInPlace(operand))
      return "it reads the results of the kernel before it at other "
             "coordinates";
    group = producer.group;
  }
  if (group->kind != Kernel::Kind::Anchored)
    return "the kernel before it takes no further ops";
  if (group->isInvariant != invariant.contains(op->getResult(0)))
    return "the kernel before it runs only once";
  if (!group->hasRoomFor(op->getNumOperands()))
    return "the kernel before it is full";
  auto isLater = [&](Operation *user) {
    return isa<PointwiseOp, ReductionOp>(user) &&
           nodes.lookup(user).level > level;
  };
  if (widensBytes(op) && op->hasOneUse() && isLater(*op->user_begin()))
    return "its input takes less memory than its result";
  return group;
}

/// Returns the kernel that holds all users of the op, if the op should join it.
Placement Partitioner::findConsumer(PointwiseOp op) const {
  Group *group = nullptr;
  bool isReturned = false;
  for (OpOperand &use : op->getUses()) {
    Operation *user = use.getOwner();
    if (isa<func::ReturnOp>(user)) {
      isReturned = true;
      continue;
    }
    if (isLookedUp(use))
      return "its result is read at computed coordinates";
    Group *used = nodes.lookup(user).group;
    if (group && used != group)
      return "several kernels read its result";
    group = used;
    if (!isa<ContractionOp>(user))
      continue;
    // Weights are worth a kernel that runs once. Other invariant maths is not.
    if (invariant.contains(op) && !group->isInvariant)
      return "it gives weights";
    if (nodes.lookup(op).looksUp)
      return "a contraction would repeat its look-ups";
  }
  if (!group || (isReturned && (group->kind != Kernel::Kind::Pointwise ||
                                getShapeOf(op) != getDomain(*group))))
    return "its result is returned";
  if (group->kind == Kernel::Kind::Opaque)
    return "the kernel that reads it takes no further ops";
  if (!group->hasRoomFor(op->getNumOperands()))
    return "the kernel that reads it is full";
  if (isExpensive(op) && wouldBeRepeated(op))
    return "the kernel that reads it would repeat its costly maths for each "
           "tap";
  Paths paths = findPaths(op);
  if (paths.size() > maxEvaluations)
    return "the kernel that reads it would compute it at many coordinates";
  if (llvm::any_of(
          paths, [](AffineMap path) { return path && hasTooManyTerms(path); }))
    return "the kernel that reads it rearranges it too often";
  return group;
}

/// Returns the paths that the op would have in its users' kernel.
Paths Partitioner::findPaths(PointwiseOp op) const {
  Paths paths;
  for (OpOperand &use : op->getUses()) {
    Operation *user = use.getOwner();
    if (!hasAccessMaps(user) || (isa<PointwiseOp>(user) && readsInPlace(use))) {
      paths.insert_range(nodes.lookup(user).paths);
      continue;
    }
    AffineMap map = getAccessMap(use);
    for (AffineMap path : nodes.lookup(user).paths)
      paths.insert(path ? composeIndexMaps(map, path) : map);
  }
  return paths;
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

void Partitioner::findLevels() {
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp, IotaOp>(op))
      continue;
    Node node = {nodes.size() + 1};
    for (Value input : op.getOperands())
      node.level = std::max(node.level, getProducer(input).level);
    if (!isa<PointwiseOp, InsertOp>(op))
      node.level = node.position;
    nodes[&op] = node;
  }
}

void Partitioner::growEpilogues() {
  for (Operation &op : body.without_terminator()) {
    if (!nodes.contains(&op))
      continue;
    Node &node = nodes[&op];
    bool followsAnchor = false;
    for (Value input : op.getOperands()) {
      Node producer = getProducer(input);
      followsAnchor |= producer.level != 0;
      node.looksUp |= producer.looksUp && !producer.group;
    }
    if (!isa<PointwiseOp, InsertOp>(op)) {
      if (isa<ContractionOp, ReductionOp>(op))
        start(&op,
              StringRef(!followsAnchor
                            ? ""
                            : "a kernel holds one contraction or reduction"));
      else
        start(&op, StringRef("a recurrence has a kernel to itself"));
      continue;
    }

    Placement place = findEpilogue(&op, node.level);
    node.looksUp |= isLookedUp(op.getOpOperand(0));
    node.obstacle = place.obstacle;
    if (place.group)
      join(&op, *place.group);
    else if (isa<InsertOp>(op))
      start(&op, {place.obstacle, "it writes a part of a concatenation"});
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
    Placement place = findConsumer(pointwise);
    if (place.group) {
      join(&op, *place.group);
      nodes[&op].isRepeated = wouldBeRepeated(pointwise);
      nodes[&op].paths = findPaths(pointwise);
    } else {
      start(&op, {nodes[&op].obstacle, place.obstacle});
    }
  }
}

static bool canMerge(const Group &first, const Group &second) {
  auto needsFirstStored = [&](Operation *op) {
    return llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
      Operation *producer = use.get().getDefiningOp();
      return llvm::is_contained(first.ops, producer) &&
             (isa<InsertOp>(producer) || isLookedUp(use) || !readsInPlace(use));
    });
  };
  return first.kind == Kernel::Kind::Pointwise && second.kind == first.kind &&
         first.isInvariant == second.isInvariant &&
         first.hasRoomFor(second.numOperands) &&
         getDomain(first) == getDomain(second) &&
         llvm::none_of(second.ops, needsFirstStored);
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
    kernels.push_back(std::move(*group));
  }
  return kernels;
}

/// Gives each op a kernel of its own.
static SmallVector<Kernel> separate(func::FuncOp function) {
  DenseSet<Value> invariant = findInvariantValues(function);
  SmallVector<Kernel> kernels;
  for (Operation &op : function.front().without_terminator()) {
    if (isa<ConstantOp, IotaOp>(op))
      continue;
    Kernel::Kind kind = getKind(&op);
    kernels.push_back(
        {kind,
         kind != Kernel::Kind::Opaque && invariant.contains(op.getResult(0)),
         {&op},
         "the function asks for no fusion"});
  }
  return kernels;
}

SmallVector<Kernel> ingot::partitionIntoKernels(func::FuncOp function) {
  if (getFusion(function) == Fusion::None)
    return separate(function);
  return Partitioner(function).run();
}
