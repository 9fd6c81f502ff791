//===- Contraction.cpp - Sums of products, for convolutions and matmul ----===//

#include "Contraction.h"

#include "Scalars.h"
#include "Sum.h"
#include "llvm/Support/Parallel.h"

#include <array>
#include <atomic>

namespace ingot::harness {

/// Beyond these, a result that may be sampled is not computed in full.
constexpr double maxProducts = 0x1p31, maxSums = 0x1p24;

/// Whole results are computed in blocks that fit a CPU's cache, and those in
/// tiles that fit its vector registers.
constexpr int64_t tileRows = 6, tileColumns = 8;
constexpr int64_t blockRows = 48, blockColumns = 64, blockDepth = 128;

/// The offset of a tap that reads padding.
constexpr int64_t outside = -1;

namespace {
/// An element as a multiplication sees it.
struct Factor {
  double value = 0;
  /// The value's magnitude, and the largest that its range admits. Both are
  /// zero for an infinity or a NaN, which leaves no error to bound.
  double magnitude = 0, largest = 0;
};

class Operand {
public:
  Operand(const BoundedTensor &tensor, ElementType type);

  Factor operator[](int64_t index) const {
    const HostTensor *source = tensor.getSource();
    if (double value = source ? source->get(index) : NAN;
        std::abs(value) >= flushedBelow && std::isfinite(value))
      return {value, std::abs(value), std::abs(value)};
    return getUnusual(index);
  }

private:
  Factor getUnusual(int64_t index) const;

  BoundedTensor tensor;
  /// The matrix units of gfx90a read a 16-bit denormal as zero.
  double flushedBelow;
};

/// What is known of a sum of products.
struct Products {
  double value = 0;
  /// The sum of the largest magnitudes, and by how much the operands' errors
  /// may change the value.
  double largest = 0, error = 0;
  /// A power of two that divides every finite product.
  double quantum = INFINITY;
};

/// Where the sums of one row of the result find their operands.
struct Row {
  int64_t lhs = 0, rhs = 0;
  /// The offset in the left operand of each tap.
  std::vector<int64_t> taps = {0};
};

/// Some rows or columns of an operand over one stretch of the sums.
struct Panel {
  explicit Panel(int64_t width)
      : values(width * blockDepth), magnitudes(values), largest(values) {}

  void set(int64_t index, Factor factor) {
    values[index] = factor.value;
    magnitudes[index] = factor.magnitude;
    largest[index] = factor.largest;
    isExact &= factor.magnitude == factor.largest;
    quantum = std::min(quantum, getQuantum(factor.value));
  }

  std::vector<double> values, magnitudes, largest;
  bool isExact = true;
  double quantum = INFINITY;
};

class Contractor : Contraction {
public:
  Contractor(const Contraction &contraction, const BoundedTensor &lhs,
             const BoundedTensor &rhs);

  int64_t getLength() const { return depth.extent * rhsTaps.size(); }
  /// Computes the sum at `index` of the result.
  Products sum(int64_t index) const;
  /// Computes all of them, and returns whether they are exact.
  bool sumAll(BoundedTensor &result) const;

  bool isExact(const Products &products) const;
  Bounded bound(const Products &products) const;

private:
  Row locate(int64_t index) const;
  /// `starts` are the result's indices of the block's first column.
  bool sumBlock(ArrayRef<int64_t> starts, int64_t width,
                BoundedTensor &result) const;

