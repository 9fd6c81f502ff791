//===- ProgramWriter.cpp - Writes small programs as text ------------------===//

#include "Syntax.h"
#include "llvm/ADT/StringExtras.h"

using llvm::formatv;
using mlir::ShapedType;

namespace ingot::harness {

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
  arguments.push_back(like.name + ": " + like.getType() + " {" +
                      llvm::join(attributes, ", ") + "}");
  numBytesRead += like.getNumBytes();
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
  double scale = isInteger(like.type) ? 8 / high : 1;
  HostTensor values({like.type, like.getShape()}, [&](int64_t index) {
    return scale * (low + (high - low) * (bits[index] % 17) / 16);
  });
  StringRef bytes(values.getBytes().data(), values.getBytes().size());
  return addOp(like, "ingot.constant dense<\"0x" + llvm::toHex(bytes) +
                         "\"> : " + like.getType());
}

ProgramWriter::Tensors ProgramWriter::addOps(ArrayRef<Tensor> like,
                                             const llvm::Twine &text) {
  Tensors results(like);
  for (Tensor &result : results)
    result.name = "%" + std::to_string(numOps++);
  body += ("  " + getNames(results) + " = " + text + "\n").str();
  return results;
}

Tensor ProgramWriter::addIntegers(ElementType type, ArrayRef<int64_t> values) {
  Tensor like = {"", type, "", {std::ssize(values)}};
  return addOp(like, formatv("ingot.constant dense<[{0}]> : {1}",
                             llvm::iterator_range(values), like.getType()));
}

void ProgramWriter::addSize(StringRef name, int64_t min, int64_t max) {
  sizeNames.push_back(formatv("\"{0}\"", name));
  sizes.push_back(formatv("#ingot.size<\"{0}\", {1}, {2}>", name, min, max));
}

Tensor ProgramWriter::input(ElementType type, StringRef layout,
                            ArrayRef<int64_t> extents) {
  return argument("x", {"", type, layout.str(), Shape(extents)});
}

Tensor ProgramWriter::argument(StringRef name, const Tensor &like) {
  std::vector<std::string> notes;
  if (!sizes.empty() && arguments.empty())
    notes.push_back("ingot.dims = [" + llvm::join(sizeNames, ", ") + "]");
  return addArgument(name, like, notes);
}

Tensor ProgramWriter::bias(const Tensor &x, ElementType parameterType) {
  Tensor b =
      addParameter("b", describeChannelVector(x, parameterType), -0.5, 0.5);
  return addOp(x, formatv("ingot.bias {0} layout {1} : {2}", getNames({x, b}),
                          x.layout, getTypes({x, b})));
}

/// Returns what follows the name of an activation or its gradient.
static std::string getActivationText(ArrayRef<Tensor> operands,
                                     const ActivationOptions &options) {
  const std::string names[] = {" alpha ", " beta ", " gamma "};
  std::string text =
      stringifyActivationMode(options.mode).str() + " " + getNames(operands);
  for (unsigned i = 0; i < ActivationOp::getNumCoefficients(options.mode); ++i)
    text += names[i] + getLiteral(options.coefficients[i]);
  return text + " : " + operands.front().getType();
}

Tensor ProgramWriter::activation(const Tensor &x,
                                 const ActivationOptions &options) {
  return addOp(x, "ingot.activation " + getActivationText(x, options));
}

Tensor ProgramWriter::activationGrad(const Tensor &x, const Tensor &dy,
                                     const ActivationOptions &options) {
  return addOp(x,
               "ingot.activation_grad " + getActivationText({x, dy}, options));
}

Tensor ProgramWriter::prelu(const Tensor &x, const Tensor &slope) {
  return addOp(x, "ingot.prelu " + getNames({x, slope}) + " : " +
                      getTypes({x, slope}));
}

ProgramWriter::Tensors ProgramWriter::preluGrad(const Tensor &x,
                                                const Tensor &slope,
                                                const Tensor &dy) {
  return addOps({x, slope}, "ingot.prelu_grad " + getNames({x, slope, dy}) +
                                " : " + getTypes({x, slope}));
}

Tensor ProgramWriter::cast(const Tensor &x, ElementType type) {
  if (type == x.type)
    return x;
  Tensor y = x.withType(type);
  return addOp(y, formatv("ingot.cast {0} : {1} to {2}", x.name, x.getType(),
                          y.getType()));
}

Tensor ProgramWriter::combine(StringRef op, const Tensor &x) {
  return addOp(x, formatv("ingot.{0} {1}, {2} : ({3}, {3}) -> {3}", op, x.name,
                          argument("z", x).name, x.getType()));
}

Tensor ProgramWriter::pointwise(const Tensor &x, ArrayRef<StringRef> body) {
  return addOp(x, formatv("ingot.pointwise (%a = {0}) : ({1}) -> {1} {{\n    "
                          "{2}\n    ingot.yield %r : f32\n  }",
                          x.name, x.getType(), llvm::join(body, "\n    ")));
}

std::string ProgramWriter::finish(StringRef function, ArrayRef<Tensor> results,
                                  StringRef attribute) const {
  std::string types = getTypes(results), names = getNames(results);
  std::string text = "func.func @" + function.str() + "(\n    " +
                     llvm::join(arguments, ",\n    ") + ")\n    -> (" + types +
                     ")";
  SmallVector<std::string> attributes;
  if (!attribute.empty())
    attributes.emplace_back(attribute);
  if (!sizes.empty())
    attributes.push_back("ingot.sizes = [" + llvm::join(sizes, ", ") + "]");
  if (!attributes.empty())
    text += "\n    attributes {" + llvm::join(attributes, ", ") + "}";
  return text + " {\n" + body + "  return " + names + " : " + types + "\n}\n";
}

} // namespace ingot::harness
