//===- Run.h - One run of a program or package ----------------------------===//

#ifndef INGOT_HARNESS_RUN_H
#define INGOT_HARNESS_RUN_H

#include "ingot/Harness/Errors.h"
#include "ingot/Harness/SeededData.h"
#include "ingot/Import/Onnx.h"
#include "llvm/ADT/StringMap.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot::harness {

/// The command line of ingot-run. Empty strings ask for the defaults.
struct RunOptions {
  std::string program, reference, function, device;
  llvm::StringMap<int64_t> sizes;
  ImportOptions import;
  /// Paths of .npy or .pb files, in the function's order.
  std::vector<std::string> inputs, outputs, expected;
  /// Paths of tuned schedules to read, or to add to; and of a trace to write.
  std::string schedules, tune, trace;
  /// What to verify on; by default, the standard data.
  std::vector<DataKind> data;
  std::optional<double> tolerance;
  uint64_t seed = 0;
  bool verify = false, benchmark = false, profile = false, kernelTimes = false,
       json = false;
};

/// Does what `options` ask, and reports on standard output.
llvm::Expected<ExitStatus> runProgram(const RunOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_RUN_H
