//===- ScheduleChooser.h - Schedules the contractions of a module ---------===//

#ifndef INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_SCHEDULECHOOSER_H
#define INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_SCHEDULECHOOSER_H

#include "ingot/Conversion/CostModel.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Asks the cost model once for each distinct problem. A schedule on the op
/// comes first, then one in the module's `tile.tuned`.
class ScheduleChooser {
public:
  ScheduleChooser(mlir::ModuleOp module, const Chip &chip);

  llvm::Expected<Schedule> choose(ContractionOp op,
                                  const ContractionTraits &problem);

private:
  /// Returns a schedule that `op` has in another variant of its function, if it
  /// is nearly as good as `best`, since that saves compiling a kernel.
  Schedule preferShared(ContractionOp op, const ContractionTraits &problem,
                        const Schedule &best);

  const Chip &chip;
  mlir::DictionaryAttr tuned;
  /// By the problem's key and the wanted schedule.
  llvm::DenseMap<std::pair<mlir::StringAttr, ScheduleAttr>, Schedule> chosen;
  /// By the op's attributes, which are the same in all variants.
  llvm::DenseMap<mlir::DictionaryAttr, llvm::SmallVector<Schedule, 4>> shared;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_INGOTTOTILE_MATRIX_SCHEDULECHOOSER_H
