//===- CommandLine.h - benchdnn's arguments and batch files ---------------===//

#ifndef INGOT_LIB_HARNESS_REORDER_COMMANDLINE_H
#define INGOT_LIB_HARNESS_REORDER_COMMANDLINE_H

#include "Problem.h"

namespace ingot::harness::reorder {

/// What to do with a problem. With none of these, it runs once.
struct Mode {
  bool lists = false;
  bool onlyLoads = false;
  bool verifies = false;
  bool repeats = false;
  /// The number of graph replays to time, if any.
  int64_t replays = 0;
};

/// A problem, and how it was asked for.
struct Request {
  Problem problem;
  Mode mode;
  std::string perfTemplate;
  /// The shape as it was written, and the name that may follow it.
  std::string descriptor, name;
  /// Each option without its default value, in order.
  std::vector<std::pair<StringRef, std::string>> options;

  /// Returns those of the options that start with `prefix`, as arguments.
  std::string formatOptions(StringRef prefix) const;
  /// Returns the arguments that ask for this problem alone.
  std::string getReproducer() const;
};

/// Returns a request for each shape and combination of options, in order.
llvm::Expected<std::vector<Request>>
parseCommandLine(ArrayRef<std::string> words);

} // namespace ingot::harness::reorder

#endif // INGOT_LIB_HARNESS_REORDER_COMMANDLINE_H
