//===- InputPatch.cpp - Reads a convolution's input once for all its taps -===//

#include "InputPatch.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"

using namespace mlir;
using namespace ingot;

std::optional<InputPatch> InputPatch::match(ContractionOp op, unsigned side,
                                            ArrayRef<unsigned> rows,
                                            ArrayRef<unsigned> depth) {
  InputPatch patch(op);
  patch.operand = op->getOperand(side);
  patch.map = side == 0 ? op.getLhsMap() : op.getRhsMap();
  patch.depth.assign(depth);
  const LoopNest &nest = patch.nest;
  if (depth.size() < 2 ||
      llvm::any_of(nest.getLoops(), std::bind_front(&LoopNest::isPhase, &nest)))
    return std::nullopt;
  patch.channels = getStaticSize(nest.getExtent(depth.back()));
  ArrayRef<unsigned> taps = depth.drop_back();
  Coordinates at = nest.locateAnywhere(patch.map),
              shape = getShapeOf(patch.operand);
  AffineExpr groupStart =
      at.back() - getAffineDimExpr(depth.back(), op.getContext());
  groupStart = simplifyAffineExpr(groupStart, patch.map.getNumDims(),
                                  patch.map.getNumSymbols());
  if (patch.channels <= 0 ||
      llvm::any_of(
          llvm::concat<const unsigned>(rows, depth),
          [&](unsigned loop) { return groupStart.isFunctionOfDim(loop); }))
    return std::nullopt;

  Coordinates resultAt = nest.locateAnywhere(op.getResultMap());
  for (auto [coordinate, size] : llvm::zip(ArrayRef(at).drop_back(), shape)) {
    std::optional<unsigned> loop;
    if (!rows.empty() && coordinate.isFunctionOfDim(rows.front()))
      loop = rows.consume_front();
    std::optional<Span> span = nest.findSpan(coordinate, loop, taps);
    if (!span || (loop && span->stride != 1))
      return std::nullopt;
    AffineExpr pitch = getAffineConstantExpr(1, op.getContext());
    if (loop) {
      // The result's own bounds must drop the padding rows.
      pitch = nest.getExtent(*loop);
      auto *stored =
          llvm::find(resultAt, getAffineDimExpr(*loop, op.getContext()));
      if (stored == resultAt.end() ||
          getShapeOf(op)[stored - resultAt.begin()] != pitch)
        return std::nullopt;
    }
    if (span->extent > 1 || patch.halo > 0) {
      int64_t results = getStaticSize(pitch), inputs = getStaticSize(size);
      if (results <= 0 || inputs <= 0)
        return std::nullopt;
      // A window may run on into the next row where both have only padding.
      int64_t covered = span->getCovered(results);
      int64_t padded =
          std::max({results, std::min(covered, inputs - span->first),
                    covered + std::min<int64_t>(span->first, 0)});
      if (!loop && padded > 1)
        return std::nullopt;
      pitch = getAffineConstantExpr(padded, op.getContext());
      patch.halo = patch.halo * padded + span->extent - 1;
    }
    patch.dims.push_back({loop, pitch, span->first});
  }
  if (!rows.empty() || patch.halo == 0)
    return std::nullopt;
  return patch;
}

AffineExpr InputPatch::countRows() const {
  AffineExpr count = dims.front().pitch;
  for (const Dim &dim : llvm::drop_begin(dims))
    count = count * dim.pitch;
  return count;
}

/// Returns the position of a padded row along each dimension. The outermost one
/// does not wrap, even if it has one element.
Coordinates InputPatch::split(AffineExpr row) const {
  Coordinates position(dims.size());
  for (size_t dim = dims.size() - 1; dim > 0; --dim) {
    position[dim] = row % dims[dim].pitch;
    row = row.floorDiv(dims[dim].pitch);
  }
  position.front() = row;
  return position;
}

LoopNest InputPatch::at(LoopNest point, AffineExpr row) const {
  for (auto [dim, position] : llvm::zip_equal(dims, split(row)))
    if (dim.loop)
      point[*dim.loop] = position;
  return point;
}

Value InputPatch::load(KernelBuilder &builder, const LoopNest &point,
                       AffineExpr first, int64_t rows) const {
  AffineExpr row = builder.getAffineDimExpr(0),
             channel = builder.getAffineDimExpr(1);
  Coordinates at = split(first + row);
  for (auto [coordinate, dim] : llvm::zip_equal(at, dims))
    coordinate = coordinate + dim.first;
  at.push_back(point.locate(map).back() + channel);
  AffineMap source = builder.getMap(2, at);

  int64_t shape[] = {getTraits(builder).countRows(rows), channels};
  Coordinates sizes = builder.getConstants(shape);
  Value slot = builder.getSlot(
      builder.createRing(1, shape, getElementTypeOrSelf(operand)));
  if (builder.isInput(operand)) {
    Value view = builder.createView(builder.getView(operand), source, sizes);
    tile::IndexAnalysis indices(builder.getKernel());
    tile::Access access = indices.getAccess(view, {}, shape);
    if (tile::findAsyncCopyDim(access, builder.getChip()) == 1u) {
      tile::CopyAsyncOp::create(builder, view,
                                builder.getCorner(sizes, shape).origin, slot);
      tile::CommitCopiesOp::create(builder);
      return slot;
    }
  }

  // A few chunks for each thread are in flight at a time.
  constexpr int64_t chunksInFlight = 8;
  int64_t pass = tile::getWaveCount(builder.getKernel()) *
                 builder.getChip().waveSize *
                 tile::getChunkElements(operand.getType());
  int64_t step = llvm::bit_ceil<uint64_t>(llvm::divideCeil(pass, channels));
  for (int64_t start = 0; start < shape[0]; start += chunksInFlight * step) {
    Frame frame = builder.getCorner(
        sizes, {std::min<int64_t>(chunksInFlight * step,
                                  llvm::alignTo(shape[0] - start, step)),
                channels});
    frame.origin[0] =
        builder.computeIndex(builder.getAffineConstantExpr(start));
    builder.createStore(builder.computePaddedTile(operand, source, frame), slot,
                        builder.getMultiDimIdentityMap(2), frame);
  }
  return slot;
}

SmallVector<Value> InputPatch::locate(KernelBuilder &builder,
                                      AffineExpr k) const {
  Coordinates at = nest.at(depth, k).locate(map);
  AffineExpr row = builder.getAffineConstantExpr(0);
  for (auto [dim, coordinate] : llvm::zip(dims, at))
    row = row * dim.pitch + coordinate - dim.first;
  return {builder.computeIndex(row), builder.computeIndex(k % channels)};
}
