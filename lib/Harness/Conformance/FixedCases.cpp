//===- FixedCases.cpp - ResNet-50's layers and hard cases -----------------===//

#include "Cases.h"

using llvm::formatv;

namespace ingot::harness {

std::vector<Job> getResNetCases(int64_t batch) {
  constexpr struct {
    int64_t channels, side, outputChannels, filter, stride;
  } layers[] = {
      {3, 224, 64, 7, 2},    {64, 56, 64, 1, 1},    {64, 56, 64, 3, 1},
      {64, 56, 256, 1, 1},   {256, 56, 64, 1, 1},   {256, 56, 128, 1, 1},
      {128, 56, 128, 3, 2},  {128, 28, 512, 1, 1},  {256, 56, 512, 1, 2},
      {512, 28, 128, 1, 1},  {128, 28, 128, 3, 1},  {512, 28, 256, 1, 1},
      {256, 28, 256, 3, 2},  {256, 14, 1024, 1, 1}, {512, 28, 1024, 1, 2},
      {1024, 14, 256, 1, 1}, {256, 14, 256, 3, 1},  {1024, 14, 512, 1, 1},
      {512, 14, 512, 3, 2},  {512, 7, 2048, 1, 1},  {1024, 14, 2048, 1, 2},
      {2048, 7, 512, 1, 1},  {512, 7, 512, 3, 1}};

  std::vector<Job> cases;
  for (auto [channels, side, outputChannels, filter, stride] : layers) {
    ProgramWriter writer;
    writer.setStorage(ProgramWriter::Storage::Immutable);
    Tensor x =
        writer.input(ElementType::F16, "NHWC", {batch, channels, side, side});
    x = writer.conv(x, getSquareConv(outputChannels, filter, stride));
    x = writer.activation(writer.batchNorm(x, {}), {ActivationMode::Relu});
    cases.push_back({formatv("resnet50-n{0}-c{1}-hw{2}-k{3}-f{4}-s{5}", batch,
                             channels, side, outputChannels, filter, stride),
                     writer.finish("layer", x),
                     {},
                     SmallVector<DataKind, 3>(ArrayRef(standardData))});
  }
  return cases;
}

std::vector<Job> getBatchNormReluCases(int64_t batch) {
  constexpr std::pair<int64_t, int64_t> shapes[] = {
      {64, 112}, {64, 56},  {128, 56}, {256, 56}, {256, 28},
      {512, 28}, {256, 14}, {512, 14}, {512, 7},  {2048, 7}};
  std::vector<Job> cases;
  for (auto [channels, side] : shapes)
    for (ElementType type : {ElementType::F32, ElementType::F16})
      for (StringRef layout : {"NCHW", "NHWC"}) {
        ProgramWriter writer;
        Tensor x = writer.input(type, layout, {batch, channels, side, side});
        x = writer.activation(writer.batchNorm(x, {}), {ActivationMode::Relu});
        cases.push_back(
            {.name = formatv("bnrelu-n{0}-c{1}-hw{2}-{3}-{4}", batch, channels,
                             side, getName(type), layout.lower()),
             .source = writer.finish("layer", x),
             .data = {DataKind::Random},
             .numKernels = 1});
      }
  return cases;
}

namespace {
struct HardCase {
  StringRef name;
  Shape extents;
  Tensor (*build)(ProgramWriter &, const Tensor &);
};
} // namespace

std::vector<Job> getHardCases() {
  const HardCase hardCases[] = {
      // Padding and the tail of the reduction must not be masked by multiplying
      // with zero, and NaN must get through ReLU.
      {"padding",
       {2, 5, 9, 9},
       [](ProgramWriter &writer, const Tensor &x) {
         return writer.activation(writer.conv(x, getSquareConv(7, 3)),
                                  {ActivationMode::Relu});
       }},
      // Padding stays zero although the fused ops map zero to something else.
      {"fused-input",
       {2, 16, 8, 8},
       [](ProgramWriter &writer, const Tensor &x) {
         Tensor y = writer.activation(writer.batchNorm(x, {}),
                                      {ActivationMode::Clamp, {0.5, 4}});
         return writer.conv(y, getSquareConv(16, 3));
       }},
      {"long-reduction",
       {1, 1032, 4, 4},
       [](ProgramWriter &writer, const Tensor &x) {
         return writer.conv(x, getSquareConv(16, 3));
       }},
      {"two-kernels",
       {2, 8, 10, 10},
       [](ProgramWriter &writer, const Tensor &x) {
         Tensor y = writer.activation(writer.conv(x, getSquareConv(24, 1)),
                                      {ActivationMode::Relu});
         return writer.conv(y, getSquareConv(8, 3, 2));
       }}};
  constexpr DataKind allData[] = {DataKind::Random, DataKind::Integer,
                                  DataKind::NonFinite};

  std::vector<Job> cases;
  auto add = [&](const llvm::Twine &name, std::string source) {
    cases.push_back({("hard-" + name).str(),
                     std::move(source),
                     {},
                     SmallVector<DataKind, 3>(ArrayRef(allData))});
  };
  for (const HardCase &hard : hardCases)
    for (auto [type, layout] : {std::pair(ElementType::F16, "NHWC"),
                                std::pair(ElementType::BF16, "NHWC"),
                                std::pair(ElementType::F32, "NCHW")}) {
      ProgramWriter writer;
      Tensor y = hard.build(writer, writer.input(type, layout, hard.extents));
      add(hard.name + "-" + getName(type), writer.finish("hard", y));
    }

  // In f32, nothing but the activation's own error is allowed.
  ProgramWriter writer;
  Tensor x = writer.input(ElementType::F32, "NC", {8, 125});
  x = writer.pointwise(
      x, {"%c = arith.constant 12.0 : f32", "%r = arith.mulf %a, %c : f32"});
  std::vector<Tensor> results;
  for (unsigned mode = 0; mode <= getMaxEnumValForActivationMode(); ++mode)
    results.push_back(
        writer.activation(x, {ActivationMode(mode), {0.25, 1.5, 2.5}}));
  add("activations", writer.finish("hard", results));
  return cases;
}

} // namespace ingot::harness
