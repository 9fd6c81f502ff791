//===- KernelLowering.cpp - Lowers kernels, control flow and maps ---------===//

#include "KernelLowering.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

KernelLowering::KernelLowering(gpu::GPUFuncOp source, const Chip &chip)
    : source(source), chip(chip), builder(source.getLoc(), source),
      vendor(chip.vendor == Vendor::AMD ? createAMDLowering(chip, builder)
                                        : createNVIDIALowering(chip, builder)),
      indices(source), emitter(builder, [this](const Atom *variable) {
        Value value = indices.getValue(variable);
        return value ? scalars.lookup(value) : variables.lookup(variable);
      }) {}

/// Checks what the passes before this one must have settled.
static LogicalResult verifyReadyToLower(gpu::GPUFuncOp kernel,
                                        const Chip &chip) {
  if (failed(verifyTileProgram(kernel)))
    return failure();
  int64_t waves = getWaveCount(kernel);
  if (waves * chip.waveSize > Chip::maxWorkgroupThreads)
    return emitError(kernel.getLoc())
           << waves << " waves are more than a workgroup on " << chip.name
           << " can have";
  bool isAllocated = TileDialect::SharedBytesAttrHelper(kernel.getContext())
                         .isAttrPresent(kernel);
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (getSharedBytes(op) > 0 && !(isAllocated && getSharedOffset(op)))
      return op->emitOpError("has no offset; run tile-allocate-shared");
    for (Value tile : op->getResults()) {
      if (!isTile(tile.getType()))
        continue;
      LayoutAttr layout = getLayout(tile);
      auto hasOtherLayout = [&](Value input) {
        return isTile(input.getType()) && getLayout(input) != layout;
      };
      if (!layout || (isa<MapOp, ReduceOp>(op) &&
                      llvm::any_of(op->getOperands(), hasOtherLayout)))
        return op->emitOpError(
            "has no layout that its operands share; run tile-assign-layouts");
      if (countIndices(layout.getLanes()) != chip.waveSize ||
          countIndices(layout.getWaves()) != waves)
        return op->emitOpError() << "needs a layout for " << waves
                                 << " waves of " << chip.waveSize << " lanes";
      if (countIndices(layout.getRegisters()) *
              getElementBytes(tile.getType()) >
          4 * chip.threadRegisters)
        return op->emitOpError() << "result does not fit the registers of "
                                 << waves << " waves on " << chip.name;
    }
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult KernelLowering::run() {
  if (failed(verifyReadyToLower(source, chip)))
    return failure();
  source.walk([&](ContractOp op) {
    const MatrixInstruction *instruction =
        chip.getInstruction(op.getFactorType());
    hasAsyncContractions |= instruction && instruction->isAsync();
  });

  constexpr unsigned globalAddressSpace = 1;
  MLIRContext *context = builder.getContext();
  auto types = llvm::map_to_vector(source.getArgumentTypes(), [&](Type type) {
    return type.isIndex()
               ? Type(builder.getI64Type())
               : LLVM::LLVMPointerType::get(context, globalAddressSpace);
  });
  kernel = gpu::GPUFuncOp::create(builder, source.getName(),
                                  builder.getFunctionType(types, {}));
  int32_t waves = getWaveCount(source), threads = waves * chip.waveSize;
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  kernel.setKnownBlockSizeAttr(builder.getDenseI32ArrayAttr({threads, 1, 1}));
  for (StringRef name :
       {TileDialect::ResidentWorkgroupsAttrHelper::getNameStr(),
        TileDialect::CrowdLimitAttrHelper::getNameStr(),
        TileDialect::ClusterSizeAttrHelper::getNameStr()})
    if (Attribute count = source->getAttr(name))
      kernel->setAttr(name, count);

  builder.setInsertionPointToStart(&kernel.front());
  for (auto [from, to] :
       llvm::zip_equal(source.getArguments(), kernel.getArguments()))
    scalars.map(from,
                from.getType().isIndex()
                    ? arith::IndexCastOp::create(builder, from.getType(), to)
                    : Value(to));

  Value thread = arith::IndexCastOp::create(
      builder, builder.getI32Type(),
      gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  Value waveSize = createInteger(builder, chip.waveSize);
  auto define = [&](int64_t count, Value value, bool variesByLane) {
    const Atom *variable =
        indices.getContext().createVariable({0, count - 1}, 0, variesByLane);
    variables[variable] = value;
    return count == 1 ? IndexExpr() : IndexExpr(variable);
  };
  lane = define(chip.waveSize,
                arith::RemUIOp::create(builder, thread, waveSize), true);
  wave = define(
      waves,
      vendor->makeUniform(arith::DivUIOp::create(builder, thread, waveSize)),
      false);

  IntegerAttr sharedBytes =
      TileDialect::SharedBytesAttrHelper(context).getAttr(source);
  if (sharedBytes && sharedBytes.getInt() > 0)
    sharedMemory = vendor->allocateShared(kernel, sharedBytes.getInt());
  if (source.getOps<AwaitPreviousOp>().empty())
    vendor->awaitEarlierKernels(kernel);
  if (failed(lowerBlock(source.front())))
    return failure();
  gpu::ReturnOp::create(builder);
  return success();
}

LogicalResult KernelLowering::lowerBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    builder.setLoc(op.getLoc());
    emitter.reset();
    if (failed(lowerOp(op)))
      return failure();
  }
  return success();
}

