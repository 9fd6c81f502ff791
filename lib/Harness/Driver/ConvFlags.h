//===- ConvFlags.h - The flags that describe a convolution ----------------===//

#ifndef INGOT_HARNESS_DRIVER_CONVFLAGS_H
#define INGOT_HARNESS_DRIVER_CONVFLAGS_H

#include "Base.h"

namespace ingot::harness {

/// The geometry and layout flags that conv and CBAInfer share.
std::vector<Flag> getConvFlags(StringRef defaultBatch, StringRef defaultDepth);

llvm::Expected<Tensor> describeInput(const FlagValues &flags, ElementType type);

/// Returns the suffixes of the flags of each spatial dimension.
StringRef getAxes(const FlagValues &flags);

/// How `--pad_mode` applies.
enum class PadRule {
  /// `same` is symmetric, and may give one output fewer than `CoverInput`.
  Symmetric,
  /// `same` gives ceil(input / stride) outputs.
  CoverInput,
  /// Not at all, in a transposed convolution.
  AsGiven
};

llvm::Expected<ConvOptions> getConvOptions(const FlagValues &flags,
                                           const Tensor &x, PadRule rule);

/// Fills in the statistics of a task that convolves `x`, in any direction.
void setConvStats(Task &task, StringRef prefix, const Tensor &x,
                  const ConvOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_CONVFLAGS_H
