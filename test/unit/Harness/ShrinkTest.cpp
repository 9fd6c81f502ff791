//===- ShrinkTest.cpp - Tests of cutting a failing program down -----------===//

#include "ingot/Harness/Differential.h"
#include "ingot/Target/Chip.h"

#include <gtest/gtest.h>

using namespace ingot;
using namespace ingot::harness;

static size_t countOps(const Job &job) {
  return StringRef(job.source).count(" = ingot.");
}

TEST(Shrink, KeepsOnlyTheOpThatFails) {
  auto fails = [](const Job &job) {
    return StringRef(job.source).contains("ingot.conv ");
  };
  int numShrunk = 0;
  for (int64_t index = 0; index < 40; ++index) {
    Job job = getRandomGraph(0, index, *lookupChip("gfx942")).front();
    if (!fails(job) || countOps(job) < 4)
      continue;
    ++numShrunk;
    Job small = shrink(job, fails);
    EXPECT_TRUE(fails(small));
    EXPECT_EQ(countOps(small), 1u) << small.source;
    EXPECT_FALSE(StringRef(small.source).contains("schedule")) << small.source;
  }
  EXPECT_GT(numShrunk, 5);
}

TEST(Shrink, KeepsOpsThatFailOnlyTogether) {
  Job job = {"chain", R"(!x = tensor<8xf32>
func.func @chain(%x: !x) -> (!x, !x) {
  %0 = ingot.activation abs %x : !x
  %1 = ingot.activation tanh %0 : !x
  %2 = ingot.activation silu %1 : !x
  %3 = ingot.activation relu %2 : !x
  %4 = ingot.activation gelu %3 : !x
  return %4, %0 : !x, !x
})"};
  Job small = shrink(job, [](const Job &job) {
    StringRef text = job.source;
    return text.contains("tanh") && text.contains("relu");
  });
  EXPECT_EQ(countOps(small), 2u) << small.source;
}
