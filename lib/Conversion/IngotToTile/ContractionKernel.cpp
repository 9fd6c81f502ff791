//===- ContractionKernel.cpp - Tiles the region around a contraction ------===//

#include "KernelBuilder.h"
#include "MatrixForm.h"
#include "ingot/Conversion/CostModel.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"

using namespace mlir;
using namespace ingot;
using enum MatrixForm::Group;

namespace {

class ContractionKernel {
public:
  ContractionKernel(KernelBuilder &builder, ContractionOp op)
      : builder(builder), op(op), form(op) {}

  LogicalResult build();

private:
  /// A tensor in the epilogue that varies along only one side of the tile.
  struct SideValue {
    Value tensor;
    AffineMap map;
    unsigned dim;
    /// The same map from a frame over just that side.
    AffineMap sideMap;
  };

  AffineMap getOperandMap(MatrixForm::Group rows);
  Value computeOperand(MatrixForm::Group rows, Value firstRow,
                       Value firstColumn, ArrayRef<int64_t> tileShape);
  OperandTraits probeOperand(MatrixForm::Group rows);
  ContractionTraits getTraits();
  SmallVector<SideValue> findSideValues(AffineMap resultMap);
  Value buildReduction(const Schedule &schedule, ValueRange origin);

  KernelBuilder &builder;
  ContractionOp op;
  MatrixForm form;
  /// Which product of the batch this workgroup works on.
  AffineExpr batch;
};

} // namespace

/// Returns the map from (row, depth) to the operand whose rows are `rows`.
AffineMap ContractionKernel::getOperandMap(MatrixForm::Group rows) {
  std::array<AffineExpr, 4> position = {batch};
  position[rows] = builder.getAffineDimExpr(0);
  position[K] = builder.getAffineDimExpr(1);
  return builder.getMap(
      2, form.locate(rows == M ? form.lhsMap : form.rhsMap, position));
}

Value ContractionKernel::computeOperand(MatrixForm::Group rows, Value firstRow,
                                        Value firstColumn,
                                        ArrayRef<int64_t> tileShape) {
  Frame frame = {{form.getExtent(rows), form.getExtent(K)},
                 {firstRow, firstColumn},
                 llvm::to_vector(tileShape)};
  return builder.computePaddedTile(rows == M ? form.lhs : form.rhs,
                                   getOperandMap(rows), frame);
}

/// Builds a throwaway tile of an operand to see how it can be fetched.
OperandTraits ContractionKernel::probeOperand(MatrixForm::Group rows) {
  OpBuilder::InsertionGuard guard(builder);
  Value zero = builder.computeIndex(builder.getAffineConstantExpr(0));
  auto scratch = scf::ExecuteRegionOp::create(builder, TypeRange());
  builder.createBlock(&scratch.getRegion());
  constexpr int64_t shape[] = {1024, 1024};
  Value tile = computeOperand(rows, zero, zero, shape);

  OperandTraits traits = {.loads = 0};
  tile::IndexAnalysis indices(builder.getKernel());
  scratch.walk([&](tile::LoadOp load) {
    tile::Access access = indices.getAccess(load.getSource(), {}, shape);
    ++traits.loads;
    auto root = cast<tile::ViewType>(access.getRoot().getType());
    int64_t bytes = tile::getElementBytes(root);
    for (AffineExpr size : getSymbolicShape(RankedTensorType::get(
             root.getShape(), root.getElementType(), root.getSizes())))
      bytes *= builder.getTypicalSize(size);
    // The largest tensor decides the layout; the others are broadcast.
    if (bytes > traits.bytes) {
      traits.rowWidth = access.getVectorWidth(0);
      traits.depthWidth = access.getVectorWidth(1);
    }
    traits.bytes += bytes;
    traits.isCopied = tile == load.getResult() &&
                      tile::canCopyAsync(access, builder.getChip());
  });
  scratch.walk([&](tile::MapOp map) {
    traits.arithmetic += map.getBody().front().getOperations().size();
  });
  scratch.erase();
  return traits;
}

