//===- LowerMemory.cpp - Lowers loads, stores and copies of tiles ---------===//

#include "KernelLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

static ArrayRef<int64_t> getShape(Value shaped) {
  return cast<ShapedType>(shaped.getType()).getShape();
}

static bool isNeverInBounds(const ElementAddress &address) {
  return llvm::any_of(address.bounds, std::mem_fn(&Bound::neverHolds));
}

/// Returns the register digits that hold a thread's run of neighbours along
/// `dim`, as pairs of a size and the distance between their registers.
static SmallVector<std::pair<int64_t, int64_t>>
findRun(ArrayRef<Digit> registers, unsigned dim) {
  SmallVector<std::pair<int64_t, int64_t>> run;
  for (int64_t length = 1;;) {
    const Digit *next = llvm::find_if(registers, [&](Digit digit) {
      return digit.dim == dim && digit.stride == length && digit.size > 1;
    });
    if (next == registers.end())
      return run;
    run.push_back({next->size, countIndices({registers.begin(), next})});
    length *= next->size;
  }
}

/// Groups a thread's registers into the widest accesses that memory allows.
/// `further` are the coordinates in the dimensions that the tile lacks.
std::vector<KernelLowering::Vector>
KernelLowering::vectorize(LayoutAttr layout, const Access &access,
                          ArrayRef<IndexExpr> further) {
  unsigned rank = access.getTileShape().size() - further.size(), vectorDim = 0;
  // How far each element's register is from the first one's.
  SmallVector<int64_t> distances = {0};
  for (unsigned dim = 0; dim < rank; ++dim) {
    SmallVector<int64_t> run = {0};
    for (auto [size, distance] : findRun(layout.getRegisters(), dim))
      for (int64_t index = run.size(), length = index; index < length * size;
           ++index)
        run.push_back(run[index - length] + distance);
    if (run.size() > 1)
      run.truncate(std::gcd(run.size(), access.getVectorWidth(dim)));
    if (run.size() > distances.size())
      std::tie(distances, vectorDim) = std::pair(run, dim);
  }

  auto ofLane = toCoordinates(layout.getLanes(), lane, rank);
  auto ofWave = toCoordinates(layout.getWaves(), wave, rank);
  std::vector<Vector> vectors;
  for (int64_t first : llvm::seq(countIndices(layout.getRegisters()))) {
    auto ofRegister = toCoordinates(layout.getRegisters(), first, rank);
    if (ofRegister[vectorDim] % distances.size() != 0)
      continue;
    SmallVector<IndexExpr> coordinates;
    for (unsigned dim = 0; dim < rank; ++dim)
      coordinates.push_back(ofLane[dim] + ofWave[dim] + ofRegister[dim]);
    llvm::append_range(coordinates, further);
    Vector &vector = vectors.emplace_back();
    vector.address = access.locate(coordinates);
    for (int64_t distance : distances)
      vector.registers.push_back(first + distance);
  }
  return vectors;
}

GlobalAddress KernelLowering::emitGlobalAddress(const Access &access,
                                                const ElementAddress &address) {
  IndexExpr bytes =
      address.offset * getElementBytes(access.getRoot().getType());
  IndexExpr loop = bytes.filter([](IndexExpr::Term term) {
    return term.atom->loopDepth > 0 && !term.atom->variesByLane;
  });
  unsigned bits = access.getRootBytes() <= INT32_MAX ? 32 : 64;
  if (!loop.getRange().isWithin(0, INT32_MAX) ||
      !(bytes - loop).getRange().isWithin(0, INT32_MAX))
    loop = 0;
  // A sum may wrap on its way to a valid offset, but a part of it may not.
  IndexExpr thread = bytes - loop - bytes.getConstant();
  if (IndexEmitter::getWidth(thread) > bits)
    thread = bytes - loop;

  return {scalars.lookup(access.getRoot()), emitter.emit(thread, bits),
          loop == 0 ? Value() : emitter.emit(loop, bits),
          (bytes - loop - thread).getConstant(),
          emitter.emitMask(address.bounds)};
}

