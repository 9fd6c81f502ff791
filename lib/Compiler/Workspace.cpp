//===- Workspace.cpp - Places temporary buffers in one allocation ---------===//
//
// The allocation is a row of bins. The buffers of a bin take turns in it, and
// it is as large as the largest of them. Unlike free placement, that keeps each
// offset a short expression of the run-time sizes.
//
//===----------------------------------------------------------------------===//

#include "Workspace.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::package;

/// A whole number of cache lines on every chip.
constexpr int64_t binAlignment = 256;

/// Indices of temporaries.
using Bin = SmallVector<size_t>;

/// Returns `lhs op rhs`, as a constant where possible.
static Terms combine(Op op, Terms lhs, const Terms &rhs) {
  Terms terms = makeBinary(op, std::move(lhs), rhs);
  if (!contains(terms, Op::Size))
    if (std::optional<int64_t> value = evaluate(terms, {}))
      return makeConstant(*value);
  return terms;
}

static Terms getBinBytes(const Bin &bin, ArrayRef<Temporary> temporaries) {
  Terms largest = temporaries[bin.front()].bytes;
  for (size_t i = 1; i < bin.size(); ++i) {
    const Terms &bytes = temporaries[bin[i]].bytes;
    if (none_of(ArrayRef(bin).take_front(i), [&](size_t earlier) {
          return bytes == temporaries[earlier].bytes;
        }))
      largest = combine(Op::Max, largest, bytes);
  }
  Terms alignment = makeConstant(binAlignment);
  return combine(Op::Mul, combine(Op::CeilDiv, largest, alignment), alignment);
}

static std::vector<SlotT> placeBins(ArrayRef<Bin> bins,
                                    ArrayRef<Temporary> temporaries) {
  std::vector<SlotT> slots(temporaries.size());
  Terms offset = makeConstant(0);
  for (const Bin &bin : bins) {
    for (size_t index : bin) {
      slots[index].offset = offset;
      slots[index].bytes = temporaries[index].bytes;
    }
    offset = combine(Op::Add, offset, getBinBytes(bin, temporaries));
  }
  return slots;
}

/// Returns, for each launch, those that have finished before it starts.
static std::vector<BitVector> findAncestors(ArrayRef<LaunchT> launches) {
  std::vector<BitVector> ancestors(launches.size(), BitVector(launches.size()));
  for (auto [index, launch] : enumerate(launches)) {
    for (unsigned dependency : launch.dependencies) {
      ancestors[index] |= ancestors[dependency];
      ancestors[index].set(dependency);
    }
  }
  return ancestors;
}

std::vector<SlotT> ingot::placeTemporaries(ArrayRef<Temporary> temporaries,
                                           ArrayRef<LaunchT> launches,
                                           ArrayRef<int64_t> expectedSizes) {
  std::vector<BitVector> ancestors = findAncestors(launches);
  auto precedes = [&](size_t first, size_t second) {
    const BitVector &finished = ancestors[temporaries[second].writer];
    return finished[temporaries[first].writer] &&
           all_of(temporaries[first].readers,
                  [&](unsigned reader) { return finished[reader]; });
  };

  // The largest go first, so that the others fit in their bins for free.
  auto bytes = map_to_vector(temporaries, [&](const Temporary &temporary) {
    return evaluate(temporary.bytes, {expectedSizes}).value_or(INT64_MAX);
  });
  auto order = to_vector(seq(temporaries.size()));
  sort(order, [&](size_t a, size_t b) {
    return std::pair(-bytes[a], a) < std::pair(-bytes[b], b);
  });

  SmallVector<Bin> bins;
  for (size_t index : order) {
    Bin *bin = find_if(bins, [&](const Bin &candidate) {
      return all_of(candidate, [&](size_t other) {
        return precedes(other, index) || precedes(index, other);
      });
    });
    (bin == bins.end() ? bins.emplace_back() : *bin).push_back(index);
  }
  return placeBins(bins, temporaries);
}

std::vector<SlotT> ingot::placeApart(ArrayRef<Temporary> temporaries) {
  return placeBins(map_to_vector(seq(temporaries.size()),
                                 [](size_t index) { return Bin{index}; }),
                   temporaries);
}
