//===- Layers.cpp - Draws the ops that have weights or windows ------------===//

#include "Generator.h"
#include "ingot/Harness/RnnWriter.h"

namespace ingot::harness {

using Tensors = ProgramWriter::Tensors;

/// A written tile is spent on each product of a batch, however small that is.
constexpr int64_t maxScheduledBatch = 16;

/// Returns the extents of a static tensor.
static Extents getExtents(const Tensor &tensor) {
  return {tensor.extents.begin(), tensor.extents.end()};
}

/// Half of the windows keep the size, so that their results can meet their
/// inputs again.
Window GraphGenerator::drawWindow(const Extent &extent, int64_t maxFilter) {
  if (chance(50))
    return Draws::drawWindow(extent.least, maxFilter);
  int64_t size = oneOf({1, 1, 3});
  return {size, 1, 1, size / 2, size / 2};
}

Extents GraphGenerator::slide(const Extents &extents, ArrayRef<Window> windows,
                              bool isTransposed) {
  Extents result = extents;
  for (auto [extent, window] :
       llvm::zip(llvm::drop_begin(result, 2), windows)) {
    int64_t growth = window.getSpan() - window.padBefore - window.padAfter;
    if (window.stride != 1 || growth != 1)
      extent = derive(extent, [&](int64_t size) {
        return isTransposed ? (size - 1) * window.stride + growth
                            : getNumPositions(window, size);
      });
  }
  return result;
}

void GraphGenerator::drawConv(const Node &input) {
  if (input.getRank() < 3)
    return;
  bool isQuantized =
      isInteger(input.type) && getByteWidth(input.type) == 1 && chance(60);
  std::optional<Image> x = useAsImage(
      isQuantized || input.type == ElementType::I8 ? input : castToFloat(input),
      3);
  if (!x)
    return;

  int64_t channels = x->extents[1].actual;
  ConvOptions conv = {chance(35) ? channels : drawChannels()};
  if (chance(30)) {
    conv.groups = chance(50) ? channels : std::gcd(channels, oneOf({4, 6, 8}));
    conv.outputChannels =
        conv.groups *
        (conv.groups == channels ? oneOf({1, 1, 2}) : oneOf({1, 3, 8, 16}));
  }
  conv.isTransposed = chance(15);
  int64_t depth = channels / conv.groups;
  for (const Extent &extent : llvm::drop_begin(x->extents, 2)) {
    Window window = drawWindow(extent, x->extents.size() == 5 ? 3 : 7);
    if (conv.isTransposed) {
      window.padBefore = between(0, (window.getSpan() - 1) / 2);
      window.padAfter = between(0, (window.getSpan() - 1) / 2);
    }
    conv.windows.push_back(window);
    depth *= window.size;
  }
  Extents extents = slide(x->extents, conv.windows, conv.isTransposed);
  extents[1] = conv.outputChannels;
  if (countElements(extents) > std::min(maxElements, maxProducts / depth))
    return;
  if (chance(15)) {
    conv.filterLayout = drawLayout(extents.size());
    conv.outputLayout = drawLayout(extents.size());
    if (chance(30))
      shuffle(conv.filterLayout);
    if (chance(30))
      shuffle(conv.outputLayout);
  }

  if (isQuantized) {
    Tensor filter = writer.addFilter(x->tensor.withType(ElementType::I8), conv);
    ElementType type = drawFloat();
    std::optional<size_t> dim;
    if (chance(50))
      dim = filter.layout.find(conv.isTransposed ? 'C' : 'N');
    filter = dequantize(filter, type, dim);
    record(writer.conv(dequantize(x->tensor, type), filter, conv), extents);
    return;
  }
  if (conv.groups <= maxScheduledBatch && chance(35))
    conv.schedule = drawSchedule(*this, chip, x->tensor.type);
  if (!isInteger(x->tensor.type) && chance(25))
    conv.resultType = drawFloat();
  Tensor filter = writer.addFilter(x->tensor, conv);
  Tensor y =
      writer.conv(x->tensor, chance(12) ? transform(filter) : filter, conv);
  Node result = record(y, extents);
  // Its kernel then gathers the statistics too.
  if (chance(12))
    return drawBatchNorm(result);
  if (y.type != x->tensor.type || chance(75))
    return;

  // The result stands in for its own gradient.
  use(result);
  if (chance(50)) {
    Tensor dw = writer.convWeightGrad(x->tensor, y, conv);
    record(dw, getExtents(dw));
  }
  // With a stride, many sizes give those of the result.
  if (mlir::ShapedType::isStaticShape(ArrayRef(y.extents).drop_front(2)))
    record(writer.convDataGrad(x->tensor, y, conv), x->extents);
}

GraphGenerator::Node GraphGenerator::addLayer(const Node &input,
                                              int64_t channels, int64_t filter,
                                              int64_t stride, int64_t groups) {
  std::optional<Image> x = useAsImage(input, 4);
  if (!x)
    return input;
  ConvOptions conv = {channels, groups};
  conv.windows.assign(x->extents.size() - 2,
                      {filter, stride, 1, filter / 2, filter / 2});
  Extents extents = slide(x->extents, conv.windows);
  extents[1] = channels;
  Tensor y = writer.conv(x->tensor, conv);
  if (chance(60))
    y = writer.bias(y, drawFloat());
  else if (chance(30))
    y = writer.batchNorm(y, {});
  if (chance(70))
    y = writer.activation(y, chance(70)
                                 ? ActivationOptions{ActivationMode::Relu}
                                 : drawActivation());
  return record(y, extents);
}

void GraphGenerator::drawBlock(const Node &input) {
  if (input.getRank() != 4 || input.layout.empty() || isInteger(input.type))
    return;
  Extent channels = input.extents[input.layout.find('C')];
  if (!channels.isStatic() || channels.actual > 128 ||
      countElements(input.extents) / channels.actual > maxElements / 96)
    return;
  auto drawWidth = [&] {
    return oneOf<int64_t>({8, 16, 16, 24, 32, 32, 40, 64, 96});
  };
  int64_t width = drawWidth(), stride = oneOf({1, 1, 1, 2});
  int64_t filter = oneOf({3, 3, 3, 5});
  int64_t last = chance(60) ? channels.actual : drawWidth();
  switch (below(4)) {
  case 0: // A bottleneck.
    addLayer(addLayer(input, width, 3, stride, 1), last, 1, 1, 1);
    break;
  case 1: // An inverted residual.
    addLayer(
        addLayer(addLayer(input, width, 1, 1, 1), width, filter, stride, width),
        last, 1, 1, 1);
    break;
  case 2: // A stem.
    drawPool(addLayer(input, width, filter, stride, 1));
    return;
  default: // Two branches.
    addLayer(input, width, oneOf({1, 3}), 1, 1);
    if (Node branch = addLayer(input, last, 1, 1, 1); chance(50))
      drawConcat(branch);
    return;
  }
  if (chance(50))
    return;
  Node main = nodes.back();
  Node shortcut = main.extents == input.extents
                      ? input
                      : addLayer(input, last, 1, stride, 1);
  // The two convolutions' sizes are equal, though each got a symbol of its own.
  Tensors operands = {use(main), use(shortcut)};
  addOp(operands, main.type, main.extents, "add " + getNames(operands));
}

/// Each layer reads a concatenation of some of the results before it.
void GraphGenerator::drawDenseBlock(const Node &input) {
  if (input.getRank() != 4 || input.layout.empty() || isInteger(input.type))
    return;
  size_t dim = input.layout.find('C');
  if (!input.extents[dim].isStatic() ||
      countElements(input.extents) / input.extents[dim].actual >
          maxElements / 128)
    return;
  SmallVector<Node, 4> parts = {input};
  Node joined = input;
  for (int64_t count = between(2, 3); count > 0; --count) {
    Node part = addLayer(joined, oneOf({3, 8, 16}), oneOf({1, 3}), 1, 1);
    Extents extents = part.extents;
    extents[dim] = input.extents[dim];
    if (extents != input.extents)
      return;
    parts.insert(chance(85) ? parts.end() : parts.begin(), part);
    Tensors operands;
    extents[dim] = 0;
    for (const Node &node : llvm::drop_begin(parts, chance(20))) {
      operands.push_back(use(node));
      extents[dim] = extents[dim].actual + node.extents[dim].actual;
    }
    joined =
        addOp(operands, input.type, extents,
              llvm::formatv("concat {0} dim {1}", getNames(operands), dim));
  }
}

void GraphGenerator::drawMatmul(const Node &input) {
  if (input.getRank() < 2)
    return;
  bool isQuantized =
      isInteger(input.type) && getByteWidth(input.type) == 1 && chance(60);
  Node x =
      isQuantized || input.type == ElementType::I8 ? input : castToFloat(input);
  bool isTransposed = chance(30), isOtherTransposed = chance(40);
  Extents extents = x.extents;
  if (isTransposed)
    std::swap(extents.end()[-2], extents.back());
  Extent depth = extents.back();

  ArrayRef<Extent> batch = ArrayRef(x.extents).drop_back(2);
  std::optional<Node> other = find([&](const Node &other) {
    return other.type == x.type && other.getRank() == x.getRank() &&
           ArrayRef(other.extents).drop_back(2) == batch &&
           other.extents.end()[isOtherTransposed ? -1 : -2] == depth;
  });
  if (chance(50))
    other.reset();
  extents.back() = other ? other->extents.end()[isOtherTransposed ? -2 : -1]
                         : Extent(drawChannels());
  if (countElements(extents) >
      std::min(maxElements, maxProducts / depth.actual))
    return;

  Tensors operands = {use(x)};
  if (other) {
    operands.push_back(use(*other));
  } else {
    Extents weights(batch.take_back(oneOf({0, 0, 1, 2})));
    weights.append({depth, extents.back()});
    if (isOtherTransposed)
      std::swap(weights.end()[-2], weights.back());
    operands.push_back(writer.addParameter(
        "w", {"", x.type, "", getDeclared(weights)}, -0.25, 0.25));
  }
  ElementType factor = isQuantized ? drawFloat() : x.type;
  if (isQuantized) {
    std::optional<size_t> dim;
    if (extents.back().isStatic() && chance(50))
      dim = operands[1].extents.size() - (isOtherTransposed ? 2 : 1);
    operands[0] = dequantize(operands[0], factor);
    operands[1] = dequantize(operands[1], factor, dim);
  } else if (!other && chance(12)) {
    operands[1] = transform(operands[1]);
  }
  if (chance(25)) {
    // The transpose of the same product.
    std::swap(operands[0], operands[1]);
    std::swap(extents.end()[-2], extents.back());
    std::tie(isTransposed, isOtherTransposed) =
        std::pair(!isOtherTransposed, !isTransposed);
  }
  std::string text = "matmul " + getNames(operands);
  text += isTransposed ? " transpose_lhs" : "";
  text += isOtherTransposed ? " transpose_rhs" : "";
  if (!isQuantized && countElements(batch) <= maxScheduledBatch && chance(35))
    text += " schedule <" + drawSchedule(*this, chip, x.type) + ">";
  ElementType type = isInteger(factor) ? ElementType::I32 : drawFloat();
  addOp(operands, type, extents, text);
}

void GraphGenerator::drawPool(const Node &input) {
  if (input.getRank() < 3)
    return;
  std::optional<Image> x =
      useAsImage(getByteWidth(input.type) == 1 ? input : castToFloat(input), 3);
  if (!x)
    return;
  PoolOptions options = {PoolMode(between(0, getMaxEnumValForPoolMode()))};
  Extents extents = x->extents;
  bool isGlobal = chance(20);
  for (Extent &extent : llvm::drop_begin(extents, 2))
    if (isGlobal)
      extent = 1;
    else
      options.windows.push_back(
          drawWindow(extent, extents.size() == 5 ? 3 : 4));
  extents = slide(extents, options.windows);
  if (countElements(extents) > maxElements)
    return;

  bool mayFindPlaces =
      !isGlobal || mlir::ShapedType::isStaticShape(
                       ArrayRef(x->tensor.extents).drop_front(2));
  if (mayFindPlaces && chance(8)) {
    record(writer.poolArgmax(x->tensor, options, ElementType::I32), extents);
    return;
  }
  Tensor y = writer.pool(x->tensor, options);
  Node result = record(y, extents);
  if (mayFindPlaces && !isInteger(y.type) && chance(20)) {
    use(result);
    record(writer.poolGrad(x->tensor, y, options), x->extents);
  }
}

void GraphGenerator::drawBias(const Node &input) {
  std::optional<Image> x = useAsImage(input, 2);
  if (!x)
    return;
  if (isInteger(input.type) || chance(80))
    record(writer.bias(x->tensor, chance(70) ? input.type : drawAnyType()),
           x->extents);
  else
    record(writer.biasGrad(x->tensor, drawFloat()), x->extents[1]);
}

void GraphGenerator::drawBatchNorm(const Node &input) {
  std::optional<Image> x = useAsImage(castToFloat(input), 2);
  if (!x)
    return;
  BatchNormOptions options = {.parameterType = drawFloat()};
  Extents statistics = {x->extents[1]};
  if (chance(20)) {
    options.mode = BatchNormMode::PerActivation;
    statistics = x->extents;
    statistics[0] = 1;
  }
  Tensors results;
  if (chance(35)) {
    results = {writer.batchNorm(x->tensor, options, /*isInverse=*/chance(30))};
  } else if (chance(65)) {
    results = writer.batchNormTraining(x->tensor, options, chance(40));
  } else {
    Tensor dy = writer.argument("dy", x->tensor);
    results = writer.batchNormGrad(x->tensor, dy, options, chance(50));
  }
  for (const Tensor &statistic : llvm::drop_begin(results))
    if (chance(40))
      record(statistic, statistics);
  record(results.front(), x->extents);
}

void GraphGenerator::drawRnn(const Node &input) {
  if (!input.isStatic() || input.getRank() < 2)
    return;
  // Whatever the rank, the dimensions in the middle are one.
  int64_t outer = input.extents.front().actual,
          width = input.extents.back().actual;
  int64_t inner = countElements(input.extents) / outer / width;
  if (outer * inner > 120 || width > 150)
    return;
  Node x = getByteWidth(input.type) == 1 ? cast(input, drawFloat())
                                         : castToFloat(input);
  if (x.getRank() != 3)
    x = addOp(use(x), x.type, {outer, inner, width}, "reshape " + x.name);

  using enum RnnCell;
  RnnOptions options = {
      .cell = oneOf({Relu, Tanh, Lstm, Gru}),
      .type = x.type,
      .steps = std::min(outer, inner),
      .samples = std::max(outer, inner),
      .inputWidth = width,
      .units = chance(50) ? 8 * between(1, 4) : between(1, 20),
      .layers = oneOf({1, 1, 2}),
      .direction = RnnDirection(between(0, getMaxEnumValForRnnDirection())),
      .hasBiases = chance(50),
      .batch = oneOf({RnnOptions::Batch::Full, RnnOptions::Batch::Padded}),
      .isBatchMajor = inner < outer};
  for (StringRef name : {"hx", "cx", "hy", "cy", "dhy", "dcy", "dhx", "dcx"})
    if (chance(60))
      options.absent.insert(name);
  RnnWriter rnn(writer, options);
  rnn.setInput(use(x));
  bool trains = chance(20);
  Tensors results = rnn.forward(trains);
  if (trains) {
    results.append(rnn.dataGrad());
    results.append(rnn.weightGrad());
  }
  for (const Tensor &result : llvm::reverse(results))
    record(result, getExtents(result));
}

} // namespace ingot::harness
