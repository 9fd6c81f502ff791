//===- MatrixKernel.cpp - Tiles a contraction as a matrix product ---------===//

#include "../Kernels.h"
#include "../Reduction/Reduction.h"
#include "InputPatch.h"
#include "ScheduleChooser.h"
#include "Statistics.h"
#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;

namespace {

/// result[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, n, k], where each of
/// b, m, n and k runs over a group of the contraction's loops. Sides 0 and 1
/// are m and n. The operands are exchanged if need be, so that n runs along the
/// result's memory.
class MatrixKernel {
public:
  MatrixKernel(KernelBuilder &builder, ContractionOp op);

  bool isTooThin();
  ContractionTraits getTraits();
  LogicalResult build(ScheduleChooser &chooser);

private:
  struct Side {
    Value operand;
    AffineMap map;
    Loops loops;
  };

  /// A tensor in the epilogue that varies along only one side of the tile.
  struct SideValue {
    Value tensor;
    AffineMap map;
    unsigned side;
    /// The same map from a frame over just that side.
    AffineMap sideMap;
  };

  int64_t count(ArrayRef<unsigned> loops) const {
    return builder.getTypicalSize(nest.getCount(loops));
  }
  AffineMap getOperandMap(const LoopNest &point, unsigned side);
  void placeTile(const ContractionTraits &traits);
  Value stageOperand(unsigned side, Value firstColumn);
  Value buildProduct();
  SmallVector<SideValue> findSideValues();
  Tiles buildOutputs(bool loadsAddendsFirst);
  std::optional<Statistics> findStatistics() const {
    return Statistics::find(builder, op, {sides[0].loops, sides[1].loops});
  }
  Value loadWhole(Value shared, AffineMap map);

  KernelBuilder &builder;
  ContractionOp op;
  const LoopNest nest;
  std::array<Side, 2> sides;
  Loops batch, depth;
  /// What the chip multiplies: the operands' type, or f16 in place of fp8.
  Type factorType;
  std::optional<InputPatch> patch;

  Schedule schedule;
  /// The workgroup's product of the batch, part of the depth, and tile.
  LoopNest point;
  AffineExpr part;
  std::array<AffineExpr, 2> tileIndex;
  Frame result;
  AffineMap resultMap;
};

} // namespace

MatrixKernel::MatrixKernel(KernelBuilder &builder, ContractionOp op)
    : builder(builder), op(op), nest(op.getExtents()),
      sides{{{op.getLhs(), op.getLhsMap()}, {op.getRhs(), op.getRhsMap()}}},
      factorType(getElementTypeOrSelf(op.getLhs())), point(nest) {
  for (unsigned loop : nest.getLoops()) {
    bool inLhs = sides[0].map.isFunctionOfDim(loop),
         inRhs = sides[1].map.isFunctionOfDim(loop);
    Loops &group = !op.getResultMap().isFunctionOfDim(loop) ? depth
                   : nest.isPhase(loop) || (inLhs && inRhs)
                       ? batch
                       : sides[inRhs].loops;
    group.push_back(loop);
  }
  for (AffineExpr coordinate : llvm::reverse(op.getResultMap().getResults())) {
    auto moves = [&](unsigned loop) {
      return coordinate.isFunctionOfDim(loop);
    };
    if (llvm::any_of(sides[1].loops, moves))
      break;
    if (llvm::any_of(sides[0].loops, moves)) {
      std::swap(sides[0], sides[1]);
      break;
    }
  }
  // Every 8-bit float is exact in f16.
  if (!builder.getChip().getInstruction(factorType) ||
      getElementTypeOrSelf(op.getRhs()) != factorType)
    factorType = builder.getF16Type();
  else if (getStorageType(factorType) == factorType)
    patch = InputPatch::match(
        op, sides[0].operand != op.getLhs() || sides[0].map != op.getLhsMap(),
        sides[0].loops, depth);
}

