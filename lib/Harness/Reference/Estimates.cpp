//===- Estimates.cpp - Sums of products with a statistical bound ----------===//

#include "Estimates.h"

#include "llvm/Support/MathExtras.h"

#include <array>
#include <cstring>
#include <numbers>

namespace ingot::harness {

/// The error of a rounding is spread evenly up to its greatest.
constexpr double safety = standardDeviations * std::numbers::inv_sqrt3;

/// The rows of a group, and those of them that fit a CPU's vector registers.
constexpr int64_t groupRows = 8, tileRows = 2;
/// The groups of a block, which is one thread's work and fits its cache.
constexpr int64_t blockGroups = 4;

static double getRadius(Bounded x) {
  return x.isExact() ? 0 : std::max(x.high - x.value, x.value - x.low);
}

Bounded toEstimate(Bounded x) {
  if (x.isExact())
    return x;
  double error = standardDeviations * getRadius(x);
  return std::isfinite(error)
             ? Bounded::between(x.value, x.value - error, x.value + error)
             : Bounded::unknown(x.value);
}

BoundedTensor toEstimates(const BoundedTensor &x) {
  if (x.getSource())
    return x;
  return BoundedTensor(x.getShape(), x.getCost() + 1,
                       [&](int64_t index) { return toEstimate(x[index]); })
      .store();
}

static double getRoundingError(Bounded x, ElementType type) {
  if (x.isExact() && roundTo(type, x.value) == x.value)
    return 0;
  double largest = std::max(-x.low, x.high);
  if (largest > getHighest(type))
    return INFINITY;
  return safety * getEpsilon(type) / 2 *
         std::max(largest, getLeastNormal(type));
}

Bounded afterStoring(Bounded x, ElementType type) {
  if (x.isNaN())
    return x;
  double error = getRoundingError(x, type);
  if (error == INFINITY)
    return Bounded::unknown(x.value);
  // Rounding never changes a sign.
  double low = x.low - error, high = x.high + error;
  return {x.value, x.low >= 0 ? std::max(low, 0.0) : low,
          x.high <= 0 ? std::min(high, 0.0) : high};
}

Factors::Factors(int64_t rows, int64_t depth, ElementType type,
                 llvm::function_ref<Bounded(int64_t, int64_t)> element)
    : rows(rows), depth(depth), values(llvm::alignTo(rows, groupRows) * depth),
      squaredErrors(values.size()), relativeErrors(rows) {
  // The matrix units of gfx90a read a 16-bit denormal as zero.
  double flushedBelow = getByteWidth(type) == 2 ? getLeastNormal(type) : 0;
  auto readGroup = [&](int64_t group) {
    int64_t first = group * groupRows,
            count = std::min(groupRows, rows - first);
    std::array<double, groupRows> errors = {}, magnitudes = {};
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t i = 0; i < count; ++i) {
        Bounded x = element(first + i, k);
        double error =
            x.isNaN() ? 0 : std::hypot(getRadius(x), getRoundingError(x, type));
        if (x.low < flushedBelow && x.high > -flushedBelow)
          error +=
              standardDeviations * std::min(std::abs(x.value), flushedBelow);
        int64_t index = first * depth + k * groupRows + i;
        bool isKnown = error < INFINITY;
        values[index] = isKnown ? x.value : 0;
        squaredErrors[index] = isKnown ? error * error : INFINITY;
        errors[i] += error;
        magnitudes[i] += std::abs(x.value) + error;
      }
    for (int64_t i = 0; i < count; ++i)
      relativeErrors[first + i] = errors[i] > 0 ? errors[i] / magnitudes[i] : 0;
  };
  forEachRange(
      llvm::divideCeil(rows, groupRows),
      [&](int64_t begin, int64_t end) {
        for (int64_t group = begin; group < end; ++group)
          readGroup(group);
      },
      8 * groupRows * (depth + 1));
}

namespace {
struct Tile {
  double sums[tileRows][groupRows], variances[tileRows][groupRows];
};
} // namespace

/// `noise` is the variance that summing adds, relative to the squared terms.
#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
static void multiplyTile(const double *a, const double *aErrors,
                         const double *b, const double *bErrors, int64_t depth,
                         double noise, Tile &result) {
  using Row = double __attribute__((vector_size(groupRows * sizeof(double))));
  Row sums[tileRows] = {}, variances[tileRows] = {};
  for (int64_t k = 0; k < depth * groupRows; k += groupRows) {
    Row values, errors;
    std::memcpy(&values, b + k, sizeof(Row));
    std::memcpy(&errors, bErrors + k, sizeof(Row));
    Row squares = values * values + errors;
    errors += noise * squares;
    for (int64_t i = 0; i < tileRows; ++i) {
      sums[i] += a[k + i] * values;
      variances[i] += aErrors[k + i] * squares + a[k + i] * a[k + i] * errors;
    }
  }
  std::memcpy(result.sums, sums, sizeof(sums));
  std::memcpy(result.variances, variances, sizeof(variances));
}

void Factors::multiply(
    const Factors &other,
    llvm::function_ref<void(int64_t, int64_t, Bounded)> store) const {
  // Each addition may lose a last place, since matrix units truncate.
  double summing = safety * f32Ulp * std::sqrt(depth);
  auto bound = [&](int64_t row, int64_t column, double sum, double variance) {
    if (std::isnan(sum))
      return Bounded::exact(sum);
    // Equal terms have equal errors, which do not cancel.
    double alike = std::abs(sum) * (relativeErrors[row] +
                                    other.relativeErrors[column] + summing);
    double error = std::max(std::sqrt(variance), alike);
    if (!(error + std::abs(sum) + std::sqrt(variance) <= FLT_MAX))
      return Bounded::unknown(sum);
    if (error > 0)
      error += double(depth) * FLT_MIN;
    return Bounded::between(sum, sum - error, sum + error);
  };
  auto multiplyGroups = [&](int64_t top, int64_t left) {
    int64_t start = top / groupRows * groupRows * depth + top % groupRows;
    Tile tile;
    multiplyTile(
        &values[start], &squaredErrors[start], &other.values[left * depth],
        &other.squaredErrors[left * depth], depth, summing * summing, tile);
    for (int64_t i = 0; i < std::min(tileRows, rows - top); ++i)
      for (int64_t j = 0; j < std::min(groupRows, other.rows - left); ++j)
        store(top + i, left + j,
              bound(top + i, left + j, tile.sums[i][j], tile.variances[i][j]));
  };

  constexpr int64_t side = blockGroups * groupRows;
  int64_t across = llvm::divideCeil(other.rows, side);
  forEachRange(
      llvm::divideCeil(rows, side) * across,
      [&](int64_t begin, int64_t end) {
        for (int64_t block = begin; block < end; ++block) {
          int64_t top = block / across * side, left = block % across * side;
          for (int64_t j = left; j < std::min(left + side, other.rows);
               j += groupRows)
            for (int64_t i = top; i < std::min(top + side, rows); i += tileRows)
              multiplyGroups(i, j);
        }
      },
      1 + std::min(side, rows) * side * depth / 4);
}

void Factors::sumRows(llvm::function_ref<void(int64_t, Bounded)> store) const {
  multiply({1, depth, ElementType::F32,
            [](int64_t, int64_t) { return Bounded::exact(1); }},
           [&](int64_t row, int64_t, Bounded sum) { store(row, sum); });
}

} // namespace ingot::harness
