//===- RecurrenceKernel.cpp - Runs all the steps of a recurrence ----------===//
//
// A thread keeps the states of its cells, which are pairs of a sample and a
// unit, in registers from the first step to the last.
//
// A team that exchanges through global memory runs in phases: phase i receives
// message i - 1 and goes on until it has sent message i. A launch that covers
// only some phases starts at the beginning of a step, from the states that the
// launch before it saved. Past its last message it computes garbage, which the
// next launch overwrites before anything reads it.
//
//===----------------------------------------------------------------------===//

#include "../Kernels.h"
#include "Mix.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

/// How many steps ahead memory is brought into the cache.
constexpr int64_t prefetchDistance = 4;

namespace {

/// Where the tensors of one step are read and written.
struct Step {
  /// What t stands for in the maps, and how many samples have a row there.
  AffineExpr time, samples;
};

class RecurrenceKernel {
public:
  RecurrenceKernel(RecurrenceOp op, const RecurrenceSchedule &schedule)
      : op(op), schedule(schedule), mixOps(op.getBody().getOps<MixOp>()),
        cellShape(schedule.getCellShape()) {}

  /// Launches a kernel that fills the memory of all messages with ones.
  Value fillMessages(KernelBuilder &filler);

  void build(KernelBuilder &kernel, Value filledMessages);

private:
  AffineExpr countBatches() {
    return op.getExtent(RecurrenceOp::Sample).ceilDiv(schedule.samples);
  }
  int64_t getMessageOffset(unsigned mix) const;
  Value viewMessage(unsigned mix, AffineExpr counter);
  Value viewCells(Value memory, AffineMap map, const Step &step);
  Value loadCells(Value memory, AffineMap map, const Step &step);
  void storeCells(Value cells, Value memory, AffineMap map, const Step &step);
  Value select(Value mask, Value ifTrue, Value ifFalse);
  Value isBelow(AffineExpr lhs, AffineExpr rhs);

  Step locateStep(AffineExpr counter);
  /// For the tensors whose maps do not use t.
  Step getAnyStep() {
    return {builder->getAffineConstantExpr(0),
            op.getExtent(RecurrenceOp::Sample)};
  }
  SmallVector<Value> loadInputs(AffineExpr counter, ValueRange earlier = {});
  SmallVector<Value> loadInitialStates();
  AffineMap getSavedStateMap(unsigned state);
  Value computeActiveCells(const Step &step);
  void applyScalarOp(Operation &scalar, IRMapping &cells);
  SmallVector<Value> buildStep(Value counter, ValueRange carried);
  void storeResult(Value cells, int64_t result, Attribute map,
                   const Step &step);
  void buildBatch(AffineExpr index);

  RecurrenceOp op;
  const RecurrenceSchedule &schedule;
  SmallVector<MixOp> mixOps;
  SmallVector<int64_t> cellShape;

  KernelBuilder *builder = nullptr;
  std::optional<Member> member;
  SmallVector<MixBuilder, 2> mixes;
  /// The samples that the team is working on, as a multiple of their count.
  AffineExpr batch;
  Value lengths;
  /// Only in phases: the memory of the messages and the saved states, the steps
  /// that the launch enters, and how many messages it may wait for.
  Value messages, savedStates;
  AffineExpr firstStep, endStep, readyMessages;
};

} // namespace

//===----------------------------------------------------------------------===//
// Messages
//===----------------------------------------------------------------------===//

// Each message has its own memory, so that none has to be reset while others
// may be polling it. There is a row for each direction, batch and step, which
// holds the messages of that step one after another.

int64_t RecurrenceKernel::getMessageOffset(unsigned mix) const {
  int64_t offset = 0;
  for (const MixSchedule &earlier : ArrayRef(schedule.mixes).take_front(mix))
    offset += llvm::product_of(schedule.getMessageShape(earlier));
  return offset;
}