/// Returns whether `bound` holds wherever `positive` is above zero.
static bool followsFrom(const Bound &bound, const IndexExpr &positive) {
  int64_t least = positive.getConstant();
  for (IndexExpr::Term term : positive.getTerms())
    least = std::gcd(least, term.coefficient);
  return Bound{bound.value, bound.limit - positive + least}.alwaysHolds();
}

/// Like emitGlobalAddress, but keeps the work of masking out of loops where an
/// offset can stand for a mask.
GlobalAddress KernelLowering::emitLoadAddress(const Access &access,
                                              ElementAddress address) {
  if (!outermostLoop || !vendor->masksNegativeOffsets() ||
      access.getRootBytes() > INT32_MAX)
    return emitGlobalAddress(access, address);

  for (const IndexExpr &positive : knownPositive)
    llvm::erase_if(address.bounds, [&](const Bound &bound) {
      return followsFrom(bound, positive);
    });
  Value outside = emitter.emitTabulatedMask(address.bounds, outermostLoop);
  GlobalAddress result = emitGlobalAddress(access, address);
  if (!outside)
    return result;
  Value offset = builder.createOrFold<arith::AddIOp>(
      result.threadOffset,
      createInteger(builder, std::exchange(result.constantOffset, 0)));
  result.threadOffset = arith::OrIOp::create(
      builder, offset,
      arith::AndIOp::create(builder, outside,
                            createInteger(builder, INT32_MIN)));
  return result;
}

Value KernelLowering::emitSharedPointer(Value memory, const IndexExpr &offset) {
  return emitSharedPointer(
      offset * getElementBytes(memory.getType()) +
      *getSharedOffset(getRootMemory(memory).getDefiningOp()));
}

Value KernelLowering::emitSharedPointer(const IndexExpr &bytes) {
  // The constant goes last, where it can become the instruction's immediate.
  Value pointer = advance(builder, sharedMemory,
                          emitter.emit(bytes - bytes.getConstant(), 32));
  return advance(builder, pointer, builder.getIndexAttr(bytes.getConstant()));
}

Value KernelLowering::loadShared(Type type, Value memory,
                                 const ElementAddress &address) {
  Value mask = emitter.emitMask(address.bounds);
  Value pointer = emitSharedPointer(memory, address.offset);
  return loadIf(builder, mask, type, pointer,
                mask ? emitSharedPointer(memory, 0) : nullptr,
                [&](Operation *load) { vendor->annotateSharedAccess(load); });
}

KernelLowering::Registers
KernelLowering::loadVector(const Access &access, const ElementAddress &address,
                           int64_t width) {
  Type element = getElementTypeOrSelf(access.getRoot());
  if (isNeverInBounds(address))
    return Registers(width, arith::ConstantOp::create(
                                builder, builder.getZeroAttr(element)));
  Type type = width == 1 ? element : VectorType::get(width, element);
  return unpack(access.isShared()
                    ? loadShared(type, access.getRoot(), address)
                    : vendor->load(type, emitLoadAddress(access, address)));
}

void KernelLowering::lowerLoad(LoadOp op) {
  Access access =
      indices.getAccess(op.getSource(), op.getOrigin(), getShape(op));
  Registers result(countIndices(getLayout(op).getRegisters()));
  // A broadcast reads the same address for many registers.
  LoadedVectors ownLoads;
  LoadedVectors &loaded = op.getWidened()
                              ? widenedLoads[{op->getBlock(), access.getRoot()}]
                              : ownLoads;
  for (auto &[registers, address] : vectorize(getLayout(op), access)) {
    int64_t width = registers.size(), constant = address.offset.getConstant();
    // An aligned chunk that has one element in the buffer has all of them
    // there.
    while (op.getWidened() && width < getChunkElements(op.getType()) &&
           (address.offset - constant).isMultipleOf(2 * width) &&
           access.getRootElements().isMultipleOf(2 * width))
      width *= 2;
    int64_t skipped = llvm::mod(constant, width);
    address.offset += -skipped;
    Registers &values = loaded[{address, width}];
    if (values.empty())
      values = loadVector(access, address, width);
    for (auto [index, value] :
         llvm::zip(registers, llvm::drop_begin(values, skipped)))
      result[index] = value;
  }
  tiles[op] = std::move(result);
}

