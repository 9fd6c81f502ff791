//===- ConvFlags.h - The flags that describe a convolution ----------------===//

#ifndef INGOT_HARNESS_DRIVER_CONVFLAGS_H
#define INGOT_HARNESS_DRIVER_CONVFLAGS_H

#include "Base.h"

namespace ingot::harness {

/// The geometry and layout flags that conv and CBAInfer share.
std::vector<Flag> getConvFlags(StringRef defaultBatch, StringRef defaultDepth);

llvm::Expected<ProgramWriter::Tensor>
addInput(ProgramWriter &writer, const FlagValues &flags, ElementType type);

/// With `coversInput`, `same` padding gives ceil(input / stride) outputs, as in
/// CBAInfer. Without, it is symmetric and may give one fewer, as in conv.
llvm::Expected<ConvOptions> getConvOptions(const FlagValues &flags,
                                           const ProgramWriter::Tensor &x,
                                           bool coversInput);

double getNumBytes(const ProgramWriter::Tensor &tensor);

/// Fills in the statistics of a task that convolves `x` into `y`.
void setConvStats(Task &task, StringRef prefix, const ProgramWriter::Tensor &x,
                  const ConvOptions &options, const ProgramWriter::Tensor &y);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DRIVER_CONVFLAGS_H