Value RecurrenceKernel::fillMessages(KernelBuilder &filler) {
  auto type = cast<FloatType>(getElementTypeOrSelf(op.getWeights().front()));
  AffineExpr rows = op.getExtent(RecurrenceOp::Direction) * countBatches() *
                    op.getExtent(RecurrenceOp::Step);
  AffineExpr width =
      filler.getAffineConstantExpr(getMessageOffset(mixOps.size()));
  AffineExpr length = rows * width;
  Value memory = filler.addResult({rows, width}, type);
  constexpr int64_t threads = 256, chunksPerThread = 4;
  int64_t tileLength =
      threads * chunksPerThread * tile::getChunkElements(memory.getType());
  AffineExpr workgroup = filler.distribute(
      length.ceilDiv(tileLength), threads / filler.getChip().waveSize)[0];
  APFloat ones = APFloat::getAllOnesValue(type.getFloatSemantics());
  filler.createStore(
      filler.createSplat(filler.getFloatAttr(type, ones), tileLength), memory,
      filler.getMap(1, splitIndex(filler.getAffineDimExpr(0), {rows, width})),
      {{length}, {filler.computeIndex(workgroup * tileLength)}, {tileLength}});

  // Going before the launch that precedes it lets the recurrence overlap that.
  Value filled = filler.launch().front();
  Operation *launch = filled.getDefiningOp();
  if (auto previous =
          dyn_cast_if_present<tile::LaunchOp>(launch->getPrevNode()))
    launch->moveBefore(previous);
  return filled;
}

Value RecurrenceKernel::viewMessage(unsigned mix, AffineExpr counter) {
  AffineExpr block, sample, k;
  bindDims(builder->getContext(), block, sample, k);
  SmallVector<int64_t> shape = schedule.getMessageShape(schedule.mixes[mix]);
  AffineExpr step = (member->direction * countBatches() + batch) *
                        op.getExtent(RecurrenceOp::Step) +
                    counter;
  return builder->createView(
      messages,
      builder->getMap(3, {step, (block * shape[1] + sample) * shape[2] + k +
                                    getMessageOffset(mix)}),
      builder->getConstants(shape));
}

//===----------------------------------------------------------------------===//
// Cells
//===----------------------------------------------------------------------===//

/// Views the member's cells in `memory`, given one of the op's maps.
Value RecurrenceKernel::viewCells(Value memory, AffineMap map,
                                  const Step &step) {
  AffineExpr sample, unit;
  bindDims(builder->getContext(), sample, unit);
  Value layer = builder->createView(
      memory,
      builder->substitute(map, 2, {member->direction, step.time, sample, unit}),
      {step.samples, op.getExtent(RecurrenceOp::Unit)});
  return builder->createView(
      layer,
      builder->getMap(
          2, {batch * schedule.samples + sample, member->firstUnit + unit}),
      builder->getConstants({schedule.samples, schedule.units}));
}

Value RecurrenceKernel::loadCells(Value memory, AffineMap map,
                                  const Step &step) {
  return builder->loadCorner(viewCells(memory, map, step), cellShape);
}

void RecurrenceKernel::storeCells(Value cells, Value memory, AffineMap map,
                                  const Step &step) {
  builder->createStore(
      cells, viewCells(memory, map, step), builder->getMultiDimIdentityMap(2),
      builder->getCorner(builder->getConstants(cellShape), cellShape));
}

void RecurrenceKernel::storeResult(Value cells, int64_t result, Attribute map,
                                   const Step &step) {
  Value narrowed =
      builder->createMap(cells, cellShape, [&](ValueRange elements) {
        return narrowElement(*builder, op.getLoc(), elements[0],
                             getElementTypeOrSelf(op.getResult(result)));
      });
  for (auto [output, view] :
       llvm::zip_equal(builder->getOutputs(), builder->getOutputViews()))
    if (output == op.getResult(result))
      storeCells(narrowed, view, cast<AffineMapAttr>(map).getValue(), step);
}

/// `mask` is a tile, a scalar, or null for true.
Value RecurrenceKernel::select(Value mask, Value ifTrue, Value ifFalse) {
  if (!mask)
    return ifTrue;
  SmallVector<Value> tiles = {ifTrue, ifFalse};
  if (tile::isTile(mask.getType()))
    tiles.push_back(mask);
  return builder->createMap(tiles, cellShape, [&](ValueRange elements) {
    return arith::SelectOp::create(*builder,
                                   elements.size() > 2 ? elements[2] : mask,
                                   elements[0], elements[1]);
  });
}

Value RecurrenceKernel::isBelow(AffineExpr lhs, AffineExpr rhs) {
  Value first = builder->computeIndex(lhs);
  return arith::CmpIOp::create(*builder, arith::CmpIPredicate::slt, first,
                               builder->computeIndex(rhs));
}

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

