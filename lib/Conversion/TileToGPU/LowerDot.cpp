//===- LowerDot.cpp - Lowers products of tiles held in registers ----------===//

#include "KernelLowering.h"
#include "ingot/Dialect/Tile/Analysis/DotLayout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/Sequence.h"
#include <numeric>

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

LogicalResult KernelLowering::lowerDot(DotOp op) {
  FailureOr<DotPlan> plan = DotPlan::get(op, chip);
  if (failed(plan))
    return failure();
  for (OpOperand &operand : op->getOpOperands())
    if (getLayout(operand.get()) != plan->getLayout(operand))
      return op.emitOpError()
             << "has layouts that " << chip.name
             << " cannot use; let tile-assign-layouts choose them";

  const MatrixInstruction &instruction = *plan->instruction;
  int64_t rows = op.getType().getDimSize(1) / plan->rowWaves / instruction.rows;
  int64_t columns = op.getType().getDimSize(2) / instruction.columns;
  auto split = [&](Value tile, int64_t count) {
    ArrayRef<Value> registers = tiles.at(tile);
    size_t width = registers.size() / count;
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t index) {
      return pack(registers.slice(index * width, width));
    });
  };
  int64_t depth = op.getLhs().getType().getDimSize(2) / instruction.depth;
  int64_t rhsDepth = op.getRhs().getType().getDimSize(2) / instruction.depth;
  int64_t start = op.getStart() / instruction.depth;
  Registers lefts = split(op.getLhs(), rows * depth);
  Registers rights = split(op.getRhs(), columns * rhsDepth);
  Registers sums = split(op.getAccumulator(), rows * columns);

  // An instruction waits for the sum that it adds to, so keep several going.
  constexpr int64_t chainsInFlight = 4;
  int64_t count = sums.size();
  int64_t chains = std::max<int64_t>(
      std::min(chainsInFlight / count, depth / chainsInFlight), 1);
  sums.resize(count * chains,
              arith::ConstantOp::create(
                  builder, builder.getZeroAttr(sums.front().getType())));
  for (int64_t k : llvm::seq(depth)) {
    for (int64_t index : llvm::seq(count)) {
      Value &sum = sums[k % chains * count + index];
      sum = multiply(instruction, lefts[index / columns * depth + k],
                     rights[index % columns * rhsDepth + start + k], sum);
    }
  }

  Registers result;
  for (int64_t index : llvm::seq(count)) {
    for (int64_t chain = 1; chain < chains; ++chain)
      sums[index] =
          combine(Combiner::Sum, sums[index], sums[chain * count + index]);
    result.append(unpack(sums[index]));
  }
  tiles[op] = std::move(result);
  return success();
}

/// Returns where in its ring a thread keeps each vector of a parked tile.
SmallVector<IndexExpr> KernelLowering::getParkingPlaces(Value tile,
                                                        Value slot) {
  LayoutAttr layout = getLayout(tile);
  // Threads that hold the same elements share their places.
  IndexExpr owner = numberThread(layout, /*amongReplicas=*/false).recombine();
  int64_t registers = countIndices(layout.getRegisters());
  int64_t owners =
      cast<ShapedType>(tile.getType()).getNumElements() / registers;
  int64_t width = std::gcd(registers, getChunkElements(tile.getType()));
  return llvm::map_to_vector(llvm::seq(registers / width), [&](int64_t index) {
    return indices.getSlotOffset(slot) + (owner + index * owners) * width;
  });
}

void KernelLowering::lowerPark(ParkOp op) {
  SmallVector<IndexExpr> places = getParkingPlaces(op.getTile(), op.getSlot());
  ArrayRef<Value> registers = tiles.at(op.getTile());
  size_t width = registers.size() / places.size();
  for (auto [index, place] : llvm::enumerate(places)) {
    Value value = pack(registers.slice(index * width, width));
    vendor->annotateSharedAccess(LLVM::StoreOp::create(
        builder, value, emitSharedPointer(op.getSlot(), place),
        getSizeInBytes(value.getType())));
  }
}

void KernelLowering::lowerUnpark(UnparkOp op) {
  SmallVector<IndexExpr> places = getParkingPlaces(op, op.getSlot());
  int64_t width = countIndices(getLayout(op).getRegisters()) / places.size();
  Type element = op.getType().getElementType();
  Registers result;
  for (const IndexExpr &place : places)
    result.append(unpack(
        loadShared(width == 1 ? element : VectorType::get(width, element),
                   op.getSlot(), {place})));
  tiles[op] = std::move(result);
}
