//===- SensitivityTest.cpp - What verification must notice ----------------===//

#include "TestProgram.h"
#include "ingot/Harness/Comparison.h"

using namespace ingot;
using namespace ingot::harness;
using Tensor = ProgramWriter::Tensor;

/// Returns what a kernel gives that computes `result` without any error.
static HostTensor round(const BoundedTensor &result, ElementType type) {
  BoundedTensor stored = result.store();
  return {{type, result.getShape()},
          [&](int64_t i) { return stored[i].value; }};
}

/// ResNet-50's first layer at batch 256 sums 3,211,264 products for each
/// weight. A kernel that loses one gives what the reference gives without that
/// `dy`.
TEST(Sensitivity, OneLostProductOfTheLongestWeightGradient) {
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    Window window = {1, 1, 1, 0, 0};
    ConvOptions options = {2, 1, {window, window}};
    ProgramWriter writer;
    Tensor x = writer.input(type, "NCHW", {256, 2, 112, 112});
    Tensor dy =
        writer.argument("dy", ProgramWriter::describeOutput(x, options));
    TestProgram program(
        writer.finish("f", writer.convWeightGrad(x, dy, options)));
    std::vector<HostTensor> inputs = makeInputs(
        program.function, program.getInputSpecs(), DataKind::Integer, 0);
    Evaluation expected = llvm::cantFail(evaluate(program.function, inputs));
    EXPECT_TRUE(expected.hasExactSums);
    BoundedTensor sums = expected.results[0].store();

    inputs[1].set(0, 0);
    inputs[1].set(inputs[1].size() - 1, 0);
    BoundedTensor faulty =
        llvm::cantFail(evaluate(program.function, inputs)).results[0];
    EXPECT_EQ(compare(round(faulty, type), sums).numWrong, 4);
  }
}

TEST(Sensitivity, VarianceFromSquaresFailsWhereUpdatesPass) {
  constexpr int64_t size = 1000, channels = 16;
  ProgramWriter writer;
  Tensor x = writer.input(ElementType::F32, "CN", {size, channels});
  TestProgram program(
      writer.finish("f", writer.batchNormTraining(x, {}, false)[2]));
  std::vector<HostTensor> inputs = makeInputs(
      program.function, program.getInputSpecs(), DataKind::Offset, 0);
  BoundedTensor expected =
      llvm::cantFail(evaluate(program.function, inputs)).results[0];

  HostTensor fromUpdates({ElementType::F32, {channels}}),
      fromSquares({ElementType::F32, {channels}});
  for (int64_t channel = 0; channel < channels; ++channel) {
    float mean = 0, distances = 0, squares = 0;
    for (int64_t i = 0; i < size; ++i) {
      float value = inputs[0].get(channel * size + i), step = value - mean;
      mean += step / (i + 1);
      distances += step * (value - mean);
      squares += value * value;
    }
    fromUpdates.set(channel, 1 / std::sqrt(distances / size + 1e-5));
    fromSquares.set(channel,
                    1 / std::sqrt(squares / size - mean * mean + 1e-5));
  }
  EXPECT_EQ(compare(fromUpdates, expected).numWrong, 0);
  EXPECT_EQ(compare(fromSquares, expected).numWrong, channels);
}

TEST(Sensitivity, TheFirstOfEqualMaximaTakesTheGradient) {
  TestProgram program(R"(
    !x = tensor<1x2x2x3xf32>
    func.func @f(%x: !x, %dy: tensor<1x2x1x2xf32>) -> !x {
      %0 = ingot.pool_grad max %x, %dy layout NCHW window [2, 2]
          : (!x, tensor<1x2x1x2xf32>) -> !x
      return %0 : !x
    })");
  BoundedTensor dx =
      program.run({{1, 5, 5, 5, 0, 5, 9, 1, 2, NAN, 3, NAN}, {1, 2, 4, 8}});
  const double expected[] = {0, 3, 0, 0, 0, 0, 0, 0, 0, 4, 0, 8};
  for (auto [index, value] : llvm::enumerate(expected)) {
    EXPECT_TRUE(dx[index].isExact());
    EXPECT_EQ(dx[index].low, value) << index;
  }
}

TEST(Sensitivity, ASampleFindsFaultsAtBordersAndInTiles) {
  Shape shape = {8, 64, 64, 32};
  BoundedTensor expected(shape, /*cost=*/100'000,
                         [](int64_t) { return Bounded::exact(0); });
  auto check = [&](llvm::function_ref<bool(int64_t)> isWrong) {
    return compare(HostTensor({ElementType::F16, shape}, isWrong), expected);
  };
  Comparison clean = check([](int64_t) { return false; });
  EXPECT_EQ(clean.numWrong, 0);
  EXPECT_LT(clean.numChecked, clean.numElements / 500);
  EXPECT_EQ(check([&](int64_t i) { return i == expected.size() - 1; }).numWrong,
            1);
  // The top right pixel of each image, and 2,048 elements in a row.
  EXPECT_GT(check([](int64_t i) { return i / 32 % 4096 == 63; }).numWrong, 0);
  EXPECT_GT(check([](int64_t i) { return i / 2048 == 300; }).numWrong, 0);
}

/// A large result is computed element by element, and a small one in blocks.
TEST(Sensitivity, SampledSumsAreThoseOfTheWholeResult) {
  Window window = {3, 2, 1, 1, 1};
  ConvOptions options = {64, 64, {window, window}};
  ProgramWriter writer;
  Tensor x = {"", ElementType::F16, "NHWC", {2, 64, 180, 180}};
  Tensor dx = writer.convDataGrad(
      x, writer.argument("dy", ProgramWriter::describeOutput(x, options)),
      options);
  SharedInputs inputs;
  BoundedTensor sampled = inputs.run(writer, dx)[0],
                whole = inputs.run(writer, {dx, dx})[0];
  ASSERT_GT(sampled.getCost(), 9);
  ASSERT_EQ(whole.getCost(), 0);
  for (int64_t i = 0; i < whole.size(); i += 997) {
    ASSERT_EQ(sampled[i].value, whole[i].value);
    ASSERT_TRUE(whole[i].admits(sampled[i].low) &&
                whole[i].admits(sampled[i].high));
  }
}