Step RecurrenceKernel::locateStep(AffineExpr counter) {
  ArrayRef<bool> reversed = op.getReversed();
  auto getTime = [&](bool isReversed) {
    return isReversed ? op.getExtent(RecurrenceOp::Step) - 1 - counter
                      : counter;
  };
  AffineExpr time = getTime(reversed.back());
  for (int64_t direction = reversed.size() - 1; direction > 0; --direction) {
    if (reversed[direction - 1] == reversed[direction])
      continue;
    Value isEarlier =
        isBelow(member->direction, builder->getAffineConstantExpr(direction));
    Value earlier = builder->computeIndex(getTime(reversed[direction - 1]));
    time = builder->addSymbol(arith::SelectOp::create(
        *builder, isEarlier, earlier, builder->computeIndex(time)));
  }
  if (!op.getOffsets())
    return {time, op.getExtent(RecurrenceOp::Sample)};

  auto loadOffset = [&](AffineExpr position) {
    return builder->addSymbol(
        tile::LoadIndexOp::create(*builder, builder->getView(op.getOffsets()),
                                  builder->computeIndex(position)));
  };
  AffineExpr row = loadOffset(time);
  Value count = builder->computeIndex(loadOffset(time + 1) - row);
  count = arith::MaxSIOp::create(*builder, count,
                                 arith::ConstantIndexOp::create(*builder, 0));
  count = arith::MinSIOp::create(
      *builder, count,
      builder->computeIndex(op.getExtent(RecurrenceOp::Sample)));
  return {row, builder->addSymbol(count)};
}

/// Loads the inputs as they are stored, since widening would wait for them.
/// Those that all steps share are taken from `earlier`, if it is given.
SmallVector<Value> RecurrenceKernel::loadInputs(AffineExpr counter,
                                                ValueRange earlier) {
  Step step = locateStep(counter),
       later = locateStep(counter + prefetchDistance);
  SmallVector<Value> inputs;
  for (auto [index, input, map] :
       llvm::enumerate(op.getInputs(),
                       op.getInputMaps().getAsValueRange<AffineMapAttr>())) {
    Value memory = builder->getView(input);
    if (!map.isFunctionOfDim(RecurrenceOp::Step)) {
      inputs.push_back(earlier.empty() ? loadCells(memory, map, getAnyStep())
                                       : earlier[index]);
      continue;
    }
    inputs.push_back(loadCells(memory, map, step));

    tile::PrefetchOp::create(*builder, viewCells(memory, map, later),
                             builder->getCorner({}, cellShape).origin,
                             inputs.back());
  }
  return inputs;
}

/// Returns a tile of i1, or null if all samples take every step.
Value RecurrenceKernel::computeActiveCells(const Step &step) {
  if (op.getOffsets())
    return builder->computeMask(
        step.samples,
        builder->getMap(2, batch * schedule.samples +
                               builder->getAffineDimExpr(0)),
        builder->getCorner(builder->getConstants(cellShape), cellShape));
  if (!lengths)
    return nullptr;
  Value time = arith::IndexCastOp::create(*builder, builder->getI32Type(),
                                          builder->computeIndex(step.time));
  return builder->createMap(lengths, cellShape, [&](ValueRange elements) {
    return arith::CmpIOp::create(*builder, arith::CmpIPredicate::slt, time,
                                 elements[0]);
  });
}

void RecurrenceKernel::applyScalarOp(Operation &scalar, IRMapping &cells) {
  if (auto constant = dyn_cast<arith::ConstantOp>(scalar))
    return cells.map(constant.getResult(),
                     builder->createSplat(constant.getValue(), cellShape));
  auto operands = llvm::map_to_vector(scalar.getOperands(), [&](Value operand) {
    return cells.lookup(operand);
  });
  for (OpResult result : scalar.getResults())
    cells.map(result,
              builder->createMap(operands, cellShape, [&](ValueRange elements) {
                IRMapping mapping;
                mapping.map(scalar.getOperands(), elements);
                return builder->clone(scalar, mapping)
                    ->getResult(result.getResultNumber());
              }));
}

