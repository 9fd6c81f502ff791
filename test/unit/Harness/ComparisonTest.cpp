//===- ComparisonTest.cpp - Results against their references --------------===//

#include "ingot/Harness/Comparison.h"

#include <gtest/gtest.h>

using namespace ingot::harness;

static HostTensor makeTensor(ElementType type, std::vector<double> values) {
  return HostTensor({type, {1, std::ssize(values)}},
                    [&](int64_t index) { return values[index]; });
}

TEST(Comparison, AcceptsOnlyTheCorrectRounding) {
  BoundedTensor expected(makeTensor(ElementType::F32, {1000.3, 1000.3}));
  Comparison found =
      compare(makeTensor(ElementType::F16, {1000.5, 1000}), expected);
  EXPECT_EQ(found.numWrong, 1);
  EXPECT_EQ(found.numExact, 2);
  EXPECT_NEAR(found.maxError, 0.3, 1e-4);
  EXPECT_NEAR(found.maxBound, 0.2, 1e-4);
  EXPECT_EQ(found.examples,
            std::vector<std::string>{"[0, 1] is 1000, expected 1000.5"});
}

TEST(Comparison, NonFiniteValuesMustMatch) {
  const std::vector<double> values = {NAN, INFINITY, -INFINITY, 0};
  for (double expected : values) {
    BoundedTensor reference(
        makeTensor(ElementType::F32, std::vector<double>(4, expected)));
    EXPECT_EQ(
        compare(makeTensor(ElementType::BF16, values), reference).numWrong, 3);
  }
}

TEST(Comparison, PoisonIsWrongEvenWhereNaNIsRight) {
  for (ElementType type :
       {ElementType::F32, ElementType::F16, ElementType::BF16}) {
    HostTensor actual = makeTensor(type, {NAN, NAN, NAN});
    BoundedTensor expected({3}, 1, [](int64_t index) {
      return index == 2 ? Bounded::unknown(0) : Bounded::exact(NAN);
    });
    poison(actual.getBytes().drop_front(getByteWidth(type)));
    Comparison found = compare(actual, expected);
    EXPECT_EQ(found.numWrong, 2);
    EXPECT_EQ(found.numUnwritten, 2);
    EXPECT_EQ(found.numUnbounded, 1);
  }
}

TEST(Comparison, FindsOneWrongElementAmongMany) {
  auto makeRamp = [] {
    return HostTensor({ElementType::F32, {100, 1000}},
                      [](int64_t index) { return index; });
  };
  HostTensor actual = makeRamp();
  BoundedTensor expected(makeRamp());
  actual.set(99'999, 0);
  EXPECT_EQ(compare(actual, expected).examples,
            std::vector<std::string>{"[99, 999] is 0, expected 99999"});
}

TEST(Comparison, ToleranceScalesWithTheElementAndTheTensor) {
  // The root mean square is 2.
  BoundedTensor allowed =
      allowTolerance(makeTensor(ElementType::F32, {4, 0, 0, 0}), 0.25);
  EXPECT_EQ(allowed[0].low, 2.5);
  EXPECT_EQ(allowed[0].high, 5.5);
  EXPECT_EQ(allowed[1].high, 0.5);
}
