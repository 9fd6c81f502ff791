//===- OneDNNTest.cpp - The reference against oneDNN ----------------------===//

// oneDNN takes the place of a device: its results must lie within the bounds.

#include "TestProgram.h"
#include "ingot/Harness/Comparison.h"

#include <numeric>
#include <oneapi/dnnl/dnnl.hpp>

using namespace ingot;
using namespace ingot::harness;
using Tensor = ProgramWriter::Tensor;
using dnnl::algorithm;
using dnnl::memory;
using dnnl::prop_kind;

static memory::dims toDims(ArrayRef<int64_t> values) { return values.vec(); }

/// With `groups`, splits the first dimension as oneDNN wants a filter's.
static memory::desc describe(const Tensor &tensor, int64_t groups = 0) {
  Shape extents = tensor.extents, dense = getStrides(tensor.getShape()),
        strides;
  for (char letter : StringRef("NCDHW"))
    if (size_t dim = tensor.layout.find(letter); dim != std::string::npos)
      strides.push_back(dense[dim]);
  if (tensor.layout.empty())
    strides = dense;
  if (groups) {
    extents[0] /= groups;
    strides.insert(strides.begin(), strides[0] * extents[0]);
    extents.insert(extents.begin(), groups);
  }
  return {toDims(extents), memory::data_type::f32, toDims(strides)};
}

namespace {
struct Windows {
  explicit Windows(ArrayRef<Window> windows) {
    for (const Window &window : windows) {
      sizes.push_back(window.size);
      strides.push_back(window.stride);
      gaps.push_back(window.dilation - 1);
      before.push_back(window.padBefore);
      after.push_back(window.padAfter);
    }
  }

  memory::dims sizes, strides, gaps, before, after;
};

class OneDNN : public testing::Test {
protected:
  memory read(const std::string &name, const memory::desc &desc) {
    return {desc, engine, inputs[name].getBytes().data()};
  }

  /// Returns memory that `execute` compares with `expected`.
  memory expect(const BoundedTensor &expected, const memory::desc &desc) {
    outputs.emplace_back(HostTensor({ElementType::F32, expected.getShape()}),
                         expected);
    return {desc, engine, outputs.back().first.getBytes().data()};
  }

  /// A `tolerance` is for oneDNN's own maths functions and order of operations.
  void execute(const dnnl::primitive &primitive,
               const std::unordered_map<int, memory> &arguments,
               double tolerance = 0) {
    dnnl::stream stream(engine);
    primitive.execute(stream, arguments);
    stream.wait();
    for (auto &[actual, expected] : std::exchange(outputs, {})) {
      Comparison found = compare(actual, expected);
      EXPECT_EQ(found.numUnbounded, 0);
      // Results are near 1, so the bounds are not vacuous.
      EXPECT_LT(found.maxBound, 1e-2);
      if (tolerance)
        EXPECT_LT(found.maxError, tolerance);
      else
        EXPECT_EQ(found.numWrong, 0) << found.examples.front();
    }
  }

  template <typename Forward, typename Data, typename Weights>
  void checkConv(algorithm kind, const Tensor &like,
                 const ConvOptions &options);

  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  SharedInputs inputs;
  std::vector<std::pair<HostTensor, BoundedTensor>> outputs;
};
} // namespace

template <typename Forward, typename Data, typename Weights>
void OneDNN::checkConv(algorithm kind, const Tensor &like,
                       const ConvOptions &options) {
  inputs = {};
  ProgramWriter first, second;
  Tensor y =
      first.bias(first.conv(first.argument("x", like), options), like.type);
  Tensor x = second.argument("x", like), dy = second.argument("dy", y);
  Tensor dx = second.convDataGrad(x, dy, options),
         dw = second.convWeightGrad(x, dy, options);
  Tensor db = second.biasGrad(dy, like.type);
  BoundedTensor result = inputs.run(first, y)[0];
  std::vector<BoundedTensor> gradients = inputs.run(second, {dx, dw, db});

  memory::desc source = describe(x), target = describe(y), bias = describe(db);
  memory::desc filter = describe(dw, options.groups);
  Windows w(options.windows);
  if (options.isTransposed) {
    // oneDNN has the output channels first, and no output padding.
    std::vector<int> order(dw.extents.size() + 1);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[1], order[2]);
    filter = filter.permute_axes(order);
    for (auto [after, extra] : llvm::zip(w.after, options.outputPadding))
      after -= extra;
  }
  typename Forward::primitive_desc forward(
      {prop_kind::forward_training, kind, source, filter, bias, target,
       w.strides, w.gaps, w.before, w.after},
      engine);
  execute(Forward(forward), {{DNNL_ARG_SRC, read("x", source)},
                             {DNNL_ARG_WEIGHTS, read("w", filter)},
                             {DNNL_ARG_BIAS, read("b", bias)},
                             {DNNL_ARG_DST, expect(result, target)}});
  execute(Data({{kind, source, filter, target, w.strides, w.gaps, w.before,
                 w.after},
                engine,
                forward}),
          {{DNNL_ARG_DIFF_DST, read("dy", target)},
           {DNNL_ARG_WEIGHTS, read("w", filter)},
           {DNNL_ARG_DIFF_SRC, expect(gradients[0], source)}});
  execute(Weights({{kind, source, filter, bias, target, w.strides, w.gaps,
                    w.before, w.after},
                   engine,
                   forward}),
          {{DNNL_ARG_SRC, read("x", source)},
           {DNNL_ARG_DIFF_DST, read("dy", target)},
           {DNNL_ARG_DIFF_WEIGHTS, expect(gradients[1], filter)},
           {DNNL_ARG_DIFF_BIAS, expect(gradients[2], bias)}});
}

