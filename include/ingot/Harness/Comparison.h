//===- Comparison.h - Results against their references --------------------===//

#ifndef INGOT_HARNESS_COMPARISON_H
#define INGOT_HARNESS_COMPARISON_H

#include "ingot/Harness/Bounded.h"

namespace ingot::harness {

/// Fills `bytes` with a pattern that is a NaN in f32, f16 and bf16, and that
/// no arithmetic produces.
void poison(llvm::MutableArrayRef<char> bytes);
bool isPoison(ArrayRef<char> bytes);

/// What comparing one tensor, element by element, found.
struct Comparison {
  int64_t numElements = 0;
  /// Fewer than `numElements` if the tensor was sampled.
  int64_t numChecked = 0;
  int64_t numWrong = 0;
  /// The wrong elements that still hold the poison.
  int64_t numUnwritten = 0;
  /// Elements for which the reference admits one result only.
  int64_t numExact = 0;
  /// Elements for which it admits anything, as after an overflow that depends
  /// on the order of a sum.
  int64_t numUnbounded = 0;
  /// The largest distance from the f64 value, among finite elements.
  double maxError = 0;
  /// The largest distance that the bounds allow, among the same.
  double maxBound = 0;
  /// Descriptions of the first few wrong elements.
  std::vector<std::string> examples;
};

/// Checks that each element of `actual` is the rounding of a value that
/// `expected` admits. The shapes must agree. If `expected` is a formula that
/// costs too much, checks a sample drawn from `seed`, which favours the
/// borders.
Comparison compare(const HostTensor &actual, const BoundedTensor &expected,
                   uint64_t seed = 0);

/// Admits results that differ from `expected` by `tolerance` times the sum of
/// the element's magnitude and the tensor's root mean square.
BoundedTensor allowTolerance(const HostTensor &expected, double tolerance);

} // namespace ingot::harness

#endif // INGOT_HARNESS_COMPARISON_H
