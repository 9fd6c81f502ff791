//===- PointwiseKernel.cpp - Tiles a region of pointwise ops --------------===//

#include "Kernels.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;
using namespace ingot;

/// Gives each workgroup one index of the result's `outer` dimensions, and one
/// tile of a frame whose dimensions are `groups` of the others.
static void buildKernel(KernelBuilder &builder, LoopNest point,
                        ArrayRef<unsigned> outer, ArrayRef<Loops> groups,
                        ArrayRef<int64_t> tileShape, int64_t threads) {
  Frame frame = {.tileShape = llvm::to_vector(tileShape)};
  Coordinates grid = {point.getCount(outer)};
  for (auto [dim, loops] : llvm::enumerate(groups)) {
    frame.sizes.push_back(point.getCount(loops));
    grid.push_back(frame.sizes.back().ceilDiv(tileShape[dim]));
    point = point.at(loops, builder.getAffineDimExpr(dim));
  }
  Coordinates workgroup =
      builder.distribute(grid, threads / builder.getChip().waveSize);
  // What an earlier kernel touched last is still in the cache, so start there.
  if (builder.sharesInputWithEarlierKernel())
    for (auto [index, count] : llvm::zip_equal(workgroup, grid))
      index = count - 1 - index;
  point = point.at(outer, workgroup[0]);
  for (auto [index, length] :
       llvm::zip_equal(llvm::drop_begin(workgroup), tileShape))
    frame.origin.push_back(builder.computeIndex(index * length));
  unsigned rank = getShapeOf(builder.getOutputs().front()).size();
  AffineMap map = builder.getMap(
      groups.size(), point.locate(builder.getMultiDimIdentityMap(rank)));
  builder.storeOutputs(builder.computeOutputs(map, frame), map, frame);
  builder.launch();
}

/// Returns the dimensions along which the largest input runs through memory, if
/// the result does not run along them too.
static Loops findTransposedDims(KernelBuilder &builder, const LoopNest &nest) {
  Value output = builder.getOutputs().front();
  Coordinates shape = getShapeOf(output);
  SmallVector<int64_t> strides =
      builder.probe(output, builder.getMultiDimIdentityMap(shape.size()), shape)
          .strides;
  Loops dims = nest.getLoops();
  auto *inner =
      llvm::find_if(dims, [&](unsigned dim) { return strides[dim] == 1; });
  if (inner == dims.end() || strides[dims.back()] <= 1)
    return {};
  auto *outer = inner;
  while (outer != dims.begin() &&
         (ShapedType::isDynamic(getStaticSize(shape[*outer])) ||
          strides[outer[-1]] == strides[*outer] * getStaticSize(shape[*outer])))
    --outer;
  return Loops(outer, inner + 1);
}

void ingot::buildPointwiseKernel(KernelBuilder &builder) {
  Value output = builder.getOutputs().front();
  LoopNest nest(builder.getMap(0, getShapeOf(output)));
  auto countElements = [&](ArrayRef<unsigned> dims) {
    return builder.getTypicalSize(nest.getCount(dims));
  };
  Loops dims = nest.getLoops(), across = findTransposedDims(builder, nest);
  int64_t chunk = tile::getChunkElements(output.getType());

  if (across.empty()) {
    // Give each thread a chunk, or two once the chip is full several times
    // over.
    constexpr int64_t threads = 256;
    int64_t length = threads * chunk;
    if (countElements(dims) >= 4 * builder.getChip().computeUnits * length)
      length *= 2;
    return buildKernel(builder, nest, {}, dims, length, threads);
  }

  // Each thread transposes a block of a chunk by a chunk. The tile is as square
  // as the runs in the two tensors allow.
  Loops along(llvm::find(dims, across.back()) + 1, dims.end());
  Loops outer(dims.begin(), llvm::find(dims, across.front()));
  constexpr int64_t threads = 128, side = 64, sectorBytes = 32;
  int64_t area = threads * std::clamp<int64_t>(chunk * chunk, 32, 64);
  int64_t run = countElements(along),
          columns = std::min<int64_t>(llvm::PowerOf2Ceil(run), side);
  // Cutting a run that is not aligned would leave sectors to two workgroups.
  if (run * tile::getElementBytes(output.getType()) % sectorBytes != 0)
    columns = std::min<int64_t>(llvm::PowerOf2Ceil(run), area / 16);
  int64_t rows = std::min<int64_t>(area / columns,
                                   llvm::PowerOf2Ceil(countElements(across)));
  // Small planes are packed into one tile.
  if (rows * llvm::PowerOf2Ceil(run) < uint64_t(area)) {
    along.insert(along.begin(), outer.begin(), outer.end());
    outer.clear();
  }
  buildKernel(builder, nest, outer, {across, along}, {rows, area / rows},
              threads);
}
