//===- RecurrenceSchedule.h - Spreads a recurrence over the chip ----------===//
//
// A team of workgroups holds all the weights of one direction and takes a few
// samples through every step. Each member computes some of the units, so the
// members exchange what they feed to each mix.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_RECURRENCESCHEDULE_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_RECURRENCESCHEDULE_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Tile/Analysis/DotLayout.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// What the cost model knows of a recurrence. Sizes are typical ones.
struct RecurrenceTraits {
  struct Mix {
    int64_t inputs, results;
  };

  int64_t directions, steps, samples, units;
  mlir::Type weightType;
  llvm::SmallVector<Mix, 2> mixes;
  /// For one unit: the values that a step reads, keeps and writes, and the
  /// scalar ops that it takes.
  int64_t values, arithmetic;
};

/// How one member multiplies. Its waves divide the depth into slices, which
/// they go through in strips of DotPlan::getDepthStep.
struct MixSchedule {
  /// The member's rows of the weights, with padding.
  int64_t rows;
  /// The length of the team's message, and the strips of a slice.
  int64_t depth, strips;
  /// The first strips of the weights stay in registers, and the next in shared
  /// memory. The rest are read again at every step.
  int64_t heldStrips = 0, parkedStrips = 0;
  /// The strips of the message that are fetched at once, and of the weights
  /// that are streamed at once.
  int64_t fetchedStrips = 1, streamedStrips = 1;
};

struct RecurrenceSchedule {
  tile::DotPlan dot;
  /// The workgroups of a team, and the units of each.
  int64_t members, units;
  /// The samples that a team takes at once.
  int64_t samples;
  int64_t slices;
  /// Whether the team is one workgroup or one cluster. Otherwise it exchanges
  /// through global memory, and `teams` for each direction share the samples.
  bool isLocal;
  int64_t teams = 1;
  /// Whether such a team's messages pass through shared memory too.
  bool stagesMessages = false;
  llvm::SmallVector<MixSchedule, 2> mixes;

  int64_t getWaves() const { return dot.rowWaves * slices; }

  /// Returns the samples, padded to what the instruction takes.
  int64_t getColumns() const {
    return llvm::alignTo(samples, dot.instruction->columns);
  }

  /// Returns the shape of the tiles that hold a value for each sample and unit.
  llvm::SmallVector<int64_t> getCellShape() const {
    return {int64_t(llvm::PowerOf2Ceil(samples)),
            int64_t(llvm::PowerOf2Ceil(units))};
  }

  /// Returns the shape in memory of the team's message: blocks of the depth,
  /// samples, and the depth within a block.
  llvm::SmallVector<int64_t> getMessageShape(const MixSchedule &mix) const {
    int64_t block = dot.getBlockDepth();
    return {llvm::divideCeilSigned(mix.depth, block), samples, block};
  }

  /// Returns the shape of the slices' sums in shared memory. The padding moves
  /// the samples that a wave writes at once to different banks.
  llvm::SmallVector<int64_t> getPartialShape(const MixSchedule &mix) const {
    return {slices, samples, mix.rows + 4};
  }

  ScheduleAttr toAttr(mlir::MLIRContext *context) const;
};

/// Returns the schedule with the least estimated time among those that agree
/// with `wanted`, which may be null.
llvm::Expected<RecurrenceSchedule>
chooseSchedule(const RecurrenceTraits &problem, const Chip &chip,
               ScheduleAttr wanted);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_RECURRENCESCHEDULE_H
