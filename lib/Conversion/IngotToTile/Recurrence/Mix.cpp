//===- Mix.cpp - Builds the product in a step of a recurrence -------------===//

#include "Mix.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

MixBuilder::MixBuilder(KernelBuilder &builder, const Member &member,
                       const MixSchedule &mix, MixOp op)
    : builder(builder), member(member), schedule(member.schedule), mix(mix),
      op(op), elementType(getElementTypeOrSelf(op.getWeightTensor())) {
  // The first view masks the units that pad the last member.
  AffineExpr d0, d1, d2, d3;
  bindDims(builder.getContext(), d0, d1, d2, d3);
  int64_t results = op.getNumResults(), inputs = op.getNumOperands();
  weights = builder.createView(
      builder.getView(op.getWeightTensor()),
      builder.substitute(op.getMap(), 4, {member.direction, d0, d1, d2, d3}),
      builder.getConstants({results, member.units, inputs, member.units}));
  int64_t units = schedule.units, width = mix.depth / inputs;
  weights = builder.createView(
      weights,
      builder.getMap(2, {d0.floorDiv(units), member.firstUnit + d0 % units,
                         d1.floorDiv(width), d1 % width}),
      builder.getConstants({results * units, mix.depth}));

  partials = builder.createRing(1, schedule.getPartialShape(mix),
                                builder.getF32Type());
  if (schedule.isLocal || schedule.stagesMessages)
    // A fast member sends the next message while a slow one reads the last.
    inbox = builder.createRing(schedule.isLocal ? 2 : 1,
                               schedule.getMessageShape(mix), elementType,
                               schedule.isLocal);

  for (int64_t strip : llvm::seq(mix.parkedStrips)) {
    Value tile =
        loadWeights(builder.getAffineConstantExpr(mix.heldStrips + strip), 1);
    if (!parked)
      parked = builder.createRing(mix.parkedStrips,
                                  cast<ShapedType>(tile.getType()).getShape(),
                                  elementType);
    tile::ParkOp::create(builder, tile, builder.getSlot(parked, strip));
  }
  for (int64_t first = 0; first < mix.heldStrips; first += mix.fetchedStrips)
    held.push_back(
        loadWeights(builder.getAffineConstantExpr(first),
                    std::min(mix.fetchedStrips, mix.heldStrips - first)));
}

/// Views the memory of a message as samples by depth.
Value MixBuilder::viewBySample(Value memory) {
  AffineExpr sample, k;
  bindDims(builder.getContext(), sample, k);
  int64_t block = schedule.dot.getBlockDepth();
  return builder.createView(
      memory, builder.getMap(2, {k.floorDiv(block), sample, k % block}),
      builder.getConstants({schedule.samples, mix.depth}));
}

/// Loads `count` strips of each slice of a matrix. The slices take turns along
/// the depth, so that only the last strip can have padding. `line` gives the
/// matrix's row from the tile's, which is dimension 1.
Value MixBuilder::loadStrips(Value matrix, AffineExpr line, int64_t lines,
                             AffineExpr first, int64_t count, bool isPolled) {
  int64_t step = schedule.dot.getDepthStep();
  AffineExpr slice = builder.getAffineDimExpr(0),
             k = builder.getAffineDimExpr(2);
  AffineExpr strip = first + k.floorDiv(step);
  int64_t shape[] = {schedule.slices, lines, count * step};
  Value view = builder.createView(
      matrix,
      builder.getMap(
          3, {line, (strip * schedule.slices + slice) * step + k % step}),
      builder.getConstants(shape));
  tile::LoadOp load = builder.loadCorner(view, shape);
  load.setPolled(isPolled);
  return load;
}

Value MixBuilder::loadWeights(AffineExpr first, int64_t count) {
  return loadStrips(weights, builder.getAffineDimExpr(1), mix.rows, first,
                    count);
}

void MixBuilder::exchangeThroughInbox(Value round) {
  message = tile::SlotOp::create(builder, inbox, round);
}

