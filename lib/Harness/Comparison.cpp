//===- Comparison.cpp - Results against their references ------------------===//

#include "ingot/Harness/Comparison.h"

#include "ingot/Harness/SeededData.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Parallel.h"

#include <mutex>
#include <set>

using namespace ingot::harness;

constexpr std::array<char, 2> poisonBytes = {'\xa5', '\xff'};
constexpr size_t maxExamples = 4;

/// The products or ops that the check of one tensor may take.
constexpr int64_t budget = 1 << 27;
constexpr int64_t minSamples = 64, maxSamples = 1 << 17;

void ingot::harness::poison(llvm::MutableArrayRef<char> bytes) {
  forEachRange(bytes.size(), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      bytes[i] = poisonBytes[i & 1];
  });
}

bool ingot::harness::isPoison(ArrayRef<char> bytes) {
  for (size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i] != poisonBytes[i % 2])
      return false;
  return true;
}

static bool isUnwritten(const HostTensor &tensor, int64_t index) {
  // In the other types, the poison is a value like any other.
  ElementType type = tensor.getSpec().type;
  int64_t width = getByteWidth(type);
  return width > 1 && !isInteger(type) &&
         isPoison(tensor.getBytes().slice(index * width, width));
}

static std::string describe(const HostTensor &actual, int64_t index,
                            Bounded expected) {
  auto number = [](double value) { return llvm::format("%.9g", value); };
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "[";
  llvm::interleaveComma(getCoordinates(actual.getSpec().shape, index), os);
  if (isUnwritten(actual, index))
    os << "] was never written";
  else
    os << "] is " << number(actual.get(index));
  Bounded allowed = expected.round(actual.getSpec().type);
  if (allowed.isExact())
    os << ", expected " << number(allowed.isNaN() ? NAN : allowed.low);
  else
    os << ", expected " << number(expected.value) << " (" << number(allowed.low)
       << " to " << number(allowed.high) << ")";
  return text;
}

/// Returns the sorted indices of the first and last elements, and of about
/// `count` more: one from each of as many stretches of memory, of which a third
/// are moved to the borders.
static std::vector<int64_t> drawSample(const Shape &shape, int64_t count,
                                       RandomBits bits) {
  int64_t size = getNumElements(shape), stretch = llvm::divideCeil(size, count);
  Shape strides = getStrides(shape);
  std::vector<int64_t> indices(llvm::divideCeil(size, stretch));
  forEachRange(indices.size(), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      RandomBits draws = bits.fork(i);
      int64_t index =
          std::min<int64_t>(i * stretch + draws[0] % stretch, size - 1);
      for (auto [dim, extent, stride] : llvm::enumerate(shape, strides))
        if (uint64_t choice = draws[1 + dim] % 4; i % 3 == 0 && choice < 2)
          index += (choice * (extent - 1) - index / stride % extent) * stride;
      indices[i] = index;
    }
  });
  indices.insert(indices.end(), {0, size - 1});
  llvm::parallelSort(indices.begin(), indices.end());
  indices.erase(llvm::unique(indices), indices.end());
  return indices;
}

Comparison ingot::harness::compare(const HostTensor &actual,
                                   const BoundedTensor &expected,
                                   uint64_t seed) {
  int64_t size = actual.size(), cost = std::max<int64_t>(expected.getCost(), 1);
  int64_t affordable = std::max(budget / cost, minSamples);
  std::vector<int64_t> sample;
  if (expected.getCost() && size > affordable)
    sample = drawSample(expected.getShape(), std::min(affordable, maxSamples),
                        RandomBits(seed));

  Comparison total{size, sample.empty() ? size : std::ssize(sample)};
  std::set<int64_t> firstWrong;
  std::mutex mutex;
  auto check = [&](int64_t begin, int64_t end) {
    Comparison part;
    SmallVector<int64_t, maxExamples> wrong;
    for (int64_t i = begin; i < end; ++i) {
      int64_t index = sample.empty() ? i : sample[i];
      Bounded reference = expected[index];
      double result = actual.get(index), value = reference.value;
      Bounded allowed = reference.round(actual.getSpec().type);
      bool unwritten = isUnwritten(actual, index);
      if (unwritten || !allowed.admits(result)) {
        ++part.numWrong;
        if (wrong.size() < maxExamples)
          wrong.push_back(index);
      }
      part.numUnwritten += unwritten;
      part.numExact += allowed.isExact();
      part.numUnbounded += allowed.isUnknown();
      double error = std::abs(result - value);
      double bound = std::max(allowed.high - value, value - allowed.low);
      if (std::isfinite(error) && std::isfinite(bound)) {
        part.maxError = std::max(part.maxError, error);
        part.maxBound = std::max(part.maxBound, bound);
      }
    }
    std::scoped_lock lock(mutex);
    total.numWrong += part.numWrong;
    total.numUnwritten += part.numUnwritten;
    total.numExact += part.numExact;
    total.numUnbounded += part.numUnbounded;
    total.maxError = std::max(total.maxError, part.maxError);
    total.maxBound = std::max(total.maxBound, part.maxBound);
    firstWrong.insert(wrong.begin(), wrong.end());
  };
  forEachRange(total.numChecked, check, cost);
  for (int64_t index : firstWrong)
    if (total.examples.size() < maxExamples)
      total.examples.push_back(describe(actual, index, expected[index]));
  return total;
}

BoundedTensor ingot::harness::allowTolerance(const HostTensor &expected,
                                             double tolerance) {
  BoundedTensor result(expected.getSpec().shape);
  double squares = 0;
  for (int64_t index = 0; index < result.size(); ++index)
    if (double value = expected.get(index); std::isfinite(value))
      squares += value * value;
  double rootMeanSquare = std::sqrt(squares / result.size());
  for (int64_t index = 0; index < result.size(); ++index) {
    double value = expected.get(index);
    double error = tolerance * (std::abs(value) + rootMeanSquare);
    result.set(index, std::isfinite(value)
                          ? Bounded{value, value - error, value + error}
                          : Bounded::exact(value));
  }
  return result;
}
