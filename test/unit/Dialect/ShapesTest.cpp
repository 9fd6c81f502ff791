//===- ShapesTest.cpp - The shape of batchnorm's parameters ---------------===//

#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include <gtest/gtest.h>

using namespace ingot;

static std::string derive(BatchNormMode mode, llvm::StringRef layout) {
  return formatShape(getParameterShape(mode, Layout(layout), {100, 32, 8, 16}));
}

TEST(ParameterShape, FollowsTheModeAndTheLayout) {
  EXPECT_EQ(derive(BatchNormMode::Spatial, "NCHW"), "[1, 32, 1, 1]");
  EXPECT_EQ(derive(BatchNormMode::Spatial, "NHWC"), "[1, 1, 1, 16]");
  EXPECT_EQ(derive(BatchNormMode::PerActivation, "NCHW"), "[1, 32, 8, 16]");
}
