//===- CostModel.h - Picks the schedule of a contraction ------------------===//

#ifndef INGOT_CONVERSION_COSTMODEL_H
#define INGOT_CONVERSION_COSTMODEL_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Target/Chip.h"
#include "llvm/Support/Error.h"
#include <numeric>

namespace ingot {

/// How the tiles of a tensor, which may be computed from others, are loaded.
struct LoadTraits {
  /// For each dimension of a tile of the largest tensor that is read: how many
  /// elements one access moves, and how far apart neighbours are.
  llvm::SmallVector<int64_t> widths, strides;
  /// The dimension along which the chip can copy it without using registers.
  std::optional<unsigned> copyDim;
  /// The tensors that are read, their size, and the scalar ops for each
  /// element.
  int64_t loads = 0, bytes = 0, arithmetic = 0;
};

/// A convolution whose taps can share one copy of its input's rows.
struct PatchTraits {
  /// The rows of the product with their padding, and how many further ones the
  /// taps read.
  int64_t rows, halo;
  int64_t channels;

  /// Returns the rows that are kept for a tile.
  int64_t countRows(int64_t tileRows) const {
    return llvm::alignTo(tileRows + halo, 16);
  }

  /// Returns whether a step of `depth` stays in one tap, and covers whole
  /// panels.
  bool allowsStep(int64_t depth, int64_t elementBytes) const {
    return channels % depth == 0 &&
           depth % std::gcd(channels, tile::lineBytes / elementBytes) == 0;
  }
};

/// What the cost model knows of a contraction, as a batch of matrix products.
struct ContractionTraits {
  int64_t batch, m, n, k;
  mlir::Type elementType;
  /// Dimension 0 of an operand is its rows, and 1 the depth.
  std::array<LoadTraits, 2> operands;
  /// The bytes that are written for each element of the result.
  int64_t resultBytes = 0;
  /// The bytes that the epilogue reads for each, from tensors of its shape.
  int64_t addedBytes = 0;
  /// Whether the result passes through shared memory.
  bool stagesResult = false;
  /// Whether the model may split the depth, which takes a second kernel.
  bool canSplit = false;
  /// Whether `k` is only typical, since phases or run-time sizes change it.
  bool depthVaries = false;
  std::optional<PatchTraits> patch;

  /// Returns a name that tells problems apart, in every build: the type, the
  /// extents, and a hash of the rest.
  std::string getKey() const;
};

struct Schedule {
  int64_t tileM, tileN, tileK, wavesM, wavesN, stages, splitK;
  /// Whether the left-hand side is kept as a patch.
  bool usesPatch = false;
  /// How many workgroups are meant to share a compute unit.
  int64_t residentWorkgroups = 1;
  /// The model's estimate, and what it ranks schedules by.
  double cycles = 0, cost = 0;

  /// Returns whether there are registers to load the epilogue's addends into
  /// before the product.
  bool loadsAddendsFirst(const ContractionTraits &problem,
                         const Chip &chip) const {
    constexpr int64_t maxThreadBytes = 128;
    return tileM * tileN * problem.addedBytes <=
           maxThreadBytes * wavesM * wavesN * chip.waveSize;
  }

  /// Returns the attribute for a reader, without a split of 1.
  ScheduleAttr toAttr(mlir::MLIRContext *context) const;
  /// Returns the attribute that leaves the model no choice.
  ScheduleAttr toFullAttr(mlir::MLIRContext *context) const;
};

/// Returns the schedule with the least estimated time among those that agree
/// with `wanted`, which may be null. Nothing is compiled or run.
llvm::Expected<Schedule> chooseSchedule(const ContractionTraits &problem,
                                        const Chip &chip, ScheduleAttr wanted);

/// Returns up to `count` schedules that are worth timing, from the least
/// estimate up. Few of them share a tile, since those differ the least.
llvm::SmallVector<Schedule> rankSchedules(const ContractionTraits &problem,
                                          const Chip &chip, size_t count);

/// Returns the problem that `region` puts to the model, if its kernel is a
/// matrix product.
std::optional<ContractionTraits> getContractionTraits(FusedOp region,
                                                      const Chip &chip);

} // namespace ingot

#endif // INGOT_CONVERSION_COSTMODEL_H
