//===- ScheduleChooser.cpp - Schedules the contractions of a module -------===//

#include "ScheduleChooser.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace ingot;
using tile::TileDialect;

ScheduleChooser::ScheduleChooser(ModuleOp module, const Chip &chip)
    : chip(chip),
      tuned(TileDialect::TunedAttrHelper(module.getContext()).getAttr(module)) {
}

Schedule ScheduleChooser::preferShared(ContractionOp op,
                                       const ContractionTraits &problem,
                                       const Schedule &best) {
  constexpr double nearly = 1.03;
  SmallVector<Schedule, 4> &earlier = shared[op->getAttrDictionary()];
  for (const Schedule &schedule : llvm::reverse(earlier)) {
    std::optional<Schedule> here = llvm::expectedToOptional(
        chooseSchedule(problem, chip, schedule.toFullAttr(op.getContext())));
    if (here && here->cost <= nearly * best.cost &&
        (problem.canSplit || schedule.splitK == best.splitK))
      return schedule;
  }
  earlier.push_back(best);
  return best;
}

llvm::Expected<Schedule>
ScheduleChooser::choose(ContractionOp op, const ContractionTraits &problem) {
  MLIRContext *context = op.getContext();
  auto key = StringAttr::get(context, problem.getKey());
  ScheduleAttr wanted = op.getScheduleAttr();
  if (!wanted && tuned)
    wanted = tuned.getAs<ScheduleAttr>(key);
  if (auto known = chosen.find({key, wanted}); known != chosen.end())
    return known->second;

  llvm::Expected<Schedule> best = chooseSchedule(problem, chip, wanted);
  if (!best)
    return best;
  bool hasVariants = TileDialect::TypicalSizesAttrHelper(context).isAttrPresent(
      op->getParentOfType<func::FuncOp>());
  return chosen[{key, wanted}] =
             hasVariants && !wanted ? preferShared(op, problem, *best) : *best;
}
