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

/// Batchnorm inference and ReLU on ten shapes of ResNet-50, as one kernel each.
std::vector<Job> getBatchNormReluCases(int64_t batch);

/// Fixed cases of gradients, training, narrow types and pooling.
std::vector<Job> getTrainingCases();

/// Fixed cases of the ops between a model's layers, and of blocks of layers.
std::vector<Job> getGraphCases();

/// Convolutions and batchnorms on tensors of more than 2^31 elements.
std::vector<Job> getHugeCases();

/// Returns `count` forward convolutions, and a quarter as many problems of each
/// other family. A problem depends on nothing but `seed` and its name.
std::vector<Job> getRandomCases(uint64_t seed, int64_t count);

/// Likewise a reorder, with any of its clauses.
Job getRandomReorder(uint64_t seed, int64_t index);

/// Int8 convolutions between a quantising and a requantising reorder.
std::vector<Job> getQuantizedCases();

/// Training steps of RNNs without some of their optional tensors, and very long
/// sequences.
std::vector<Job> getRnnCases();

/// An RNN with any of its options, drawn as the other random cases are.
Job getRandomRnn(uint64_t seed, int64_t index);

ArrayRef<Flag> getCheckFlags();

/// Runs the cases that `words` select, and prints a report.
llvm::Expected<ExitStatus> runCheck(ArrayRef<std::string> words,
                                    const DriverOptions &options);

} // namespace ingot::harness

#endif // INGOT_HARNESS_CONFORMANCE_H
