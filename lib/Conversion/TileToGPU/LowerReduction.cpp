//===- LowerReduction.cpp - Lowers tile.reduce ----------------------------===//

#include "KernelLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::tile;

Value KernelLowering::combine(Combiner combiner, Value lhs, Value rhs) {
  if (!lhs)
    return rhs;
  if (combiner == Combiner::Max)
    return arith::MaximumFOp::create(builder, lhs, rhs);
  if (lhs.getType().isInteger())
    return arith::AddIOp::create(builder, lhs, rhs);
  return arith::AddFOp::create(builder, lhs, rhs);
}

/// Gives every lane the total of its line. Partners add the same two values, so
/// all end up with the same bits.
Value KernelLowering::combineLanes(ReduceOp op, Value value) {
  int64_t weight = 1;
  for (const Digit &digit : getLayout(op.getInputs().front()).getLanes()) {
    bool isInLine = digit.dim == op.getDim() && digit.stride != 0;
    for (int64_t bit = weight; isInLine && bit < weight * digit.size;
         bit *= 2) {
      Value bits =
          builder.createOrFold<arith::BitcastOp>(builder.getI32Type(), value);
      Value other = vendor->readLane(bits, emitter.emit(lane ^ bit, 32));
      value = combine(
          op.getCombiner(), value,
          builder.createOrFold<arith::BitcastOp>(value.getType(), other));
    }
    weight *= digit.size;
  }
  return value;
}

/// Returns a layout that counts the values of the digits along `dim`.
static Digits numberPlacesInLine(ArrayRef<Digit> digits, unsigned dim) {
  Digits numbered;
  int64_t count = 1;
  for (const Digit &digit : digits) {
    bool isInLine = digit.dim == dim && digit.stride != 0;
    numbered.push_back({0, digit.size, isInLine ? count : 0});
    count *= isInLine ? digit.size : 1;
  }
  return numbered;
}

void KernelLowering::lowerReduction(ReduceOp op) {
  Value first = op.getInputs().front();
  LayoutAttr layout = getLayout(first);
  ArrayRef<int64_t> shape = cast<ShapedType>(first.getType()).getShape();
  unsigned rank = shape.size(), dim = op.getDim();

  // Lines are numbered in row-major order. The number is a sum of what the
  // register, the lane and the wave contribute.
  auto getLine = [&](ArrayRef<Digit> digits, const IndexExpr &index) {
    IndexExpr line;
    for (auto [axis, coordinate] :
         llvm::enumerate(toCoordinates(digits, index, rank)))
      if (axis != dim)
        line = line * shape[axis] + coordinate;
    return line;
  };
  int64_t lines = llvm::product_of(shape) / shape[dim];
  auto getKey = [&](int64_t input, int64_t index) {
    return std::pair(input,
                     getLine(layout.getRegisters(), index).getConstant());
  };

  llvm::MapVector<std::pair<int64_t, int64_t>, Value> totals;
  for (auto [input, tile] : llvm::enumerate(op.getInputs())) {
    for (auto [index, value] : llvm::enumerate(tiles.at(tile))) {
      Value &total = totals[getKey(input, index)];
      total = combine(op.getCombiner(), total, value);
    }
  }
  for (Value &total : llvm::make_second_range(totals))
    total = combineLanes(op, total);

  if (int64_t waves = op.countWavesInLine(); waves > 1) {
    IndexExpr threadLine =
        getLine(layout.getLanes(), lane) + getLine(layout.getWaves(), wave);
    auto getPlace = [&](std::pair<int64_t, int64_t> key,
                        const IndexExpr &part) {
      IndexExpr index =
          (part + key.first * waves) * lines + threadLine + key.second;
      return emitSharedPointer(index * sizeof(float) + *op.getOffset());
    };
    IndexExpr ownPart =
        toCoordinates(numberPlacesInLine(layout.getWaves(), dim), wave, 1)[0];
    IndexExpr placeInLine =
        toCoordinates(numberPlacesInLine(layout.getLanes(), dim), lane, 1)[0];
    Value isWriter =
        emitter.emitMask(Bound{placeInLine + getReplica(layout), 1});
    emitIf(builder, isWriter, [&] {
      for (auto [key, total] : totals)
        vendor->annotateSharedAccess(
            LLVM::StoreOp::create(builder, total, getPlace(key, ownPart)));
    });
    emitter.reset();
    vendor->barrier(hasAsyncContractions);
    for (auto &[key, total] : totals) {
      Type type = std::exchange(total, nullptr).getType();
      for (int64_t part = 0; part < waves; ++part) {
        auto load = LLVM::LoadOp::create(builder, type, getPlace(key, part));
        vendor->annotateSharedAccess(load);
        total = combine(op.getCombiner(), total, load);
      }
    }
  }

  for (auto [input, result] : llvm::enumerate(op.getResults()))
    for (int64_t index : llvm::seq(countIndices(layout.getRegisters())))
      tiles[result].push_back(totals[getKey(input, index)]);
}
