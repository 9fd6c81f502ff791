//===- LowerExchange.cpp - Lowers what workgroups tell each other ---------===//
//
// Across the grid, data is its own flag: a reader polls until it has replaced
// the pattern of all ones. That takes one trip through the cache in each
// direction, where a barrier with its fences would take three. Within a
// cluster, data is written straight to the readers' shared memory.
//
//===----------------------------------------------------------------------===//

#include "KernelLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/Sequence.h"
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

//===----------------------------------------------------------------------===//
// The grid
//===----------------------------------------------------------------------===//

/// Returns the integers that have the shape and size of a scalar or a vector.
static Type getBitsType(Type type) {
  Type bits = IntegerType::get(
      type.getContext(), getElementTypeOrSelf(type).getIntOrFloatBitWidth());
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(bits) : bits;
}

static Value createBits(ImplicitLocOpBuilder &builder, Type type,
                        int64_t value) {
  TypedAttr bits = builder.getIntegerAttr(getElementTypeOrSelf(type), value);
  if (auto vector = dyn_cast<VectorType>(type))
    bits = DenseElementsAttr::get(vector, Attribute(bits));
  return arith::ConstantOp::create(builder, bits);
}

void KernelLowering::publish(Value value, const GlobalAddress &address) {
  Type type = getBitsType(value.getType());
  vendor->storeCoherent(
      arith::MinUIOp::create(builder,
                             arith::BitcastOp::create(builder, type, value),
                             createBits(builder, type, -2)),
      address);
}

void KernelLowering::lowerPolledLoad(LoadOp op) {
  Access access = indices.getAccess(op.getSource(), op.getOrigin(),
                                    op.getType().getShape());
  std::vector<Vector> vectors = vectorize(getLayout(op), access);
  auto addresses = llvm::map_to_vector(vectors, [&](const Vector &vector) {
    return emitGlobalAddress(access, vector.address);
  });
  auto type = VectorType::get(vectors.front().registers.size(),
                              op.getType().getElementType());
  Type bitsType = getBitsType(type);

  auto poll = [&](OpBuilder &, Location, ValueRange) {
    auto values = llvm::map_to_vector(addresses, [&](GlobalAddress address) {
      return vendor->loadCoherent(bitsType, address);
    });
    Value greatest = values.front();
    for (Value value : llvm::drop_begin(values))
      greatest = arith::MaxUIOp::create(builder, greatest, value);
    greatest = vector::ReductionOp::create(
        builder, vector::CombiningKind::MAXUI, greatest);
    Value isMissing =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, greatest,
                              createBits(builder, greatest.getType(), -1));
    scf::ConditionOp::create(builder, isMissing, values);
  };
  auto loop = scf::WhileOp::create(
      builder, SmallVector<Type>(vectors.size(), bitsType), ValueRange(), poll,
      [&](OpBuilder &, Location, ValueRange) {
        scf::YieldOp::create(builder);
      });

  Registers result(countIndices(getLayout(op).getRegisters()));
  for (auto [vector, bits] : llvm::zip_equal(vectors, loop.getResults()))
    for (auto [index, value] :
         llvm::zip_equal(vector.registers,
                         unpack(arith::BitcastOp::create(builder, type, bits))))
      result[index] = value;
  tiles[op] = std::move(result);
}

//===----------------------------------------------------------------------===//
// A cluster
//===----------------------------------------------------------------------===//

Value KernelLowering::emitCounterPointer(RingOp ring, const IndexExpr &slot) {
  int64_t slots = ring.getType().getDimSize(0);
  return emitSharedPointer((slot % slots - slots) * inboxCounterBytes +
                           *ring.getOffset() + getSharedBytes(ring));
}

LogicalResult KernelLowering::openInbox(RingOp op) {
  if (getClusterSize(op) > chip.maxClusterSize)
    return op.emitOpError() << "is shared by more workgroups than a cluster on "
                            << chip.name << " can have";
  auto counters = llvm::map_to_vector(
      llvm::seq(op.getType().getDimSize(0)),
      [&](int64_t slot) { return emitCounterPointer(op, slot); });
  vendor->getClusters()->openCounters(counters,
                                      emitter.emitMask(Bound{lane + wave, 1}));
  emitter.reset();
  return success();
}

