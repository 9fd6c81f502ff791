//===- Base.h - What a base of the driver provides ------------------------===//

#ifndef INGOT_HARNESS_DRIVER_BASE_H
#define INGOT_HARNESS_DRIVER_BASE_H

#include "ingot/Harness/Batch.h"
#include "ingot/Harness/Driver/Flags.h"
#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

/// One program that a command asks for, such as one direction of a convolution.
struct Task {
  std::string source;
  /// What the verdict and the timing line call it.
  std::string verdictName, timingName;
  /// The `stats:` lines start with these columns, and go on with the
  /// operations, the bytes and the rates.
  std::vector<std::pair<StringRef, std::string>> statsColumns;
  double operations, bytesRead, bytesWritten;
};

/// A family of commands, such as conv, convfp16 and convbfp16. To add one,
/// define it in a file of its own and list it in Driver.cpp.
struct Base {
  StringRef name;
  StringRef summary;
  /// The driver adds -V, -t, -w and -i.
  std::vector<Flag> (*getFlags)();
  llvm::Expected<std::vector<Task>> (*getTasks)(const FlagValues &flags,
                                                ElementType type);
};

extern const Base convBase, fusionBase, convActivationBase;

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_BASE_H
