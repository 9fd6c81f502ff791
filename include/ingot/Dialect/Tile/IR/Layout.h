//===- Layout.h - Where the elements of a tile live -----------------------===//
//
// A layout maps a hardware index, such as a lane, a register or a row of shared
// memory, to coordinates in a tile. It reads the index as a mixed-radix number:
// each digit moves along one dimension of the tile by a stride. The digit
// `d1:8*4` has 8 values, and each step is 4 elements along dimension 1.
//
// With the lane digits [d1:8*4, d0:4*1], least significant first, lane 11 is
// 3 + 8 * 1, so it starts at row 1, column 12. With the register digits
// [d1:4*1] it holds that element and the three after it. An element's
// coordinates are the sum of what its register, lane and wave contribute.
//
// A stride of zero replicates: indices that differ only in that digit hold the
// same elements. Sizes need not be powers of two.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECT_TILE_IR_LAYOUT_H
#define INGOT_DIALECT_TILE_IR_LAYOUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

namespace ingot::tile {

struct Digit {
  unsigned dim;
  int64_t size;
  int64_t stride;

  static Digit replicated(int64_t size) { return {0, size, 0}; }
  bool operator==(const Digit &) const = default;
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM's hashing protocol.
inline llvm::hash_code hash_value(const Digit &digit) {
  return llvm::hash_combine(digit.dim, digit.size, digit.stride);
}

using Digits = llvm::SmallVector<Digit, 4>;

/// Returns how many indices `digits` can represent.
int64_t countIndices(llvm::ArrayRef<Digit> digits);

/// Returns the coordinates of `index`. `Index` is an integer or an IndexExpr.
template <typename Index>
llvm::SmallVector<Index, 2> toCoordinates(llvm::ArrayRef<Digit> digits,
                                          const Index &index, unsigned rank) {
  llvm::SmallVector<Index, 2> coordinates(rank);
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    coordinates[digit.dim] += index / weight % digit.size * digit.stride;
    weight *= digit.size;
  }
  return coordinates;
}

/// The inverse of toCoordinates. Replicated digits come out as zero.
template <typename Index>
Index toIndex(llvm::ArrayRef<Digit> digits, llvm::ArrayRef<Index> coordinates) {
  Index index{};
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (digit.stride != 0)
      index += coordinates[digit.dim] / digit.stride % digit.size * weight;
    weight *= digit.size;
  }
  return index;
}

/// Returns whether `digits` reach each element of `shape`, and no element twice
/// other than by replication.
bool coversShape(llvm::ArrayRef<Digit> digits, llvm::ArrayRef<int64_t> shape);

/// Sends the coordinate that `digits` give along `dim` through the
/// one-dimensional layout `renumbering`. Fails if a digit straddles one of
/// `renumbering` unevenly.
mlir::FailureOr<Digits> compose(llvm::ArrayRef<Digit> digits, unsigned dim,
                                llvm::ArrayRef<Digit> renumbering);

/// Hands out the dimensions of a shape as digits, from the smallest strides up.
class DigitAllocator {
public:
  explicit DigitAllocator(llvm::ArrayRef<int64_t> shape)
      : remaining(shape), strides(shape.size(), 1) {}

  /// Appends the largest digit along `dim` whose size divides `limit`, and
  /// returns that size.
  int64_t take(Digits &digits, unsigned dim, int64_t limit);

  /// Appends digits for exactly `count` indices, filling the dimensions in
  /// `order` and replicating once they run out.
  void spread(Digits &digits, llvm::ArrayRef<unsigned> order, int64_t count);

  /// Appends all that is left of the dimensions in `order`.
  void takeRest(Digits &digits, llvm::ArrayRef<unsigned> order);

private:
  llvm::SmallVector<int64_t> remaining, strides;
};

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_IR_LAYOUT_H