bool MatrixKernel::isTooThin() {
  constexpr int64_t thin = 4;
  // Groups, unlike phases, leave the operands no rows to share either.
  bool hasGroups =
      llvm::any_of(batch, [&](unsigned loop) { return !nest.isPhase(loop); });
  return !op.getSchedule() && hasGroups &&
         std::min(count(sides[0].loops), count(sides[1].loops)) <= thin;
}

/// Returns the map from (row, depth) to an operand.
AffineMap MatrixKernel::getOperandMap(const LoopNest &point, unsigned side) {
  return builder.getMap(2,
                        point.at(sides[side].loops, builder.getAffineDimExpr(0))
                            .at(depth, builder.getAffineDimExpr(1))
                            .locate(sides[side].map));
}

ContractionTraits MatrixKernel::getTraits() {
  ContractionTraits traits = {count(batch), count(sides[0].loops),
                              count(sides[1].loops), 0, factorType};
  // Phases differ in depth.
  int64_t samples = std::min<int64_t>(traits.batch, 16);
  for (int64_t sample = 0; sample < samples; ++sample)
    traits.k += builder.getTypicalSize(
        nest.at(batch,
                builder.getAffineConstantExpr(sample * traits.batch / samples))
            .getCount(depth));
  traits.k = llvm::divideCeil(traits.k, samples);

  LoopNest any = nest.at(batch, builder.addUnknown() % nest.getCount(batch));
  traits.depthVaries = !isa<AffineConstantExpr>(any.getCount(depth));
  for (auto [index, side] : llvm::enumerate(sides)) {
    LoadTraits &operand = traits.operands[index];
    operand = builder.probe(side.operand, getOperandMap(any, index),
                            {any.getCount(side.loops), any.getCount(depth)});
    if (getElementTypeOrSelf(side.operand) != factorType) {
      operand.copyDim.reset();
      operand.arithmetic += 8;
    }
  }
  for (Value output : builder.getOutputs())
    traits.resultBytes += tile::getElementBytes(output.getType());

  for (Value addend : builder.findAddends(builder.getOutputs()))
    traits.addedBytes += tile::getElementBytes(addend.getType());

  // A fused convolution stays one kernel unless its depth is extreme.
  constexpr int64_t extremeDepth = 16384;
  bool hasEpilogue = llvm::any_of(builder.getOutputs(), [&](Value output) {
    auto pointwise = output.getDefiningOp<PointwiseOp>();
    return pointwise && (pointwise->getOperands() != op->getResults() ||
                         !isa<BlockArgument>(pointwise.getYieldedValue()));
  });
  traits.canSplit = !hasEpilogue || traits.k > extremeDepth;
  if (patch)
    traits.patch = patch->getTraits(builder);
  // Pieces of a transposed operand cannot be reordered to give wide stores.
  traits.stagesResult = findStatistics() || (traits.operands[1].copyDim == 0u &&
                                             traits.resultBytes < 4);
  return traits;
}

void MatrixKernel::placeTile(const ContractionTraits &traits) {
  result.tileShape = {schedule.tileM, schedule.tileN};
  for (const Side &side : sides)
    result.sizes.push_back(nest.getCount(side.loops));
  if (schedule.usesPatch)
    result.sizes[0] = patch->countRows();
  auto countTiles = [&](unsigned side) {
    return result.sizes[side].ceilDiv(result.tileShape[side]);
  };

  // Neighbouring workgroups share a tile of the larger operand, which then
  // comes from memory once. So do groups and phases, while the smaller one is
  // cached.
  constexpr int64_t cachedBytes = 4 << 20;
  unsigned slow = traits.m >= traits.n ? 0 : 1;
  unsigned batchPlace = traits.operands[1 - slow].bytes <= cachedBytes ? 2 : 1;
  Coordinates grid = {builder.getAffineConstantExpr(schedule.splitK),
                      countTiles(slow), countTiles(1 - slow)};
  grid.insert(grid.begin() + batchPlace, nest.getCount(batch));
  Coordinates workgroup = builder.distribute(
      grid, schedule.wavesM * schedule.wavesN, schedule.residentWorkgroups,
      /*neighboursShare=*/count(sides[1 - slow].loops) >
          result.tileShape[1 - slow]);
  part = workgroup[0];
  point = nest.at(batch, workgroup[batchPlace]);
  tileIndex[slow] =
      builder.orderForCache(workgroup[3 - batchPlace], countTiles(slow));
  tileIndex[1 - slow] = workgroup[3];

  LoopNest element = point;
  for (auto [index, side] : llvm::enumerate(sides)) {
    result.origin.push_back(
        builder.computeIndex(tileIndex[index] * result.tileShape[index]));
    element = element.at(side.loops, builder.getAffineDimExpr(index));
  }
  if (schedule.usesPatch)
    element = patch->at(element, builder.getAffineDimExpr(0));
  resultMap = builder.getMap(2, element.locate(op.getResultMap()));
}