  Operand lhs, rhs;
  std::vector<int64_t> rhsTaps = {0};
};
} // namespace

Operand::Operand(const BoundedTensor &tensor, ElementType type)
    : tensor(tensor.getSource()
                 ? tensor
                 : BoundedTensor(
                       tensor.getShape(), 1,
                       [&](int64_t index) { return tensor[index].round(type); })
                       .store()),
      flushedBelow(getByteWidth(type) == 2 ? getLeastNormal(type) : 0) {}

Factor Operand::getUnusual(int64_t index) const {
  Bounded x = tensor[index];
  if (x.low < flushedBelow && x.high > -flushedBelow)
    x = join(x, Bounded::exact(0));
  if (x.isExact())
    return std::isfinite(x.low)
               ? Factor{x.low, std::abs(x.low), std::abs(x.low)}
               : Factor{x.low};
  double magnitude = std::abs(x.value);
  return {x.value, magnitude,
          magnitude + std::max(x.high - x.value, x.value - x.low)};
}

/// Replaces each of `offsets` with one for each step of a further loop.
template <typename Step>
static void nest(std::vector<int64_t> &offsets, int64_t extent, Step step) {
  std::vector<int64_t> inner(extent), nested;
  for (int64_t i = 0; i < extent; ++i)
    inner[i] = step(i);
  nested.reserve(offsets.size() * extent);
  for (int64_t start : offsets)
    for (int64_t offset : inner)
      nested.push_back(start == outside || offset == outside ? outside
                                                             : start + offset);
  offsets = std::move(nested);
}

Contractor::Contractor(const Contraction &contraction, const BoundedTensor &lhs,
                       const BoundedTensor &rhs)
    : Contraction(contraction), lhs(lhs, operandType), rhs(rhs, operandType) {
  for (const Slide &slide : slides)
    nest(rhsTaps, slide.taps.extent,
         [&](int64_t tap) { return tap * slide.taps.rhs; });
}

Row Contractor::locate(int64_t index) const {
  Row row;
  auto getCoordinate = [&](Loop loop) {
    return index / loop.result % loop.extent;
  };
  std::array others = {rows, columns};
  for (Loop loop : llvm::concat<const Loop>(batches, others)) {
    row.lhs += getCoordinate(loop) * loop.lhs;
    row.rhs += getCoordinate(loop) * loop.rhs;
  }
  for (const Slide &slide : slides) {
    int64_t start =
        getCoordinate(slide.positions) * slide.positionStep + slide.shift;
    nest(row.taps, slide.taps.extent, [&](int64_t tap) {
      auto [coordinate, rest] =
          std::div(start + tap * slide.tapStep, slide.divisor);
      return rest || coordinate < 0 || coordinate >= slide.extent
                 ? outside
                 : coordinate * slide.stride;
    });
  }
  return row;
}

Products Contractor::sum(int64_t index) const {
  Row row = locate(index);
  Products products;
  // Once a part of the sum is inexact, so is the whole.
  bool mayBeExact = true;
  for (int64_t step = 0; step < depth.extent; ++step) {
    mayBeExact = mayBeExact && isExactSum(products.quantum, products.largest);
    for (size_t tap = 0; tap < rhsTaps.size(); ++tap) {
      Factor a = row.taps[tap] == outside
                     ? Factor()
                     : lhs[row.lhs + step * depth.lhs + row.taps[tap]];
      Factor b = rhs[row.rhs + step * depth.rhs + rhsTaps[tap]];
      double product = a.value * b.value, largest = a.largest * b.largest;
      products.value += product;
      products.largest += largest;
      products.error += largest - a.magnitude * b.magnitude;
      if (mayBeExact)
        products.quantum = std::min(products.quantum, getQuantum(product));
    }
  }
  return products;
}

bool Contractor::isExact(const Products &products) const {
  return products.error == 0 &&
         (isInteger(operandType) ||
          isExactSum(products.quantum, products.largest));
}

Bounded Contractor::bound(const Products &products) const {
  auto [value, largest, error, quantum] = products;
  if (isExact(products))
    return isInteger(operandType) ? wrapAround(Bounded::exact(value))
                                  : Bounded::exact(value);
  if (isInteger(operandType))
    return wrapAround({value, value - error, value + error});
  // A partial sum may overflow in one order and not in another.
  if (!(largest <= FLT_MAX))
    return Bounded::unknown(value);
  // Each step loses at most a last place (matrix units may truncate), or a
  // denormal. This holds for any order of summation.
  error += getLength() * (f32Ulp * largest + (largest > 0 ? FLT_MIN : 0));
  return Bounded::between(value, value - error, value + error);
}

using Tile = std::array<std::array<double, tileColumns>, tileRows>;

#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
static void multiplyTile(const double *rows, const double *columns,
                         int64_t length, Tile &result) {
  Tile sums = {};
  for (int64_t i = 0; i < length; ++i)
#pragma GCC unroll 8
    for (int64_t row = 0; row < tileRows; ++row)
#pragma GCC unroll 8
      for (int64_t column = 0; column < tileColumns; ++column)
        sums[row][column] +=
            rows[i * blockRows + row] * columns[i * blockColumns + column];
  result = sums;
}

/// Adds the products of two panels to a block of sums.
static void multiplyPanels(const Panel &a, const Panel &b, int64_t height,
                           int64_t width, int64_t length,
                           std::vector<Products> &block) {
  bool isExact = a.isExact && b.isExact;
  Tile values, largest, magnitudes;
  for (int64_t top = 0; top < height; top += tileRows)
    for (int64_t left = 0; left < width; left += tileColumns) {
      multiplyTile(&a.values[top], &b.values[left], length, values);
      multiplyTile(&a.largest[top], &b.largest[left], length, largest);
      if (!isExact)
        multiplyTile(&a.magnitudes[top], &b.magnitudes[left], length,
                     magnitudes);
      for (int64_t i = 0; i < tileRows; ++i)
        for (int64_t j = 0; j < tileColumns; ++j) {
          Products &sum = block[(top + i) * blockColumns + left + j];
          sum.value += values[i][j];
          sum.largest += largest[i][j];
          sum.error += isExact ? 0 : largest[i][j] - magnitudes[i][j];
          sum.quantum = a.quantum * b.quantum;
        }
    }
}

bool Contractor::sumBlock(ArrayRef<int64_t> starts, int64_t width,
                          BoundedTensor &result) const {
  auto places =
      llvm::map_to_vector(starts, [&](int64_t start) { return locate(start); });
  Panel a(blockRows), b(blockColumns);
  std::vector<Products> block(blockRows * blockColumns);
  for (int64_t first = 0; first < getLength(); first += blockDepth) {
    int64_t length = std::min(blockDepth, getLength() - first);
    for (int64_t i = 0; i < length; ++i) {
      auto [step, tap] = std::div(first + i, std::ssize(rhsTaps));
      for (auto [row, place] : llvm::enumerate(places))
        a.set(i * blockRows + row,
              place.taps[tap] == outside
                  ? Factor()
                  : lhs[place.lhs + step * depth.lhs + place.taps[tap]]);
      int64_t start = places.front().rhs + step * depth.rhs + rhsTaps[tap];
      for (int64_t column = 0; column < width; ++column)
        b.set(i * blockColumns + column, rhs[start + column * columns.rhs]);
    }
    multiplyPanels(a, b, starts.size(), width, length, block);
  }

  bool allExact = true;
  for (auto [row, start] : llvm::enumerate(starts))
    for (int64_t column = 0; column < width; ++column) {
      const Products &products = block[row * blockColumns + column];
      allExact &= isExact(products);
      result.set(start + column * columns.result, bound(products));
    }
  return allExact;
}

bool Contractor::sumAll(BoundedTensor &result) const {
  auto enumerate = [](std::vector<int64_t> &starts, Loop loop) {
    nest(starts, loop.extent, [&](int64_t i) { return i * loop.result; });
  };
  std::vector<int64_t> batchStarts = {0}, rowStarts = {0};
  for (Loop batch : batches)
    enumerate(batchStarts, batch);
  enumerate(rowStarts, rows);
  for (const Slide &slide : slides)
    enumerate(rowStarts, slide.positions);

  Shape blocks = {std::ssize(batchStarts),
                  int64_t(llvm::divideCeil(rowStarts.size(), blockRows)),
                  int64_t(llvm::divideCeil(columns.extent, blockColumns))};
  std::atomic<bool> allExact = true;
  llvm::parallelFor(0, getNumElements(blocks), [&](int64_t task) {
    Shape block = getCoordinates(blocks, task);
    int64_t left = block[2] * blockColumns;
    SmallVector<int64_t, blockRows> starts(
        ArrayRef(rowStarts).slice(block[1] * blockRows).take_front(blockRows));
    for (int64_t &start : starts)
      start += batchStarts[block[0]] + left * columns.result;
    if (!sumBlock(starts, std::min(blockColumns, columns.extent - left),
                  result))
      allExact = false;
  });
  return allExact;
}

llvm::Expected<BoundedTensor> contract(const Contraction &contraction,
                                       const BoundedTensor &lhs,
                                       const BoundedTensor &rhs, bool maySample,
                                       bool &hasExactSums) {
  auto contractor = std::make_shared<Contractor>(contraction, lhs, rhs);
  const Shape &shape = contraction.resultShape;
  int64_t size = getNumElements(shape), length = contractor->getLength();
  // A narrow block takes nearly as long as a full one.
  int64_t width = contraction.columns.extent;
  double work = double(size) / width * std::max(width, blockColumns) * length;
  if (maySample && (work > maxProducts || size > maxSums)) {
    hasExactSums &= contractor->isExact(contractor->sum(size / 2));
    return BoundedTensor(shape, length, [contractor](int64_t index) {
      return contractor->bound(contractor->sum(index));
    });
  }

  if (llvm::Error error =
          checkHostMemory(double(size) * sizeof(Bounded), "the reference"))
    return error;
  BoundedTensor result(shape);
  hasExactSums &= contractor->sumAll(result);
  return result;
}

} // namespace ingot::harness
