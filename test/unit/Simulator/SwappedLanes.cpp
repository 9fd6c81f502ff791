//===- SwappedLanes.cpp - Matrix layouts with a planted fault -------------===//
//
// Replaces MatrixLayout.cpp in a copy of the simulator, to show that the proof
// by outside kernels notices a wrong layout.
//
//===----------------------------------------------------------------------===//

#include "ISA/MatrixLayout.h"

namespace ingot::sim {
static MatrixPlace trueInput(const MatrixShape &, unsigned, unsigned);
static MatrixPlace trueResult(const MatrixShape &, unsigned, unsigned);
} // namespace ingot::sim

// NOLINTBEGIN(readability-identifier-naming, bugprone-suspicious-include)
#define locateInput trueInput
#define locateResult trueResult
#include "ISA/MatrixLayout.cpp"
#undef locateInput
#undef locateResult
// NOLINTEND(readability-identifier-naming, bugprone-suspicious-include)

/// Swaps lanes 4 and 5 of the layout that SWAPPED_LAYOUT names.
static MatrixPlace swapLanes(llvm::StringRef layout, MatrixPlace place) {
  if (layout == SWAPPED_LAYOUT && place.lane / 2 == 2)
    place.lane ^= 1;
  return place;
}

MatrixPlace ingot::sim::locateInput(const MatrixShape &shape, unsigned index,
                                    unsigned k) {
  return swapLanes("input", trueInput(shape, index, k));
}

MatrixPlace ingot::sim::locateResult(const MatrixShape &shape, unsigned row,
                                     unsigned column) {
  return swapLanes("result", trueResult(shape, row, column));
}
