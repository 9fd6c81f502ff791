//===- Batch.h - Compiles and runs many programs --------------------------===//

#ifndef INGOT_HARNESS_BATCH_H
#define INGOT_HARNESS_BATCH_H

#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Verdict.h"

namespace ingot::harness {

/// A program of one function, and what to do with it.
struct Job {
  /// What diagnostics call the program.
  std::string name;
  std::string source;
  llvm::StringMap<int64_t> sizes;
  /// The data to verify it on. With none, it just runs.
  SmallVector<DataKind, 3> data;
  /// The number of graph replays to time, if any.
  int64_t replays = 0;
  /// If set, takes the place of all that, once the program is loaded.
  std::function<llvm::Error(const Runner &, mlir::func::FuncOp)> run;
  /// The number of kernels that a call must launch, if that matters.
  std::optional<size_t> numKernels;
  /// Whether a failure is worth running again on smaller programs.
  bool shrinks = false;
};

struct Outcome {
  ExitStatus status = ExitStatus::Success;
  /// Why the job did not get to its end.
  std::string error;
  Verdict verdict;
  std::optional<Timing> timing;
};

/// Prints the programs with the separator of `ingot-opt --split-input-file`,
/// and diagnostics in the place of invalid ones.
ExitStatus printSources(ArrayRef<Job> jobs);

/// A device to run jobs on, or a chip to only compile them for.
class Destination {
public:
  /// Opens `device`, as Device::open does, unless there is a `target`.
  static llvm::Expected<Destination> open(const std::string &device,
                                          const std::string &target);

  /// Is null if nothing runs.
  const Device *getDevice() const { return device ? &*device : nullptr; }
  const std::string &getChip() const { return chip; }
  /// As in "on sim:gfx942" or "for gfx942 (compiled only)".
  std::string describe() const;

  /// Takes the jobs in order, and reports each as it ends. Other threads
  /// compile the next ones meanwhile.
  void run(ArrayRef<Job> jobs, uint64_t seed,
           llvm::function_ref<void(size_t, const Outcome &)> report) const;

private:
  std::optional<Device> device;
  std::string chip;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_BATCH_H
