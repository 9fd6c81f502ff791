//===- Sequences.cpp - Which samples take part in which steps -------------===//

#include "Sequences.h"

#include "Indexing.h"
#include "ingot/Harness/Errors.h"

namespace ingot::harness {

llvm::Expected<Sequences> Sequences::read(mlir::Operation *op, int64_t steps,
                                          int64_t samples,
                                          const BoundedTensor *lengths,
                                          const BoundedTensor *offsets) {
  Sequences sequences{steps, samples};
  if (!offsets)
    sequences.lengths.assign(samples, steps);
  const BoundedTensor *given = offsets ? offsets : lengths;
  if (!given)
    return sequences;

  std::vector<int64_t> &counts =
      offsets ? sequences.offsets : sequences.lengths;
  counts.resize(offsets ? steps + 1 : samples);
  if (llvm::Error error = checkAgreement(op, given->size(), std::ssize(counts)))
    return error;
  for (auto [index, count] : llvm::enumerate(counts))
    count = int64_t((*given)[int64_t(index)].value);
  if (!offsets)
    return sequences;

  if (counts.front() != 0)
    return badInput("the offsets of {0} start at {1}, expected 0",
                    op->getName(), counts.front());
  for (int64_t step = 0, most = samples; step < steps; ++step) {
    int64_t active = counts[step + 1] - counts[step];
    if (active < 0 || active > most)
      return badInput("the offsets of {0} give step {1} {2} samples, expected "
                      "0 to {3}",
                      op->getName(), step, active, most);
    most = active;
  }
  return sequences;
}

} // namespace ingot::harness
