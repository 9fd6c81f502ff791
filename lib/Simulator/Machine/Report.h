//===- Report.h - A launch's counters as JSON -----------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_REPORT_H
#define INGOT_SIMULATOR_MACHINE_REPORT_H

#include "Machine/Launch.h"
#include "llvm/Support/JSON.h"

namespace ingot::sim {

/// docs/simulator.md describes the fields.
llvm::json::Object buildReport(const Launch &launch, const Profile &profile);

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_REPORT_H
