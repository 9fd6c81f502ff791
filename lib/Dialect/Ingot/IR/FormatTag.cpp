//===- FormatTag.cpp - oneDNN's plain and blocked memory formats ----------===//

#include "ingot/Dialect/Ingot/IR/FormatTag.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using llvm::createStringError;
using llvm::Expected;

constexpr StringLiteral plainLetters = "abcdefghijkl";
/// Far beyond any real format, yet no padded size can overflow.
constexpr int64_t maxBlockElements = 1 << 14;

/// Returns the letters of the logical dimensions, in order, for a tag whose
/// part before the blocks is `outer`, in lower case.
static std::string getAlphabet(StringRef outer) {
  // Every named tag has one of these letters.
  if (outer.find_first_of("notw") == StringRef::npos)
    return plainLetters.str();
  StringRef family = outer.contains('n') ? "ncdhw" : "goidhw";
  if (outer.contains('l'))
    family = outer.contains('n') ? "ldnc" : "ldigo";
  else if (outer.contains('t'))
    family = "tnc";
  std::string alphabet = family.str();
  std::erase_if(alphabet, [&](char letter) { return !outer.contains(letter); });
  return alphabet;
}

/// Returns the dimensions that `outer` lists, without those beyond the rank.
static Expected<SmallVector<unsigned>>
parseOrder(StringRef outer, StringRef alphabet, unsigned rank) {
  bool isNamed = alphabet != plainLetters;
  size_t firstUnlisted = outer == "x" && rank == 1 ? 0 : 2;
  for (char letter : outer) {
    if (outer.count(letter) > 1)
      return createStringError("has '" + Twine(letter) + "' twice");
    if (alphabet.contains(letter))
      firstUnlisted = std::max(firstUnlisted, alphabet.find(letter) + 1);
    else if (letter != 'x' || isNamed)
      return createStringError("has the unknown dimension '" + Twine(letter) +
                               "'");
  }

  SmallVector<unsigned> order;
  for (char letter : outer) {
    if (letter == 'x')
      for (size_t dim = firstUnlisted; dim < rank; ++dim)
        order.push_back(dim);
    else if (size_t dim = alphabet.find(letter); dim < rank || isNamed)
      order.push_back(dim);
  }
  if (order.size() != rank)
    return createStringError("names " + Twine(order.size()) +
                             " dimensions, but the shape has " + Twine(rank));
  return order;
}

static Expected<SmallVector<FormatTag::Block>> parseBlocks(StringRef outer,
                                                           StringRef rest,
                                                           StringRef alphabet,
                                                           unsigned rank) {
  for (char letter : llvm::make_filter_range(outer, llvm::isUpper))
    if (!rest.contains(llvm::toLower(letter)))
      return createStringError("has '" + Twine(letter) +
                               "' in upper case, but no block for it");

  SmallVector<FormatTag::Block> blocks;
  int64_t elements = 1;
  while (!rest.empty()) {
    StringRef start = rest;
    int64_t size = 0;
    if (rest.consumeInteger(10, size) || size < 1 || rest.empty() ||
        !alphabet.contains(rest.front()))
      return createStringError("has '" + start +
                               "' where a block such as 16b belongs");
    char letter = rest.front();
    rest = rest.drop_front();
    if (!outer.contains(llvm::toUpper(letter)))
      return createStringError("has a block of '" + Twine(letter) +
                               "', which needs '" +
                               Twine(llvm::toUpper(letter)) + "' before it");
    if (size > maxBlockElements / elements)
      return createStringError("has blocks of more than " +
                               Twine(maxBlockElements) + " elements");
    elements *= size;
    if (unsigned dim = alphabet.find(letter); dim < rank)
      blocks.push_back({dim, size});
  }
  return blocks;
}

