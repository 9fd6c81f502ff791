//===- RandomCases.cpp - Seeded random problems ---------------------------===//

#include "Cases.h"

namespace ingot::harness {

namespace {
class Generator : Draws {
public:
  using Draws::Draws;

  /// Draws the ops of one family, and returns their results.
  using Family = Tensors (Generator::*)();
  Job generate(std::string name, Family family);

  /// A convolution with pointwise ops on either side.
  Tensors drawForward();
  Tensors drawDataGrad();
  Tensors drawWeightGrad();
  Tensors drawTransposed();
  /// A convolution or one of its gradients in i8 or fp8.
  Tensors drawNarrow();
  Tensors drawMatmul();
  Tensors drawBatchNorm();
  Tensors drawActivationGrad();
  Tensors drawPool();

private:
  /// Describes the input of a convolution, whose options it sets.
  Tensor drawConv(ConvOptions &conv);
  /// Describes an input with `numSpatial` dimensions after N and C.
  Tensor drawImages(int64_t numSpatial);
  /// May make the batch a run-time size, and the dimension of each window.
  void drawSizes(Tensor &x, ArrayRef<Window> windows = {});
  std::string drawSchedule() {
    return chance(25) ? "split_k = " + std::to_string(between(2, 5)) : "";
  }
  /// Each kind of op is present with the chance `percent`.
  Tensor drawPointwiseOps(Tensor x, int percent);

