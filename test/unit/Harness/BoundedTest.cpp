//===- BoundedTest.cpp - Arithmetic on bounded values ---------------------===//

#include "ingot/Harness/Bounded.h"
#include "ingot/Harness/SeededData.h"

#include <gtest/gtest.h>

using namespace ingot::harness;

static Bounded exact(float value) { return Bounded::exact(value); }

TEST(Bounded, StaysAPointWhileResultsAreExact) {
  Bounded result = (exact(3) * exact(-0.25) + exact(8)) / exact(2);
  EXPECT_TRUE(result.isExact());
  EXPECT_EQ(result.low, 3.625f);
}

TEST(Bounded, BracketsAnInexactResultWithItsNeighbours) {
  Bounded sum = exact(1) + exact(0x1p-30f);
  EXPECT_EQ(sum.value, 1 + 0x1p-30);
  EXPECT_EQ(sum.low, 1.0f);
  EXPECT_EQ(sum.high, 1 + 0x1p-23f);
  EXPECT_EQ((-sum).low, -1 - 0x1p-23f);
}

TEST(Bounded, AdmitsFusedAndUnfusedArithmeticButLittleElse) {
  RandomBits bits(7);
  for (int i = 0; i < 30000; i += 3) {
    float a = bits.getUniform(i) - 0.5, b = bits.getUniform(i + 1) - 0.5;
    float c = bits.getUniform(i + 2) - 0.5;
    Bounded result = exact(a) * exact(b) + exact(c);
    volatile float product = a * b;
    ASSERT_TRUE(result.admits(product + c));
    ASSERT_TRUE(result.admits(std::fma(a, b, c)));
    ASSERT_LE(result.high - result.low, 0x1p-23);
  }
}

TEST(Bounded, RoundingIsDemandedOrAllowed) {
  // 2049 lies halfway between two f16 values.
  EXPECT_FALSE(exact(2049).round(ElementType::F16).admits(2049));
  Bounded either = exact(2049).mayRound(ElementType::F16);
  EXPECT_EQ(either.low, 2048);
  EXPECT_EQ(either.high, 2049);
  EXPECT_EQ(exact(1e6).mayRound(ElementType::F16).high, INFINITY);
}

TEST(Bounded, AFlatFunctionRemovesTheError) {
  Bounded rectified = maximum({-2, -3, -1}, exact(0));
  EXPECT_TRUE(rectified.isExact());
  EXPECT_EQ(rectified.low, 0);
}

TEST(Bounded, FindsTheMinimumInsideARange) {
  Bounded x = {1, -2, 3};
  EXPECT_EQ(abs(x).low, 0);
  EXPECT_EQ(abs(x).high, 3);
  EXPECT_EQ(pow(x, exact(2)).low, 0);
  EXPECT_EQ(pow(x, exact(2)).high, 9);
  EXPECT_TRUE((exact(1) / x).isUnknown());
  EXPECT_TRUE(applyMonotonic(std::sqrt, x).isUnknown());
}

TEST(Bounded, AnUndecidedConditionAdmitsBothSides) {
  Bounded step = select(isGreater({0.5, -1, 1}, exact(0)), exact(7), exact(5));
  EXPECT_EQ(step.value, 7);
  EXPECT_EQ(step.low, 5);
  EXPECT_EQ(step.high, 7);
}

TEST(Bounded, TracksNaNAndInfinity) {
  EXPECT_TRUE(maximum(exact(NAN), exact(0)).isNaN());
  EXPECT_TRUE((exact(INFINITY) - exact(INFINITY)).isNaN());
  EXPECT_TRUE((exact(INFINITY) * exact(0)).isNaN());
  EXPECT_TRUE((exact(INFINITY) * Bounded{0, -1, 1}).isUnknown());
  EXPECT_TRUE((exact(0) / exact(0)).isNaN());
  EXPECT_TRUE((exact(1) / exact(0)).admits(-INFINITY));
  EXPECT_TRUE(pow(Bounded{1, 0.5, 2}, exact(NAN)).admits(1));
  EXPECT_TRUE((Bounded::unknown(1) * exact(0)).isUnknown());
  Bounded infinite = exact(-INFINITY) * Bounded{2, 1, 3};
  EXPECT_TRUE(infinite.admits(-INFINITY));
  EXPECT_FALSE(infinite.admits(-FLT_MAX));
  EXPECT_FALSE(infinite.admits(NAN));
  EXPECT_FALSE(exact(NAN).admits(0));
}
