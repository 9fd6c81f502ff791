//===- IndexExprTest.cpp - Tests of the index simplifier ------------------===//

#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "llvm/Support/MathExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace ingot::tile;

TEST(IndexExpr, DropsDigitsThatNeverCarry) {
  IndexContext context;
  IndexExpr q(context.createVariable({0, 1000})),
      r(context.createVariable({0, 7}));
  EXPECT_EQ((q * 8 + r) / 64, q / 8);
  EXPECT_EQ((q * 8 + r) % 24, q % 3 * 8 + r);
  EXPECT_EQ((q * 8 + r) / 8, q);
  EXPECT_NE((q * 4 + r) / 8, q / 2);
}

TEST(IndexExpr, PutsCoordinatesBackTogether) {
  IndexContext context;
  IndexExpr m(context.createVariable({0, 64 * 784 - 1}));
  IndexExpr image = m / 784, row = m / 28 % 28, column = m % 28;
  EXPECT_EQ(((image * 28 + row) * 28 + column).recombine(), m);
  EXPECT_EQ((row * 28 + column).recombine(), m % 784);
}

namespace {
/// An expression together with the value that it must have.
struct Sample {
  IndexExpr expr;
  int64_t value;
};
} // namespace

TEST(IndexExpr, RandomExpressionsKeepTheirValueAndRange) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 random(1);
  auto draw = [&](int64_t least, int64_t greatest) {
    return least + int64_t(random() % (greatest - least + 1));
  };
  for (int trial = 0; trial < 3000; ++trial) {
    IndexContext context;
    llvm::SmallVector<const Atom *> variables;
    llvm::SmallVector<IndexExpr> values;
    std::vector<Sample> pool;
    for (Interval range : {Interval{1, 9}, {0, 7}, {0, 300}, {-20, 20}}) {
      variables.push_back(context.createVariable(range));
      values.push_back(draw(range.min, range.max));
      pool.push_back(
          {IndexExpr(variables.back()), values.back().getConstant()});
    }
    for (int step = 0; step < 8; ++step) {
      Sample a = pool[draw(0, pool.size() - 1)],
             b = pool[draw(0, pool.size() - 1)];
      int64_t factor = std::array{2, 3, 4, 7, 8, 24, 64}[draw(0, 6)];
      Sample divisor = {factor, factor};
      if (draw(0, 4) == 0)
        divisor = {pool[0].expr * factor, pool[0].value * factor};
      int64_t quotient = llvm::divideFloorSigned(a.value, divisor.value);
      int64_t shift = draw(-9, 9);
      Sample choices[] = {
          {a.expr * factor + b.expr + shift,
           a.value * factor + b.value + shift},
          {a.expr - b.expr, a.value - b.value},
          {a.expr * pool[1].expr, a.value * pool[1].value},
          {a.expr / divisor.expr, quotient},
          {a.expr % divisor.expr, a.value - quotient * divisor.value},
          {a.expr / divisor.expr * divisor.expr + a.expr % divisor.expr,
           a.value}};
      Sample made = pool.emplace_back(choices[draw(0, std::size(choices) - 1)]);
      ASSERT_EQ(made.expr.substitute(variables, values), IndexExpr(made.value));
      ASSERT_EQ(made.expr.recombine().substitute(variables, values),
                IndexExpr(made.value));
      ASSERT_LE(made.expr.getRange().min, made.value);
      ASSERT_GE(made.expr.getRange().max, made.value);
    }
  }
}