void KernelLowering::lowerLoadIndex(LoadIndexOp op) {
  size_t rank = op.getOrigin().size();
  Access access = indices.getAccess(op.getSource(), op.getOrigin(),
                                    SmallVector<int64_t>(rank, 1));
  Value value =
      loadVector(access, access.locate(SmallVector<IndexExpr>(rank)), 1)[0];
  value = arith::MaxSIOp::create(builder, vendor->makeUniform(value),
                                 createInteger(builder, 0));
  scalars.map(op.getResult(),
              arith::IndexCastOp::create(builder, op.getType(), value));
}

void KernelLowering::lowerPrefetch(PrefetchOp op) {
  Access access =
      indices.getAccess(op.getSource(), op.getOrigin(), getShape(op.getLike()));
  for (const Vector &vector : vectorize(getLayout(op.getLike()), access))
    vendor->prefetch(emitGlobalAddress(access, vector.address));
}

void KernelLowering::lowerInBounds(InBoundsOp op) {
  Access access =
      indices.getAccess(op.getSource(), op.getOrigin(), getShape(op));
  Registers result(countIndices(getLayout(op).getRegisters()));
  Value always = createInteger(builder, 1, 1);
  for (const auto &[registers, address] : vectorize(getLayout(op), access)) {
    Value mask = emitter.emitMask(address.bounds);
    for (unsigned index : registers)
      result[index] = mask ? mask : always;
  }
  tiles[op] = std::move(result);
}

void KernelLowering::lowerIota(IotaOp op) {
  Access access =
      indices.getAccess(op.getSource(), op.getOrigin(), getShape(op));
  Registers result(countIndices(getLayout(op).getRegisters()));
  // Equal positions get one value, by which a gather knows its vectors.
  std::map<ElementAddress, Value> positions;
  for (auto &[registers, address] : vectorize(getLayout(op), access)) {
    for (unsigned index : registers) {
      Value &position = positions[address];
      if (!position) {
        position = emitter.emit(address.offset, 32);
        if (Value mask = emitter.emitMask(address.bounds))
          position = arith::SelectOp::create(builder, mask, position,
                                             emitter.emit(0, 32));
      }
      result[index] = position;
      address.offset += 1;
    }
  }
  tiles[op] = std::move(result);
}

void KernelLowering::lowerGather(GatherOp op) {
  SmallVector<int64_t> shape(getShape(op));
  SmallVector<const Atom *> unknowns;
  // The indices may change in any iteration, so no mask leaves the loop.
  llvm::SaveAndRestore<Operation *> outside(outermostLoop, nullptr);
  for (size_t count = op.getIndices().size(); count > 0; --count) {
    shape.push_back(INT32_MAX);
    unknowns.push_back(indices.getContext().createVariable(
        {INT32_MIN, INT32_MAX}, 0, /*variesByLane=*/true));
  }
  Access access = indices.getAccess(op.getSource(), op.getOrigin(), shape);
  Registers result(countIndices(getLayout(op).getRegisters()));
  for (auto &[registers, address] : vectorize(
           getLayout(op), access, llvm::to_vector_of<IndexExpr>(unknowns))) {
    // Neighbours stay one access if they are known to have the same indices.
    auto isUniform = [&](Value tile) {
      return llvm::all_equal(llvm::map_range(
          registers, [&](unsigned index) { return tiles.at(tile)[index]; }));
    };
    size_t width =
        llvm::all_of(op.getIndices(), isUniform) ? registers.size() : 1;
    for (ArrayRef<unsigned> rest = registers; !rest.empty();
         rest = rest.drop_front(width), address.offset += width) {
      emitter.reset();
      for (auto [unknown, tile] : llvm::zip(unknowns, op.getIndices()))
        variables[unknown] = tiles.at(tile)[rest.front()];
      for (auto [index, value] :
           llvm::zip(rest, loadVector(access, address, width)))
        result[index] = value;
    }
  }
  tiles[op] = std::move(result);
}

