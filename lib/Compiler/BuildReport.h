//===- BuildReport.h - Traces launches back to the user's ops -------------===//

#ifndef INGOT_LIB_COMPILER_BUILDREPORT_H
#define INGOT_LIB_COMPILER_BUILDREPORT_H

#include "LaunchPlan.h"
#include "ingot/Compiler/Report.h"

namespace ingot {

/// Reports on `plans`, which are at the tile stage and were made of `source`.
Report::Target buildReport(mlir::ModuleOp source, const LaunchPlans &plans,
                           const Chip &chip);

/// Adds what is only known once the kernels are compiled.
void addResources(Report::Target &report, const package::TargetT &compiled);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_BUILDREPORT_H
