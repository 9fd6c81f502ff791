//===- Movement.cpp - Draws the ops that move elements --------------------===//

#include "Generator.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using llvm::formatv;

namespace ingot::harness {

void GraphGenerator::drawBroadcast(const Node &x) {
  Extents extents = x.extents;
  for (Extent &extent : extents)
    if (extent == 1 && chance(70))
      extent = oneOf({2, 3, 8});
  if (x.getRank() < 4 && chance(50))
    extents.insert(extents.begin(), between(1, 4));
  if (countElements(extents) <= maxElements)
    addOp(use(x), x.type, extents, "broadcast " + x.name);
}

void GraphGenerator::drawConcat(const Node &x) {
  if (x.getRank() == 0)
    return;
  int64_t dim = !x.layout.empty() && chance(60) ? int64_t(x.layout.find('C'))
                                                : below(x.getRank());
  auto fits = [&](const Node &other) {
    if (other.type != x.type || other.getRank() != x.getRank())
      return false;
    Extents extents = other.extents;
    extents[dim] = x.extents[dim];
    return extents == x.extents;
  };
  SmallVector<Tensor, 4> operands = {use(x)};
  Extents extents = x.extents;
  Extent &total = extents[dim];
  for (int64_t count = oneOf({1, 1, 1, 2, 3}); count > 0; --count) {
    Node part = find(fits).value_or(x);
    if (chance(part.name == x.name ? 60 : 10)) {
      part.extents[dim] = oneOf({1, 3, 8, 16});
      part.name =
          writer
              .addParameter("z", {"", x.type, "", getDeclared(part.extents)}, 0,
                            1)
              .name;
    }
    operands.push_back(use(part));
    const Extent &added = part.extents[dim];
    total = {total.least + added.least, total.actual + added.actual,
             total.isStatic() && added.isStatic() ? 0 : ++numSymbols};
  }
  shuffle(operands);
  if (countElements(extents) <= maxElements)
    addOp(operands, x.type, extents,
          formatv("concat {0} dim {1}", getNames(operands), dim));
}

void GraphGenerator::drawGather(const Node &x) {
  if (x.getRank() == 0)
    return;
  int64_t dim = below(x.getRank()), size = x.extents[dim].actual;
  Shape places(between(1, size + 2));
  // One step beyond each end is outside, and gives zero.
  for (int64_t &place : places)
    place = between(-size - 1, size);
  Extents extents = x.extents;
  extents[dim] = std::ssize(places);
  if (countElements(extents) > maxElements)
    return;
  SmallVector<Tensor, 2> operands = {
      use(x),
      writer.addIntegers(oneOf({ElementType::I32, ElementType::I64}), places)};
  addOp(operands, x.type, extents,
        formatv("gather {0} dim {1}", getNames(operands), dim));
}

void GraphGenerator::drawPad(const Node &x) {
  if (x.getRank() == 0)
    return;
  Extents extents = x.extents;
  Shape before(x.getRank()), after(x.getRank());
  for (auto [extent, lead, trail] : llvm::zip(extents, before, after)) {
    if (chance(55))
      continue;
    lead = oneOf({-1, 0, 1, 1, 2, 5, 8});
    trail = oneOf({-2, 0, 1, 1, 3, 8});
    trail = std::max(trail, 1 - extent.least - lead);
    extent = derive(extent, [&](int64_t size) { return lead + size + trail; });
  }
  StringRef mode = oneOf({"constant", "constant", "reflect", "edge", "wrap"});
  StringRef value = mode == "constant" && chance(35) ? " value 3.0" : "";
  if (countElements(extents) <= maxElements)
    addOp(use(x), x.type, extents,
          formatv("pad {0} {1} before [{2}] after [{3}]{4}", mode, x.name,
                  llvm::iterator_range(before), llvm::iterator_range(after),
                  value));
}

void GraphGenerator::drawReorder(const Node &x) {
  if (x.getRank() == 0 || x.getRank() >= maxRank || x.type == ElementType::I64)
    return;
  std::string plain = StringRef("abcde").take_front(x.getRank()).str(),
              tag = plain;
  if (chance(60))
    shuffle(tag);
  Extents extents = llvm::map_to_vector<5>(
      tag, [&](char letter) { return x.extents[letter - 'a']; });
  if (int64_t dim = below(x.getRank()); extents[dim].isStatic() && chance(65)) {
    int64_t block = oneOf({2, 3, 4, 8, 16});
    extents[dim] = llvm::divideCeilSigned(extents[dim].actual, block);
    extents.push_back(block);
    tag += std::to_string(block) + tag[dim];
    tag[dim] = llvm::toUpper(tag[dim]);
  }
  if (countElements(extents) > maxElements)
    return;

  std::string shape =
      llvm::join(llvm::map_range(x.extents,
                                 [](const Extent &extent) {
                                   return extent.isStatic()
                                              ? std::to_string(extent.actual)
                                              : "?";
                                 }),
                 ", ");
  auto addReorder = [&](const Node &source, StringRef from, StringRef to,
                        ArrayRef<Extent> result) {
    ElementType type = chance(70) ? source.type : drawAnyType();
    return addOp(use(source), type == ElementType::I64 ? source.type : type,
                 result,
                 formatv("reorder {0} shape [{1}] from {2} to {3}", source.name,
                         shape, from, to));
  };
  Node reordered = addReorder(x, plain, tag, extents);
  if (chance(50))
    return;
  if (chance(50)) {
    Node y = castToFloat(reordered);
    reordered = record(writer.activation(use(y), drawActivation()), y.extents);
  }
  addReorder(reordered, tag, plain, x.extents);
}

void GraphGenerator::drawReshape(const Node &x) {
  int64_t begin = between(0, x.getRank());
  int64_t end = between(begin, std::min(begin + 3, x.getRank()));
  ArrayRef<Extent> old = x.extents, group = old.slice(begin, end - begin);
  Extents extents(old.take_front(begin));
  auto isStatic = std::mem_fn(&Extent::isStatic);
  if (llvm::all_of(group, isStatic)) {
    int64_t rest = countElements(group);
    for (int64_t count = between(0, 2); count > 0; --count) {
      extents.push_back(std::gcd(rest, oneOf({2, 3, 4, 5, 6, 7, 8, 16, 24})));
      rest /= extents.back().actual;
    }
    if (rest > 1 || group.empty())
      extents.push_back(rest);
  } else if (llvm::all_of(old.drop_front(end), isStatic)) {
    // Only the last `?` may take the elements of others.
    extents.emplace_back(
        llvm::product_of(llvm::map_range(group, std::mem_fn(&Extent::least)),
                         int64_t(1)),
        countElements(group), ++numSymbols);
  } else {
    return;
  }
  llvm::append_range(extents, old.drop_front(end));
  if (std::ssize(extents) <= maxRank)
    addOp(use(x), x.type, extents, "reshape " + x.name);
}

void GraphGenerator::drawResize(const Node &input) {
  if (input.getRank() == 0)
    return;
  Extents extents = input.extents;
  SmallVector<std::string> scales(input.getRank(), "1.0");
  for (int64_t dim : {below(input.getRank()), below(input.getRank())}) {
    Extent old = input.extents[dim];
    float scale = oneOf({old.least > 1 ? 0.5f : 1.25f, 1.5f, 2.0f, 2.0f, 3.0f});
    scales[dim] = getLiteral(scale);
    extents[dim] =
        derive(old, [&](int64_t size) { return int64_t(float(size) * scale); });
  }
  if (countElements(extents) > maxElements)
    return;
  Node x = castToFloat(input);
  StringRef mode = oneOf({"floor", "floor", "ceil", "nearest_down",
                          "nearest_up", "linear", "linear", "cubic"});
  StringRef grid = oneOf({"asymmetric", "half_pixel", "align_corners"});
  addOp(use(x), x.type, extents,
        formatv("resize {0} {1} grid {2} scales [{3}]", mode, x.name, grid,
                llvm::join(scales, ", ")));
}

void GraphGenerator::drawSlice(const Node &x) {
  if (x.getRank() == 0)
    return;
  int64_t dim = below(x.getRank());
  Extents extents = x.extents;
  // What is dropped at each end.
  int64_t lead = chance(35) ? 0 : below(extents[dim].least);
  if (chance(50))
    lead -= lead % 8;
  int64_t trail = chance(35) ? 0 : below(extents[dim].least - lead);
  int64_t step = oneOf({1, 1, 1, 2, 3, -1, -2});
  extents[dim] = derive(extents[dim], [&](int64_t size) {
    return llvm::divideCeilSigned(size - lead - trail, std::abs(step));
  });
  std::string text = formatv("slice {0} dim {1} from {2}", x.name, dim,
                             step > 0 ? lead : -trail - 1);
  if (step > 0 ? trail : lead)
    text += " to " + std::to_string(step > 0 ? -trail : lead - 1);
  addOp(use(x), x.type, extents, text + " step " + std::to_string(step));
}

void GraphGenerator::drawTranspose(const Node &x) {
  if (x.getRank() < 2)
    return;
  auto order = llvm::to_vector(llvm::seq(x.getRank()));
  shuffle(order);
  addOp(use(x), x.type,
        llvm::map_to_vector(order, [&](int64_t dim) { return x.extents[dim]; }),
        formatv("transpose {0} order [{1}]", x.name,
                llvm::iterator_range(order)));
  if (!x.layout.empty())
    for (auto [letter, dim] : llvm::zip(nodes.back().layout, order))
      letter = x.layout[dim];
}

} // namespace ingot::harness