Value MatrixKernel::stageOperand(unsigned side, Value firstColumn) {
  Frame frame = {{result.sizes[side], point.getCount(depth)},
                 {result.origin[side], firstColumn},
                 {result.tileShape[side], schedule.tileK}};
  Value tile = builder.computePaddedTile(sides[side].operand,
                                         getOperandMap(point, side), frame);
  if (Type type = getElementTypeOrSelf(sides[side].operand); type != factorType)
    tile = builder.createMap(tile, frame.tileShape, [&](ValueRange stored) {
      Location loc = builder.getLoc();
      return narrowElement(builder, loc,
                           widenElement(builder, loc, stored[0], type),
                           factorType);
    });
  return builder.createStage(tile);
}

Value MatrixKernel::buildProduct() {
  Value zero = builder.createSplat(
      builder.getZeroAttr(op.getType().getElementType()), result.tileShape);
  AffineExpr length = point.getCount(depth);
  if (schedule.splitK > 1)
    length = length.ceilDiv(schedule.splitK * schedule.tileK) * schedule.tileK;
  Value kept;
  if (schedule.usesPatch)
    kept = patch->load(builder, point, tileIndex[0] * schedule.tileM,
                       schedule.tileM);
  auto buildBody = [&](Value firstColumn, ValueRange sum) -> Tiles {
    Value lhs = kept ? kept : stageOperand(0, firstColumn),
          rhs = stageOperand(1, firstColumn);
    Tiles origin;
    if (kept)
      origin = patch->locate(builder, builder.addSymbol(firstColumn));
    return {tile::ContractOp::create(
        builder, lhs, rhs, sum[0],
        builder.getDenseI64ArrayAttr({schedule.wavesM, schedule.wavesN}),
        getStorageType(factorType) == factorType ? nullptr
                                                 : TypeAttr::get(factorType),
        /*async=*/false, origin)};
  };
  return builder
      .createPipeline(part * length, part * length + length, schedule.tileK,
                      schedule.stages, zero, buildBody)
      .getResult(0);
}

//===----------------------------------------------------------------------===//
// Epilogue
//===----------------------------------------------------------------------===//

SmallVector<MatrixKernel::SideValue> MatrixKernel::findSideValues() {
  DenseSet<Value> afterContraction = {op.getResult()};
  for (Operation &user : *op->getBlock())
    if (llvm::any_of(user.getOperands(), [&](Value value) {
          return afterContraction.contains(value);
        }))
      afterContraction.insert_range(user.getResults());

  llvm::MapVector<std::pair<Value, AffineMap>, SideValue> found;
  for (Value output : builder.getOutputs()) {
    KernelBuilder::visitInputs(
        output, resultMap, [&](Value tensor, AffineMap map) {
          if (afterContraction.contains(tensor) ||
              (map.isFunctionOfDim(0) && map.isFunctionOfDim(1)))
            return true;
          AffineExpr along = builder.getAffineDimExpr(0);
          found[{tensor, map}] = {
              tensor, map, map.isFunctionOfDim(0) ? 0u : 1u,
              map.replaceDimsAndSymbols({along, along}, {}, 1,
                                        map.getNumSymbols())};
          return false;
        });
  }
  return llvm::to_vector(llvm::make_second_range(found));
}

