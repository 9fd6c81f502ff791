//===- RandomCases.cpp - Seeded random problems ---------------------------===//

#include "ingot/Harness/Conformance.h"
#include "ingot/Harness/ProgramWriter.h"

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;

namespace {
/// Draws a convolution with pointwise ops on either side. Draws are never made
/// in the arguments of one call, whose order C++ leaves open.
class Generator {
public:
  explicit Generator(RandomBits bits) : bits(bits) {}

  Job generate(std::string name);

private:
  int64_t between(int64_t min, int64_t max) {
    return min + bits[draws++] % (max - min + 1);
  }
  bool chance(int percent) { return between(0, 99) < percent; }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

  int64_t drawChannels();
  std::string drawLayout(size_t rank);
  /// Pads the window so that it fits an input of `size`.
  Window drawWindow(int64_t size, int64_t maxFilter);
  Tensor drawInput(StringRef layout, Shape extents, const ConvOptions &conv,
                   llvm::StringMap<int64_t> &sizes);
  /// Each kind of op is present with the chance `percent`.
  Tensor drawPointwiseOps(Tensor x, int percent);
  void drawStorage();

  RandomBits bits;
  uint64_t draws = 0;
  ProgramWriter writer;
};
} // namespace

/// Wide loads need aligned channels, so those get a fair share.
int64_t Generator::drawChannels() {
  if (chance(45))
    return 8 * between(1, 17);
  return chance(50) ? between(1, 9) : between(10, 75);
}

std::string Generator::drawLayout(size_t rank) {
  std::string first = Layout::getCanonicalLetters(rank);
  return chance(40) ? first : "N" + first.substr(2) + "C";
}

Window Generator::drawWindow(int64_t size, int64_t maxFilter) {
  Window window = {
      std::min(oneOf<int64_t>({1, 1, 2, 3, 3, 3, 4, 5, 7}), maxFilter),
      oneOf({1, 1, 1, 2, 2, 3}), oneOf({1, 1, 1, 1, 2, 3})};
  window.padBefore = between(0, window.size);
  window.padAfter = chance(60) ? window.padBefore : between(0, window.size);
  int64_t missing =
      window.getSpan() - size - window.padBefore - window.padAfter;
  if (missing > 0) {
    window.padBefore += missing / 2;
    window.padAfter += missing - missing / 2;
  }
  return window;
}

Tensor Generator::drawInput(StringRef layout, Shape extents,
                            const ConvOptions &conv,
                            llvm::StringMap<int64_t> &sizes) {
  auto makeDynamic = [&](size_t dim, StringRef name, int64_t min) {
    sizes[name] = extents[dim];
    writer.addSize(name, min, extents[dim] + between(1, 100));
    extents[dim] = mlir::ShapedType::kDynamic;
  };
  if (chance(20))
    makeDynamic(0, "batch", 1);
  const StringRef names[] = {"depth", "height", "width"};
  if (chance(12))
    for (auto [dim, window, name] : llvm::enumerate(
             conv.windows, ArrayRef(names).take_back(conv.windows.size())))
      makeDynamic(2 + dim, name,
                  std::max<int64_t>(1, window.getSpan() - window.padBefore -
                                           window.padAfter));
  return writer.input(
      oneOf({ElementType::F16, ElementType::BF16, ElementType::F32}), layout,
      extents);
}

void Generator::drawStorage() {
  using enum ProgramWriter::Storage;
  writer.setStorage(
      oneOf({Argument, Argument, Argument, Immutable, Immutable, Constant}));
}

Tensor Generator::drawPointwiseOps(Tensor x, int percent) {
  drawStorage();
  ElementType parameterType = oneOf({x.type, ElementType::F32});
  if (chance(percent))
    x = writer.bias(x, parameterType);
  if (chance(percent))
    x = writer.batchNorm(
        x, chance(70) ? BatchNormMode::Spatial : BatchNormMode::PerActivation,
        1e-5f, parameterType);
  if (chance(percent / 2))
    x = writer.combine(chance(75) ? "add" : "multiply", x);
  if (chance(percent / 5))
    x = writer.pointwise(
        x, {"%e = math.erf %a : f32", "%r = math.fma %a, %e, %a : f32"});
  if (chance(percent * 3 / 2)) {
    auto mode = ActivationMode(between(0, getMaxEnumValForActivationMode()));
    std::array coefficients = {oneOf({0.1f, 0.5f, 1.0f}), oneOf({1.25f, 2.0f}),
                               oneOf({0.5f, 2.0f, 2.5f})};
    // These two would otherwise flatten the results of integer data.
    if (mode == ActivationMode::ClippedRelu)
      coefficients[0] += 1;
    if (mode == ActivationMode::Clamp)
      coefficients[0] *= -1;
    x = writer.activation(x, mode, coefficients);
  }
  return x;
}

Job Generator::generate(std::string name) {
  int64_t numSpatial = chance(88) ? 2 : oneOf({1, 3});
  ConvOptions conv = {drawChannels()};
  Shape extents = {oneOf({1, 1, 2, 3, 5}), drawChannels()};
  if (chance(12)) {
    conv.groups = between(2, 6);
    extents[1] = conv.groups * oneOf({1, 1, 3, 8, 16});
    conv.outputChannels = conv.groups * oneOf({1, 2, 5, 8});
  }
  bool isTiny = chance(15);
  for (int64_t dim = 0; dim < numSpatial; ++dim) {
    extents.push_back(between(1, isTiny ? 3 : numSpatial == 3 ? 7 : 21));
    conv.windows.push_back(drawWindow(extents.back(), numSpatial == 3 ? 3 : 7));
  }
  std::string layout = drawLayout(extents.size());
  if (chance(15)) {
    conv.filterLayout = drawLayout(extents.size());
    conv.outputLayout = drawLayout(extents.size());
  }

  Job job = {std::move(name)};
  Tensor x = drawInput(layout, extents, conv, job.sizes);
  if (chance(25))
    x = drawPointwiseOps(x, 45);
  drawStorage();
  Tensor sums = writer.conv(x, conv);
  SmallVector<Tensor, 2> results = {drawPointwiseOps(sums, 50)};
  if (chance(8) && results[0].name != sums.name)
    results.push_back(sums);
  job.source = writer.finish("random", results);
  llvm::append_range(job.data, standardData);
  if (chance(20))
    job.data.push_back(DataKind::NonFinite);
  return job;
}

Job getRandomCase(uint64_t seed, int64_t index) {
  return Generator(RandomBits(seed).fork(index))
      .generate("random-" + std::to_string(index));
}

} // namespace ingot::harness