ContractionTraits ContractionKernel::getTraits() {
  auto getSize = [&](MatrixForm::Group group) {
    return builder.getTypicalSize(form.getExtent(group));
  };
  int64_t resultBytes = 0;
  for (Value output : builder.getOutputs())
    resultBytes += tile::getElementBytes(output.getType());
  // The probes need some index of the batch that they know nothing about.
  batch = builder.addSymbol(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  return {getSize(Batch),
          getSize(M),
          getSize(N),
          getSize(K),
          getElementTypeOrSelf(form.lhs),
          probeOperand(M),
          probeOperand(N),
          resultBytes};
}

SmallVector<ContractionKernel::SideValue>
ContractionKernel::findSideValues(AffineMap resultMap) {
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

Value ContractionKernel::buildReduction(const Schedule &schedule,
                                        ValueRange origin) {
  Value zero = tile::SplatOp::create(
      builder,
      RankedTensorType::get({schedule.tileM, schedule.tileN},
                            builder.getF32Type()),
      arith::ConstantOp::create(builder, builder.getF32FloatAttr(0)));
  Value begin = arith::ConstantIndexOp::create(builder, 0);
  Value end = builder.computeIndex(form.getExtent(K));
  Value step = arith::ConstantIndexOp::create(builder, schedule.tileK);
  auto loop = scf::ForOp::create(builder, begin, end, step, zero);
  tile::TileDialect::StagesAttrHelper(builder.getContext())
      .setAttr(loop, builder.getI64IntegerAttr(schedule.stages));

  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value lhs = builder.createStage(computeOperand(
      M, origin[0], loop.getInductionVar(), {schedule.tileM, schedule.tileK}));
  Value rhs = builder.createStage(computeOperand(
      N, origin[1], loop.getInductionVar(), {schedule.tileN, schedule.tileK}));
  Value sum = tile::ContractOp::create(
      builder, lhs, rhs, loop.getRegionIterArg(0),
      builder.getDenseI64ArrayAttr({schedule.wavesM, schedule.wavesN}));
  scf::YieldOp::create(builder, sum);
  return loop.getResult(0);
}

LogicalResult ContractionKernel::build() {
  const Chip &chip = builder.getChip();
  ContractionTraits traits = getTraits();
  llvm::Expected<Schedule> schedule =
      chooseSchedule(traits, chip, op.getScheduleAttr());
  if (!schedule)
    return emitError(op.getLoc()) << "the schedule does not fit " << chip.name
                                  << ": " << toString(schedule.takeError());
  gpu::GPUFuncOp kernel = builder.getKernel();
  kernel->setAttr("tile.schedule", schedule->toAttr(builder.getContext()));
  tile::TileDialect::ResidentWorkgroupsAttrHelper(builder.getContext())
      .setAttr(kernel, builder.getI64IntegerAttr(schedule->residentWorkgroups));

  // Neighbouring workgroups share a tile of the larger operand, which then
  // comes from memory once.
  Frame result = {{form.getExtent(M), form.getExtent(N)},
                  {},
                  {schedule->tileM, schedule->tileN}};
  unsigned slow = traits.m >= traits.n ? 0 : 1;
  auto countTiles = [&](unsigned dim) {
    return result.sizes[dim].ceilDiv(result.tileShape[dim]);
  };
  SmallVector<AffineExpr> workgroup = builder.distribute(
      {form.getExtent(Batch), countTiles(slow), countTiles(1 - slow)},
      schedule->wavesM * schedule->wavesN);
  batch = workgroup[0];
  for (unsigned dim : {0, 1})
    result.origin.push_back(builder.computeIndex(
        workgroup[dim == slow ? 1 : 2] * result.tileShape[dim]));
  AffineMap resultMap = builder.getMap(
      2, form.locate(form.resultMap, {batch, builder.getAffineDimExpr(0),
                                      builder.getAffineDimExpr(1)}));

  // Values for a whole row or column are computed once for the workgroup. Their
  // loads go before the reduction, which hides the latency.
  SmallVector<SideValue> sideValues = findSideValues(resultMap);
  std::array<Frame, 2> sides;
  for (unsigned dim : {0, 1})
    sides[dim] = {
        {result.sizes[dim]}, {result.origin[dim]}, {result.tileShape[dim]}};
  for (const SideValue &side : sideValues)
    KernelBuilder::visitInputs(
        side.tensor, side.sideMap, [&](Value tensor, AffineMap map) {
          if (builder.isInput(tensor))
            builder.computeTile(tensor, map, sides[side.dim]);
          return true;
        });

  result.tiles[{op.getResult(), resultMap}] =
      buildReduction(*schedule, result.origin);

  auto staged = llvm::map_to_vector(sideValues, [&](const SideValue &side) {
    return builder.createStage(
        builder.computeTile(side.tensor, side.sideMap, sides[side.dim]));
  });
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Frame whole = {getAffineConstantExprs(result.tileShape, builder.getContext()),
                 {zero, zero},
                 result.tileShape};
  for (auto [side, shared] : llvm::zip_equal(sideValues, staged)) {
    AffineMap broadcast = builder.getMap(2, builder.getAffineDimExpr(side.dim));
    result.tiles[{side.tensor, side.map}] = builder.createLoad(
        builder.createView(shared, broadcast, whole.sizes), whole);
  }
  builder.storeOutputs(resultMap, result);
  return success();
}

LogicalResult ingot::buildContractionKernel(KernelBuilder &builder,
                                            ContractionOp contraction) {
  return ContractionKernel(builder, contraction).build();
}
