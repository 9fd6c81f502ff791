//===- LayoutTest.cpp - Tests of the layout algebra -----------------------===//

#include "ingot/Dialect/Tile/Analysis/MatrixLayout.h"
#include "gtest/gtest.h"
#include <set>

using namespace ingot;
using namespace ingot::tile;
using Point = llvm::SmallVector<int64_t, 2>;

TEST(Layout, ReadsAnIndexAsDigits) {
  Digits lanes = {{1, 8, 4}, {0, 4, 1}};
  EXPECT_EQ(countIndices(lanes), 32);
  EXPECT_EQ(toCoordinates<int64_t>(lanes, 11, 2), Point({1, 12}));
  EXPECT_EQ(toIndex<int64_t>(lanes, {1, 12}), 11);
}

TEST(Layout, CoversEachElementOnce) {
  EXPECT_TRUE(coversShape({{0, 3, 2}, Digit::replicated(4), {0, 2, 1}}, {6}));
  EXPECT_FALSE(coversShape({{0, 2, 1}, {0, 3, 1}}, {6}));
  EXPECT_FALSE(coversShape({{0, 2, 1}, {0, 2, 2}}, {6}));
  EXPECT_FALSE(coversShape({{1, 6, 1}}, {6}));
}

TEST(Layout, ComposesLikeFunctions) {
  Digits inner = {{0, 8, 3}, {1, 2, 1}, {0, 3, 1}};
  Digits renumbering = {{0, 6, 4}, {0, 4, 1}};
  Digits composed = compose(inner, 0, renumbering).value_or(Digits());
  ASSERT_EQ(countIndices(composed), 48);
  for (int64_t index = 0; index < 48; ++index) {
    Point expected = toCoordinates(inner, index, 2);
    expected[0] = toCoordinates(renumbering, expected[0], 1)[0];
    EXPECT_EQ(toCoordinates(composed, index, 2), expected);
  }
  EXPECT_TRUE(
      failed(compose({{0, 2, 1}, {0, 3, 2}}, 0, {{0, 3, 2}, {0, 2, 1}})));
}

TEST(Layout, AllocatorReplicatesWhenTheShapeRunsOut) {
  DigitAllocator allocator({6, 8});
  Digits lanes, registers;
  allocator.spread(lanes, {1, 0}, 64);
  allocator.takeRest(registers, {1, 0});
  EXPECT_EQ(lanes, Digits({{1, 8, 1}, {0, 2, 1}, Digit::replicated(4)}));
  EXPECT_EQ(registers, Digits({{0, 3, 2}}));
}

TEST(Layout, EveryChipGivesAThreadEightNeighbouringColumns) {
  mlir::MLIRContext context;
  context.loadDialect<TileDialect>();
  for (const Chip &chip : getChips()) {
    MatrixPlan plan = {chip.getInstruction(mlir::Float16Type::get(&context)),
                       192,
                       128,
                       64,
                       4,
                       2};
    ASSERT_EQ(plan.findProblem(), "");
    LayoutAttr layout = plan.getResultLayout(
        SwizzleAttr::get(&context, Digit{0, 192, 1}, 64, false),
        SwizzleAttr::get(&context, plan.getColumnOrder(8), 64, false));
    ASSERT_TRUE(layout);
    EXPECT_TRUE(isTile(mlir::RankedTensorType::get(
        {192, 128}, mlir::Float32Type::get(&context), layout)));
    std::set<Point> held;
    for (int64_t index : llvm::seq(countIndices(layout.getRegisters())))
      held.insert(toCoordinates(layout.getRegisters(), index, 2));
    for (int64_t column = 0; column < 8; ++column)
      EXPECT_TRUE(held.contains({0, column})) << chip.name.str();
  }
}

TEST(Layout, SwizzleIsAPermutationThatSpreadsAColumnOverTheBanks) {
  mlir::MLIRContext context;
  context.loadDialect<TileDialect>();
  mlir::Type half = mlir::Float16Type::get(&context);
  for (int64_t columns : {16, 32, 96, 128}) {
    auto type = SharedType::get(&context, {16, columns}, half, nullptr);
    Digits rows = {{0, 4, 4}, {0, 4, 1}};
    type = SharedType::get(&context, type.getShape(), half,
                           getOperandSwizzle(type, rows));
    for (int64_t offset : llvm::seq(type.getNumElements())) {
      auto point = getSwizzledCoordinates(type, offset);
      EXPECT_EQ(
          getSwizzledOffset(type, toIndex<IndexExpr>(rows, point[0]), point[1]),
          IndexExpr(offset));
    }
    std::set<int64_t> banks;
    for (int64_t position = 0; position < 8; ++position)
      banks.insert(getSwizzledOffset(type, position, 8).getConstant() % 64);
    EXPECT_EQ(banks.size(), 8u);
  }
}
