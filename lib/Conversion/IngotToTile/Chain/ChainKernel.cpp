//===- ChainKernel.cpp - Takes a tile of pixels through several layers ----===//

#include "../Reduction/Reduction.h"
#include "Chain.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

namespace {

/// The pixels that the rows of a tile stand for.
struct Rows {
  /// The coordinates of the pixel in row d0 of a space of `count` rows, and the
  /// tile's first row there.
  Coordinates pixel;
  AffineExpr count, first;
};

class ChainKernel {
public:
  ChainKernel(KernelBuilder &builder, const Chain &chain)
      : builder(builder), chain(chain), schedule(chain.schedule),
        row(builder.getAffineDimExpr(0)), column(builder.getAffineDimExpr(1)),
        zero(builder.getAffineConstantExpr(0)) {}

  void build();

private:
  Coordinates getGrid();
  void numberPixels();
  void placeTile(ArrayRef<AffineExpr> tile);
  void buildTile(ArrayRef<AffineExpr> tile);
  Frame getFrame(const Rows &rows, int64_t columns, AffineExpr firstColumn,
                 ArrayRef<int64_t> tileShape);
  AffineMap getResultMap(const Rows &rows);
  Value stageInput(const Link &link, AffineExpr first, int64_t depth);
  Value stageWeights(const Link &link, AffineExpr firstChannel,
                     int64_t channels, AffineExpr first, int64_t depth);
  Value createZeros(const Link &link, const tile::MatrixPlan &plan);
  Value contract(const tile::MatrixPlan &plan, Value lhs, Value rhs, Value sum,
                 ValueRange origin = {});
  void storeOutputs(const Link &link, AffineMap map, Frame &frame,
                    const Frame &stored);

  Value buildHead();
  Frame getChunkFrame(AffineExpr firstChannel);

  Value stageGathered(const Link &link);
  void buildWindow(Frame &expanded, AffineExpr firstChannel);
  Tiles buildChunk(AffineExpr firstChannel, ValueRange carried);

  KernelBuilder &builder;
  const Chain &chain;
  const ChainSchedule &schedule;
  AffineExpr row, column, zero;

  std::optional<InputPatch> patch;
  /// The rows before the window and after it; the same if there is none.
  Rows before, after;
  /// With a window: the tile's first pixel, before it and after it.
  Coordinates coveredOrigin, tileOrigin;
  /// In shared memory: each expansion's input, its weights if there is only
  /// one chunk, and what the window writes.
  SmallVector<Value> inputs, wholeWeights;
  Value windowed;
  /// The tensors of the expansion's shape that its epilogue reads.
  SmallVector<Value> addends;
};

} // namespace

/// Returns the number of tiles along each dimension of their grid.
Coordinates ChainKernel::getGrid() {
  if (!chain.window)
    return {before.count.ceilDiv(schedule.expansion.rows)};
  Coordinates grid;
  for (auto [size, extent] : llvm::zip(chain.window->shape, schedule.pixels))
    grid.push_back(size.ceilDiv(extent));
  return grid;
}

/// Without a window, the rows are all pixels in order.
void ChainKernel::numberPixels() {
  if (!schedule.usesPatch) {
    auto sizes = ArrayRef(chain.expansions.front().shape).drop_back();
    before = {splitIndex(row, sizes), llvm::product_of(sizes, zero + 1)};
    return;
  }
  const Link &head = *chain.head;
  Loops loops;
  for (std::optional<unsigned> loop : ArrayRef(head.loops).drop_back())
    if (loop)
      loops.push_back(*loop);
  auto op = cast<ContractionOp>(head.anchor);
  patch = InputPatch::match(op, head.input, loops, head.summed);
  before = {patch->at(head.nest, row).locate(op.getResultMap()),
            patch->countRows()};
  before.pixel.pop_back();
}