/// Numbers the thread by the digits that replicate, or else by the others.
IndexExpr KernelLowering::numberThread(LayoutAttr layout, bool amongReplicas) {
  int64_t count = 1;
  auto number = [&](ArrayRef<Digit> digits, const IndexExpr &index) {
    Digits numbered;
    for (const Digit &digit : digits) {
      bool counts = (digit.stride == 0) == amongReplicas;
      numbered.push_back({0, digit.size, counts ? count : 0});
      count *= counts ? digit.size : 1;
    }
    return toCoordinates(numbered, index, 1).front();
  };
  IndexExpr ofLane = number(layout.getLanes(), lane);
  return ofLane + number(layout.getWaves(), wave);
}

void KernelLowering::lowerStore(Value tile, Value memory, ValueRange origin,
                                bool isPublished) {
  Access access = indices.getAccess(memory, origin, getShape(tile));
  Bound isFirstReplica = {getReplica(getLayout(tile)), 1};
  // Shared stores that have the same mask go under one branch.
  std::map<SmallVector<Bound, 2>, SmallVector<std::pair<Value, Value>>> byMask;
  for (auto &[registers, address] : vectorize(getLayout(tile), access)) {
    if (isNeverInBounds(address))
      continue;
    if (!isFirstReplica.alwaysHolds())
      address.bounds.push_back(isFirstReplica);
    Value value = pack(llvm::map_to_vector(
        registers, [&](unsigned index) { return tiles.at(tile)[index]; }));
    if (isPublished) {
      publish(value, emitGlobalAddress(access, address));
      continue;
    }
    if (!access.isShared()) {
      vendor->store(value, emitGlobalAddress(access, address));
      continue;
    }
    byMask[address.bounds].push_back(
        {value, emitSharedPointer(memory, address.offset)});
  }
  for (const auto &[bounds, stores] : byMask)
    emitIf(builder, emitter.emitMask(bounds), [&] {
      for (auto [value, pointer] : stores)
        vendor->annotateSharedAccess(LLVM::StoreOp::create(
            builder, value, pointer, getSizeInBytes(value.getType())));
    });
}

/// Threads take the target's vectors in the order of their addresses, and work
/// out which element belongs there, since AMD's copy cannot scatter.
LogicalResult KernelLowering::lowerCopy(CopyAsyncOp op) {
  SharedType type = op.getTarget().getType();
  Access access =
      indices.getAccess(op.getSource(), op.getOrigin(), type.getShape());
  if (!type.getSwizzle() ||
      findAsyncCopyDim(access, chip) != type.getSwizzle().getMinorDim())
    return op.emitOpError() << "is not a copy of a matrix operand that "
                            << chip.name << " can do";
  int64_t width = access.getVectorWidth(type.getSwizzle().getMinorDim()),
          waves = getWaveCount(source);
  int64_t perWave = width * chip.waveSize,
          steps = type.getNumElements() / perWave;
  IndexExpr slot = indices.getSlotOffset(op.getTarget());

  for (int64_t first = 0; first < steps; first += waves) {
    IndexExpr waveOffset = (wave + first) * perWave;
    IndexExpr offset = waveOffset + lane * width;
    GlobalAddress from = emitLoadAddress(
        access, access.locate(getSwizzledCoordinates(type, offset)));
    Value waveTarget = emitSharedPointer(op.getTarget(), slot + waveOffset);
    Value laneTarget = emitSharedPointer(op.getTarget(), slot + offset);
    Value hasWork = first + waves > steps
                        ? emitter.emitMask(Bound{wave, steps - first})
                        : nullptr;
    emitIf(builder, hasWork, [&] {
      vendor->copyAsync(from, waveTarget, laneTarget,
                        width * getElementBytes(type));
    });
  }
  return success();
}

void KernelLowering::lowerAwaitCopies(AwaitCopiesOp op) {
  // A loop commits one group in each iteration. Counting too few is safe.
  int64_t copiesPerGroup = 0;
  auto loop = op->getParentOfType<scf::ForOp>();
  if (loop && llvm::hasSingleElement(loop.getOps<CommitCopiesOp>()))
    loop.walk([&](CopyAsyncOp copy) {
      SharedType type = copy.getTarget().getType();
      if (copy->getParentOfType<scf::ForOp>() == loop)
        copiesPerGroup +=
            type.getNumElements() /
            (getChunkElements(type) * chip.waveSize * getWaveCount(source));
    });
  vendor->awaitCopies(op.getPending(), copiesPerGroup);
}