Expected<FormatTag> FormatTag::parse(StringRef text, unsigned rank) {
  auto refuse = [&](llvm::Error cause) {
    return createStringError("the format tag '" + text + "' " +
                             toString(std::move(cause)));
  };
  if (rank < 1 || rank > plainLetters.size())
    return refuse(createStringError("needs a shape of 1 to " +
                                    Twine(plainLetters.size()) +
                                    " dimensions, not " + Twine(rank)));
  StringRef outer = text.take_until(llvm::isDigit);
  std::string alphabet = getAlphabet(outer.lower());
  FormatTag tag;
  if (llvm::Error error =
          parseOrder(outer.lower(), alphabet, rank).moveInto(tag.order))
    return refuse(std::move(error));
  if (llvm::Error error =
          parseBlocks(outer, text.substr(outer.size()), alphabet, rank)
              .moveInto(tag.blocks))
    return refuse(std::move(error));
  return tag;
}

std::string FormatTag::str() const {
  std::string text;
  for (unsigned dim : order)
    text += plainLetters[dim];
  for (Block block : blocks) {
    text[llvm::find(order, block.dim) - order.begin()] =
        llvm::toUpper(plainLetters[block.dim]);
    text += std::to_string(block.size) + plainLetters[block.dim];
  }
  return text;
}

int64_t FormatTag::getBlockSize(unsigned dim) const {
  int64_t product = 1;
  for (Block block : blocks)
    if (block.dim == dim)
      product *= block.size;
  return product;
}

FormatTag FormatTag::withoutBlocks() const {
  FormatTag plain;
  plain.order = order;
  return plain;
}

SmallVector<int64_t> FormatTag::getPaddedShape(ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> padded(shape);
  for (auto [dim, size] : llvm::enumerate(padded))
    if (ShapedType::isStatic(size))
      size = static_cast<int64_t>(llvm::alignTo(size, getBlockSize(dim)));
  return padded;
}

bool FormatTag::hasPadding(ArrayRef<int64_t> shape) const {
  return llvm::any_of(blocks, [&](Block block) {
    return ShapedType::isDynamic(shape[block.dim]) ||
           shape[block.dim] % getBlockSize(block.dim) != 0;
  });
}

SmallVector<int64_t>
FormatTag::getPhysicalShape(ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> physical;
  for (unsigned dim : order)
    physical.push_back(
        ShapedType::isDynamic(shape[dim])
            ? shape[dim]
            : llvm::divideCeilSigned(shape[dim], getBlockSize(dim)));
  for (Block block : blocks)
    physical.push_back(block.size);
  return physical;
}

SmallVector<AffineExpr>
FormatTag::getPhysicalShape(ArrayRef<AffineExpr> shape) const {
  SmallVector<AffineExpr> physical;
  for (unsigned dim : order)
    physical.push_back(
        (shape[dim] + (getBlockSize(dim) - 1)).floorDiv(getBlockSize(dim)));
  for (Block block : blocks)
    physical.push_back(
        getAffineConstantExpr(block.size, shape.front().getContext()));
  return physical;
}

AffineMap FormatTag::getPhysicalMap(MLIRContext *context) const {
  SmallVector<AffineExpr> coordinates;
  // How far one step of each dimension's latest digit goes.
  SmallVector<int64_t> steps(getRank());
  for (unsigned dim : order) {
    steps[dim] = getBlockSize(dim);
    coordinates.push_back(getAffineDimExpr(dim, context).floorDiv(steps[dim]));
  }
  for (auto [dim, size] : blocks) {
    steps[dim] /= size;
    coordinates.push_back(getAffineDimExpr(dim, context).floorDiv(steps[dim]) %
                          size);
  }
  return AffineMap::get(getRank(), 0, coordinates, context);
}

AffineMap FormatTag::getLogicalMap(MLIRContext *context) const {
  SmallVector<AffineExpr> coordinates(getRank());
  SmallVector<int64_t> steps(getRank());
  unsigned position = 0;
  for (unsigned dim : order) {
    steps[dim] = getBlockSize(dim);
    coordinates[dim] = getAffineDimExpr(position++, context) * steps[dim];
  }
  for (auto [dim, size] : blocks) {
    steps[dim] /= size;
    coordinates[dim] =
        coordinates[dim] + getAffineDimExpr(position++, context) * steps[dim];
  }
  return AffineMap::get(position, 0, coordinates, context);
}
