//===- ReferenceTest.cpp - The evaluator on worked examples ---------------===//

#include "TestProgram.h"
#include "ingot/Harness/ProgramWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot;
using namespace ingot::harness;
using Values = std::vector<double>;

static Values getValues(const BoundedTensor &tensor) {
  Values values;
  for (int64_t index = 0; index < tensor.size(); ++index)
    values.push_back(tensor[index].value);
  return values;
}

static TestProgram makeConv(StringRef x, StringRef w, StringRef clauses,
                            StringRef y) {
  return TestProgram(llvm::formatv(R"(
    func.func @f(%x: tensor<{0}>, %w: tensor<{1}>) -> tensor<{3}> {{
      %y = ingot.conv %x, %w {2} : (tensor<{0}>, tensor<{1}>) -> tensor<{3}>
      return %y : tensor<{3}>
    })",
                                   x, w, clauses, y)
                         .str());
}

// In these examples the weights are powers of ten, so each digit of a result
// shows which input met which tap.
TEST(Reference, ConvCorrelatesWithAsymmetricPaddingAndStrides) {
  BoundedTensor y =
      makeConv("1x1x3x3xf32", "1x1x2x2xf32",
               "layout NCHW strides [1, 2] padding [1, 0, 0, 1]", "1x1x3x2xf32")
          .run({{1, 2, 3, 4, 5, 6, 7, 8, 9}, {1000, 100, 10, 1}});
  EXPECT_EQ(getValues(y), (Values{12, 30, 1245, 3060, 4578, 6090}));
  EXPECT_TRUE(y[2].isExact());
}

TEST(Reference, ConvDilatesGroupsAndChangesLayout) {
  BoundedTensor y =
      makeConv("1x4x2xf16", "2x1x2xf16",
               "layout NWC filter_layout NCW output_layout NCW dilations [2] "
               "groups 2",
               "1x2x2xf16")
          .run({{1, 5, 2, 6, 3, 7, 4, 8}, {10, 1, 1, 10}});
  EXPECT_EQ(getValues(y), (Values{13, 24, 75, 86}));
}

TEST(Reference, ConvInThreeDimensions) {
  BoundedTensor y =
      makeConv("1x2x1x2x2xf32", "1x2x1x1x2xf32",
               "layout NDHWC padding [1, 0, 0, 0, 0, 0]", "1x2x1x2x1xf32")
          .run({{1, 2, 3, 4, 5, 6, 7, 8}, {1000, 100, 10, 1}});
  EXPECT_EQ(getValues(y), (Values{12, 34, 1256, 3478}));
}

TEST(Reference, BlockedConvMatchesSevenLoops) {
  constexpr int batch = 2, side = 7, channels = 3, filters = 11, groups = 2;
  TestProgram program =
      makeConv("2x6x7x7xf32", "22x3x3x3xf32",
               "layout NCHW padding [1, 1] groups 2", "2x22x7x7xf32");
  std::vector<HostTensor> in = makeInputs(
      program.function, program.getInputSpecs(), DataKind::Random, 3);
  BoundedTensor y = llvm::cantFail(evaluate(program.function, in)).results[0];
  int index = 0;
  for (int n = 0; n < batch; ++n)
    for (int k = 0; k < groups * filters; ++k)
      for (int row = 0; row < side; ++row)
        for (int column = 0; column < side; ++column, ++index) {
          double sum = 0, magnitude = 0;
          float narrow = 0;
          for (int c = 0; c < channels; ++c)
            for (int i = std::max(row - 1, 0); i < std::min(row + 2, side); ++i)
              for (int j = std::max(column - 1, 0);
                   j < std::min(column + 2, side); ++j) {
                int plane = (n * groups + k / filters) * channels + c;
                float x = in[0].get((plane * side + i) * side + j);
                float w = in[1].get((k * channels + c) * 9 + (i - row + 1) * 3 +
                                    j - column + 1);
                sum += double(x) * w;
                magnitude += std::abs(double(x) * w);
                narrow += x * w;
              }
          ASSERT_NEAR(y[index].value, sum, 1e-14);
          ASSERT_TRUE(y[index].admits(narrow));
          ASSERT_NEAR(y[index].high - sum, 27 * f32Ulp * magnitude,
                      f32Ulp * magnitude);
        }
}

