//===- Elementwise.cpp - Draws pointwise ops and reductions ---------------===//

#include "Generator.h"
#include "llvm/ADT/StringExtras.h"

using llvm::formatv;

namespace ingot::harness {

void GraphGenerator::drawActivationOp(const Node &input) {
  Node x = castToFloat(input);
  ActivationOptions options = drawActivation();
  if (chance(80)) {
    record(writer.activation(use(x), options), x.extents);
    return;
  }
  std::optional<Node> dy = find([&](const Node &other) {
    return other.type == x.type && other.extents == x.extents;
  });
  record(writer.activationGrad(use(x), use(dy.value_or(x)), options),
         x.extents);
}

static bool broadcastsTo(ArrayRef<Extent> from, ArrayRef<Extent> to) {
  return from.size() <= to.size() &&
         llvm::all_of(llvm::zip(from, to.take_back(from.size())),
                      [](auto pair) {
                        auto [source, result] = pair;
                        return source == result || source == 1;
                      });
}

void GraphGenerator::drawBinary(const Node &x) {
  std::optional<Node> other = find([&](const Node &other) {
    return other.name != x.name && broadcastsTo(other.extents, x.extents);
  });
  SmallVector<Tensor, 2> operands = {use(x)};
  if (other && chance(80))
    operands.push_back(use(*other));
  else
    operands.push_back(
        addBroadcast(x, chance(75) ? x.type : drawAnyType(), 0, 2));
  ElementType type = chance(80) ? x.type : drawAnyType();
  shuffle(operands);
  addOp(operands, type, x.extents,
        (chance(65) ? "add " : "multiply ") + getNames(operands));
}

void GraphGenerator::drawCast(const Node &x) { cast(x, drawAnyType()); }

/// The ops after this may then be folded, or run once.
void GraphGenerator::drawParameter(const Node &x) {
  if (!x.isStatic() || countElements(x.extents) > 4096)
    return;
  using enum ProgramWriter::Storage;
  writer.setStorage(oneOf({Immutable, Constant}));
  record(
      writer.addParameter("k", {"", x.type, "", getDeclared(x.extents)}, -1, 1),
      x.extents);
}

void GraphGenerator::drawPointwise(const Node &x) {
  SmallVector<std::string> dims, coordinates;
  for (int64_t dim = 0; dim < x.getRank(); ++dim) {
    coordinates.push_back(dims.emplace_back("d" + std::to_string(dim)));
    // Reads outside the tensor are valid, and give zero.
    if (x.isStatic() && chance(40))
      coordinates.back() +=
          oneOf({" + 1", " - 2", " * 2", " floordiv 2", " mod 3", " * -1 + 4",
                 " + d0", " floordiv 4 * 4"});
  }

  SmallVector<Tensor, 4> operands;
  SmallVector<std::string> arguments, maps;
  auto add = [&](const Tensor &operand, ArrayRef<std::string> at) {
    arguments.push_back(formatv("%x{0} = {1}", operands.size(), operand.name));
    maps.push_back(formatv("affine_map<({0}) -> ({1})>", llvm::join(dims, ", "),
                           llvm::join(at, ", ")));
    operands.push_back(operand);
  };
  add(use(x), dims);
  if (chance(60))
    add(use(x), coordinates);
  if (chance(60))
    add(writer.addParameter(
            "z", use(x).withType(chance(50) ? x.type : drawAnyType()), 0, 2),
        dims);
  if (x.getRank() > 0 && x.isStatic() && chance(25)) {
    int64_t dim = below(x.getRank());
    Tensor iota = {"", ElementType::I32, "", {x.extents[dim].actual}};
    add(writer.addOp(iota, "ingot.iota : " + iota.getType()), coordinates[dim]);
  }
  Tensor result = use(x).withType(chance(50) ? drawFloat() : drawAnyType());
  record(
      writer.addOp(result,
                   formatv("ingot.pointwise ({0}) maps [{1}]{2} {{\n{3}  }",
                           llvm::join(arguments, ", "), llvm::join(maps, ", "),
                           getSignature(operands, result),
                           drawBody(*this, operands, result.type))),
      x.extents);
}

void GraphGenerator::drawPrelu(const Node &input) {
  Node x = castToFloat(input);
  Tensor slope = addBroadcast(x, drawFloat(), -0.5, 0.5);
  Node y = record(writer.prelu(use(x), slope), x.extents);
  if (chance(70) || mlir::ShapedType::isDynamicShape(slope.extents))
    return;
  ProgramWriter::Tensors gradients = writer.preluGrad(use(x), slope, use(y));
  record(gradients[1], Extents(slope.extents.begin(), slope.extents.end()));
  record(gradients[0], x.extents);
}

GraphGenerator::Node GraphGenerator::quantize(const Node &x, ElementType type) {
  SmallVector<Tensor, 3> operands = {
      use(x), addBroadcast(x, ElementType::F32, 1.0 / 64, 1.0 / 16)};
  std::string text = "quantize " + getNames(operands);
  if (isInteger(type) && chance(50)) {
    operands.push_back(addBroadcast(x, type, 0, 1));
    text += " zero_point " + operands.back().name;
  }
  return addOp(operands, type, x.extents, text);
}

Tensor GraphGenerator::dequantize(const Tensor &x, ElementType type,
                                  std::optional<size_t> dim) {
  auto addScalar = [&](ElementType type, StringRef value) {
    Tensor scalar = {"", type};
    return writer.addOp(scalar, "ingot.constant dense<" + value +
                                    "> : " + scalar.getType());
  };
  SmallVector<Tensor, 3> operands = {x};
  if (dim) {
    Shape shape(x.extents.size(), 1);
    shape[*dim] = x.getShape()[*dim];
    operands.push_back(writer.addParameter(
        "scales", {"", ElementType::F32, "", shape}, 1.0 / 128, 1.0 / 16));
  } else {
    operands.push_back(
        addScalar(ElementType::F32, oneOf({"0.0078125", "0.03125", "0.01"})));
  }
  std::string text = "ingot.dequantize " + getNames(operands);
  if (isInteger(x.type) && chance(40)) {
    operands.push_back(addScalar(x.type, oneOf({"0", "3", "127"})));
    text += " zero_point " + operands.back().name;
  }
  Tensor result = x.withType(type);
  return writer.addOp(result, text + getSignature(operands, result));
}

void GraphGenerator::drawQuantization(const Node &x) {
  using enum ElementType;
  if (getByteWidth(x.type) == 1) {
    ElementType type = drawFloat();
    record(dequantize(use(x), type), x.extents);
    return;
  }
  ElementType type = oneOf({I8, I8, I8, U8, U8, F8E4M3FN, F8E5M2FNUZ});
  Node bytes = quantize(castToFloat(x), type);
  if (chance(60))
    chance(50) ? drawConv(bytes) : drawMatmul(bytes);
}

void GraphGenerator::drawReduce(const Node &x) {
  if (x.getRank() == 0)
    return;
  StringRef mode =
      oneOf({"sum", "sum", "mean", "max", "min", "argmax", "argmin"});
  bool findsPlace = mode.starts_with("arg"), keepsDims = chance(50);
  int64_t chosen = below(x.getRank());
  Shape dims;
  Extents extents;
  for (int64_t dim = 0; dim < x.getRank(); ++dim) {
    if (dim != chosen && (findsPlace || chance(65))) {
      extents.push_back(x.extents[dim]);
      continue;
    }
    dims.push_back(dim);
    if (keepsDims)
      extents.push_back(1);
  }
  ElementType type = findsPlace   ? oneOf({ElementType::I32, ElementType::I64})
                     : chance(70) ? x.type
                                  : drawAnyType();
  addOp(use(x), type, extents,
        formatv("reduce {0} {1} dims [{2}]", mode, x.name,
                llvm::iterator_range(dims)));
}

void GraphGenerator::drawSoftmax(const Node &input) {
  if (input.getRank() == 0)
    return;
  Node x = castToFloat(input);
  StringRef keyword = chance(30) ? "log " : "";
  Tensor tensor = use(x);
  record(writer.addOp(tensor,
                      formatv("ingot.softmax {0}{1} dim {2} : {3}", keyword,
                              x.name, below(x.getRank()), tensor.getType())),
         x.extents);
}

} // namespace ingot::harness
