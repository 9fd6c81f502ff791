//===- Partition.cpp - Decides which ops share a kernel -------------------===//
//
// Contractions and opaque ops are anchors: each starts a kernel, and they keep
// their order. An op's level is the last anchor that it depends on. Three
// sweeps place the pointwise ops:
//
// 1. Forwards, an op joins the kernel of its level as part of the epilogue.
// 2. Backwards, each op that is left joins the one kernel that uses it, or else
//    starts a kernel that runs between its level and the next anchor.
// 3. Neighbouring pointwise kernels of one shape merge.
//
// An op never runs before its level, nor after a user, so no cycle can form and
// no step has to search the graph.
//
//===----------------------------------------------------------------------===//

#include "Partition.h"

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include <deque>

using namespace mlir;
using namespace ingot;

/// Bounds a kernel's arguments, registers and compile time.
constexpr unsigned maxOperandsPerKernel = 128;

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
};

class Partitioner {
public:
  explicit Partitioner(func::FuncOp function)
      : body(function.front()), invariant(findInvariantValues(function)) {}

  SmallVector<Kernel> run() {
    growEpilogues();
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
  void growEpilogues();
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

/// Returns the kernel of the op's level, if the op can follow its contraction.
Group *Partitioner::findEpilogue(PointwiseOp op, unsigned level) const {
  if (level == 0)
    return nullptr;
  Group *group = nullptr;
  for (auto [input, map] : llvm::zip(op.getInputs(), op.getIndexingMaps())) {
    Node producer = getProducer(input);
    if (producer.level != level)
      continue;
    if (!producer.group || !map.isIdentity())
      return nullptr;
    group = producer.group;
  }
  bool fits = group->kind == Kernel::Kind::Contraction &&
              group->isInvariant == invariant.contains(op) &&
              group->hasRoomFor(op->getNumOperands());
  return fits ? group : nullptr;
}

/// Returns the kernel that holds all users of the op, if the op should join it.
Group *Partitioner::findConsumer(PointwiseOp op) const {
  Group *group = nodes.lookup(*op->user_begin()).group;
  if (!group || group->kind == Kernel::Kind::Opaque ||
      !group->hasRoomFor(op->getNumOperands()))
    return nullptr;
  for (Operation *user : op->getUsers()) {
    if (nodes.lookup(user).group != group)
      return nullptr;
    // Weights are worth a kernel that runs once. Other invariant maths is not.
    if (isa<ContractionOp>(user) && invariant.contains(op) &&
        !group->isInvariant)
      return nullptr;
  }
  return group;
}

void Partitioner::growEpilogues() {
  unsigned position = 0;
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    ++position;
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise) {
      nodes[&op] = {position, position};
      start(&op, isa<ContractionOp>(op) ? Kernel::Kind::Contraction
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

void Partitioner::placeProducers() {
  for (Operation &op : llvm::reverse(body)) {
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise || nodes[&op].group)
      continue;
    if (Group *group = findConsumer(pointwise))
      join(&op, *group);
    else
      start(&op, Kernel::Kind::Pointwise);
  }
}

static bool canMerge(const Group &first, const Group &second) {
  auto getShape = [](const Group &group) {
    return getSymbolicShape(cast<PointwiseOp>(group.root).getType());
  };
  return first.kind == Kernel::Kind::Pointwise && second.kind == first.kind &&
         first.isInvariant == second.isInvariant &&
         first.hasRoomFor(second.numOperands) &&
         getShape(first) == getShape(second);
}

SmallVector<Kernel> Partitioner::orderAndMerge() {
  auto ordered = llvm::to_vector(llvm::make_pointer_range(groups));
  std::ranges::sort(ordered, {}, [&](Group *group) {
    Node root = nodes.lookup(group->root);
    return std::pair(root.level, root.position);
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
    std::ranges::sort(group->ops, {},
                      [&](Operation *op) { return nodes.lookup(op).position; });
    kernels.push_back({group->kind, group->isInvariant, std::move(group->ops)});
  }
  return kernels;
}

SmallVector<Kernel> ingot::partitionIntoKernels(func::FuncOp function) {
  return Partitioner(function).run();
}
