//===- ProgramWriter.cpp - Writes small programs as text ------------------===//

#include "ingot/Harness/ProgramWriter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>
#include <cmath>

using llvm::formatv;
using mlir::ShapedType;

namespace ingot::harness {

using Tensor = ProgramWriter::Tensor;

/// Returns the extents in memory order.
static Shape getShape(const Tensor &tensor) {
  std::string logical = Layout::getCanonicalLetters(tensor.extents.size());
  return llvm::map_to_vector<5>(tensor.layout, [&](char letter) {
    return tensor.extents[logical.find(letter)];
  });
}

static std::string getType(const Tensor &tensor) {
  std::string text = "tensor<";
  for (int64_t extent : getShape(tensor))
    text += ShapedType::isDynamic(extent) ? "?x" : std::to_string(extent) + "x";
  return text + getName(tensor.type).str() + ">";
}

/// Returns the shortest literal that reads back as `value`.
static std::string getLiteral(float value) {
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  if (!StringRef(text).contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

static Tensor getChannelVector(const Tensor &x, ElementType type) {
  return {"", type, "C", {1, x.extents[1]}};
}

std::string ProgramWriter::getUniqueName(StringRef name) {
  int count = ++nameCounts[name];
  return name.str() + (count > 1 ? std::to_string(count) : "");
}

Tensor ProgramWriter::addArgument(StringRef name, Tensor like,
                                  ArrayRef<std::string> notes) {
  std::string unique = getUniqueName(name);
  like.name = "%" + unique;
  std::vector<std::string> attributes = notes;
  attributes.push_back("ingot.name = \"" + unique + "\"");
  arguments.push_back(like.name + ": " + getType(like) + " {" +
                      llvm::join(attributes, ", ") + "}");
  return like;
}

Tensor ProgramWriter::addParameter(StringRef name, const Tensor &like,
                                   double low, double high) {
  if (storage == Storage::Argument || ShapedType::isDynamicShape(like.extents))
    return addArgument(name, like, {});
  if (storage == Storage::Immutable)
    return addArgument(name, like, {"ingot.immutable"});

  // Sixteen steps keep a convolution's sums exact on integer data.
  RandomBits bits(numOps);
  HostTensor values({like.type, getShape(like)}, [&](int64_t index) {
    return low + (high - low) * (bits[index] % 17) / 16;
  });
  StringRef bytes(values.getBytes().data(), values.getBytes().size());
  return addOp(like, "ingot.constant dense<\"0x" + llvm::toHex(bytes) +
                         "\"> : " + getType(like));
}

Tensor ProgramWriter::addOp(Tensor like, const llvm::Twine &text) {
  like.name = "%" + std::to_string(numOps++);
  body += ("  " + like.name + " = " + text + "\n").str();
  return like;
}

void ProgramWriter::addSize(StringRef name, int64_t min, int64_t max) {
  sizeNames.push_back(formatv("\"{0}\"", name));
  sizes.push_back(formatv("#ingot.size<\"{0}\", {1}, {2}>", name, min, max));
}

Tensor ProgramWriter::input(ElementType type, StringRef layout,
                            ArrayRef<int64_t> extents) {
  std::vector<std::string> notes;
  if (!sizes.empty())
    notes.push_back("ingot.dims = [" + llvm::join(sizeNames, ", ") + "]");
  return addArgument("x", {"", type, layout.str(), Shape(extents)}, notes);
}

Tensor ProgramWriter::conv(const Tensor &x, const ConvOptions &options) {
  auto orInputs = [&](const std::string &layout) {
    return layout.empty() ? x.layout : layout;
  };
  Tensor filter = {"",
                   x.type,
                   orInputs(options.filterLayout),
                   {options.outputChannels, x.extents[1] / options.groups}};
  Tensor y = {"",
              x.type,
              orInputs(options.outputLayout),
              {x.extents[0], options.outputChannels}};
  Shape strides, dilations, padding, paddingAfter;
  double depth = filter.extents[1];
  for (auto [window, size] :
       llvm::zip_equal(options.windows, llvm::drop_begin(x.extents, 2))) {
    filter.extents.push_back(window.size);
    y.extents.push_back(
        ShapedType::isDynamic(size)
            ? size
            : (size + window.padBefore + window.padAfter - window.getSpan()) /
                      window.stride +
                  1);
    strides.push_back(window.stride);
    dilations.push_back(window.dilation);
    padding.push_back(window.padBefore);
    paddingAfter.push_back(window.padAfter);
    depth *= window.size;
  }
  if (padding != paddingAfter)
    padding.append(paddingAfter);
  double limit = 2.0 / llvm::PowerOf2Ceil(std::sqrt(depth));
  filter = addParameter("w", filter, -limit, limit);

  std::string clauses = " layout " + x.layout;
  if (filter.layout != x.layout)
    clauses += " filter_layout " + filter.layout;
  if (y.layout != x.layout)
    clauses += " output_layout " + y.layout;
  auto addList = [&](StringRef name, ArrayRef<int64_t> values, int64_t usual) {
    if (llvm::count(values, usual) != std::ssize(values))
      clauses += formatv(" {0} [{1}]", name, llvm::iterator_range(values));
  };
  addList("strides", strides, 1);
  addList("padding", padding, 0);
  addList("dilations", dilations, 1);
  if (options.groups != 1)
    clauses += " groups " + std::to_string(options.groups);
  return addOp(y, formatv("ingot.conv {0}, {1}{2}\n      : ({3}, {4}) -> {5}",
                          x.name, filter.name, clauses, getType(x),
                          getType(filter), getType(y)));
}

Tensor ProgramWriter::bias(const Tensor &x, ElementType parameterType) {
  Tensor b = addParameter("b", getChannelVector(x, parameterType), -0.5, 0.5);
  return addOp(x, formatv("ingot.bias {0}, {1} layout {2} : {3}, {4}", x.name,
                          b.name, x.layout, getType(x), getType(b)));
}

Tensor ProgramWriter::batchNorm(const Tensor &x, BatchNormMode mode,
                                float epsilon, ElementType parameterType) {
  Tensor like = getChannelVector(x, parameterType);
  if (mode == BatchNormMode::PerActivation) {
    like = {"", parameterType, x.layout, x.extents};
    like.extents[0] = 1;
  }
  std::array names = {addParameter("scale", like, 0.5, 1.5).name,
                      addParameter("shift", like, -0.5, 0.5).name,
                      addParameter("mean", like, -0.5, 0.5).name,
                      addParameter("variance", like, 0.5, 1.5).name};
  return addOp(x, formatv("ingot.batchnorm {0} {1}, {2} layout {3} epsilon "
                          "{4}\n      : {5}, {6}",
                          stringifyBatchNormMode(mode), x.name,
                          llvm::join(names, ", "), x.layout,
                          getLiteral(epsilon), getType(x), getType(like)));
}

Tensor ProgramWriter::activation(const Tensor &x, ActivationMode mode,
                                 std::array<float, 3> coefficients) {
  const std::string names[] = {" alpha ", " beta ", " gamma "};
  std::string clauses;
  for (unsigned i = 0; i < ActivationOp::getNumCoefficients(mode); ++i)
    clauses += names[i] + getLiteral(coefficients[i]);
  return addOp(x, formatv("ingot.activation {0} {1}{2} : {3}",
                          stringifyActivationMode(mode), x.name, clauses,
                          getType(x)));
}

Tensor ProgramWriter::combine(StringRef op, const Tensor &x) {
  return addOp(x, formatv("ingot.{0} {1}, {2} : ({3}, {3}) -> {3}", op, x.name,
                          addArgument("z", x, {}).name, getType(x)));
}

Tensor ProgramWriter::pointwise(const Tensor &x, ArrayRef<StringRef> body) {
  return addOp(x, formatv("ingot.pointwise (%a = {0}) : ({1}) -> {1} {{\n    "
                          "{2}\n    ingot.yield %r : f32\n  }",
                          x.name, getType(x), llvm::join(body, "\n    ")));
}

std::string ProgramWriter::finish(StringRef function,
                                  ArrayRef<Tensor> results) const {
  std::string types = llvm::join(llvm::map_range(results, getType), ", ");
  std::string names = llvm::join(
      llvm::map_range(results, [](const Tensor &y) { return y.name; }), ", ");
  std::string text = "func.func @" + function.str() + "(\n    " +
                     llvm::join(arguments, ",\n    ") + ")\n    -> (" + types +
                     ")";
  if (!sizes.empty())
    text +=
        "\n    attributes {ingot.sizes = [" + llvm::join(sizes, ", ") + "]}";
  return text + " {\n" + body + "  return " + names + " : " + types + "\n}\n";
}

} // namespace ingot::harness