/// The inbox of a lone workgroup is an ordinary ring.
static bool isClusterInbox(Value memory) {
  auto ring = getRootMemory(memory).getDefiningOp<RingOp>();
  return ring && ring.getInbox() && getClusterSize(ring) > 1;
}

LogicalResult KernelLowering::lowerOp(Operation &op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return lowerLoop(loop);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return lowerBranch(branch);
  if (auto contract = dyn_cast<ContractOp>(op))
    return lowerContraction(contract);
  if (auto copy = dyn_cast<CopyAsyncOp>(op))
    return lowerCopy(copy);
  if (auto dot = dyn_cast<DotOp>(op))
    return lowerDot(dot);
  if (auto ring = dyn_cast<RingOp>(op); ring && isClusterInbox(ring))
    return openInbox(ring);
  if (auto store = dyn_cast<StoreOp>(op);
      store && isClusterInbox(store.getTarget()))
    return lowerSend(store);

  llvm::TypeSwitch<Operation *>(&op)
      .Case<ViewOp, DomainOp, SlotOp, RingOp>([](auto) {})
      .Case([&](LoadOp op) {
        op.getPolled() ? lowerPolledLoad(op) : lowerLoad(op);
      })
      .Case([&](PrefetchOp op) { lowerPrefetch(op); })
      .Case([&](LoadIndexOp op) { lowerLoadIndex(op); })
      .Case([&](ParkOp op) { lowerPark(op); })
      .Case([&](UnparkOp op) { lowerUnpark(op); })
      .Case([&](AwaitInboxOp op) { lowerAwaitInbox(op); })
      .Case([&](AwaitPreviousOp) { vendor->awaitEarlierKernels(kernel); })
      .Case([&](InBoundsOp op) { lowerInBounds(op); })
      .Case([&](IotaOp op) { lowerIota(op); })
      .Case([&](GatherOp op) { lowerGather(op); })
      .Case([&](StoreOp op) {
        lowerStore(op.getTile(), op.getTarget(), op.getOrigin(),
                   op.getPublished());
      })
      .Case([&](StageOp op) { lowerStore(op.getTile(), op, {}); })
      .Case([&](CommitCopiesOp) { vendor->commitCopies(); })
      .Case([&](AwaitCopiesOp op) { lowerAwaitCopies(op); })
      .Case([&](AwaitContractOp op) {
        Registers registers = tiles.at(op.getTile());
        if (hasAsyncContractions)
          vendor->awaitContractions(registers, op.getPending());
        tiles[op] = std::move(registers);
      })
      .Case([&](BarrierOp) { vendor->barrier(hasAsyncContractions); })
      .Case([&](MapOp op) { lowerMap(op); })
      .Case([&](ReduceOp op) { lowerReduction(op); })
      .Case([&](SplatOp op) {
        tiles[op].assign(countIndices(getLayout(op).getRegisters()),
                         scalars.lookup(op.getValue()));
      })
      .Case([&](affine::AffineApplyOp op) { defineIndex(op); })
      .Case([&](arith::CmpIOp op) { lowerComparison(op); })
      .Default([&](Operation *op) { builder.clone(*op, scalars); });
  return success();
}

/// Materialises an index for the scalar ops that use it as a value.
void KernelLowering::defineIndex(Value index) {
  IndexExpr expr = indices.getIndex(index);
  Value value = emitter.emit(expr, IndexEmitter::getWidth(expr));
  scalars.map(index,
              arith::IndexCastOp::create(builder, index.getType(), value));
}