/// Gives each lane the elements of its neighbours, until it has a whole chunk.
/// Returns the layout in which those lanes are replicas.
LayoutAttr KernelLowering::gatherNeighbours(LayoutAttr layout,
                                            const Access &access,
                                            Registers &registers) {
  Digits lanes(layout.getLanes());
  Digit lowest = lanes.front();
  int64_t width = access.getVectorWidth(lowest.dim);
  if (lowest.stride == 0 || width % lowest.stride != 0)
    return layout;
  int64_t count = std::gcd(lowest.size, width / lowest.stride);

  Registers gathered;
  Type element = registers.front().getType();
  Type bits = getBitsType(element), word = builder.getI32Type();
  for (int64_t neighbour : llvm::seq(count)) {
    Value from = emitter.emit(lane / count * count + neighbour, 32);
    for (Value value : registers) {
      value = arith::BitcastOp::create(builder, bits, value);
      if (bits != word)
        value = arith::ExtUIOp::create(builder, word, value);
      value = vendor->readLane(value, from);
      if (bits != word)
        value = arith::TruncIOp::create(builder, bits, value);
      gathered.push_back(arith::BitcastOp::create(builder, element, value));
    }
  }
  registers = std::move(gathered);

  Digits registerDigits(layout.getRegisters());
  registerDigits.push_back({lowest.dim, count, lowest.stride});
  lanes.front() = {lowest.dim, lowest.size / count, lowest.stride * count};
  lanes.insert(lanes.begin(), Digit::replicated(count));
  return LayoutAttr::get(builder.getContext(), registerDigits, lanes,
                         layout.getWaves());
}

/// Returns the slot that `memory` is, or is a view of.
static SlotOp getSlot(Value memory) {
  while (auto view = memory.getDefiningOp<ViewOp>())
    memory = view.getSource();
  return memory.getDefiningOp<SlotOp>();
}

/// The threads that hold the same elements divide the peers among them.
LogicalResult KernelLowering::lowerSend(StoreOp op) {
  RankedTensorType type = op.getTile().getType();
  Access access =
      indices.getAccess(op.getTarget(), op.getOrigin(), type.getShape());
  Registers registers = tiles.at(op.getTile());
  LayoutAttr layout = getLayout(op.getTile());
  if (getElementBytes(type) <= 4)
    layout = gatherNeighbours(layout, access, registers);
  IndexExpr replica = getReplica(layout);
  int64_t peers = getClusterSize(op);
  SlotOp slot = getSlot(op.getTarget());
  Value counter = emitCounterPointer(slot.getRing().getDefiningOp<RingOp>(),
                                     indices.getIndex(slot.getIndex()));

  for (const Vector &vector : vectorize(layout, access)) {
    Value value = pack(llvm::map_to_vector(
        vector.registers, [&](unsigned index) { return registers[index]; }));
    if (getSizeInBytes(value.getType()) < 4)
      return op.emitOpError("must send aligned runs of at least 4 bytes");
    Value target = emitSharedPointer(op.getTarget(), vector.address.offset);
    for (int64_t first = 0; first < peers;
         first += replica.getRange().max + 1) {
      auto bounds = vector.address.bounds;
      if (Bound isPeer = {replica + first, peers}; !isPeer.alwaysHolds())
        bounds.push_back(isPeer);
      Value peer = emitter.emit((replica + first) % peers, 32);
      vendor->getClusters()->send(value, target, counter, peer,
                                  emitter.emitMask(bounds));
    }
  }
  return success();
}

void KernelLowering::lowerAwaitInbox(AwaitInboxOp op) {
  if (getClusterSize(op) == 1)
    return vendor->barrier(hasAsyncContractions);
  SlotOp slot = getSlot(op.getSlot());
  auto ring = slot.getRing().getDefiningOp<RingOp>();
  IndexExpr index = indices.getIndex(slot.getIndex());
  Value counter = emitCounterPointer(ring, index);
  Value parity = emitter.emit(index / ring.getType().getDimSize(0) % 2, 32);
  emitIf(builder, emitter.emitMask(Bound{lane + wave, 1}), [&] {
    vendor->getClusters()->expect(counter, op.getElements() *
                                               getElementBytes(ring.getType()));
  });
  vendor->barrier(hasAsyncContractions);
  vendor->getClusters()->awaitRound(counter, parity);
}