TEST(Reference, InfinityReachesOnlyItsWindows) {
  BoundedTensor y =
      makeConv("1x1x4xf16", "1x1x3xf16", "layout NCW padding [1]", "1x1x4xf16")
          .run({{INFINITY, 1, 2, 3}, {0, -1, 1}});
  EXPECT_EQ(y[0].high, -INFINITY);
  EXPECT_TRUE(y[1].isNaN());
  EXPECT_TRUE(y[2].isExact());
  EXPECT_EQ(y[2].value, 1);
}

TEST(Reference, OnlyADenormalOperandMayBeFlushed) {
  BoundedTensor y =
      makeConv("1x1x2xf16", "1x1x1xf16", "layout NCW", "1x1x2xf32")
          .run({{0x1p-15, 0x1p-14}, {4}});
  EXPECT_TRUE(y[0].admits(0) && y[0].admits(0x1p-13));
  EXPECT_FALSE(y[1].admits(0));
}

TEST(Reference, RoundsWhatFeedsAConvAndMayRoundTheRest) {
  BoundedTensor y = TestProgram(R"(
    !t = tensor<1x1x1xf16>
    func.func @f(%a: !t, %b: !t, %w: !t) -> !t {
      %x = ingot.add %a, %b : (!t, !t) -> !t
      %y = ingot.conv %x, %w layout NCW : (!t, !t) -> !t
      return %y : !t
    })")
                        .run({{2050}, {1}, {3}});
  // 2051 is rounded to 2052. f16 has 6156, but nothing else is admitted.
  EXPECT_EQ(y[0].low, 6156);
  EXPECT_EQ(y[0].high, 6156);

  y = TestProgram(R"(
    !t = tensor<1xf16>
    func.func @f(%a: !t, %b: !t, %c: !t) -> !t {
      %x = ingot.add %a, %b : (!t, !t) -> !t
      %y = ingot.add %x, %c : (!t, !t) -> !t
      return %y : !t
    })")
          .run({{2050}, {1}, {-2050}});
  EXPECT_EQ(y[0].low, 1);
  EXPECT_EQ(y[0].high, 2);
}

TEST(Reference, BatchNormAndBiasFollowTheLayout) {
  BoundedTensor y =
      TestProgram(R"(
    !x = tensor<1x2x2xf32>
    !c = tensor<2xf32>
    func.func @f(%x: !x, %s: !c, %b: !c, %m: !c, %v: !c) -> !x {
      %0 = ingot.batchnorm spatial %x, %s, %b, %m, %v layout NCW epsilon 1.0 : !x, !c
      %k = ingot.constant dense<[100.0, 200.0]> : !c
      %1 = ingot.bias %0, %k layout NWC : !x, !c
      return %1 : !x
    })")
          .run({{5, 9, 6, 10}, {3, -1}, {10, 20}, {1, 2}, {3, 15}});
  EXPECT_EQ(getValues(y), (Values{116, 222, 119, 218}));
}

TEST(Reference, PerActivationBatchNormRepeatsOverTheBatch) {
  BoundedTensor y = TestProgram(R"(
    !x = tensor<2x1x2xf32>
    !p = tensor<1x1x2xf32>
    func.func @f(%x: !x, %s: !p, %m: !p) -> !x {
      %one = ingot.constant dense<1.0> : !p
      %0 = ingot.batchnorm per_activation %x, %s, %one, %m, %one layout NCW epsilon 3.0 : !x, !p
      return %0 : !x
    })")
                        .run({{1, 2, 3, 4}, {2, 4}, {1, 0}});
  EXPECT_EQ(getValues(y), (Values{1, 5, 3, 9}));
}

