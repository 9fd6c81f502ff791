//===- Layout.cpp - Where the elements of a tile live ---------------------===//

#include "ingot/Dialect/Tile/IR/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace mlir;
using namespace ingot::tile;

int64_t ingot::tile::countIndices(ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.size;
  return count;
}

bool ingot::tile::coversShape(ArrayRef<Digit> digits, ArrayRef<int64_t> shape) {
  Digits sorted(digits);
  llvm::sort(sorted, [](Digit a, Digit b) { return a.stride < b.stride; });
  SmallVector<int64_t> covered(shape.size(), 1);
  for (const Digit &digit : sorted) {
    if (digit.dim >= shape.size())
      return false;
    if (digit.stride == 0 || digit.size == 1)
      continue;
    if (digit.stride != covered[digit.dim] ||
        digit.size > shape[digit.dim] / digit.stride)
      return false;
    covered[digit.dim] *= digit.size;
  }
  return llvm::equal(covered, shape);
}

FailureOr<Digits> ingot::tile::compose(ArrayRef<Digit> digits, unsigned dim,
                                       ArrayRef<Digit> renumbering) {
  Digits result;
  for (const Digit &digit : digits) {
    if (digit.dim != dim || digit.stride == 0) {
      result.push_back(digit);
      continue;
    }
    // Both kinds of digit span a range of place values; cut at the boundaries.
    int64_t weight = 1;
    for (const Digit &target : renumbering) {
      int64_t begin = std::max(digit.stride, weight);
      int64_t end = std::min(digit.stride * digit.size, weight * target.size);
      if (begin < end) {
        if (end % begin != 0 || begin % weight != 0)
          return failure();
        result.push_back({dim, end / begin, begin / weight * target.stride});
      }
      weight *= target.size;
    }
  }
  return result;
}

int64_t DigitAllocator::take(Digits &digits, unsigned dim, int64_t limit) {
  int64_t size = std::gcd(limit, remaining[dim]);
  if (size > 1)
    digits.push_back({dim, size, strides[dim]});
  strides[dim] *= size;
  remaining[dim] /= size;
  return size;
}

void DigitAllocator::spread(Digits &digits, ArrayRef<unsigned> order,
                            int64_t count) {
  for (unsigned dim : order)
    count /= take(digits, dim, count);
  if (count > 1)
    digits.push_back(Digit::replicated(count));
}

void DigitAllocator::takeRest(Digits &digits, ArrayRef<unsigned> order) {
  for (unsigned dim : order)
    take(digits, dim, remaining[dim]);
}
