//===- Mix.h - Builds the product in a step of a recurrence ---------------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_MIX_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_MIX_H

#include "../KernelBuilder.h"
#include "RecurrenceSchedule.h"

namespace ingot {

/// What a workgroup of a recurrence works on.
struct Member {
  const RecurrenceSchedule &schedule;
  /// The width of the whole layer.
  int64_t units;
  mlir::AffineExpr direction, firstUnit;
};

/// Builds one `ingot.mix`: keeps the member's weights, exchanges the message
/// with the team, and multiplies the two.
class MixBuilder {
public:
  /// Loads the weights that stay on chip.
  MixBuilder(KernelBuilder &builder, const Member &member,
             const MixSchedule &mix, MixOp op);

  /// Directs the next exchange through a view of global memory that has the
  /// message's shape and holds all ones. `later` is that of a step to come.
  void exchangeThrough(mlir::Value memory, mlir::Value later) {
    message = memory;
    laterMessage = later;
  }

  /// Directs it through the inbox instead. `round` counts from 0.
  void exchangeThroughInbox(mlir::Value round);

  /// Sends the member's part of the message.
  void send(mlir::ValueRange cells);

  /// Returns the op's results. They are arbitrary if `isReady` is given and
  /// false, and then nothing waits for the message.
  llvm::SmallVector<mlir::Value> multiply(mlir::Value isReady);

private:
  mlir::Value viewBySample(mlir::Value memory);
  mlir::Value loadStrips(mlir::Value matrix, mlir::AffineExpr line,
                         int64_t lines, mlir::AffineExpr first, int64_t count,
                         bool isPolled = false);
  mlir::Value loadWeights(mlir::AffineExpr first, int64_t count);
  mlir::Value stageMessage();
  mlir::Value accumulate(mlir::Value sums);
  llvm::SmallVector<mlir::Value> addSlices(mlir::Value sums);

  KernelBuilder &builder;
  const Member &member;
  const RecurrenceSchedule &schedule;
  const MixSchedule &mix;
  MixOp op;
  mlir::Type elementType;
  /// The member's weights in memory, as rows by depth.
  mlir::Value weights;
  /// The weights in registers, a tile for each fetch of the message.
  llvm::SmallVector<mlir::Value> held;
  /// Rings for the parked weights, the message and the slices' sums.
  mlir::Value parked, inbox, partials;
  mlir::Value message, laterMessage;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_RECURRENCE_MIX_H