void ChainKernel::placeTile(ArrayRef<AffineExpr> tile) {
  if (!chain.window) {
    before.first = tile[0] * schedule.expansion.rows;
    after = before;
    return;
  }
  for (auto [index, extent, span] :
       llvm::zip_equal(tile, schedule.pixels, chain.window->reads)) {
    tileOrigin.push_back(
        builder.addSymbol(builder.computeIndex(index * extent)));
    coveredOrigin.push_back(tileOrigin.back() * span.stride + span.first);
  }
  auto getRows = [&](ArrayRef<AffineExpr> origin, ArrayRef<int64_t> extents) {
    Rows rows = {splitIndex(row, builder.getConstants(extents)),
                 zero + llvm::product_of(extents), zero};
    for (auto [coordinate, start] : llvm::zip_equal(rows.pixel, origin))
      coordinate = coordinate + start;
    return rows;
  };
  before = getRows(coveredOrigin, chain.window->getBox(schedule.pixels));
  after = getRows(tileOrigin, schedule.pixels);
}

Frame ChainKernel::getFrame(const Rows &rows, int64_t columns,
                            AffineExpr firstColumn,
                            ArrayRef<int64_t> tileShape) {
  return {{rows.count, zero + columns},
          {builder.computeIndex(rows.first), builder.computeIndex(firstColumn)},
          llvm::to_vector(tileShape)};
}

