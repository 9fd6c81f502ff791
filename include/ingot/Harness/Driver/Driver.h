//===- Driver.h - MIOpenDriver's commands ---------------------------------===//

#ifndef INGOT_HARNESS_DRIVER_DRIVER_H
#define INGOT_HARNESS_DRIVER_DRIVER_H

#include "ingot/Harness/Errors.h"
#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace ingot::harness {

/// The options that ingot-driver adds to every command line.
struct DriverOptions {
  /// Empty for the default.
  std::string device;
  /// The chip to compile for without running, if any.
  std::string target;
  uint64_t seed = 0;
  /// Print the programs instead of running them.
  bool emitMLIR = false;
};

/// Lists the bases, or the flags of `base` if it is one.
void printDriverHelp(llvm::StringRef base, llvm::raw_ostream &os);

/// Runs a base and its flags.
llvm::Expected<ExitStatus> runCommand(llvm::ArrayRef<std::string> words,
                                      const DriverOptions &options);

/// Runs each distinct command in the log at `path`, with `overrides` after its
/// own flags.
llvm::Expected<ExitStatus> replayLog(llvm::StringRef path,
                                     llvm::ArrayRef<std::string> overrides,
                                     const DriverOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_DRIVER_H
