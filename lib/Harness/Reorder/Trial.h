//===- Trial.h - Checks and times one compiled reorder --------------------===//

#ifndef INGOT_LIB_HARNESS_REORDER_TRIAL_H
#define INGOT_LIB_HARNESS_REORDER_TRIAL_H

#include "PerfTemplate.h"

namespace ingot::harness::reorder {

struct Findings {
  int64_t numWrong = 0, numCompared = 0;
  /// Descriptions of the first few wrong elements.
  std::vector<std::string> examples;
  /// So little of the result is nonzero that it would hardly show a fault.
  bool isMostlyZero = false;
  std::optional<Measurement> measurement;
};

/// Does what the request's mode says. Results are compared bit by bit.
llvm::Expected<Findings> runTrial(const Request &request, const Runner &runner,
                                  mlir::func::FuncOp function, uint64_t seed);

} // namespace ingot::harness::reorder

#endif // INGOT_LIB_HARNESS_REORDER_TRIAL_H