TEST_F(OneDNN, Convolution) {
  const Window same = {3, 1, 1, 1, 1}, strided = {3, 2, 1, 1, 1},
               dilated = {2, 3, 2, 0, 2};
  const std::pair<Tensor, ConvOptions> problems[] = {
      {{"", ElementType::F32, "NCHW", {2, 19, 7, 6}}, {70, 1, {same, strided}}},
      {{"", ElementType::F32, "NHWC", {2, 12, 8, 7}},
       {18, 3, {dilated, strided}}},
      {{"", ElementType::F32, "NHWC", {1, 8, 7, 7}},
       {8, 8, {strided, same}, "NCHW", "NCHW"}},
      {{"", ElementType::F32, "NWC", {3, 5, 17}}, {4, 1, {dilated}, "CWN"}},
      {{"", ElementType::F32, "NCDHW", {1, 4, 3, 5, 4}},
       {6, 2, {strided, dilated, same}}}};
  for (auto [like, options] : problems) {
    checkConv<dnnl::convolution_forward, dnnl::convolution_backward_data,
              dnnl::convolution_backward_weights>(algorithm::convolution_direct,
                                                  like, options);
    options.isTransposed = true;
    for (const Window &window : options.windows)
      options.outputPadding.push_back(window.stride > 1);
    checkConv<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
              dnnl::deconvolution_backward_weights>(
        algorithm::deconvolution_direct, like, options);
  }
}

TEST_F(OneDNN, Matmul) {
  Tensor a = {"", ElementType::F32, "", {3, 1, 50, 140}},
         b = {"", ElementType::F32, "", {1, 2, 140, 67}},
         c = {"", ElementType::F32, "", {3, 2, 50, 67}};
  ProgramWriter writer;
  a = writer.argument("a", a);
  c = writer.matmul(a, writer.argument("b", b), c, "");
  BoundedTensor result = inputs.run(writer, c)[0];
  execute(dnnl::matmul({{describe(a), describe(b), describe(c)}, engine}),
          {{DNNL_ARG_SRC, read("a", describe(a))},
           {DNNL_ARG_WEIGHTS, read("b", describe(b))},
           {DNNL_ARG_DST, expect(result, describe(c))}});
}

TEST_F(OneDNN, BatchNorm) {
  using Forward = dnnl::batch_normalization_forward;
  using Flags = dnnl::normalization_flags;
  const Flags flags = Flags::use_scale | Flags::use_shift;
  for (const Tensor &like :
       {Tensor{"", ElementType::F32, "NCHW", {4, 5, 6, 7}},
        Tensor{"", ElementType::F32, "NDHWC", {3, 19, 2, 3, 4}},
        Tensor{"", ElementType::F32, "NC", {17, 6}}}) {
    inputs = {};
    BatchNormOptions options = {BatchNormMode::Spatial, 1e-3f};
    ProgramWriter inference, training, backward;
    Tensor y = inference.batchNorm(inference.argument("x", like), options);
    auto results = training.batchNormTraining(training.argument("x", like),
                                              options, false);
    Tensor x = backward.argument("x", like), dy = backward.argument("dy", like);
    BoundedTensor inferred = inputs.run(inference, y)[0];
    std::vector<BoundedTensor> trained = inputs.run(training, results);
    std::vector<BoundedTensor> gradients =
        inputs.run(backward, backward.batchNormGrad(x, dy, options, false));

    memory::desc data = describe(like), vector = describe(results[1]);
    std::unordered_map<int, memory> arguments = {
        {DNNL_ARG_SRC, read("x", data)},
        {DNNL_ARG_SCALE, read("scale", vector)},
        {DNNL_ARG_SHIFT, read("shift", vector)},
        {DNNL_ARG_MEAN, read("mean", vector)},
        {DNNL_ARG_VARIANCE, read("variance", vector)},
        {DNNL_ARG_DST, expect(inferred, data)}};
    execute(Forward({{prop_kind::forward_inference, data, options.epsilon,
                      flags | Flags::use_global_stats},
                     engine}),
            arguments, /*tolerance=*/2e-6);

    // The batch's statistics replace the running ones.
    Forward::primitive_desc forward(
        {prop_kind::forward_training, data, options.epsilon, flags}, engine);
    arguments[DNNL_ARG_DST] = expect(trained[0], data);
    execute(Forward(forward), arguments);
    EXPECT_EQ(compare(inputs["mean"], trained[1]).numWrong, 0);
    HostTensor rho(inputs["variance"].getSpec(), [&](int64_t i) {
      return 1 / std::sqrt(inputs["variance"].get(i) + options.epsilon);
    });
    EXPECT_EQ(compare(rho, trained[2]).numWrong, 0);

    arguments.erase(DNNL_ARG_DST);
    arguments.insert({{DNNL_ARG_DIFF_DST, read("dy", data)},
                      {DNNL_ARG_DIFF_SRC, expect(gradients[0], data)},
                      {DNNL_ARG_DIFF_SCALE, expect(gradients[1], vector)},
                      {DNNL_ARG_DIFF_SHIFT, expect(gradients[2], vector)}});
    execute(dnnl::batch_normalization_backward(
                {{prop_kind::backward, data, data, options.epsilon, flags},
                 engine,
                 forward}),
            arguments);
  }
}

