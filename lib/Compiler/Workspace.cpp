//===- Workspace.cpp - Places temporary buffers in one allocation ---------===//
//
// Buffers are first packed at the expected sizes. That decides which lies above
// which, and each offset then becomes the greatest of the ends below it, which
// are linear forms in the run-time sizes.
//
//===----------------------------------------------------------------------===//

#include "Workspace.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace llvm;
using namespace ingot;
using namespace ingot::package;

/// A whole number of cache lines on every chip.
constexpr int64_t alignment = 256;

/// Indices of temporaries.
using Indices = SmallVector<unsigned>;

/// Sums are exact for any workspace that a device could hold, and cannot
/// overflow for one that it could not.
static double getBytes(const Temporary &temporary, ArrayRef<int64_t> sizes) {
  return std::max<int64_t>(
      evaluate(temporary.bytes, {sizes}).value_or(INT64_MAX), 0);
}

static unsigned countLaunches(ArrayRef<Temporary> temporaries) {
  unsigned count = 0;
  for (const Temporary &temporary : temporaries)
    count = std::max(count, temporary.getLastUse() + 1);
  return count;
}

static double getPeak(ArrayRef<Temporary> temporaries, ArrayRef<double> bytes) {
  std::vector<double> changes(countLaunches(temporaries) + 1);
  for (auto [temporary, size] : zip_equal(temporaries, bytes)) {
    changes[temporary.writer] += size;
    changes[temporary.getLastUse() + 1] -= size;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *max_element(changes);
}

int64_t ingot::getPeakBytes(ArrayRef<Temporary> temporaries,
                            ArrayRef<int64_t> sizes) {
  auto bytes = map_to_vector(temporaries, [&](const Temporary &temporary) {
    return getBytes(temporary, sizes);
  });
  return std::min(getPeak(temporaries, bytes), 0x1p62);
}

//===----------------------------------------------------------------------===//
// Packing at the expected sizes
//===----------------------------------------------------------------------===//

/// Returns the indices of `keys` from the least key up, ties in their order.
static Indices orderBy(ArrayRef<double> keys) {
  Indices order = to_vector(seq<unsigned>(keys.size()));
  std::ranges::sort(
      order, {}, [&](unsigned index) { return std::pair(keys[index], index); });
  return order;
}

namespace {
using Range = std::pair<double, double>;

/// Memory that is in use, as ranges in order that do not touch.
struct Taken {
  void add(Range range) {
    Range *first = partition_point(
        ranges, [&](const Range &own) { return own.second < range.first; });
    Range *last = first;
    for (; last != ranges.end() && last->first <= range.second; ++last)
      range = {std::min(range.first, last->first),
               std::max(range.second, last->second)};
    ranges.insert(ranges.erase(first, last), range);
  }

  SmallVector<Range, 1> ranges;
};
} // namespace

/// Gives each buffer in turn the lowest offset that is free while it lives.
static SmallVector<double> packInOrder(ArrayRef<unsigned> order,
                                       ArrayRef<Temporary> temporaries,
                                       ArrayRef<double> bytes) {
  Timeline<Taken> placed(countLaunches(temporaries));
  SmallVector<double> offsets(bytes.size());
  for (unsigned index : order) {
    LaunchSpan life = temporaries[index].getLife();
    SmallVector<Range> taken;
    placed.visit(life, [&](const Taken &part) { taken.append(part.ranges); });
    sort(taken);
    double offset = 0;
    for (auto [begin, end] : taken)
      if (begin < offset + bytes[index])
        offset = std::max(offset, end);
    offsets[index] = offset;
    placed.add(life, Range(offset, offset + bytes[index]));
  }
  return offsets;
}

/// Packs the largest buffers first. While some end above the peak, they move
/// ahead in the order and all are packed again.
static SmallVector<double> pack(ArrayRef<Temporary> temporaries,
                                ArrayRef<double> bytes) {
  constexpr int maxRounds = 300;
  // Equal steps would go round in circles. The sequence is always the same.
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  double goal = 1.01 * getPeak(temporaries, bytes), least = INFINITY;
  SmallVector<double> ranks = map_to_vector(bytes, std::negate()), best;
  for (int round = 0; round < maxRounds && least > goal; ++round) {
    SmallVector<double> offsets =
        packInOrder(orderBy(ranks), temporaries, bytes);
    double top = 0;
    for (auto [offset, size, rank] : zip(offsets, bytes, ranks)) {
      top = std::max(top, offset + size);
      if (offset + size > goal)
        rank *= 1 + double(random() % 64) / 32;
    }
    if (top < least)
      std::tie(least, best) = std::pair(top, offsets);
  }
  return best;
}

//===----------------------------------------------------------------------===//
// Offsets at any size
//===----------------------------------------------------------------------===//

namespace {
/// Bytes, as a coefficient for each of a list of units.
using Form = SmallVector<uint64_t, 2>;

bool isAtMost(const Form &lower, const Form &upper) {
  return std::ranges::equal(lower, upper, std::less_equal());
}

/// The greatest of some forms.
struct Envelope {
  bool covers(const Form &form) const {
    return any_of(forms, [&](const Form &own) { return isAtMost(form, own); });
  }
  void add(Form form);

  SmallVector<Form, 1> forms;
};

/// The room of each temporary as a form. The first unit is 1, and the others
/// are what is left of a size without its constant factor.
struct Rooms {
  explicit Rooms(ArrayRef<Temporary> temporaries);

  Form getZero() const { return Form(units.size()); }
  /// Returns where temporary `index` ends, if it starts at `offset`.
  Form getEnd(unsigned index, Form offset) const;
  /// Returns the first aligned offset from `form` on.
  Terms toOffset(const Form &form) const;

  SmallVector<Terms> units = {makeConstant(1)};
  SmallVector<Form> forms;
};
} // namespace

void Envelope::add(Form form) {
  // Every call evaluates them, so beyond this the offset is loose instead.
  constexpr size_t maxForms = 6;
  if (covers(form))
    return;
  erase_if(forms, [&](const Form &own) { return isAtMost(own, form); });
  if (forms.size() == maxForms)
    for (auto [coefficient, other] : zip_equal(form, forms.pop_back_val()))
      coefficient = std::max(coefficient, other);
  forms.push_back(form);
}

Rooms::Rooms(ArrayRef<Temporary> temporaries) {
  for (const Temporary &temporary : temporaries) {
    Terms unit = temporary.bytes;
    if (!contains(unit, Op::Size)) {
      forms.push_back(
          {alignTo(evaluate(unit, {}).value_or(INT64_MAX), alignment)});
      continue;
    }
    uint64_t factor = 1;
    if (unit.back().op == Op::Mul && unit.end()[-2].op == Op::Constant &&
        unit.end()[-2].value > 0) {
      factor = unit.end()[-2].value;
      unit.resize(unit.size() - 2);
    }
    size_t position = find(units, unit) - units.begin();
    if (position == units.size())
      units.push_back(unit);
    Form &form = forms.emplace_back(position + 1);
    form[position] = factor;
    // Leave room for the next offset to be rounded up.
    form.front() = factor % alignment == 0 ? 0 : alignment;
  }
}

Form Rooms::getEnd(unsigned index, Form offset) const {
  for (auto [total, coefficient] : zip(offset, forms[index]))
    total = std::min<uint64_t>(SaturatingAdd(total, coefficient), INT64_MAX);
  return offset;
}

Terms Rooms::toOffset(const Form &form) const {
  Terms sum = form.front() ? makeConstant(form.front()) : Terms();
  for (auto [unit, coefficient] : drop_begin(zip_equal(units, form))) {
    if (coefficient == 0)
      continue;
    Terms term = makeBinary(Op::Mul, unit, makeConstant(coefficient));
    sum = sum.empty() ? term : makeBinary(Op::Add, sum, term);
  }
  if (all_of(form, [](uint64_t value) { return value % alignment == 0; }))
    return sum.empty() ? makeConstant(0) : sum;
  Terms line = makeConstant(alignment);
  return makeBinary(Op::Mul, makeBinary(Op::CeilDiv, sum, line), line);
}

/// Makes each writer wait for the uses of the dead buffers that it may
/// overwrite.
static void orderReuse(ArrayRef<Temporary> temporaries,
                       MutableArrayRef<LaunchT> launches,
                       function_ref<bool(unsigned, unsigned)> mayOverlap) {
  std::vector<BitVector> ancestors(launches.size(), BitVector(launches.size()));
  unsigned next = 0;
  for (auto [position, launch, finished] : enumerate(launches, ancestors)) {
    auto inherit = [&](unsigned earlier) {
      finished |= ancestors[earlier];
      finished.set(earlier);
    };
    auto waitFor = [&](unsigned earlier) {
      if (!finished[earlier])
        launch.dependencies.push_back(earlier);
      inherit(earlier);
    };
    for_each(launch.dependencies, inherit);
    for (; next < temporaries.size() && temporaries[next].writer == position;
         ++next) {
      // In a chain, the most common graph, every earlier launch has finished.
      for (unsigned dead = next;
           dead-- > 0 && finished.find_first_unset_in(0, position) >= 0;) {
        const Temporary &old = temporaries[dead];
        if (old.getLastUse() >= position || !mayOverlap(dead, next))
          continue;
        for_each(reverse(old.readers), waitFor);
        waitFor(old.writer);
      }
    }
  }
}

std::vector<SlotT> ingot::placeTemporaries(ArrayRef<Temporary> temporaries,
                                           MutableArrayRef<LaunchT> launches,
                                           ArrayRef<int64_t> expectedSizes) {
  SmallVector<double> packed = pack(
      temporaries, map_to_vector(temporaries, [&](const Temporary &temporary) {
        return std::ceil(getBytes(temporary, expectedSizes) / alignment);
      }));

  Rooms rooms(temporaries);
  std::vector<Envelope> begins(temporaries.size(), {{rooms.getZero()}}),
      ends(temporaries.size());
  std::vector<SlotT> slots(temporaries.size());
  Timeline<Envelope> below(countLaunches(temporaries));
  for (unsigned index : orderBy(packed)) {
    LaunchSpan life = temporaries[index].getLife();
    below.visit(life, [&](const Envelope &part) {
      for (const Form &end : part.forms)
        begins[index].add(end);
    });
    Terms &offset = slots[index].offset;
    for (const Form &begin : begins[index].forms) {
      ends[index].add(rooms.getEnd(index, begin));
      Terms own = rooms.toOffset(begin);
      offset = offset.empty() ? own : makeBinary(Op::Max, offset, own);
    }
    slots[index].bytes = temporaries[index].bytes;
    for (const Form &end : ends[index].forms)
      below.add(life, end);
  }

  auto liesBelow = [&](unsigned lower, unsigned upper) {
    return all_of(ends[lower].forms,
                  [&](const Form &end) { return begins[upper].covers(end); });
  };
  orderReuse(temporaries, launches, [&](unsigned a, unsigned b) {
    return !liesBelow(a, b) && !liesBelow(b, a);
  });
  return slots;
}

std::vector<SlotT> ingot::placeApart(ArrayRef<Temporary> temporaries) {
  Rooms rooms(temporaries);
  std::vector<SlotT> slots;
  Form offset = rooms.getZero();
  for (auto [index, temporary] : enumerate(temporaries)) {
    slots.push_back({{}, rooms.toOffset(offset), temporary.bytes});
    offset = rooms.getEnd(index, offset);
  }
  return slots;
}
