//===- Conformance.h - The suite that every device must pass --------------===//

#ifndef INGOT_HARNESS_CONFORMANCE_H
#define INGOT_HARNESS_CONFORMANCE_H

#include "ingot/Harness/Batch.h"
#include "ingot/Harness/Driver/Driver.h"
#include "ingot/Harness/Driver/Flags.h"

namespace ingot::harness {

/// The 23 distinct convolutions of ResNet-50, with batchnorm and ReLU.
std::vector<Job> getResNetCases(int64_t batch);

/// Fixed cases with non-finite values, long reductions and several kernels.
std::vector<Job> getHardCases();

/// A problem that depends on nothing but `seed` and `index`.
Job getRandomCase(uint64_t seed, int64_t index);

/// Likewise a reorder, with any of its clauses.
Job getRandomReorder(uint64_t seed, int64_t index);

/// Int8 convolutions between a quantising and a requantising reorder.
std::vector<Job> getQuantizedCases();

ArrayRef<Flag> getCheckFlags();

/// Runs the cases that `words` select, and prints a report.
llvm::Expected<ExitStatus> runCheck(ArrayRef<std::string> words,
                                    const DriverOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_CONFORMANCE_H