TEST_F(OneDNN, Activations) {
  using enum ActivationMode;
  const struct {
    ActivationOptions ours;
    algorithm theirs;
    float alpha = 0, beta = 0;
  } modes[] = {{{Identity}, algorithm::eltwise_linear, 1, 0},
               {{Logistic}, algorithm::eltwise_logistic},
               {{Tanh}, algorithm::eltwise_tanh},
               {{Relu}, algorithm::eltwise_relu},
               {{Softplus}, algorithm::eltwise_soft_relu},
               {{Abs}, algorithm::eltwise_abs},
               {{ClippedRelu, {1.5}}, algorithm::eltwise_bounded_relu, 1.5},
               {{LeakyRelu, {0.1f}}, algorithm::eltwise_relu, 0.1f},
               {{Elu, {0.5}}, algorithm::eltwise_elu, 0.5},
               {{Clamp, {-1, 2}}, algorithm::eltwise_clip, -1, 2},
               {{Gelu}, algorithm::eltwise_gelu_erf},
               {{Silu}, algorithm::eltwise_swish, 1},
               {{HardSwish}, algorithm::eltwise_hardswish}};
  Tensor like = {"", ElementType::F32, "NC", {16, 64}};
  memory::desc data = describe(like);
  for (auto [ours, theirs, alpha, beta] : modes) {
    SCOPED_TRACE(stringifyActivationMode(ours.mode).str());
    ProgramWriter writer;
    Tensor x = writer.argument("x", like), dy = writer.argument("dy", like);
    Tensor y = writer.activation(x, ours),
           dx = writer.activationGrad(x, dy, ours);
    std::vector<BoundedTensor> results = inputs.run(writer, {y, dx});
    dnnl::eltwise_forward::primitive_desc forward(
        {prop_kind::forward_training, theirs, data, alpha, beta}, engine);
    execute(dnnl::eltwise_forward(forward),
            {{DNNL_ARG_SRC, read("x", data)},
             {DNNL_ARG_DST, expect(results[0], data)}},
            /*tolerance=*/1e-5);
    execute(dnnl::eltwise_backward(
                {{theirs, data, data, alpha, beta}, engine, forward}),
            {{DNNL_ARG_SRC, read("x", data)},
             {DNNL_ARG_DIFF_DST, read("dy", data)},
             {DNNL_ARG_DIFF_SRC, expect(results[1], data)}},
            /*tolerance=*/1e-5);
  }
}

TEST_F(OneDNN, Pooling) {
  Tensor like = {"", ElementType::F32, "NCHW", {2, 3, 9, 8}};
  memory::desc data = describe(like);
  for (auto [ours, theirs] :
       {std::pair(PoolMode::Max, algorithm::pooling_max),
        std::pair(PoolMode::Average, algorithm::pooling_avg_exclude_padding),
        std::pair(PoolMode::AverageWithPadding,
                  algorithm::pooling_avg_include_padding)}) {
    PoolOptions options = {ours, {{3, 2, 1, 1, 1}, {2, 1, 1, 1, 0}}};
    ProgramWriter writer;
    Tensor y = writer.pool(writer.argument("x", like), options);
    BoundedTensor result = inputs.run(writer, y)[0];
    Windows w(options.windows);
    execute(dnnl::pooling_forward(
                {{prop_kind::forward_inference, theirs, data, describe(y),
                  w.strides, w.sizes, w.before, w.after},
                 engine}),
            {{DNNL_ARG_SRC, read("x", data)},
             {DNNL_ARG_DST, expect(result, describe(y))}});
  }
}
