//===- PerfTemplate.h - benchdnn's lines of timings -----------------------===//

#ifndef INGOT_LIB_HARNESS_REORDER_PERFTEMPLATE_H
#define INGOT_LIB_HARNESS_REORDER_PERFTEMPLATE_H

#include "CommandLine.h"

namespace ingot::harness::reorder {

struct Measurement {
  StringRef device;
  Timing timing = {};
  double inputBytes = 0, outputBytes = 0;
};

/// Returns the template that "def" or "csv" names, or else `text`.
StringRef expandPerfTemplate(StringRef text);

/// Fills in each %field% of `text`.
llvm::Expected<std::string> formatPerfLine(StringRef text,
                                           const Request &request,
                                           const Measurement &measurement);

} // namespace ingot::harness::reorder

#endif // INGOT_LIB_HARNESS_REORDER_PERFTEMPLATE_H
