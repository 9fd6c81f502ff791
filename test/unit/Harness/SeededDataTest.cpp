//===- SeededDataTest.cpp - Integer data shows every product --------------===//

#include "TestProgram.h"
#include "ingot/Harness/Comparison.h"
#include "ingot/Harness/ProgramWriter.h"

using namespace ingot;
using namespace ingot::harness;

using IntegerData =
    testing::TestWithParam<std::tuple<ElementType, int64_t, ActivationMode>>;

/// A kernel that loses one product gives what the reference gives without that
/// weight. This must show in nearly every output that the weight feeds.
TEST_P(IntegerData, ShowsOneLostProduct) {
  auto [type, channels, mode] = GetParam();
  constexpr int64_t filters = 16, pixels = 9;
  Window window = {3, 1, 1, 0, 0};
  ProgramWriter writer;
  auto x = writer.input(type, "NHWC", {1, channels, 5, 5});
  x = writer.bias(writer.conv(x, {filters, 1, {window, window}}), type);
  x = writer.batchNorm(x, {});
  TestProgram program(writer.finish("f", writer.activation(x, {mode})));

  std::vector<HostTensor> inputs = makeInputs(
      program.function, program.getInputSpecs(), DataKind::Integer, 0);
  Evaluation expected = llvm::cantFail(evaluate(program.function, inputs));
  EXPECT_TRUE(expected.hasExactSums);
  auto countWrong = [&] {
    BoundedTensor y =
        llvm::cantFail(evaluate(program.function, inputs)).results[0];
    HostTensor actual({type, y.getShape()},
                      [&](int64_t index) { return y[index].value; });
    return compare(actual, expected.results[0]).numWrong;
  };
  EXPECT_EQ(countWrong(), 0);

  int64_t depth = 9 * channels;
  for (int64_t k = 0; k < filters; ++k)
    inputs[1].set(k * depth + RandomBits(5)[k] % depth, 0);
  EXPECT_GE(countWrong(), 0.9 * filters * pixels);
}

INSTANTIATE_TEST_SUITE_P(
    Reductions, IntegerData,
    testing::Combine(testing::Values(ElementType::F16, ElementType::BF16),
                     testing::Values(3, 512, 4099),
                     testing::Values(ActivationMode::Identity,
                                     ActivationMode::Relu,
                                     ActivationMode::ClippedRelu,
                                     ActivationMode::Tanh)));

TEST(SeededData, DependsOnTheSeedAlone) {
  TensorSpec spec = {ElementType::F16, {300, 200}};
  HostTensor first = makeRandomTensor(spec, RandomBits(1));
  HostTensor again = makeRandomTensor(spec, RandomBits(1));
  HostTensor other = makeRandomTensor(spec, RandomBits(2));
  EXPECT_TRUE(first.getBytes() == again.getBytes());
  EXPECT_FALSE(first.getBytes() == other.getBytes());
}
