//===- Syntax.cpp - Pieces of the dialect's syntax ------------------------===//

#include "Syntax.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

using mlir::ShapedType;

namespace ingot::harness {

Shape Tensor::getShape() const {
  if (layout.empty())
    return extents;
  std::string logical = Layout::getCanonicalLetters(extents.size());
  Shape shape = llvm::map_to_vector<5>(layout, [&](char letter) {
    int64_t extent = extents[logical.find(letter)];
    return letter == 'C' ? llvm::divideCeilSigned(extent, vectorLength)
                         : extent;
  });
  if (vectorLength > 1)
    shape.push_back(vectorLength);
  return shape;
}

std::string Tensor::getType() const {
  std::string text = "tensor<";
  for (int64_t extent : getShape())
    text += ShapedType::isDynamic(extent) ? "?x" : std::to_string(extent) + "x";
  return text + getName(type).str() + ">";
}

double Tensor::getNumBytes() const {
  double bytes = getByteWidth(type);
  for (int64_t extent : getShape())
    bytes *= extent;
  return bytes;
}

Tensor Tensor::withType(ElementType other) const {
  return {"", other, layout, extents, vectorLength};
}

std::string getLiteral(float value) {
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  if (!StringRef(text).contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string getNames(ArrayRef<Tensor> tensors) {
  return llvm::join(
      llvm::map_range(tensors, [](const Tensor &x) { return x.name; }), ", ");
}

std::string getTypes(ArrayRef<Tensor> tensors) {
  return llvm::join(
      llvm::map_range(tensors, [](const Tensor &x) { return x.getType(); }),
      ", ");
}

std::string getSignature(ArrayRef<Tensor> operands, ArrayRef<Tensor> results) {
  std::string types = getTypes(results);
  return "\n      : (" + getTypes(operands) + ") -> " +
         (results.size() == 1 ? types : "(" + types + ")");
}

std::string getListClause(StringRef name, ArrayRef<int64_t> values,
                          int64_t usual) {
  if (llvm::count(values, usual) == std::ssize(values))
    return "";
  return llvm::formatv(" {0} [{1}]", name, llvm::iterator_range(values));
}

std::string getWindowClauses(ArrayRef<Window> windows) {
  Shape strides, dilations, padding, paddingAfter;
  for (const Window &window : windows) {
    strides.push_back(window.stride);
    dilations.push_back(window.dilation);
    padding.push_back(window.padBefore);
    paddingAfter.push_back(window.padAfter);
  }
  if (padding != paddingAfter)
    padding.append(paddingAfter);
  return getListClause("strides", strides, 1) +
         getListClause("padding", padding, 0) +
         getListClause("dilations", dilations, 1);
}

int64_t getNumPositions(const Window &window, int64_t size) {
  if (ShapedType::isDynamic(size))
    return size;
  return (size + window.padBefore + window.padAfter - window.getSpan()) /
             window.stride +
         1;
}

} // namespace ingot::harness
