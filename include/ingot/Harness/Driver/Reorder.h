//===- Reorder.h - benchdnn's reorder commands ----------------------------===//

#ifndef INGOT_HARNESS_DRIVER_REORDER_H
#define INGOT_HARNESS_DRIVER_REORDER_H

#include "ingot/Harness/Device.h"
#include "ingot/Harness/Driver/Driver.h"

namespace ingot::harness {

inline bool isReorderCommand(ArrayRef<std::string> words) {
  return llvm::is_contained(words, "--reorder");
}

void printReorderHelp(llvm::raw_ostream &os);

/// Runs the problems that benchdnn's arguments describe, and prints its lines
/// for them. Fails before the first problem if an argument is malformed.
llvm::Expected<ExitStatus> runReorder(ArrayRef<std::string> words,
                                      const DriverOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_REORDER_H
