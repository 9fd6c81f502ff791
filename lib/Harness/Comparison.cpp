//===- Comparison.cpp - Results against their references ------------------===//

#include "ingot/Harness/Comparison.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <mutex>
#include <set>

using namespace ingot::harness;

constexpr std::array<char, 2> poisonBytes = {'\xa5', '\xff'};
constexpr size_t maxExamples = 4;

void ingot::harness::poison(llvm::MutableArrayRef<char> bytes) {
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = poisonBytes[i % 2];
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

Comparison ingot::harness::compare(const HostTensor &actual,
                                   const BoundedTensor &expected) {
  Comparison total{.numElements = actual.size()};
  std::set<int64_t> firstWrong;
  std::mutex mutex;
  forEachRange(actual.size(), [&](int64_t begin, int64_t end) {
    Comparison part;
    SmallVector<int64_t, maxExamples> wrong;
    for (int64_t index = begin; index < end; ++index) {
      double result = actual.get(index);
      double value = expected[index].value;
      Bounded allowed = expected[index].round(actual.getSpec().type);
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
  });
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
