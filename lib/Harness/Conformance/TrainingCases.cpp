//===- TrainingCases.cpp - Fixed cases of gradients and training ----------===//

#include "Cases.h"

namespace ingot::harness {

using enum ElementType;

namespace {
/// Writes a program whose input is described by the tensor.
using Recipe = std::function<Tensors(ProgramWriter &, const Tensor &)>;

struct Case {
  StringRef name;
  Shape extents;
  Recipe recipe;
};
} // namespace

static Recipe forward(const ConvOptions &options) {
  return [=](ProgramWriter &writer, const Tensor &like) {
    return Tensors{writer.conv(writer.argument("x", like), options)};
  };
}

static Recipe dataGrad(const ConvOptions &options) {
  return [=](ProgramWriter &writer, const Tensor &like) {
    return Tensors{
        writer.convDataGrad(like, addGradient(writer, like, options), options)};
  };
}

static Recipe weightGrad(const ConvOptions &options) {
  return [=](ProgramWriter &writer, const Tensor &like) {
    Tensor x = writer.argument("x", like), dy = addGradient(writer, x, options);
    return Tensors{writer.convWeightGrad(x, dy, options)};
  };
}

static Recipe bothWays(const PoolOptions &options) {
  return [=](ProgramWriter &writer, const Tensor &like) {
    Tensor x = writer.argument("x", like), dy = addGradient(writer, x, options);
    return Tensors{writer.pool(x, options), writer.poolGrad(x, dy, options)};
  };
}

static Tensors train(ProgramWriter &writer, const Tensor &like) {
  return writer.batchNormTraining(writer.argument("x", like), {},
                                  /*updates=*/true);
}

static Tensors trainBackward(ProgramWriter &writer, const Tensor &like) {
  Tensor x = writer.argument("x", like), dy = writer.argument("dy", like);
  return writer.batchNormGrad(x, dy, {}, /*isSaved=*/false);
}

/// The end of a residual block.
static Tensors residual(ProgramWriter &writer, const Tensor &like) {
  Tensors results = train(writer, like);
  results[0] = writer.activation(writer.combine("add", results[0]),
                                 {ActivationMode::Relu});
  return results;
}

static Tensors residualBackward(ProgramWriter &writer, const Tensor &like) {
  Tensor x = writer.argument("x", like), y = writer.argument("y", like);
  Tensor dz = writer.activationGrad(y, writer.argument("dy", like),
                                    {ActivationMode::Relu});
  Tensors results = writer.batchNormGrad(x, dz, {}, /*isSaved=*/true);
  results.push_back(dz);
  return results;
}

static Tensors convThenTrain(ProgramWriter &writer, const Tensor &like) {
  Tensor sums = writer.conv(writer.argument("x", like), getSquareConv(24, 3));
  Tensors results = writer.batchNormTraining(sums, {}, /*updates=*/false);
  results[0] = writer.activation(results[0], {ActivationMode::Relu});
  results.push_back(sums);
  return results;
}

static Tensors allActivationGrads(ProgramWriter &writer, const Tensor &like) {
  Tensor x = writer.argument("x", like), dy = writer.argument("dy", like);
  Tensors results;
  for (unsigned mode = 0; mode <= getMaxEnumValForActivationMode(); ++mode)
    results.push_back(
        writer.activationGrad(x, dy, {ActivationMode(mode), {0.5, 1.5, 2.5}}));
  return results;
}

static ConvOptions split(ConvOptions options, int64_t parts) {
  options.schedule = "split_k = " + std::to_string(parts);
  return options;
}

static ConvOptions transposed(ConvOptions options) {
  options.isTransposed = true;
  options.outputPadding = {1, 0};
  return options;
}

static Job makeJob(const Case &fixed, ElementType type, StringRef layout) {
  ProgramWriter writer;
  Tensors results =
      fixed.recipe(writer, {"", type, layout.str(), fixed.extents});
  return {.name = (fixed.name + "-" + getName(type)).str(),
          .source = writer.finish("fixed", results),
          .data = SmallVector<DataKind, 3>(ArrayRef(standardData))};
}

std::vector<Job> getTrainingCases() {
  const Window overlapping = {3, 2, 1, 1, 1}, mostlyPadding = {2, 1, 1, 2, 2};
  const Case floatCases[] = {
      {"dgrad-strided", {2, 16, 9, 10}, dataGrad(getSquareConv(24, 3, 2))},
      // Three quarters of the result belong to no window.
      {"dgrad-gaps", {2, 16, 8, 7}, dataGrad(getSquareConv(16, 1, 2))},
      {"dgrad-depthwise", {2, 24, 9, 9}, dataGrad(getSquareConv(24, 3, 2, 24))},
      {"dgrad-split", {1, 16, 5, 5}, dataGrad(split(getSquareConv(136, 3), 3))},
      {"wgrad-long", {6, 3, 40, 40}, weightGrad(getSquareConv(8, 3))},
      {"wgrad-split",
       {4, 16, 11, 11},
       weightGrad(split(getSquareConv(16, 3, 2), 4))},
      {"wgrad-grouped", {3, 32, 8, 8}, weightGrad(getSquareConv(32, 3, 1, 8))},
      {"wgrad-depthwise",
       {2, 24, 9, 9},
       weightGrad(getSquareConv(24, 3, 1, 24))},
      {"transposed-grouped",
       {2, 16, 5, 6},
       forward(transposed(getSquareConv(24, 3, 2, 2)))},
      {"batchnorm-training", {5, 12, 15, 14}, train},
      {"batchnorm-single", {1, 8, 1, 1}, train},
      {"batchnorm-backward", {5, 12, 15, 14}, trainBackward},
      {"batchnorm-residual", {3, 16, 7, 7}, residual},
      {"batchnorm-residual-backward", {3, 16, 7, 7}, residualBackward},
      {"batchnorm-after-conv", {3, 8, 9, 9}, convThenTrain},
      {"activation-gradients", {2, 5, 7, 9}, allActivationGrads},
      {"pool-max",
       {2, 8, 11, 12},
       bothWays({PoolMode::Max, {overlapping, overlapping}})},
      {"pool-max-padding",
       {1, 3, 4, 4},
       bothWays({PoolMode::Max, {mostlyPadding, mostlyPadding}})},
      {"pool-average",
       {2, 8, 7, 7},
       bothWays({PoolMode::Average, {overlapping, mostlyPadding}})},
      {"pool-global", {2, 40, 7, 7}, bothWays({PoolMode::Average})}};

  std::vector<Job> cases;
  for (const Case &fixed : floatCases)
    for (auto [type, layout] :
         {std::pair(F16, "NHWC"), std::pair(F32, "NCHW")}) {
      Job &job = cases.emplace_back(makeJob(fixed, type, layout));
      job.data.push_back(DataKind::NonFinite);
      if (fixed.name.starts_with("batchnorm"))
        job.data.push_back(DataKind::Constant);
      if (fixed.name.starts_with("batchnorm") && type == F32)
        job.data.push_back(DataKind::Offset);
    }
  for (ElementType type : {I8, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ})
    cases.push_back(
        makeJob({"narrow-conv", {2, 48, 7, 7}, forward(getSquareConv(24, 3))},
                type, "NHWC"));
  return cases;
}

std::vector<Job> getHugeCases() {
  // Many channels keep the weight gradient's sums short enough to be exact.
  Shape extents = {33, 1024, 256, 256};
  ConvOptions conv = getSquareConv(1024, 3);
  const Case hugeCases[] = {
      {"huge-conv", extents, forward(conv)},
      {"huge-dgrad", extents, dataGrad(conv)},
      {"huge-wgrad", extents, weightGrad(conv)},
      {"huge-batchnorm", extents, train},
      {"huge-batchnorm-backward", extents, trainBackward}};
  std::vector<Job> cases;
  for (const Case &fixed : hugeCases)
    cases.push_back(makeJob(fixed, F16, "NHWC"));
  return cases;
}

} // namespace ingot::harness
