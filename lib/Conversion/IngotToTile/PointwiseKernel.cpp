//===- PointwiseKernel.cpp - Tiles a region of pointwise ops --------------===//

#include "KernelBuilder.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot;

void ingot::buildPointwiseKernel(KernelBuilder &builder) {
  auto type = cast<RankedTensorType>(builder.getOutputs().front().getType());
  SmallVector<AffineExpr> shape = getSymbolicShape(type);
  AffineExpr count = shape.empty()
                         ? builder.getAffineConstantExpr(1)
                         : computeProduct(builder.getContext(), shape);

  // Give each thread a chunk, or two once the chip is full several times over.
  constexpr int64_t threads = 256;
  const Chip &chip = builder.getChip();
  int64_t length = threads * tile::getChunkElements(type);
  if (builder.getTypicalSize(count) >= 16 * chip.computeUnits * length)
    length *= 2;

  AffineExpr workgroup =
      builder.distribute(count.ceilDiv(length), threads / chip.waveSize)
          .front();
  Frame frame = {{count}, {builder.computeIndex(workgroup * length)}, {length}};
  builder.storeOutputs(
      builder.getMap(1, splitIndex(builder.getAffineDimExpr(0), shape)), frame);
}