/// Loads a tile of the result's shape from a staged one.
Value MatrixKernel::loadWhole(Value shared, AffineMap map) {
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Frame whole = {getAffineConstantExprs(result.tileShape, builder.getContext()),
                 {zero, zero},
                 result.tileShape};
  return builder.createLoad(builder.createView(shared, map, whole.sizes),
                            whole);
}

Tiles MatrixKernel::buildOutputs(bool loadsAddendsFirst) {
  // Values for a whole row or column are computed once for the workgroup. Their
  // loads go before the product, which hides the latency.
  SmallVector<SideValue> sideValues = findSideValues();
  std::array<Frame, 2> frames;
  for (unsigned side : {0, 1})
    frames[side] = {
        {result.sizes[side]}, {result.origin[side]}, {result.tileShape[side]}};
  for (const SideValue &value : sideValues)
    builder.loadInputs(value.tensor, value.sideMap, frames[value.side]);

  if (loadsAddendsFirst)
    for (Value addend : builder.findAddends(builder.getOutputs()))
      builder.computeTile(addend, resultMap, result);

  Value product = buildProduct();
  result.remember(op, resultMap, product);

  auto staged = llvm::map_to_vector(sideValues, [&](const SideValue &value) {
    return builder.createStage(
        builder.computeTile(value.tensor, value.sideMap, frames[value.side]));
  });
  for (auto [value, shared] : llvm::zip_equal(sideValues, staged))
    result.remember(
        value.tensor, value.map,
        loadWhole(shared,
                  builder.getMap(2, builder.getAffineDimExpr(value.side))));
  return builder.computeOutputs(resultMap, result);
}

LogicalResult MatrixKernel::build(ScheduleChooser &chooser) {
  const Chip &chip = builder.getChip();
  ContractionTraits traits = getTraits();
  std::optional<Statistics> statistics = findStatistics();
  if (llvm::Error error = chooser.choose(op, traits).moveInto(schedule))
    return builder.refuseSchedule(op, std::move(error));
  builder.setSchedule(schedule.toAttr(builder.getContext()));
  placeTile(traits);

  if (schedule.splitK > 1) {
    Reduction sum(op);
    Value product = buildProduct();
    Value view =
        sum.addPartResults(builder, product,
                           builder.getAffineConstantExpr(schedule.splitK))
            .front();
    builder.createStore(product, view, resultMap.insertResult(part, 0), result);
    sum.combineParts(builder.launch());
    return success();
  }

  Tiles outputs = buildOutputs(schedule.loadsAddendsFirst(traits, chip));
  Value staged;
  if (traits.stagesResult) {
    staged = builder.createStage(outputs.front());
    outputs.front() = loadWhole(staged, builder.getMultiDimIdentityMap(2));
  }
  builder.storeOutputs(outputs, resultMap, result);
  if (statistics)
    statistics->storePart(builder,
                          loadWhole(staged, builder.getMultiDimIdentityMap(2)),
                          resultMap, result, tileIndex[statistics->side]);
  if (Tiles parts = builder.launch(); statistics)
    Reduction(statistics->op).combineParts(parts);
  return success();
}

bool ingot::isTooThinForMatrices(KernelBuilder &builder,
                                 ContractionOp contraction) {
  return MatrixKernel(builder, contraction).isTooThin();
}

ContractionTraits ingot::getMatrixTraits(KernelBuilder &builder,
                                         ContractionOp contraction) {
  return MatrixKernel(builder, contraction).getTraits();
}

LogicalResult ingot::buildMatrixKernel(KernelBuilder &builder,
                                       ContractionOp contraction,
                                       ScheduleChooser &chooser) {
  return MatrixKernel(builder, contraction).build(chooser);
}
