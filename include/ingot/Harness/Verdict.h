//===- Verdict.h - Verifies a function's results --------------------------===//

#ifndef INGOT_HARNESS_VERDICT_H
#define INGOT_HARNESS_VERDICT_H

#include "ingot/Compiler/Report.h"
#include "ingot/Harness/Comparison.h"
#include "ingot/Harness/Runner.h"
#include "ingot/Harness/SeededData.h"
#include "llvm/Support/JSON.h"

namespace ingot::harness {

/// The comparisons made of a function's results.
class Verdict {
public:
  struct Check {
    /// What the function ran on, or was compared with.
    std::string data;
    std::string result;
    Comparison comparison;
  };

  /// Runs the function on `inputs` and compares it with `reference`, and
  /// then with a second run. `seed` picks the sample of a large result.
  llvm::Error verify(const Runner &runner, mlir::func::FuncOp reference,
                     ArrayRef<HostTensor> inputs, StringRef data,
                     uint64_t seed);
  /// The same on each kind of seeded data.
  llvm::Error verify(const Runner &runner, mlir::func::FuncOp reference,
                     ArrayRef<DataKind> kinds, uint64_t seed);
  void add(Check check) { checks.push_back(std::move(check)); }

  bool empty() const { return checks.empty(); }
  bool passed() const;
  /// Returns the failed check, or else the one with the largest error.
  const Check &getWorst() const;

  /// Prints a line for each check, and the first wrong elements.
  void print(llvm::raw_ostream &os) const;
  llvm::json::Value toJSON() const;

private:
  std::vector<Check> checks;
};

/// What `--verify` runs: random data shows errors of precision, and integer
/// data shows a single lost product.
constexpr DataKind standardData[] = {DataKind::Random, DataKind::Integer};

} // namespace ingot::harness

#endif // INGOT_HARNESS_VERDICT_H