/// Returns a layout in which neighbouring lanes hold neighbouring units.
static tile::LayoutAttr getCellLayout(MLIRContext *context,
                                      ArrayRef<int64_t> shape, int64_t waves,
                                      int64_t lanes) {
  constexpr int64_t widestRun = 4;
  tile::DigitAllocator allocator(shape);
  tile::Digits registers, laneDigits, waveDigits;
  allocator.take(registers, 1,
                 std::clamp<int64_t>(llvm::product_of(shape) / (waves * lanes),
                                     1, widestRun));
  allocator.spread(laneDigits, {1, 0}, lanes);
  allocator.spread(waveDigits, {1, 0}, waves);
  allocator.takeRest(registers, {1, 0});
  return tile::LayoutAttr::get(context, registers, laneDigits, waveDigits);
}

void MixBuilder::send(ValueRange cells) {
  AffineExpr sample, unit;
  bindDims(builder.getContext(), sample, unit);
  SmallVector<int64_t> shape = schedule.getCellShape();
  Frame frame = builder.getCorner(
      builder.getConstants({schedule.samples, schedule.units}), shape);
  int64_t width = mix.depth / cells.size();
  Value memory = viewBySample(message);
  for (auto [index, cell] : llvm::enumerate(cells)) {
    // The weights of a padding unit are zero, which would not cancel a NaN.
    SmallVector<Value> operands = {cell};
    if (width > member.units)
      operands.push_back(builder.computeMask(
          builder.getConstants({member.units}),
          builder.getMap(2, member.firstUnit + unit), frame));
    Value rounded =
        builder.createMap(operands, shape, [&](ValueRange elements) {
          Value value = elements[0];
          if (elements.size() > 1)
            value = arith::SelectOp::create(
                builder, elements[1], value,
                arith::ConstantOp::create(builder, builder.getF32FloatAttr(0)));
          return narrowElement(builder, op.getLoc(), value, elementType);
        });
    rounded.setType(RankedTensorType::get(
        shape, elementType,
        getCellLayout(builder.getContext(), shape, schedule.getWaves(),
                      builder.getChip().waveSize)));
    AffineMap map = builder.getMap(
        2, {sample, member.firstUnit + unit + int64_t(index) * width});
    builder.createStore(rounded, memory, map, frame)
        .setPublished(!schedule.isLocal);
    // Polling a line that has left the cache would wait for memory.
    if (laterMessage)
      tile::PrefetchOp::create(
          builder,
          builder.createView(viewBySample(laterMessage), map, frame.sizes),
          frame.origin, rounded);
  }
}

/// Waits for the message in global memory, and copies it to shared memory.
Value MixBuilder::stageMessage() {
  SmallVector<int64_t> shape = schedule.getMessageShape(mix);
  int64_t block = shape[2], length = llvm::product_of(shape);
  AffineExpr place = builder.getAffineDimExpr(0);
  AffineMap map = builder.getMap(
      1, {place.floorDiv(block) % schedule.samples,
          place.floorDiv(block * schedule.samples) * block + place % block});
  Value slot = builder.getSlot(inbox);
  Value source = builder.createView(viewBySample(message), map,
                                    builder.getConstants({length}));

  constexpr int64_t chunksInFlight = 8;
  int64_t pass = schedule.getWaves() * builder.getChip().waveSize *
                 tile::getChunkElements(source.getType());
  for (int64_t first = 0; first < length; first += chunksInFlight * pass) {
    Frame frame = {builder.getConstants({length}),
                   {arith::ConstantIndexOp::create(builder, first)},
                   {std::min<int64_t>(llvm::alignTo(length - first, pass),
                                      chunksInFlight * pass)}};
    tile::LoadOp part = builder.createLoad(source, frame);
    part.setPolled(true);
    builder.createStore(part, viewBySample(slot), map, frame);
  }
  tile::BarrierOp::create(builder);
  return slot;
}

