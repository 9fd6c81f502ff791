//===- Flags.h - MIOpenDriver's flag syntax -------------------------------===//

#ifndef INGOT_HARNESS_DRIVER_FLAGS_H
#define INGOT_HARNESS_DRIVER_FLAGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot::harness {

constexpr int64_t maxFlagValue = INT32_MAX;

/// One row of a base's table. Every flag but a switch takes one separate value.
struct Flag {
  enum Kind {
    /// An integer from 1 to `max`.
    Positive,
    /// An integer from 0 to `max`.
    Natural,
    Real,
    Text,
    /// Takes no value, and is 1 if it is given. Its name starts with "no-".
    Switch,
    /// Accepted, and without effect on what Ingot computes.
    Ignored,
    /// Refused, unless it has its default value.
    Unsupported,
  };

  /// Each character is a short spelling.
  llvm::StringRef shortNames;
  llvm::StringRef name;
  Kind kind;
  llvm::StringRef defaultValue;
  llvm::StringRef help;
  int64_t max = maxFlagValue;
};

void printFlags(llvm::ArrayRef<Flag> table, llvm::raw_ostream &os);

/// The checked value of every flag in a table, looked up by long name.
class FlagValues {
public:
  /// The last repeat of a flag wins.
  static llvm::Expected<FlagValues> parse(llvm::ArrayRef<Flag> table,
                                          llvm::ArrayRef<std::string> words);

  int64_t getInteger(const llvm::Twine &name) const;
  double getReal(const llvm::Twine &name) const;
  llvm::StringRef getText(const llvm::Twine &name) const {
    return values.at(name.str());
  }

private:
  llvm::StringMap<std::string> values;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_FLAGS_H
