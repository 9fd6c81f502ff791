//===- Estimates.h - Sums of products with a statistical bound ------------===//
//
// A worst-case bound grows by the sum of a row of weights at every step of a
// recurrence, and so admits anything after a few. Here the errors of the terms
// of a sum add as independent ones do, by their squares. For that to be safe,
// each error enters at seven times its standard deviation.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_HARNESS_REFERENCE_ESTIMATES_H
#define INGOT_LIB_HARNESS_REFERENCE_ESTIMATES_H

#include "ingot/Harness/Bounded.h"

#include <vector>

namespace ingot::harness {

/// An error that is either there in full or absent enters times this.
constexpr double standardDeviations = 7;

/// Widens worst-case ranges, whose errors may be there in full.
Bounded toEstimate(Bounded x);
BoundedTensor toEstimates(const BoundedTensor &x);

/// Returns `x` as a kernel may find it after storing it as `type`.
Bounded afterStoring(Bounded x, ElementType type);

/// One operand of a matrix product, whose rows run along the sums.
class Factors {
public:
  /// Reads the elements on all cores, and allows for rounding them to `type`.
  Factors(int64_t rows, int64_t depth, ElementType type,
          llvm::function_ref<Bounded(int64_t row, int64_t k)> element);

  /// Gives `store` the sum of the products of each row with each of `other`,
  /// on all cores.
  void multiply(const Factors &other,
                llvm::function_ref<void(int64_t row, int64_t otherRow, Bounded)>
                    store) const;
  /// The same for the sum of each row.
  void sumRows(llvm::function_ref<void(int64_t row, Bounded)> store) const;

private:
  int64_t rows, depth;
  /// Both hold groups of rows, interleaved.
  std::vector<double> values, squaredErrors;
  /// For each row, its errors relative to its values.
  std::vector<double> relativeErrors;
};

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_REFERENCE_ESTIMATES_H