/// Adds each slice's part of the product to `sums`.
Value MixBuilder::accumulate(Value sums) {
  Value source =
      viewBySample(schedule.stagesMessages ? stageMessage() : message);
  // Padding columns repeat real ones, which needs no mask.
  auto fetch = [&](AffineExpr first, int64_t count) {
    return loadStrips(source, builder.getAffineDimExpr(1) % schedule.samples,
                      schedule.getColumns(), first, count, /*isPolled=*/!inbox);
  };
  auto addProduct = [&](Value sums, Value lhs, Value rhs, int64_t strip) {
    return tile::DotOp::create(builder, lhs, rhs,
                               strip * schedule.dot.getDepthStep(), sums);
  };

  int64_t onChip = mix.heldStrips + mix.parkedStrips;
  for (int64_t first = 0; first < onChip; first += mix.fetchedStrips) {
    int64_t last = std::min(first + mix.fetchedStrips, onChip);
    Value rhs = fetch(builder.getAffineConstantExpr(first), last - first);
    if (first < mix.heldStrips)
      sums = addProduct(sums, held[first / mix.fetchedStrips], rhs, 0);
    for (int64_t strip = std::max(first, mix.heldStrips); strip < last;
         ++strip) {
      Value slot = builder.getSlot(parked, strip - mix.heldStrips);
      Value lhs = tile::UnparkOp::create(
          builder,
          RankedTensorType::get(cast<ShapedType>(slot.getType()).getShape(),
                                elementType),
          slot);
      sums = addProduct(sums, lhs, rhs, strip - first);
    }
  }
  if (onChip == mix.strips)
    return sums;

  auto stream = [&](Value counter, ValueRange carried) {
    AffineExpr first = builder.addSymbol(counter);
    Value lhs = loadWeights(first, mix.streamedStrips);
    return SmallVector<Value>{
        addProduct(carried[0], lhs, fetch(first, mix.streamedStrips), 0)};
  };
  return builder
      .createLoop(builder.getAffineConstantExpr(onChip),
                  builder.getAffineConstantExpr(mix.strips), mix.streamedStrips,
                  sums, stream)
      .getResult(0);
}

/// Brings the slices' sums for each unit to the thread that has its cell.
SmallVector<Value> MixBuilder::addSlices(Value sums) {
  AffineExpr d0, d1, d2;
  bindDims(builder.getContext(), d0, d1, d2);
  Value slot = builder.getSlot(partials);
  ArrayRef<int64_t> sumShape = cast<ShapedType>(sums.getType()).getShape();
  builder.createStore(
      sums, slot, builder.getMap(3, {d0, d2, d1}),
      builder.getCorner(builder.getConstants(sumShape), sumShape));
  tile::BarrierOp::create(builder);

  SmallVector<int64_t> shape = schedule.getCellShape();
  SmallVector<Value> results;
  for (int64_t result : llvm::seq<int64_t>(op.getNumResults())) {
    auto parts =
        llvm::map_to_vector(llvm::seq(schedule.slices), [&](int64_t slice) {
          AffineMap map = builder.getMap(
              2, {builder.getAffineConstantExpr(slice), d0 % schedule.samples,
                  d1 % schedule.units + result * schedule.units});
          return Value(builder.loadCorner(
              builder.createView(slot, map, builder.getConstants(shape)),
              shape));
        });
    results.push_back(builder.createMap(parts, shape, [&](ValueRange elements) {
      // In pairs, for the shortest chain.
      SmallVector<Value> terms(elements);
      for (size_t next = 0; next + 1 < terms.size(); next += 2)
        terms.push_back(
            arith::AddFOp::create(builder, terms[next], terms[next + 1]));
      return terms.back();
    }));
  }
  return results;
}

SmallVector<Value> MixBuilder::multiply(Value isReady) {
  // Either op also lets the last step's readers of the slices' sums finish.
  if (schedule.isLocal)
    tile::AwaitInboxOp::create(builder, message, schedule.samples * mix.depth);
  else
    tile::BarrierOp::create(builder);

  Value zeros =
      builder.createSplat(builder.getF32FloatAttr(0),
                          {schedule.slices, mix.rows, schedule.getColumns()});
  if (!isReady)
    return addSlices(accumulate(zeros));
  auto branch = scf::IfOp::create(
      builder, isReady,
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(builder, accumulate(zeros));
      },
      [&](OpBuilder &, Location) { scf::YieldOp::create(builder, zeros); });
  return addSlices(branch.getResult(0));
}