  ProgramWriter writer;
  Job job;
};
} // namespace

void Generator::drawSizes(Tensor &x, ArrayRef<Window> windows) {
  Shape &extents = x.extents;
  auto makeDynamic = [&](size_t dim, StringRef name, int64_t min) {
    job.sizes[name] = extents[dim];
    writer.addSize(name, min, extents[dim] + between(1, 100));
    extents[dim] = mlir::ShapedType::kDynamic;
  };
  if (chance(20))
    makeDynamic(0, "batch", 1);
  const StringRef names[] = {"depth", "height", "width"};
  if (chance(12))
    for (auto [dim, window, name] :
         llvm::enumerate(windows, ArrayRef(names).take_back(windows.size())))
      makeDynamic(2 + dim, name,
                  std::max<int64_t>(1, window.getSpan() - window.padBefore -
                                           window.padAfter));
}

Tensor Generator::drawPointwiseOps(Tensor x, int percent) {
  writer.setStorage(drawStorage());
  ElementType parameterType = oneOf({x.type, ElementType::F32});
  if (chance(percent))
    x = writer.bias(x, parameterType);
  if (chance(percent))
    x = writer.batchNorm(
        x, {chance(70) ? BatchNormMode::Spatial : BatchNormMode::PerActivation,
            1e-5f, parameterType, parameterType});
  if (chance(percent / 2))
    x = writer.combine(chance(75) ? "add" : "multiply", x);
  if (chance(percent / 5))
    x = writer.pointwise(
        x, {"%e = math.erf %a : f32", "%r = math.fma %a, %e, %a : f32"});
  if (chance(percent * 3 / 2))
    x = writer.activation(x, drawActivation());
  return x;
}

Tensor Generator::drawConv(ConvOptions &conv) {
  int64_t numSpatial = chance(80) ? 2 : oneOf({1, 3});
  conv = {drawChannels()};
  Shape extents = {oneOf({1, 1, 2, 3, 5}), drawChannels()};
  if (chance(20)) {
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
  return {"", drawType(), layout, extents};
}

Tensor Generator::drawImages(int64_t numSpatial) {
  Shape extents = {oneOf({1, 2, 3, 5, 8, 33}), drawChannels()};
  int64_t longest = extents[0] > 8 || numSpatial == 3 ? 5 : 13;
  for (int64_t dim = 0; dim < numSpatial; ++dim)
    extents.push_back(between(1, longest));
  return {"", drawType(), drawLayout(extents.size()), extents};
}

Tensors Generator::drawForward() {
  ConvOptions conv;
  Tensor x = drawConv(conv);
  drawSizes(x, conv.windows);
  x = writer.argument("x", x);
  if (chance(25))
    x = drawPointwiseOps(x, 45);
  writer.setStorage(drawStorage());
  Tensor sums = writer.conv(x, conv);
  Tensors results = {drawPointwiseOps(sums, 50)};
  if (chance(8) && results[0].name != sums.name)
    results.push_back(sums);
  return results;
}

Tensors Generator::drawDataGrad() {
  ConvOptions conv;
  Tensor x = drawConv(conv);
  conv.schedule = drawSchedule();
  drawSizes(x);
  Tensor dy = addGradient(writer, x, conv);
  writer.setStorage(drawStorage());
  Tensor dx = writer.convDataGrad(x, dy, conv);
  if (chance(15))
    dx = writer.combine("add", dx);
  if (chance(20))
    dx = writer.activationGrad(writer.argument("x", x), dx,
                               {ActivationMode::Relu});
  return {dx};
}

Tensors Generator::drawWeightGrad() {
  ConvOptions conv;
  Tensor x = drawConv(conv);
  conv.schedule = drawSchedule();
  conv.resultType = oneOf({x.type, ElementType::F32});
  x.extents[0] = oneOf({1, 2, 3, 4, 6});
  drawSizes(x, conv.windows);
  x = writer.argument("x", x);
  Tensor dy = addGradient(writer, x, conv);
  Tensors results = {writer.convWeightGrad(x, dy, conv)};
  if (chance(25))
    results.push_back(writer.biasGrad(dy, *conv.resultType));
  return results;
}

Tensors Generator::drawTransposed() {
  ConvOptions conv;
  Tensor x = drawConv(conv);
  conv.isTransposed = true;
  for (auto [window, size] :
       llvm::zip(conv.windows, llvm::drop_begin(x.extents, 2))) {
    size = llvm::divideCeil(size, window.stride);
    window.padBefore = between(0, (window.getSpan() - 1) / 2);
    window.padAfter = between(0, (window.getSpan() - 1) / 2);
    conv.outputPadding.push_back(between(0, window.stride - 1));
  }
  drawSizes(x);
  x = writer.argument("x", x);
  writer.setStorage(drawStorage());
  return {drawPointwiseOps(writer.conv(x, conv), 25)};
}

Tensors Generator::drawNarrow() {
  using enum ElementType;
  ConvOptions conv;
  Tensor x = drawConv(conv);
  ElementType wide = x.type;
  x.type = oneOf({I8, I8, I8, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ});
  if (x.type != I8 && chance(80))
    conv.resultType = wide;
  conv.schedule = drawSchedule();
  drawSizes(x);
  if (chance(15))
    return {writer.convDataGrad(x, addGradient(writer, x, conv), conv)};
  x = writer.argument("x", x);
  if (chance(15))
    return {writer.convWeightGrad(x, addGradient(writer, x, conv), conv)};
  writer.setStorage(drawStorage());
  Tensor y = writer.conv(x, conv);
  return {chance(30) ? writer.bias(y, y.type) : y};
}

Tensors Generator::drawMatmul() {
  Tensor lhs = {"", chance(15) ? ElementType::I8 : drawType()}, rhs = lhs;
  Tensor result =
      lhs.withType(isInteger(lhs.type) ? ElementType::I32 : lhs.type);
  for (int64_t numBatches = oneOf({0, 0, 1, 2}); numBatches > 0; --numBatches) {
    int64_t extent = between(2, 4), unit = between(0, 3);
    result.extents.push_back(extent);
    lhs.extents.push_back(unit == 0 ? 1 : extent);
    if (unit != 1 || !rhs.extents.empty())
      rhs.extents.push_back(unit == 1 ? 1 : extent);
  }
  int64_t rows = drawChannels(), columns = drawChannels();
  int64_t depth = drawChannels();
  depth *= oneOf({1, 1, 5});
  if (chance(20)) {
    job.sizes["rows"] = rows;
    writer.addSize("rows", 1, rows + between(1, 100));
    rows = mlir::ShapedType::kDynamic;
  }
  lhs.extents.append({rows, depth});
  rhs.extents.append({depth, columns});
  result.extents.append({rows, columns});

  std::string clauses;
  for (auto [operand, clause] :
       {std::pair(&lhs, " transpose_lhs"), std::pair(&rhs, " transpose_rhs")})
    if (chance(40)) {
      std::swap(operand->extents.end()[-2], operand->extents.back());
      clauses += clause;
    }
  if (std::string schedule = drawSchedule(); !schedule.empty())
    clauses += " schedule <" + schedule + ">";
  lhs = writer.argument("a", lhs);
  result = writer.matmul(lhs, writer.argument("b", rhs), result, clauses);
  if (!isInteger(result.type) && chance(30))
    result = writer.activation(result, drawActivation());
  return {result};
}

Tensors Generator::drawBatchNorm() {
  Tensor x = drawImages(oneOf({0, 1, 2, 2, 2, 3}));
  BatchNormOptions options = {
      chance(75) ? BatchNormMode::Spatial : BatchNormMode::PerActivation,
      oneOf({1e-5f, 1e-3f}), oneOf({x.type, ElementType::F32})};
  drawSizes(x, SmallVector<Window>(x.extents.size() - 2, {1, 1, 1, 0, 0}));
  x = writer.argument("x", x);
  job.data.push_back(DataKind::Constant);
  if (x.type == ElementType::F32)
    job.data.push_back(DataKind::Offset);
  std::optional<ActivationOptions> activation;
  if (chance(40))
    activation =
        chance(60) ? ActivationOptions{ActivationMode::Relu} : drawActivation();
  if (chance(45)) {
    Tensor dy = writer.argument("dy", x);
    return writer.batchNormGrad(x, dy, options, chance(50), activation);
  }
  Tensors results =
      chance(85) ? writer.batchNormTraining(x, options, chance(50))
                 : Tensors{writer.batchNorm(x, options, /*isInverse=*/true)};
  if (chance(25))
    results[0] = writer.combine("add", results[0]);
  if (activation)
    results[0] = writer.activation(results[0], *activation);
  return results;
}

Tensors Generator::drawActivationGrad() {
  Tensor x = drawImages(between(0, 2));
  Tensor slope = x.withType(oneOf({x.type, ElementType::F32}));
  for (auto [dim, extent] : llvm::enumerate(slope.extents))
    if (dim == 0 || chance(dim == 1 ? 25 : 75))
      extent = 1;
  drawSizes(x);
  x = writer.argument("x", x);
  Tensor dy = writer.argument("dy", x);
  if (chance(65))
    return {writer.activationGrad(x, dy, drawActivation())};
  slope = writer.argument("slope", slope);
  Tensors results = writer.preluGrad(x, slope, dy);
  results.push_back(writer.prelu(x, slope));
  return results;
}

Tensors Generator::drawPool() {
  Tensor x = drawImages(oneOf({1, 2, 2, 2, 3}));
  PoolOptions options = {PoolMode(between(0, getMaxEnumValForPoolMode()))};
  if (chance(85))
    for (int64_t size : llvm::drop_begin(x.extents, 2))
      options.windows.push_back(
          drawWindow(size, x.extents.size() == 5 ? 2 : 4));
  bool isBackward = chance(50);
  if (!isBackward && chance(15))
    x.type = oneOf({ElementType::I8, ElementType::U8});
  drawSizes(x, options.windows);
  x = writer.argument("x", x);
  if (!isInteger(x.type) && chance(20))
    x = writer.activation(x, drawActivation());
  if (isBackward)
    return {writer.poolGrad(x, addGradient(writer, x, options), options)};
  return {writer.pool(x, options)};
}

Job Generator::generate(std::string name, Family family) {
  job.name = std::move(name);
  llvm::append_range(job.data, standardData);
  Tensors results = (this->*family)();
  job.source = writer.finish("random", results);
  if (chance(20))
    job.data.push_back(DataKind::NonFinite);
  return std::move(job);
}

std::vector<Job> getRandomCases(uint64_t seed, int64_t count) {
  constexpr std::pair<StringRef, Generator::Family> families[] = {
      {"random", &Generator::drawForward},
      {"dgrad", &Generator::drawDataGrad},
      {"wgrad", &Generator::drawWeightGrad},
      {"transposed", &Generator::drawTransposed},
      {"narrow", &Generator::drawNarrow},
      {"matmul", &Generator::drawMatmul},
      {"batchnorm", &Generator::drawBatchNorm},
      {"activation", &Generator::drawActivationGrad},
      {"pool", &Generator::drawPool}};
  std::vector<Job> cases;
  for (auto [number, family] : llvm::enumerate(families)) {
    RandomBits bits = RandomBits(seed).fork(number);
    for (int64_t index = 0; index < (number ? (count + 3) / 4 : count); ++index)
      cases.push_back(
          Generator(bits.fork(index))
              .generate(llvm::formatv("{0}-{1}", family.first, index),
                        family.second));
  }
  return cases;
}

} // namespace ingot::harness
