//===- Log.h - Finds driver commands in a log -----------------------------===//

#ifndef INGOT_HARNESS_DRIVER_LOG_H
#define INGOT_HARNESS_DRIVER_LOG_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace ingot::harness {

struct LoggedCommand {
  /// The base and its flags.
  std::vector<std::string> words;
  /// Where it first appears, counting from 1.
  int64_t line;
  int64_t count = 1;
};

/// Undoes what editors, terminals and web pages do to text.
std::string normalizeText(llvm::StringRef bytes);

/// Returns the distinct commands of `log` in order. A command is what follows
/// the name of either driver on a line, or a line that starts with a base,
/// or the arguments of benchdnn if --reorder is among them.
std::vector<LoggedCommand>
findCommands(llvm::StringRef log,
             llvm::function_ref<bool(llvm::StringRef)> isBase);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_LOG_H
