//===- LowerContraction.cpp - Lowers tile.contract to matrix instructions -===//

#include "KernelLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include <deque>
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

/// Returns the row and column at which the left-hand side starts.
std::array<IndexExpr, 2> KernelLowering::getOrigin(ContractOp op) {
  if (op.getOrigin().empty())
    return {};
  return {indices.getIndex(op.getOrigin()[0]),
          indices.getIndex(op.getOrigin()[1])};
}

LogicalResult KernelLowering::lowerContraction(ContractOp op) {
  FailureOr<MatrixPlan> plan = MatrixPlan::get(op, chip);
  if (failed(plan))
    return failure();
  SharedType lhs = op.getLhs().getType(), rhs = op.getRhs().getType();
  auto hasOperandSwizzle = [&](SharedType type, int64_t rowsRead) {
    SwizzleAttr swizzle = type.getSwizzle();
    if (swizzle && swizzle.getTransposed())
      return getElementBytes(type) == chip.asyncCopies.transposedElementBytes &&
             swizzle == getTransposedSwizzle(type, rowsRead);
    return swizzle && swizzle == getOperandSwizzle(type, swizzle.getRows());
  };
  auto [lhsRead, rhsRead] = plan->getRowsRead();
  if (!hasOperandSwizzle(lhs, lhsRead) || !hasOperandSwizzle(rhs, rhsRead) ||
      getLayout(op) !=
          plan->getResultLayout(lhs.getSwizzle(), rhs.getSwizzle()))
    return op.emitOpError()
           << "has layouts that " << chip.name
           << " cannot use; let tile-assign-layouts choose them";

  std::array<IndexExpr, 2> origin = getOrigin(op);
  if (!op.getOrigin().empty() &&
      (lhs.getSwizzle().getTransposed() || lhs.getDimSize(0) % 8 != 0 ||
       plan->depth % lhs.getSwizzle().getPanel() != 0 ||
       !origin[1].isMultipleOf(lhs.getSwizzle().getPanel())))
    return op.emitOpError("must take whole panels of a matrix that is not "
                          "transposed and has a multiple of 8 rows");

  Registers accumulator = tiles.at(op.getAccumulator());
  if (plan->instruction->isAsync()) {
    // The waves that issue an instruction together all name its first row.
    int64_t together = plan->instruction->waves;
    auto first =
        toCoordinates(plan->getWaveDigits(), wave / together * together, 2);
    auto getOperand = [&](Value memory, const IndexExpr &position) {
      auto type = cast<SharedType>(memory.getType());
      // The first row of a share is where the swizzle leaves it.
      int64_t stride = type.getSwizzle().getTransposed()
                           ? type.getDimSize(1)
                           : type.getSwizzle().getPanel();
      return SharedOperand{
          emitSharedPointer(memory,
                            indices.getSlotOffset(memory) + position * stride),
          type};
    };
    // Panels lie one after another, like further rows.
    SharedOperand left =
        getOperand(op.getLhs(), first[0] + origin[0] +
                                    origin[1] / lhs.getSwizzle().getPanel() *
                                        lhs.getDimSize(0));
    vendor->startContraction(left, getOperand(op.getRhs(), first[1]),
                             plan->columns / plan->columnWaves, accumulator);
    if (!op.getAsync())
      vendor->awaitContractions(accumulator, 0);
  } else {
    contractInRegisters(op, *plan, accumulator);
  }
  tiles[op] = std::move(accumulator);
  return success();
}

Value KernelLowering::multiply(const MatrixInstruction &instruction, Value lhs,
                               Value rhs, Value accumulator) {
  if (instruction.kind == MatrixInstruction::Kind::FMA)
    return LLVM::FMAOp::create(builder, lhs, rhs, accumulator);
  return vendor->multiply(instruction, lhs, rhs, accumulator);
}

/// Each lane reads a whole chunk of a row and feeds it to several instructions.
/// That permutes the depth, which a sum allows as both operands do the same.
void KernelLowering::contractInRegisters(ContractOp op, const MatrixPlan &plan,
                                         MutableArrayRef<Value> accumulator) {
  const MatrixInstruction &instruction = *plan.instruction;
  Type element = op.getLhs().getType().getElementType();
  int64_t chunk = getChunkElements(op.getLhs().getType());
  int64_t shares = instruction.getDepthShares();
  int64_t perInstruction = instruction.depth / shares;
  int64_t run = std::max(perInstruction, std::gcd(chunk, plan.depth / shares));
  int64_t width = std::min(run, chunk);
  Type readType = width == 1 ? element : VectorType::get(width, element);
  auto ofWave = toCoordinates(plan.getWaveDigits(), wave, 2);

  // Returns, for each repeat, the lane's run of the operand from `start` on.
  auto read = [&](unsigned side, int64_t start) {
    Value memory = op->getOperand(side);
    auto ofLane = toCoordinates(
        side ? instruction.rhsLanes : instruction.lhsLanes, lane, 2);
    auto [row, column] = side ? std::array<IndexExpr, 2>() : getOrigin(op);
    int64_t step = side ? instruction.columns : instruction.rows;
    SmallVector<Registers> repeats(side ? plan.getColumnRepeats()
                                        : plan.getRowRepeats());
    for (auto [repeat, registers] : llvm::enumerate(repeats)) {
      for (int64_t part = 0; part < run; part += width) {
        IndexExpr offset =
            getSwizzledOffset(cast<SharedType>(memory.getType()),
                              row + ofWave[side] + ofLane[0] + repeat * step,
                              column + ofLane[1] * run + start + part);
        registers.append(unpack(loadShared(
            readType, memory, {offset + indices.getSlotOffset(memory)})));
      }
    }
    return repeats;
  };

  int64_t perResult = countIndices(instruction.resultRegisters);
  Registers results;
  for (size_t first = 0; first < accumulator.size(); first += perResult)
    results.push_back(pack(accumulator.slice(first, perResult)));

  // MFMAs leave the wave free to read the next step's operands meanwhile. Only
  // the first step, which has to wait, does so for each read in turn.
  bool readsAhead = instruction.kind == MatrixInstruction::Kind::MFMA;
  int64_t step = run * shares,
          readsPerStep =
              (plan.getRowRepeats() + plan.getColumnRepeats()) * run / width;
  std::deque<SmallVector<Registers>> operands;
  for (int64_t start = 0, unread = 0; start < plan.depth; start += step) {
    for (; unread < plan.depth && unread <= start + readsAhead * step;
         unread += step)
      for (unsigned side : {0, 1})
        operands.push_back(read(side, unread));
    if (readsAhead)
      vendor->fenceSchedule(
          start == 0 ? std::nullopt
                     : std::optional(unread > start + step ? readsPerStep : 0));
    SmallVector<Registers> rows = operands[0], columns = operands[1];
    operands.erase(operands.begin(), operands.begin() + 2);
    for (int64_t part = 0; part < run; part += perInstruction) {
      auto select = [&](ArrayRef<Value> registers) {
        Value factors = pack(registers.slice(part, perInstruction));
        if (!op.getAs())
          return factors;
        return Value(arith::BitcastOp::create(
            builder, VectorType::get(perInstruction, *op.getAs()), factors));
      };
      auto lefts = llvm::map_to_vector(rows, select);
      auto rights = llvm::map_to_vector(columns, select);
      for (auto [index, result] : llvm::enumerate(results)) {
        Value left = lefts[index / rights.size()];
        Value right = rights[index % rights.size()];
        result = multiply(instruction, left, right, result);
      }
    }
  }
  for (auto [index, result] : llvm::enumerate(results))
    llvm::copy(unpack(result), &accumulator[index * perResult]);
}