/// The loop carries the states, then the step's inputs.
SmallVector<Value> RecurrenceKernel::buildStep(Value counterValue,
                                               ValueRange carried) {
  AffineExpr counter = builder->addSymbol(counterValue);
  Block &body = op.getBody().front();
  ValueRange states = carried.drop_back(op.getInputs().size());
  IRMapping cells;
  cells.map(body.getArguments(), states);
  for (auto [argument, input, stored] :
       llvm::zip_equal(body.getArguments().drop_front(states.size()),
                       op.getInputs(), carried.drop_front(states.size())))
    cells.map(argument, builder->widenTile(stored, input));

  SmallVector<Value> nextInputs;
  Value isReady;
  int64_t mixCount = mixOps.size(), index = 0;
  for (Operation &scalar : body.without_terminator()) {
    if (!isa<MixOp>(scalar)) {
      applyScalarOp(scalar, cells);
      continue;
    }
    MixBuilder &mix = mixes[index];
    if (schedule.isLocal) {
      mix.exchangeThroughInbox(counterValue);
    } else {
      mix.exchangeThrough(viewMessage(index, counter),
                          viewMessage(index, counter + prefetchDistance));
      isReady = isBelow(counter * mixCount + index, readyMessages);
    }
    mix.send(llvm::map_to_vector(scalar.getOperands(), [&](Value operand) {
      return cells.lookup(operand);
    }));
    // These loads have the whole exchange to hide behind.
    if (index++ == 0)
      nextInputs = loadInputs(counter + 1, carried.drop_front(states.size()));
    cells.map(scalar.getResults(), mix.multiply(isReady));
  }

  auto yielded =
      llvm::map_to_vector(body.getTerminator()->getOperands(),
                          [&](Value value) { return cells.lookup(value); });
  Step step = locateStep(counter);
  Value isActive = computeActiveCells(step);
  for (auto [output, result, map] :
       llvm::zip_equal(llvm::drop_begin(yielded, states.size()),
                       op.getOutputResults(), op.getOutputMaps())) {
    Value zeros = builder->createSplat(
        builder->getZeroAttr(getElementTypeOrSelf(output)), cellShape);
    storeResult(lengths ? select(isActive, output, zeros) : output, result, map,
                step);
  }
  SmallVector<Value> next;
  for (auto [state, updated] : llvm::zip(states, yielded))
    next.push_back(select(isReady, select(isActive, updated, state), state));
  next.append(nextInputs);
  return next;
}

AffineMap RecurrenceKernel::getSavedStateMap(unsigned state) {
  AffineExpr direction, time, sample, unit;
  bindDims(builder->getContext(), direction, time, sample, unit);
  return builder->getMap(
      4, {builder->getAffineConstantExpr(state), direction, sample, unit});
}

SmallVector<Value> RecurrenceKernel::loadInitialStates() {
  Step always = getAnyStep();
  SmallVector<Value> states(
      op.getStates().size(),
      builder->createSplat(builder->getF32FloatAttr(0), cellShape));
  for (auto [tensor, state, map] :
       llvm::zip_equal(op.getInitial(), op.getInitialStates(),
                       op.getInitialMaps().getAsValueRange<AffineMapAttr>()))
    states[state] = builder->widenTile(
        loadCells(builder->getView(tensor), map, always), tensor);
  if (schedule.isLocal)
    return states;
  Value resumes = isBelow(builder->getAffineConstantExpr(0), firstStep);
  for (auto [index, state] : llvm::enumerate(states))
    state =
        select(resumes, loadCells(savedStates, getSavedStateMap(index), always),
               state);
  return states;
}

void RecurrenceKernel::buildBatch(AffineExpr index) {
  batch = index;
  Step always = getAnyStep();
  if (op.getLengths())
    lengths = loadCells(
        builder->getView(op.getLengths()),
        builder->getMap(4, builder->getAffineDimExpr(RecurrenceOp::Sample)),
        always);
  SmallVector<Value> carried = loadInitialStates();
  carried.append(loadInputs(firstStep));
  ValueRange states =
      builder
          ->createLoop(firstStep, endStep, 1, carried,
                       std::bind_front(&RecurrenceKernel::buildStep, this))
          .getResults()
          .take_front(op.getStates().size());

  for (auto [state, result, map] : llvm::zip_equal(
           op.getFinalStates(), op.getFinalResults(), op.getFinalMaps()))
    storeResult(states[state], result, map, always);
  if (!schedule.isLocal)
    for (auto [index, state] : llvm::enumerate(states))
      storeCells(state, savedStates, getSavedStateMap(index), always);
}

