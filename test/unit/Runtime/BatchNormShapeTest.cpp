//===- BatchNormShapeTest.cpp - Tests of batchnorm's parameter shape ------===//

#include "Support.h"
#include "ingot-c/shapes.h"

using Shape = std::vector<int64_t>;

constexpr IngotBatchNormMode spatial = IngotBatchNormSpatial,
                             perActivation = IngotBatchNormPerActivation;

/// Works in place, which the call allows.
static Shape derive(IngotBatchNormMode mode, const char *layout, Shape shape) {
  EXPECT_OK(ingotBatchNormGetParameterShape(
      mode, layout, {shape.size(), shape.data()}, shape.data()));
  return shape;
}

TEST(BatchNormShape, FollowsTheMode) {
  const Shape input = {100, 32, 8, 16};
  Shape shape(4);
  EXPECT_OK(ingotBatchNormGetParameterShape(spatial, "NCHW", {4, input.data()},
                                            shape.data()));
  EXPECT_EQ(shape, Shape({1, 32, 1, 1}));
  EXPECT_EQ(derive(perActivation, "NCHW", input), Shape({1, 32, 8, 16}));
}

TEST(BatchNormShape, TakesAnyLayoutOfRank2To5) {
  EXPECT_EQ(derive(spatial, "NC", {2, 3}), Shape({1, 3}));
  EXPECT_EQ(derive(perActivation, "CN", {2, 3}), Shape({2, 1}));
  EXPECT_EQ(derive(spatial, "NWC", {2, 3, 4}), Shape({1, 1, 4}));
  EXPECT_EQ(derive(spatial, "NHWC", {2, 3, 4, 5}), Shape({1, 1, 1, 5}));
  EXPECT_EQ(derive(perActivation, "CHWN", {2, 3, 4, 5}), Shape({2, 3, 4, 1}));
  EXPECT_EQ(derive(spatial, "NCDHW", {2, 3, 4, 5, 6}), Shape({1, 3, 1, 1, 1}));
  EXPECT_EQ(derive(perActivation, "NDHWC", {2, 3, 4, 5, 6}),
            Shape({1, 3, 4, 5, 6}));
}

TEST(BatchNormShape, KeepsRunTimeSizes) {
  const Shape input = {INGOT_DYNAMIC, 3, INGOT_DYNAMIC};
  EXPECT_EQ(derive(spatial, "NCW", input), Shape({1, 3, 1}));
  EXPECT_EQ(derive(perActivation, "NCW", input), Shape({1, 3, INGOT_DYNAMIC}));
}

TEST(BatchNormShape, RefusesBadInputAndWritesNothing) {
  const int64_t extents[] = {2, 3, -4, 5, 6, 7};
  Shape shape(6);
  auto call = [&](const char *layout, size_t rank) {
    return ingotBatchNormGetParameterShape(spatial, layout, {rank, extents},
                                           shape.data());
  };
  for (const char *layout : {"", "N", "NCH", "NCHH", "nchw", "NCDHWW"})
    EXPECT_REFUSED(call(layout, strlen(layout)), "expected a permutation");
  EXPECT_REFUSED(call("NCHW", 2), "input has rank 2");
  EXPECT_REFUSED(call("NCW", 3), "dimension 2 of input is -4");
  EXPECT_REFUSED(call(nullptr, 2), "must not be null");
  EXPECT_REFUSED(ingotBatchNormGetParameterShape(IngotBatchNormMode(0), "NC",
                                                 {2, extents}, shape.data()),
                 "mode is 0");
  EXPECT_EQ(shape, Shape(6));
}
