//===- Generator.cpp - The nodes of a random graph ------------------------===//

#include "Generator.h"

namespace ingot::harness {

using G = GraphGenerator;

Shape getDeclared(ArrayRef<Extent> extents) {
  return llvm::map_to_vector<5>(extents, [](const Extent &extent) {
    return extent.isStatic() ? extent.actual : mlir::ShapedType::kDynamic;
  });
}

int64_t countElements(ArrayRef<Extent> extents) {
  return llvm::product_of(
      llvm::map_range(extents, std::mem_fn(&Extent::actual)), int64_t(1));
}

Extent GraphGenerator::derive(const Extent &extent,
                              llvm::function_ref<int64_t(int64_t)> function) {
  return {function(extent.least), function(extent.actual),
          extent.isStatic() ? 0 : ++numSymbols};
}

ElementType GraphGenerator::drawFloat() {
  return chance(75) ? usualType : drawType();
}

ElementType GraphGenerator::drawAnyType() {
  using enum ElementType;
  if (chance(60))
    return drawType();
  return oneOf(
      {I8, I8, U8, I32, I32, I64, F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ});
}

Tensor GraphGenerator::use(const Node &node) {
  used.insert(node.name);
  return {node.name, node.type, "", getDeclared(node.extents)};
}

std::optional<GraphGenerator::Image>
GraphGenerator::useAsImage(const Node &node, int64_t minRank) {
  if (node.getRank() < minRank || node.getRank() > 5)
    return std::nullopt;
  std::string layout = node.layout;
  if (layout.empty() || (!isNetwork() && chance(12))) {
    layout = drawLayout(node.getRank());
    if (chance(25))
      shuffle(layout);
  }
  Extents extents = llvm::map_to_vector<5>(
      Layout::getCanonicalLetters(node.getRank()),
      [&](char letter) { return node.extents[layout.find(letter)]; });
  if (!extents[1].isStatic())
    return std::nullopt;
  return Image{{use(node).name, node.type, layout, getDeclared(extents)},
               extents};
}

GraphGenerator::Node GraphGenerator::record(const Tensor &tensor,
                                            ArrayRef<Extent> extents) {
  Node node = {tensor.name, tensor.type, Extents(extents), tensor.layout};
  for (auto [letter, extent] : llvm::zip(tensor.layout, node.extents))
    extent = extents[Layout::getCanonicalLetters(extents.size()).find(letter)];
  // An op without a layout keeps what the dimensions mean, if it keeps them.
  for (const Node &other : llvm::reverse(nodes))
    if (node.layout.empty() && other.getRank() == node.getRank())
      node.layout = other.layout;
  return nodes.emplace_back(node);
}

GraphGenerator::Node GraphGenerator::addOp(ArrayRef<Tensor> operands,
                                           ElementType type,
                                           ArrayRef<Extent> extents,
                                           const llvm::Twine &text) {
  Tensor result = {"", type, "", getDeclared(extents)};
  return record(
      writer.addOp(result, "ingot." + text + getSignature(operands, result)),
      extents);
}

GraphGenerator::Node GraphGenerator::cast(const Node &node, ElementType type) {
  return type == node.type ? node
                           : record(writer.cast(use(node), type), node.extents);
}

GraphGenerator::Node GraphGenerator::castToFloat(const Node &node) {
  return isInteger(node.type) ? cast(node, drawFloat()) : node;
}

Tensor GraphGenerator::addBroadcast(const Node &node, ElementType type,
                                    double low, double high) {
  Shape shape = getDeclared(node.extents);
  int percent = oneOf({0, 50, 80, 100});
  for (int64_t &size : shape)
    if (chance(percent))
      size = 1;
  while (!shape.empty() && shape.front() == 1 && chance(60))
    shape.erase(shape.begin());
  return writer.addParameter("p", {"", type, "", shape}, low, high);
}

Tensor GraphGenerator::transform(const Tensor &parameter) {
  if (isInteger(parameter.type) ||
      mlir::ShapedType::isDynamicShape(parameter.extents))
    return parameter;
  Shape shape = parameter.getShape();
  Node node = {parameter.name, parameter.type,
               Extents(shape.begin(), shape.end())};
  size_t numNodes = nodes.size();
  for (int64_t count = between(1, 3); count > 0; --count) {
    (this->*oneOf({&G::drawActivationOp, &G::drawCast, &G::drawPointwise,
                   &G::drawPrelu, &G::drawSoftmax}))(node);
    if (nodes.size() > numNodes)
      node = nodes.back();
  }
  Tensor result = parameter;
  result.name = cast(node, parameter.type).name;
  nodes.resize(numNodes);
  return result;
}

GraphGenerator::Node GraphGenerator::pick() {
  if (theme == Theme::Scalars)
    return nodes[below(std::min<int64_t>(std::ssize(nodes), 4))];
  return chance(isNetwork() ? 90 : 72) ? nodes.back() : oneOf(nodes);
}

std::optional<GraphGenerator::Node>
GraphGenerator::find(llvm::function_ref<bool(const Node &)> condition) {
  auto found = llvm::filter_to_vector<1>(nodes, condition);
  return found.empty() ? std::nullopt : std::optional(oneOf(found));
}

void GraphGenerator::drawInput() {
  int64_t rank = isNetwork() ? 4 : oneOf({2, 3, 3, 4, 4, 4, 4, 4, 5});
  Extents extents = {oneOf({1, 1, 2, 3, 5, 8})};
  extents.push_back(isNetwork() && chance(85) ? oneOf({3, 8, 16, 24, 32, 64})
                                              : drawChannels());
  int64_t longest = std::array{70, 19, 7}[std::max<int64_t>(rank - 3, 0)];
  while (std::ssize(extents) < rank)
    extents.push_back(between(1, chance(15) ? 3 : longest));
  if (countElements(extents) > maxElements / 4)
    extents[0] = 1;
  // A few graphs fill enough workgroups to get the schedules of large problems.
  if (chance(5)) {
    maxElements *= 12;
    maxProducts *= 8;
    while (countElements(extents) < maxElements / 8) {
      Extent &grown = extents[isNetwork() ? oneOf({0, 2, 3}) : below(rank)];
      grown = grown.actual * 2 - below(2) * (grown.actual % 2);
    }
  }

  std::string layout = isNetwork() && chance(70) ? "NHWC" : drawLayout(rank);
  bool hasDynamicImages = chance(20);
  for (char letter : layout) {
    if (letter == 'C' || !chance(letter == 'N' ? 25 : 80 * hasDynamicImages))
      continue;
    Extent &extent = extents[Layout::getCanonicalLetters(rank).find(letter)];
    extent.least = between(1, extent.actual);
    extent.symbol = ++numSymbols;
    std::string name(1, letter);
    sizes[name] = extent.actual;
    writer.addSize(name, extent.least, extent.actual + oneOf({0, 3, 40}));
  }
  ElementType type = isNetwork() || chance(85) ? usualType : drawAnyType();
  record(writer.input(type, layout, getDeclared(extents)), extents);
}

SmallVector<G::Draw> GraphGenerator::getKinds() const {
  if (theme == Theme::Movement)
    return {&G::drawBinary,  &G::drawBroadcast, &G::drawConcat,
            &G::drawGather,  &G::drawPad,       &G::drawReorder,
            &G::drawReshape, &G::drawReshape,   &G::drawSlice,
            &G::drawSlice,   &G::drawTranspose, &G::drawTranspose};
  if (theme == Theme::Scalars)
    return {&G::drawPointwise, &G::drawPointwise, &G::drawPointwise,
            &G::drawBinary,    &G::drawCast,      &G::drawActivationOp};
  return {&G::drawActivationOp, &G::drawBatchNorm,  &G::drawBias,
          &G::drawBinary,       &G::drawBinary,     &G::drawBroadcast,
          &G::drawCast,         &G::drawConcat,     &G::drawConcat,
          &G::drawConv,         &G::drawConv,       &G::drawConv,
          &G::drawConv,         &G::drawGather,     &G::drawMatmul,
          &G::drawMatmul,       &G::drawPad,        &G::drawPointwise,
          &G::drawPool,         &G::drawPool,       &G::drawPrelu,
          &G::drawQuantization, &G::drawReduce,     &G::drawReorder,
          &G::drawReshape,      &G::drawResize,     &G::drawRnn,
          &G::drawSlice,        &G::drawSoftmax,    &G::drawParameter,
          &G::drawParameter,    &G::drawDenseBlock, &G::drawQuantization,
          &G::drawTranspose};
}

void GraphGenerator::drawOps() {
  // Few kinds of op in each graph meet each other more often than all would.
  SmallVector<Draw> kinds = getKinds();
  shuffle(kinds);
  kinds.truncate(between(2, 6));
  if (isNetwork())
    kinds.append(2 * kinds.size(), &G::drawBlock);

  size_t numNodes = between(3, theme == Theme::Any ? 9 : isNetwork() ? 14 : 30);
  // An op that does not suit its operand costs an attempt.
  for (int attempt = 0; attempt < 40 && nodes.size() < numNodes; ++attempt) {
    if (!isNetwork() || attempt == 0)
      writer.setStorage(drawStorage());
    Draw draw = oneOf(kinds);
    (this->*draw)(pick());
  }
  if (theme == Theme::Movement && chance(50)) {
    Draw draw =
        oneOf({&G::drawConv, &G::drawMatmul, &G::drawPool, &G::drawReduce});
    (this->*draw)(pick());
  }
}

std::array<Job, 2> GraphGenerator::generate(const std::string &name) {
  if (chance(20))
    theme = Theme::Network;
  usualType = drawType();
  drawInput();
  if (theme == Theme::Any)
    theme = chance(12) ? Theme::Movement : chance(15) ? Theme::Scalars : theme;
  drawOps();

  SmallVector<Tensor> results;
  for (const Node &node : nodes)
    if (!used.contains(node.name) || chance(isNetwork() ? 3 : 8))
      results.push_back(use(node));
  if (results.empty() || chance(3))
    results.push_back(use(oneOf(nodes)));

  using enum DataKind;
  SmallVector<DataKind, 3> data = {
      Random, Integer, oneOf({NonFinite, Offset, Constant, Huge, Tiny, Wide})};
  auto makeJob = [&](StringRef suffix, StringRef fusion) {
    std::string attribute;
    if (!fusion.empty())
      attribute =
          llvm::formatv("{0} = \"{1}\"", IngotDialect::fusionAttrName, fusion);
    return Job{.name = name + suffix.str(),
               .source = writer.finish("graph", results, attribute),
               .sizes = sizes,
               .data = data,
               .shrinks = true};
  };
  return {makeJob("", chance(70) ? "greedy" : ""), makeJob("-unfused", "none")};
}

std::array<Job, 2> getRandomGraph(uint64_t seed, int64_t index,
                                  const Chip &chip) {
  constexpr uint64_t family = 'M' << 8 | 'X';
  return GraphGenerator(RandomBits(seed).fork(family).fork(index), chip)
      .generate("mixed-" + std::to_string(index));
}

} // namespace ingot::harness