AffineMap ChainKernel::getResultMap(const Rows &rows) {
  Coordinates coordinates = rows.pixel;
  coordinates.push_back(column);
  return builder.getMap(2, coordinates);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Stages `depth` terms of a product's input, from `first` on.
Value ChainKernel::stageInput(const Link &link, AffineExpr first,
                              int64_t depth) {
  Frame frame =
      getFrame(before, link.depth, first, {schedule.expansion.rows, depth});
  LoopNest point =
      link.at(getResultMap(before).getResults()).at(link.summed, column);
  return builder.createStage(builder.computePaddedTile(
      link.getInput().get(),
      builder.getMap(2, point.locate(link.maps[link.input])), frame));
}

Value ChainKernel::stageWeights(const Link &link, AffineExpr firstChannel,
                                int64_t channels, AffineExpr first,
                                int64_t depth) {
  Frame frame = getFrame({{}, zero + link.channels, firstChannel}, link.depth,
                         first, {channels, depth});
  Coordinates result(link.shape.size(), zero);
  result.back() = row;
  LoopNest point = link.at(result).at(link.summed, column);
  return builder.createStage(builder.computePaddedTile(
      link.getWeights(),
      builder.getMap(2, point.locate(link.maps[1 - link.input])), frame));
}

Value ChainKernel::createZeros(const Link &link, const tile::MatrixPlan &plan) {
  return builder.createSplat(
      builder.getZeroAttr(getElementTypeOrSelf(link.anchor->getResult(0))),
      {plan.rows, plan.columns});
}

Value ChainKernel::contract(const tile::MatrixPlan &plan, Value lhs, Value rhs,
                            Value sum, ValueRange origin) {
  return tile::ContractOp::create(
      builder, lhs, rhs, sum,
      builder.getDenseI64ArrayAttr({plan.rowWaves, plan.columnWaves}), nullptr,
      /*async=*/false, origin);
}

/// Computes in `frame` those outputs of `link` that others need, and stores
/// them through `stored`.
void ChainKernel::storeOutputs(const Link &link, AffineMap map, Frame &frame,
                               const Frame &stored) {
  for (auto [output, view] :
       llvm::zip_equal(builder.getOutputs(), builder.getOutputViews()))
    if (llvm::is_contained(link.outputs, output))
      builder.createStore(builder.computeTile(output, map, frame), view, map,
                          stored);
}

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

/// Returns the sums for all channels of the head.
Value ChainKernel::buildHead() {
  const Link &link = *chain.head;
  const tile::MatrixPlan &plan = schedule.head;
  Value kept;
  if (patch)
    kept = patch->load(builder, link.nest, before.first, plan.rows);
  auto buildStep = [&](Value counter, ValueRange sum) -> Tiles {
    AffineExpr first = builder.addSymbol(counter);
    Value lhs = kept ? kept : stageInput(link, first, plan.depth);
    Value rhs = stageWeights(link, zero, plan.columns, first, plan.depth);
    return {contract(plan, lhs, rhs, sum[0],
                     kept ? patch->locate(builder, first) : Tiles())};
  };
  return builder
      .createPipeline(zero, zero + link.depth, plan.depth, schedule.headStages,
                      createZeros(link, plan), buildStep)
      .getResult(0);
}

Frame ChainKernel::getChunkFrame(AffineExpr firstChannel) {
  return getFrame(before, chain.expansions.front().channels, firstChannel,
                  {schedule.expansion.rows, schedule.expansion.columns});
}

/// Stages the input of an expansion whose windows are too narrow to load in
/// chunks. The box that they cover is read once, and they are gathered from a
/// copy of it in shared memory.
Value ChainKernel::stageGathered(const Link &link) {
  SmallVector<int64_t> pixels = chain.window->getBox(schedule.pixels);
  SmallVector<int64_t> extents = link.getBox(pixels);
  Coordinates at = splitIndex(row, builder.getConstants(extents));
  AffineExpr place = zero;
  for (auto [dim, read] : llvm::enumerate(link.reads)) {
    AffineExpr first =
        (read.dim ? coveredOrigin[*read.dim] : zero) * read.stride + read.first;
    at[dim] = at[dim] + first;
    place = place * extents[dim] + builder.getAffineDimExpr(dim) - first;
  }
  int64_t threads = schedule.waves * builder.getChip().waveSize,
          length = llvm::product_of(extents);
  Frame box =
      builder.getCorner(zero + length, llvm::alignTo(length, 2 * threads));
  Value input = link.getInput().get();
  builder.keep(input,
               builder.createStage(builder.computePaddedTile(
                   input, builder.getMap(1, at), box)),
               builder.getMap(at.size(), place));

  // With a row for each lane, every term is at a constant offset. Padding rows
  // repeat real ones.
  int64_t shape[] = {schedule.expansion.rows, schedule.getDepth(link)};
  Frame frame = builder.getCorner({zero + shape[0], zero + link.depth}, shape);
  frame.widensLoads = true;
  AffineMap pixel =
      builder.substitute(getResultMap(before), 2, {row % before.count, column});
  LoopNest point = link.at(pixel.getResults()).at(link.summed, column);
  Value gathered = builder.computeTile(
      input, builder.getMap(2, point.locate(link.maps[link.input])), frame);
  builder.forget(input);
  tile::DigitAllocator allocator(shape);
  tile::Digits registers, lanes, waves;
  allocator.spread(lanes, 0, builder.getChip().waveSize);
  allocator.spread(waves, 0, schedule.waves);
  allocator.takeRest(registers, {1, 0});
  gathered.setType(cast<RankedTensorType>(gathered.getType())
                       .cloneWithEncoding(tile::LayoutAttr::get(
                           builder.getContext(), registers, lanes, waves)));
  return builder.createStage(gathered);
}

/// Passes a chunk of the expansion through the window. As in a window kernel, a
/// thread takes a few neighbours, whose windows overlap.
void ChainKernel::buildWindow(Frame &expanded, AffineExpr firstChannel) {
  const Link &link = *chain.window;
  Value input = link.getInput().get();
  Value covered = builder.getSlot(builder.createRing(
      1, expanded.tileShape, getStorageType(link.getElementType())));
  builder.createStore(
      builder.computePaddedTile(input, getResultMap(before), expanded), covered,
      builder.getMultiDimIdentityMap(2),
      builder.getCorner(builder.getConstants(expanded.tileShape),
                        expanded.tileShape));
  tile::BarrierOp::create(builder);
  AffineExpr place = zero;
  for (auto [dim, extent, start] :
       llvm::enumerate(chain.window->getBox(schedule.pixels), coveredOrigin))
    place = place * extent + builder.getAffineDimExpr(dim) - start;
  unsigned rank = link.shape.size();
  builder.keep(input, covered,
               builder.getMap(rank, {place, builder.getAffineDimExpr(rank - 1) -
                                                firstChannel}));

  // Rows that pad the tile repeat real ones, so that they read what was stored.
  SmallVector<int64_t> starts = schedule.pixels;
  starts[schedule.slidingDim] /= schedule.neighbours;
  int64_t count = llvm::product_of(starts), padded = llvm::PowerOf2Ceil(count);
  int64_t chunk = schedule.expansion.columns;
  Frame frame =
      getFrame({{}, zero + padded, zero}, llvm::alignTo(link.channels, chunk),
               firstChannel, {padded, chunk});
  frame.widensLoads = true;
  Frame stored = frame;
  stored.sizes[0] = zero + count;

  Reduction reduction = isa<ReductionOp>(link.anchor)
                            ? Reduction(cast<ReductionOp>(link.anchor))
                            : Reduction(cast<ContractionOp>(link.anchor));
  for (int64_t neighbour : llvm::seq(schedule.neighbours)) {
    Rows rows = {splitIndex(row % count, builder.getConstants(starts))};
    AffineExpr &slides = rows.pixel[schedule.slidingDim];
    slides = slides * schedule.neighbours + neighbour;
    AffineExpr ownRow = zero;
    for (auto [coordinate, extent, start] :
         llvm::zip_equal(rows.pixel, schedule.pixels, tileOrigin)) {
      ownRow = ownRow * extent + coordinate;
      coordinate = coordinate + start;
    }

    AffineMap map = getResultMap(rows);
    LoopNest point = link.at(map.getResults());
    Tiles state = reduction.start(builder, point, frame);
    for (int64_t term : llvm::seq(link.depth))
      state = reduction.add(builder, state, point.at(link.summed, zero + term),
                            frame,
                            /*mayOvershoot=*/false);
    for (auto [result, total] :
         llvm::zip_equal(link.anchor->getResults(),
                         reduction.finish(builder, state, std::nullopt)))
      frame.remember(result, map, total);
    storeOutputs(link, map, frame, stored);
    if (!chain.projection)
      continue;
    // Only the padding channels must be zero: no row is mixed with another.
    Value tile = builder.zeroOutside(
        builder.computeTile(chain.projection->getInput().get(), map, frame),
        link.shape.back(), builder.getMap(2, column), frame);
    builder.createStore(
        tile, windowed, builder.getMap(2, {ownRow, column}),
        builder.getCorner({zero + count, zero + chunk}, frame.tileShape));
  }
  if (chain.projection)
    tile::BarrierOp::create(builder);
}

/// The loop carries the chunk's addends, then the projection's sum.
Tiles ChainKernel::buildChunk(AffineExpr firstChannel, ValueRange carried) {
  const tile::MatrixPlan &plan = schedule.expansion;
  Frame frame = getChunkFrame(firstChannel);
  Frame nextFrame = getChunkFrame(firstChannel + plan.columns);
  AffineMap map = getResultMap(before);
  Tiles next;
  for (auto [addend, tile] : llvm::zip(addends, carried)) {
    frame.remember(addend, map, tile);
    next.push_back(builder.computeTile(addend, map, nextFrame));
  }

  for (auto [index, link, input] : llvm::enumerate(chain.expansions, inputs)) {
    Value weights = !wholeWeights.empty()
                        ? wholeWeights[index]
                        : stageWeights(link, firstChannel, plan.columns, zero,
                                       schedule.getDepth(link));
    frame.remember(link.anchor->getResult(0), map,
                   contract(plan, input, weights, createZeros(link, plan)));
    storeOutputs(link, map, frame, frame);
    // What the next expansion reads is rounded now, which frees registers.
    for (Value output : link.outputs)
      builder.computeTile(output, map, frame);
  }
  if (chain.window)
    buildWindow(frame, firstChannel);
  if (const std::optional<Link> &link = chain.projection) {
    Value lhs = windowed;
    if (!chain.window)
      lhs = builder.createStage(builder.zeroOutside(
          builder.computeTile(link->getInput().get(), map, frame),
          zero + link->depth, builder.getMap(2, column), frame));
    Value rhs = stageWeights(*link, zero, schedule.projection.columns,
                             firstChannel, plan.columns);
    next.push_back(contract(schedule.projection, lhs, rhs, carried.back()));
  }
  return next;
}

void ChainKernel::buildTile(ArrayRef<AffineExpr> tile) {
  placeTile(tile);
  const tile::MatrixPlan &plan = schedule.expansion,
                         &last = schedule.projection;

  Frame headFrame;
  if (const std::optional<Link> &link = chain.head) {
    headFrame = getFrame(before, link->channels, zero,
                         {plan.rows, schedule.head.columns});
    headFrame.remember(link->anchor->getResult(0), getResultMap(before),
                       buildHead());
    storeOutputs(*link, getResultMap(before), headFrame, headFrame);
  }
  Tiles carried;
  SmallVector<Value> outputs;
  for (const Link &link : chain.expansions)
    outputs.append(link.outputs);
  addends = builder.findAddends(outputs);
  Frame firstChunk = getChunkFrame(zero);
  for (Value addend : addends)
    carried.push_back(
        builder.computeTile(addend, getResultMap(before), firstChunk));

  for (const Link &link : chain.expansions)
    inputs.push_back(
        link.readsHead
            ? builder.createStage(builder.zeroOutside(
                  builder.computeTile(link.getInput().get(),
                                      getResultMap(before), headFrame),
                  zero + link.depth, builder.getMap(2, column), headFrame))
        : chain.gathers() ? stageGathered(link)
                          : stageInput(link, zero, schedule.getDepth(link)));

  if (chain.window && chain.projection) {
    Type type = chain.projection->getElementType();
    int64_t shape[] = {last.rows, plan.columns};
    windowed = builder.getSlot(builder.createRing(1, shape, type));
    // The product reads the padding rows too.
    if (last.rows > llvm::product_of(schedule.pixels))
      builder.createStore(
          builder.createSplat(builder.getZeroAttr(type), shape), windowed,
          builder.getMultiDimIdentityMap(2),
          builder.getCorner(builder.getConstants(shape), shape));
  }
  if (chain.projection)
    carried.push_back(createZeros(*chain.projection, last));
  // Without a loop, the window can reuse the memory of the expansion's input.
  if (!wholeWeights.empty())
    carried = buildChunk(zero, carried);
  else
    carried = builder
                  .createPipeline(
                      zero, zero + chain.expansions.front().channels,
                      plan.columns, schedule.stages, carried,
                      [&](Value counter, ValueRange values) {
                        return buildChunk(builder.addSymbol(counter), values);
                      })
                  .getResults();

  if (const std::optional<Link> &link = chain.projection) {
    Frame frame =
        getFrame(after, link->channels, zero, {last.rows, last.columns});
    frame.remember(link->anchor->getResult(0), getResultMap(after),
                   carried.back());
    storeOutputs(*link, getResultMap(after), frame, frame);
  }
}

void ChainKernel::build() {
  builder.getOutputViews();
  if (!chain.window)
    numberPixels();
  Coordinates grid = getGrid();
  AffineExpr tiles = llvm::product_of(grid, zero + 1);
  int64_t chunk = schedule.expansion.columns;
  bool isOneChunk = chain.expansions.front().channels <= chunk;
  // Weights that stay in shared memory are worth using for many tiles.
  int64_t resident =
      schedule.residentWorkgroups * builder.getChip().computeUnits;
  bool isPersistent =
      isOneChunk && !chain.head && builder.getTypicalSize(tiles) > 2 * resident;
  AffineExpr workgroup =
      builder.distribute(isPersistent ? zero + resident : tiles, schedule.waves,
                         schedule.residentWorkgroups)[0];
  if (isOneChunk)
    for (const Link &link : chain.expansions)
      wholeWeights.push_back(
          stageWeights(link, zero, chunk, zero, schedule.getDepth(link)));

  auto buildAt = [&](AffineExpr index) {
    buildTile(splitIndex(builder.orderForCache(index, tiles), grid));
  };
  if (isPersistent)
    builder.createLoop(workgroup, tiles, resident, {},
                       [&](Value index, ValueRange) {
                         buildAt(builder.addSymbol(index));
                         return Tiles();
                       });
  else
    buildAt(workgroup);
  builder.launch();
}

void ingot::buildChainKernel(KernelBuilder &builder, const Chain &chain) {
  const ChainSchedule &schedule = chain.schedule;
  const tile::MatrixPlan &plan = schedule.expansion;
  builder.setSchedule(ScheduleAttr::get(
      builder.getContext(), plan.rows, plan.columns,
      schedule.getDepth(chain.expansions.front()), plan.rowWaves,
      plan.columnWaves, schedule.stages, std::nullopt));
  ChainKernel(builder, chain).build();
}
