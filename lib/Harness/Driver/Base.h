//===- Base.h - What a base of the driver provides ------------------------===//

#ifndef INGOT_HARNESS_DRIVER_BASE_H
#define INGOT_HARNESS_DRIVER_BASE_H

#include "ingot/Harness/Batch.h"
#include "ingot/Harness/Driver/Flags.h"
#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;

/// One program that a command asks for, such as one direction of a convolution.
struct Task {
  /// Takes the program and its sizes from `writer`.
  Task(const ProgramWriter &writer, StringRef function,
       ArrayRef<Tensor> results)
      : source(writer.finish(function, results)),
        bytesRead(writer.getNumBytesRead()) {
    for (const Tensor &result : results)
      bytesWritten += result.getNumBytes();
  }

  /// Gives it the names of the drivers other than conv's.
  Task &&named(StringRef verdict, StringRef timing, StringRef stats) && {
    verdictName = verdict;
    timingName = timing;
    success = "Verifies on CPU and GPU";
    statsColumns = {{"name", stats.str()}};
    return std::move(*this);
  }

  std::string source;
  SmallVector<DataKind, 3> data{ArrayRef(standardData)};
  /// What the verdict and the timing line call it.
  std::string verdictName, timingName;
  StringRef success = "Verifies OK on CPU reference";
  /// The `stats:` lines start with these columns, and go on with the
  /// operations, if they are counted, the bytes and the rates.
  std::vector<std::pair<StringRef, std::string>> statsColumns;
  std::optional<double> operations;
  double bytesRead, bytesWritten = 0;
};

/// What a base's suffix and the chip say about types.
struct Precision {
  /// Returns the type that MIOpen calls `name`, such as "fp16" or "bf8".
  std::optional<ElementType> lookup(StringRef name) const;

  StringRef suffix, chip;
  /// The type of the data.
  ElementType type;
};

/// A family of commands, such as conv, convfp16 and convbfp16. To add one,
/// define it in a file of its own and list it in Driver.cpp.
struct Base {
  StringRef name;
  StringRef summary;
  /// The suffixes that it takes besides none, fp16 and bfp16.
  std::array<StringRef, 3> otherSuffixes;
  /// The driver adds -V, -t, -w and -i.
  std::vector<Flag> (*getFlags)();
  llvm::Expected<std::vector<Task>> (*getTasks)(const FlagValues &flags,
                                                const Precision &precision);
};

extern const Base convBase, batchNormBase, activationBase, poolBase, fusionBase,
    convActivationBase, rnnBase, rnnSequenceBase;

/// Reads an activation's mode, and the coefficients named `prefix` and "alpha",
/// "beta" and "gamma".
ActivationOptions getActivation(const FlagValues &flags, StringRef modeFlag,
                                StringRef prefix);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_BASE_H