/// Compares indices in as few bits as they need.
void KernelLowering::lowerComparison(arith::CmpIOp op) {
  if (!op.getLhs().getType().isIndex()) {
    builder.clone(*op, scalars);
    return;
  }
  IndexExpr lhs = indices.getIndex(op.getLhs()),
            rhs = indices.getIndex(op.getRhs());
  unsigned bits = IndexEmitter::getWidth({lhs, rhs});
  Value first = emitter.emit(lhs, bits);
  scalars.map(op.getResult(),
              arith::CmpIOp::create(builder, op.getPredicate(), first,
                                    emitter.emit(rhs, bits)));
}

void KernelLowering::lowerMap(MapOp op) {
  Block &body = op.getBody().front();
  Registers results;
  // A broadcast leaves the same inputs in many registers.
  std::map<SmallVector<void *>, Value> computed;
  for (int64_t index : llvm::seq(countIndices(getLayout(op).getRegisters()))) {
    SmallVector<void *> key;
    for (auto [argument, input] :
         llvm::zip(body.getArguments(), op.getInputs())) {
      scalars.map(argument, tiles.at(input)[index]);
      key.push_back(scalars.lookup(argument).getAsOpaquePointer());
    }
    Value &result = computed[key];
    if (!result) {
      for (Operation &scalar : body.without_terminator())
        if (index == 0 || scalar.getNumOperands() != 0)
          builder.clone(scalar, scalars);
      result = scalars.lookup(body.getTerminator()->getOperand(0));
    }
    results.push_back(result);
  }
  tiles[op] = std::move(results);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// Rounding is monotonic, so a minimum with a constant that survives it can
/// follow it, and then takes two halves at once. Returns null unless all of
/// `scalars` are such roundings.
Value KernelLowering::packClamped(ArrayRef<Value> scalars) {
  Type type = scalars.front().getType();
  if (!type.isFloat(16) || !vendor->hasPackedMinimum())
    return nullptr;
  SmallVector<Value> wide;
  Value limit;
  for (Value scalar : scalars) {
    auto rounding = scalar.getDefiningOp<arith::TruncFOp>();
    auto minimum = rounding
                       ? rounding.getIn().getDefiningOp<arith::MinimumFOp>()
                       : nullptr;
    if (!minimum || (limit && minimum.getRhs() != limit))
      return nullptr;
    limit = minimum.getRhs();
    wide.push_back(minimum.getLhs());
  }
  // This folds only if the constant is exact.
  limit = builder.createOrFold<arith::TruncFOp>(type, limit);
  if (!limit.getDefiningOp<arith::ConstantOp>())
    return nullptr;
  for (Value &value : wide)
    value = arith::TruncFOp::create(builder, type, value);
  Value rounded = pack(wide);
  return arith::MinimumFOp::create(builder, rounded,
                                   pack(Registers(scalars.size(), limit)));
}

Value KernelLowering::pack(ArrayRef<Value> scalars) {
  if (scalars.size() == 1)
    return scalars.front();
  if (auto split = scalars.front().getDefiningOp<vector::ToElementsOp>();
      split && llvm::equal(split.getResults(), scalars))
    return split.getSource();
  // One choice for all of them works on whole registers, not on their halves.
  auto first = scalars.front().getDefiningOp<arith::SelectOp>();
  if (first && llvm::all_of(scalars, [&](Value scalar) {
        auto choice = scalar.getDefiningOp<arith::SelectOp>();
        return choice && choice.getCondition() == first.getCondition() &&
               choice.getFalseValue() == first.getFalseValue();
      })) {
    Value chosen = pack(llvm::map_to_vector(scalars, [](Value scalar) {
      return scalar.getDefiningOp<arith::SelectOp>().getTrueValue();
    }));
    return arith::SelectOp::create(
        builder, first.getCondition(), chosen,
        pack(Registers(scalars.size(), first.getFalseValue())));
  }
  if (Value clamped = packClamped(scalars))
    return clamped;
  return vector::FromElementsOp::create(
      builder, VectorType::get(scalars.size(), scalars.front().getType()),
      scalars);
}

KernelLowering::Registers KernelLowering::unpack(Value scalarOrVector) {
  if (!isa<VectorType>(scalarOrVector.getType()))
    return {scalarOrVector};
  return vector::ToElementsOp::create(builder, scalarOrVector).getResults();
}

/// Returns how many registers of a tile cross a block boundary as one vector.
/// Keeping the vectors that loads and matrix instructions made saves copies.
static int64_t getCarriedWidth(Value tile, Value firstRegister) {
  ArrayRef<Digit> registers = getLayout(tile).getRegisters();
  if (registers.empty() || getElementTypeOrSelf(tile).isInteger(1))
    return 1;
  int64_t width = registers.front().size;
  // Packing narrower loads would wait for them.
  if (getElementBytes(tile.getType()) < 4) {
    auto loaded = firstRegister.getDefiningOp<vector::ToElementsOp>();
    width = std::gcd(width, loaded ? loaded.getNumResults() : 1);
  }
  bool isPair = width == 2 && getElementBytes(tile.getType()) >= 4;
  return isPair || !llvm::isPowerOf2_64(width)
             ? 1
             : std::min(width,
                        std::max<int64_t>(getChunkElements(tile.getType()), 8));
}

/// Returns the new values that carry `values` across a block boundary. The
/// first edge into a block chooses the `widths`, and later ones follow it.
KernelLowering::Registers
KernelLowering::flatten(ValueRange values, SmallVector<int64_t> &widths) {
  Registers flat;
  widths.resize(values.size());
  for (auto [value, width] : llvm::zip_equal(values, widths)) {
    if (!isTile(value.getType())) {
      flat.push_back(scalars.lookup(value));
      continue;
    }
    if (width == 0)
      width = getCarriedWidth(value, tiles.at(value).front());
    for (ArrayRef<Value> rest = tiles.at(value); !rest.empty();
         rest = rest.drop_front(width))
      flat.push_back(pack(rest.take_front(width)));
  }
  return flat;
}

void KernelLowering::unflatten(ValueRange values, ValueRange flat) {
  auto next = flat.begin();
  for (Value value : values) {
    if (!isTile(value.getType())) {
      scalars.map(value, *next++);
      continue;
    }
    Registers &registers = tiles[value];
    while (std::ssize(registers) <
           countIndices(getLayout(value).getRegisters()))
      registers.append(unpack(*next++));
  }
}

LogicalResult KernelLowering::lowerLoop(scf::ForOp op) {
  IndexExpr count = indices.getTripCount(op);
  unsigned bits = IndexEmitter::getWidth(count);
  Value zero = emitter.emit(0, bits), one = emitter.emit(1, bits);
  Value end = emitter.emit(count, bits);
  SmallVector<int64_t> widths;
  auto loop =
      scf::ForOp::create(builder, zero, end, one,
                         flatten(op.getInits(), widths), [](auto &&...) {});
  llvm::SaveAndRestore outside(
      outermostLoop, outermostLoop ? outermostLoop : loop.getOperation());
  builder.setInsertionPointToStart(loop.getBody());
  emitter.reset();
  variables[indices.getCounter(op)] = loop.getInductionVar();
  defineIndex(op.getInductionVar());
  unflatten(op.getRegionIterArgs(), loop.getRegionIterArgs());
  if (failed(lowerBlock(*op.getBody())))
    return failure();
  scf::YieldOp::create(builder, flatten(op.getYieldedValues(), widths));
  builder.setInsertionPointAfter(loop);
  unflatten(op.getResults(), loop.getResults());
  return success();
}

LogicalResult KernelLowering::lowerBranch(scf::IfOp op) {
  // The result types are known only once a side has been lowered.
  OperationState state(op.getLoc(), scf::IfOp::getOperationName(),
                       scalars.lookup(op.getCondition()), {});
  {
    OpBuilder::InsertionGuard guard(builder);
    SmallVector<int64_t> widths;
    for (Region &side : op->getRegions()) {
      Region *lowered = state.addRegion();
      if (side.empty())
        continue;
      builder.createBlock(lowered);
      llvm::SaveAndRestore outside(knownPositive);
      if (auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
          test && test.getPredicate() == arith::CmpIPredicate::slt &&
          test.getLhs().getType().isIndex() && &side == &op.getThenRegion())
        knownPositive.push_back(indices.getIndex(test.getRhs()) -
                                indices.getIndex(test.getLhs()));
      if (failed(lowerBlock(side.front())))
        return failure();
      auto yield = scf::YieldOp::create(
          builder,
          flatten(side.front().getTerminator()->getOperands(), widths));
      state.types = llvm::to_vector<4>(yield.getOperandTypes());
    }
  }
  unflatten(op.getResults(),
            builder.insert(Operation::create(state))->getResults());
  return success();
}
