//===- Differential.h - Random graphs, and shrinking those that fail ------===//

#ifndef INGOT_HARNESS_DIFFERENTIAL_H
#define INGOT_HARNESS_DIFFERENTIAL_H

#include "ingot/Harness/Batch.h"

namespace ingot {
struct Chip;
} // namespace ingot

namespace ingot::harness {

/// Returns a graph of any ops, types, layouts and run-time sizes: once fused,
/// and once with a kernel for each primitive. It depends on nothing but `seed`
/// and `index`, except that its schedules are valid ones for `chip`.
std::array<Job, 2> getRandomGraph(uint64_t seed, int64_t index,
                                  const Chip &chip);

/// Returns a program from which no op, result or clause can be taken without
/// `fails` turning false. `fails` must hold for `job`, and sees valid programs
/// only.
Job shrink(Job job, llvm::function_ref<bool(const Job &)> fails);

} // namespace ingot::harness

#endif // INGOT_HARNESS_DIFFERENTIAL_H