void RecurrenceKernel::build(KernelBuilder &kernel, Value filledMessages) {
  builder = &kernel;
  firstStep = kernel.getAffineConstantExpr(0);
  endStep = op.getExtent(RecurrenceOp::Step);
  if (!schedule.isLocal)
    messages = kernel.addUpdatedInput(filledMessages);
  kernel.getOutputViews();
  if (!schedule.isLocal) {
    savedStates = kernel.addResult(
        {kernel.getAffineConstantExpr(op.getStates().size()),
         op.getExtent(RecurrenceOp::Direction),
         op.getExtent(RecurrenceOp::Sample), op.getExtent(RecurrenceOp::Unit)},
        kernel.getF32Type());
    int64_t mixCount = mixOps.size();
    auto [first, last] =
        kernel.addPhases(op.getExtent(RecurrenceOp::Step) * mixCount + 1);
    readyMessages = last - 1;
    Value zero = kernel.computeIndex(firstStep);
    firstStep = kernel.addSymbol(arith::MaxSIOp::create(
        kernel, kernel.computeIndex((first - 1).floorDiv(mixCount)), zero));
    Value steps = kernel.computeIndex(endStep);
    endStep = kernel.addSymbol(arith::MinSIOp::create(
        kernel, kernel.computeIndex(last.ceilDiv(mixCount)), steps));
  } else if (schedule.members > 1) {
    tile::TileDialect::ClusterSizeAttrHelper(kernel.getContext())
        .setAttr(kernel.getKernel(),
                 kernel.getI64IntegerAttr(schedule.members));
  }

  Coordinates workgroup = kernel.distribute(
      {schedule.isLocal ? countBatches()
                        : kernel.getAffineConstantExpr(schedule.teams),
       op.getExtent(RecurrenceOp::Direction),
       kernel.getAffineConstantExpr(schedule.members)},
      schedule.getWaves(), /*resident=*/1);
  member.emplace(schedule, getStaticSize(op.getExtent(RecurrenceOp::Unit)),
                 workgroup[1], workgroup[2] * schedule.units);
  for (auto [mixOp, mix] : llvm::zip_equal(mixOps, schedule.mixes))
    mixes.emplace_back(kernel, *member, mix, mixOp);
  kernel.awaitPreviousAfterReading(op.getWeights());

  if (schedule.isLocal)
    buildBatch(workgroup[0]);
  else
    kernel.createLoop(workgroup[0], countBatches(), schedule.teams, {},
                      [&](Value index, ValueRange) {
                        buildBatch(kernel.addSymbol(index));
                        return SmallVector<Value>();
                      });
  kernel.launch();
}

static RecurrenceTraits describe(KernelBuilder &builder, RecurrenceOp op) {
  auto sizes =
      llvm::map_to_vector(op.getExtents().getResults(), [&](AffineExpr size) {
        return builder.getTypicalSize(size);
      });
  Block &body = op.getBody().front();
  RecurrenceTraits traits = {sizes[0], sizes[1], sizes[2], sizes[3],
                             getElementTypeOrSelf(op.getWeights().front())};
  for (MixOp mix : body.getOps<MixOp>())
    traits.mixes.push_back({mix.getNumOperands(), mix.getNumResults()});
  traits.values = body.getNumArguments() + op.getInputs().size() +
                  op.getOutputResults().size();
  traits.arithmetic = body.getOperations().size();
  return traits;
}

LogicalResult ingot::buildRecurrenceKernel(KernelBuilder &builder,
                                           RecurrenceOp op) {
  if (!llvm::all_equal(llvm::map_range(op.getWeights(), [](Value weights) {
        return getElementTypeOrSelf(weights);
      })))
    return op.emitOpError("needs weights of one element type");
  llvm::Expected<RecurrenceSchedule> schedule = chooseSchedule(
      describe(builder, op), builder.getChip(), op.getScheduleAttr());
  if (!schedule)
    return builder.refuseSchedule(op, schedule.takeError());
  builder.setSchedule(schedule->toAttr(builder.getContext()));
  RecurrenceKernel kernel(op, *schedule);
  Value messages;
  if (!schedule->isLocal) {
    KernelBuilder filler = builder.startHelper("fill");
    messages = kernel.fillMessages(filler);
  }
  kernel.build(builder, messages);
  return success();
}
