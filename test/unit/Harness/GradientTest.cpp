//===- GradientTest.cpp - Gradients against finite differences ------------===//

#include "TestProgram.h"

using namespace ingot;
using namespace ingot::harness;
using Tensor = ProgramWriter::Tensor;

namespace {
class Gradient : public testing::Test {
protected:
  /// Checks that `gradient` is the derivative of sum(dy * y) by the input
  /// `name`.
  void check(const ProgramWriter &forward, const Tensor &y,
             const std::string &name, const BoundedTensor &gradient) {
    TestProgram program(forward.finish("f", y));
    auto getLoss = [&] {
      BoundedTensor result = inputs.run(program).front();
      double loss = 0;
      for (int64_t i = 0; i < result.size(); ++i)
        loss += result[i].value * inputs["dy"].get(i);
      return loss;
    };
    getLoss();
    HostTensor &input = inputs[name];
    ASSERT_EQ(input.getSpec().shape, gradient.getShape());
    for (int64_t i = 0; i < input.size(); ++i) {
      double original = input.get(i), points[2], losses[2];
      for (int side : {0, 1}) {
        input.set(i, original + (side ? 0x1p-14 : -0x1p-14));
        points[side] = input.get(i);
        losses[side] = getLoss();
      }
      input.set(i, original);
      double slope = (losses[1] - losses[0]) / (points[1] - points[0]);
      ASSERT_NEAR(gradient[i].value, slope, 1e-5 * (1 + std::abs(slope)))
          << name << "[" << i << "]";
    }
  }

  SharedInputs inputs;
};
} // namespace

TEST_F(Gradient, Convolution) {
  const Window strided = {3, 2, 1, 1, 0}, dilated = {2, 3, 2, 2, 1};
  const std::pair<Tensor, ConvOptions> problems[] = {
      {{"", ElementType::F32, "NCHW", {2, 4, 6, 5}},
       {6, 2, {strided, dilated}}},
      {{"", ElementType::F32, "NWC", {3, 3, 9}},
       {3, 3, {dilated}, "CWN", "NCW"}},
      {{"", ElementType::F32, "NDHWC", {1, 2, 4, 3, 4}},
       {2, 1, {strided, dilated, strided}}},
      {{"", ElementType::F32, "NHWC", {2, 4, 3, 3}},
       {6, 2, {strided, dilated}, "NCHW", "NCHW", true, {1, 2}}}};
  for (const auto &[like, options] : problems) {
    inputs = {};
    ProgramWriter forward, backward;
    Tensor y = forward.bias(forward.conv(forward.argument("x", like), options),
                            like.type);
    Tensor x = backward.argument("x", like), dy = backward.argument("dy", y);
    Tensor dx = backward.convDataGrad(x, dy, options);
    Tensor dw = backward.convWeightGrad(x, dy, options);
    Tensor db = backward.biasGrad(dy, like.type);
    std::vector<BoundedTensor> gradients = inputs.run(backward, {dx, dw, db});
    check(forward, y, "x", gradients[0]);
    check(forward, y, "w", gradients[1]);
    check(forward, y, "b", gradients[2]);
  }
}

TEST_F(Gradient, BatchNormWithActivation) {
  for (BatchNormMode mode :
       {BatchNormMode::Spatial, BatchNormMode::PerActivation})
    for (bool isSaved : {false, true}) {
      inputs = {};
      Tensor like = {
          "", ElementType::F32, isSaved ? "NCHW" : "NHWC", {5, 3, 2, 4}};
      ActivationOptions activation = {ActivationMode::Silu};
      ProgramWriter forward, backward;
      auto results =
          forward.batchNormTraining(forward.argument("x", like), {mode}, false);
      Tensor y = forward.activation(results[0], activation);
      std::vector<BoundedTensor> statistics = inputs.run(forward, results);
      inputs.set("mean", statistics[1]);
      inputs.set("rho", statistics[2]);

      Tensor x = backward.argument("x", like),
             dy = backward.argument("dy", like);
      std::vector<BoundedTensor> gradients = inputs.run(
          backward, backward.batchNormGrad(x, dy, {mode}, isSaved, activation));
      check(forward, y, "x", gradients[0]);
      check(forward, y, "scale", gradients[1]);
      check(forward, y, "shift", gradients[2]);
    }
}

TEST_F(Gradient, Activations) {
  Tensor like = {"", ElementType::F32, "NC", {4, 16}};
  for (unsigned mode = 0; mode <= getMaxEnumValForActivationMode(); ++mode) {
    SCOPED_TRACE(stringifyActivationMode(ActivationMode(mode)).str());
    ActivationOptions options = {ActivationMode(mode), {0.25, 0.75, 2.5}};
    ProgramWriter forward, backward;
    Tensor y = forward.activation(forward.argument("x", like), options);
    Tensor x = backward.argument("x", like), dy = backward.argument("dy", like);
    check(forward, y, "x",
          inputs.run(backward, backward.activationGrad(x, dy, options))[0]);
  }
}

TEST_F(Gradient, Prelu) {
  Tensor like = {"", ElementType::F32, "", {2, 3, 4}},
         slopes = {"", ElementType::F32, "", {3, 1}};
  ProgramWriter forward, backward;
  Tensor x = forward.argument("x", like);
  Tensor y = forward.prelu(x, forward.argument("slope", slopes));
  x = backward.argument("x", like);
  Tensor slope = backward.argument("slope", slopes),
         dy = backward.argument("dy", like);
  std::vector<BoundedTensor> gradients =
      inputs.run(backward, backward.preluGrad(x, slope, dy));
  check(forward, y, "x", gradients[0]);
  check(forward, y, "slope", gradients[1]);
}

TEST_F(Gradient, Pooling) {
  Tensor like = {"", ElementType::F32, "NHWC", {2, 2, 6, 5}};
  for (unsigned mode = 0; mode <= getMaxEnumValForPoolMode(); ++mode)
    for (bool isGlobal : {false, true}) {
      inputs = {};
      PoolOptions options = {PoolMode(mode)};
      if (!isGlobal)
        options.windows = {{3, 2, 1, 1, 2}, {2, 1, 2, 1, 0}};
      ProgramWriter forward, backward;
      Tensor y = forward.pool(forward.argument("x", like), options);
      Tensor x = backward.argument("x", like), dy = backward.argument("dy", y);
      check(forward, y, "x",
            inputs.run(backward, backward.poolGrad(x, dy, options))[0]);
    }
}
