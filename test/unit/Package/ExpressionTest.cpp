//===- ExpressionTest.cpp - Tests of run-time size expressions ------------===//

#include "ingot/Package/Expression.h"

#include <gmock/gmock.h>

using namespace ingot::package;
using testing::HasSubstr;

static std::optional<int64_t> compute(Op op, int64_t lhs, int64_t rhs) {
  return evaluate(makeBinary(op, makeConstant(lhs), makeConstant(rhs)), {});
}

TEST(Expression, DividesLikeAffineMaps) {
  EXPECT_EQ(compute(Op::FloorDiv, 7, 2), 3);
  EXPECT_EQ(compute(Op::FloorDiv, -7, 2), -4);
  EXPECT_EQ(compute(Op::FloorDiv, -8, 2), -4);
  EXPECT_EQ(compute(Op::CeilDiv, 7, 2), 4);
  EXPECT_EQ(compute(Op::CeilDiv, -7, 2), -3);
  EXPECT_EQ(compute(Op::CeilDiv, INT64_MAX, 2), int64_t(1) << 62);
  EXPECT_EQ(compute(Op::Mod, 7, 3), 1);
  EXPECT_EQ(compute(Op::Mod, -7, 3), 2);
}

TEST(Expression, FailsOnOverflowAndBadDivisors) {
  EXPECT_FALSE(compute(Op::Add, INT64_MAX, 1));
  EXPECT_FALSE(compute(Op::Mul, int64_t(1) << 32, int64_t(1) << 31));
  for (Op op : {Op::FloorDiv, Op::CeilDiv, Op::Mod}) {
    EXPECT_FALSE(compute(op, 1, 0));
    EXPECT_FALSE(compute(op, INT64_MIN, -1));
  }
}

TEST(Expression, SizesAPersistentGrid) {
  Terms tiles = makeBinary(Op::CeilDiv, makeSize(1), makeConstant(64));
  Terms grid = makeBinary(Op::Max, makeConstant(1),
                          makeBinary(Op::Min, tiles, makeComputeUnits()));
  auto getGrid = [&](int64_t rows) {
    return evaluate(grid, {std::array<int64_t, 2>{-1, rows}, 304});
  };
  EXPECT_EQ(getGrid(0), 1);
  EXPECT_EQ(getGrid(129), 3);
  EXPECT_EQ(getGrid(1000000), 304);
}

TEST(Expression, RejectsMalformedTerms) {
  auto getError = [](const Terms &terms) {
    return validateExpression(terms, /*numSizes=*/1).getMessage();
  };
  TermT one{.op = Op::Constant, .value = 1};
  EXPECT_THAT(getError({}), HasSubstr("has 0 values"));
  EXPECT_THAT(getError({one, one}), HasSubstr("has 2 values"));
  EXPECT_THAT(getError({one, {.op = Op::Add}}), HasSubstr("lacks an operand"));
  EXPECT_THAT(getError({one, one, {.op = Op(200)}}), HasSubstr("unknown"));
  EXPECT_THAT(getError(makeSize(1)), HasSubstr("uses size 1 of 1"));
  EXPECT_THAT(getError({{.op = Op::Size, .value = -1}}),
              HasSubstr("uses size -1"));

  Terms sum = {one};
  for (size_t depth = 1; depth < maxExpressionDepth; ++depth)
    sum = makeBinary(Op::Add, {one}, sum);
  EXPECT_EQ(getError(sum), "");
  EXPECT_EQ(evaluate(sum, {}), int64_t(maxExpressionDepth));
  EXPECT_THAT(getError(makeBinary(Op::Add, {one}, sum)), HasSubstr("deep"));
}