TEST(Reference, Activations) {
  // At -1 and 2, with alpha = 0.5, beta = 1.5 and gamma = 2.
  const std::pair<double, double> expected[] = {
      {-1, 2},
      {0.2689414213699951, 0.8807970779778823},
      {-0.6931757358900146, 1.1423912339336473},
      {0, 2},
      {0.31326168751822286, 2.1269280110429727},
      {1, 2},
      {0, 12.25},
      {0, 0.5},
      {-0.5, 2},
      {-0.31606027941427883, 2},
      {0.5, 1.5}};
  for (auto [mode, values] : llvm::enumerate(expected)) {
    ProgramWriter writer;
    auto x = writer.input(ElementType::F32, "NC", {1, 3});
    x = writer.activation(x, {ActivationMode(mode), {0.5, 1.5, 2}});
    BoundedTensor y = TestProgram(writer.finish("f", x)).run({{-1, 2, NAN}});
    SCOPED_TRACE(mode);
    for (auto [index, value] :
         {std::pair(0, values.first), {1, values.second}}) {
      EXPECT_NEAR(y[index].value, value, 1e-15);
      EXPECT_TRUE(y[index].admits(value));
      EXPECT_LE(y[index].high - y[index].low, 5e-6 * std::abs(value));
    }
    EXPECT_TRUE(y[2].isNaN());
  }
}

TEST(Reference, PointwiseBodyWithMapsAndRunTimeSizes) {
  TestProgram program(R"(
    func.func @f(%x: tensor<?x2xf32>, %t: tensor<2xf32>) -> tensor<2x?xf32> {
      %y = ingot.pointwise (%a = %x, %b = %t)
          maps [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>]
          : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<2x?xf32> {
        %big = arith.cmpf oge, %a, %b : f32
        %root = math.sqrt %a : f32
        %h = arith.truncf %a : f32 to bf16
        %rounded = arith.extf %h : bf16 to f32
        %r = arith.select %big, %root, %rounded : f32
        ingot.yield %r : f32
      }
      return %y : tensor<2x?xf32>
    })");
  Values x = {4, 257, -1, 400, 9, 259}, thresholds = {4, 300};
  std::vector<HostTensor> inputs;
  inputs.emplace_back(TensorSpec{ElementType::F32, {3, 2}},
                      [&](int64_t i) { return x[i]; });
  inputs.emplace_back(TensorSpec{ElementType::F32, {2}},
                      [&](int64_t i) { return thresholds[i]; });
  BoundedTensor y =
      llvm::cantFail(evaluate(program.function, inputs)).results[0];
  EXPECT_EQ(y.getShape(), (Shape{2, 3}));
  EXPECT_EQ(getValues(y), (Values{2, -1, 3, 256, 20, 260}));
}

TEST(Reference, EveryComparisonPredicate) {
  for (uint64_t i = 0; i <= mlir::arith::getMaxEnumValForCmpFPredicate(); ++i) {
    auto predicate = mlir::arith::CmpFPredicate(i);
    std::string comparison =
        ("%c = arith.cmpf " + stringifyEnum(predicate) + ", %a, %one : f32")
            .str();
    ProgramWriter writer;
    auto x = writer.pointwise(writer.input(ElementType::F32, "NC", {1, 4}),
                              {"%one = arith.constant 1.0 : f32",
                               "%zero = arith.constant 0.0 : f32", comparison,
                               "%r = arith.select %c, %one, %zero : f32"});
    Values inputs = {0, 1, 2, NAN};
    BoundedTensor y = TestProgram(writer.finish("f", x)).run({inputs});
    for (auto [index, input] : llvm::enumerate(inputs)) {
      bool holds = mlir::arith::applyCmpPredicate(
          predicate, llvm::APFloat(input), llvm::APFloat(1.0));
      EXPECT_TRUE(y[index].admits(holds) && !y[index].admits(!holds))
          << comparison << " at " << input;
    }
  }
}
