//===- Node.cpp - A node, and the rules that convert nodes ----------------===//

#include "Node.h"

#include "TensorReader.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "onnx.pb.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using onnx::AttributeProto;

namespace ingot::importer {

const Rule *findRule(const onnx::NodeProto &proto) {
  if (!proto.domain().empty() && proto.domain() != "ai.onnx")
    return nullptr;
  for (ArrayRef<Rule> rules :
       {getElementwiseRules(), getMovementRules(), getRecurrentRules(),
        getReductionRules(), getResizeRules(), getShapeRules(),
        getWindowRules()})
    for (const Rule &rule : rules)
      if (rule.opType == proto.op_type())
        return &rule;
  return nullptr;
}

Node::Node(const TensorBuilder &builder, const onnx::NodeProto &proto,
           const GraphContext &graph, SmallVector<Tensor, 3> inputs)
    : TensorBuilder(builder), proto(proto), graph(graph),
      inputs(std::move(inputs)), outputs(proto.output_size()) {
  subject = proto.op_type();
}

StringRef Node::getOpType() const { return proto.op_type(); }

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

LogicalResult Node::requireSameTypes(size_t first, size_t end) {
  for (const Tensor &input : getInputs().take_front(end).drop_front(first))
    if (input && input.element != inputs[first].element)
      return error() << "mixes the types " << inputs[first].element << " and "
                     << input.element;
  return success();
}

LogicalResult Node::requireRank(size_t index, int64_t min, int64_t max) {
  int64_t rank = inputs[index].getRank();
  if (rank >= min && rank <= max)
    return success();
  return error() << "input " << quote(proto.input(int(index))) << " has rank "
                 << rank << ", expected " << min
                 << (min == max ? "" : " to " + std::to_string(max));
}

LogicalResult Node::requireShape(size_t index, ArrayRef<AffineExpr> shape) {
  if (!(*this)[index])
    return success();
  IMPORT_TRY(requireRank(index, std::ssize(shape), std::ssize(shape)));
  for (auto [dim, own] : llvm::enumerate(inputs[index].shape))
    IMPORT_TRY(equate(own, shape[dim],
                      "dimension " + Twine(dim) + " of " +
                          quote(proto.input(int(index))) +
                          " and the size expected"));
  return success();
}

bool Node::wantsOutput(size_t index) const {
  return index < outputs.size() && !proto.output(int(index)).empty();
}

void Node::setOutput(size_t index, Tensor tensor) {
  if (index < outputs.size())
    outputs[index] = std::move(tensor);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static int64_t clampInteger(int64_t value) {
  return std::clamp(value, -maxElements, maxElements);
}

const AttributeProto *Node::find(StringRef name, int type) {
  for (const AttributeProto &attribute : proto.attribute()) {
    if (attribute.name() != name)
      continue;
    if (type == AttributeProto::UNDEFINED || attribute.type() == type)
      return &attribute;
    error() << "attribute '" << name << "' must have the type "
            << AttributeProto::AttributeType_Name(type);
  }
  return nullptr;
}

bool Node::has(StringRef name) const {
  return llvm::any_of(proto.attribute(), [&](const AttributeProto &attribute) {
    return attribute.name() == name;
  });
}

int64_t Node::getInt(StringRef name, int64_t fallback) {
  const AttributeProto *attribute = find(name, AttributeProto::INT);
  return attribute ? clampInteger(attribute->i()) : fallback;
}

float Node::getFloat(StringRef name, float fallback) {
  const AttributeProto *attribute = find(name, AttributeProto::FLOAT);
  return attribute ? attribute->f() : fallback;
}

Integers Node::getInts(StringRef name, Integers fallback) {
  const AttributeProto *attribute = find(name, AttributeProto::INTS);
  return attribute ? llvm::map_to_vector(attribute->ints(), clampInteger)
                   : std::move(fallback);
}

SmallVector<double> Node::getFloats(StringRef name) {
  const AttributeProto *attribute = find(name, AttributeProto::FLOATS);
  return attribute ? llvm::to_vector_of<double>(attribute->floats())
                   : SmallVector<double>();
}

SmallVector<StringRef> Node::getStrings(StringRef name) {
  const AttributeProto *attribute = find(name, AttributeProto::STRINGS);
  return attribute ? llvm::to_vector_of<StringRef>(attribute->strings())
                   : SmallVector<StringRef>();
}

size_t Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  const AttributeProto *attribute = find(name, AttributeProto::STRING);
  if (!attribute || attribute->s().empty())
    return 0;
  const StringRef *match = llvm::find(choices, attribute->s());
  if (match != choices.end())
    return match - choices.begin();
  error() << "attribute '" << name << "' is " << quote(attribute->s())
          << ", expected one of " << llvm::join(choices, ", ");
  return 0;
}

FailureOr<Type> Node::getElementType(StringRef name) {
  llvm::Expected<Type> type =
      importer::getElementType(getInt(name, 0), context);
  if (!type)
    return error() << toString(type.takeError());
  return *type;
}

Result Node::getTensor(StringRef name) {
  const AttributeProto &attribute = *find(name, AttributeProto::UNDEFINED);
  AttributeProto::AttributeType type = attribute.type();
  if (type == AttributeProto::TENSOR) {
    llvm::Expected<Tensor> tensor = graph.reader.read(attribute.t());
    if (!tensor)
      return error() << "attribute '" << name
                     << "': " << toString(tensor.takeError());
    return *tensor;
  }
  if (type == AttributeProto::FLOAT)
    return fill(getF32Type(), {}, attribute.f());
  if (type == AttributeProto::INT)
    return reshape(list(size(attribute.i())), {});
  if (type == AttributeProto::INTS)
    return list(
        getAffineConstantExprs(llvm::to_vector(attribute.ints()), context));
  Tensor floats{getF32Type(), {size(attribute.floats_size())}};
  for (double number : getFloats(name))
    floats.known.push_back(Scalar::get(number, floats.element));
  return floats;
}

//===----------------------------------------------------------------------===//
// Inputs that decide shapes
//===----------------------------------------------------------------------===//

FailureOr<SmallVector<Scalar>> Node::getKnown(size_t index, StringRef name) {
  const Tensor &tensor = inputs[index];
  std::optional<int64_t> elements = countIfSmall(tensor.shape);
  if (!tensor.isKnown() || !elements)
    return error() << "the values of '" << name << "' ("
                   << quote(proto.input(int(index)))
                   << ") must be known at compile time" << graph.constantsHint;
  return llvm::map_to_vector(llvm::seq(*elements),
                             [&](int64_t at) { return tensor.at(at); });
}

FailureOr<Shape> Node::getKnownSizes(size_t index, StringRef name) {
  if (!(*this)[index])
    return getAffineConstantExprs(getInts(name), context);
  if (inputs[index].isFloat())
    return error() << "'" << name << "' must hold integers";
  IMPORT_LET(scalars, getKnown(index, name));
  return llvm::map_to_vector(scalars, [&](Scalar scalar) {
    std::optional<int64_t> whole = getConstant(scalar.size);
    return whole ? size(clampInteger(*whole)) : scalar.size;
  });
}

FailureOr<Integers> Node::getKnownInts(size_t index, StringRef name) {
  IMPORT_LET(list, getKnownSizes(index, name));
  return requireStatic(list, "'" + name + "'");
}

FailureOr<SmallVector<double>> Node::getKnownFloats(size_t index,
                                                    StringRef name) {
  if (!(*this)[index])
    return getFloats(name);
  IMPORT_LET(scalars, getKnown(index, name));
  SmallVector<double> numbers;
  for (Scalar scalar : scalars) {
    IMPORT_TRY(requireStatic(scalar.size, "'" + name + "'"));
    numbers.push_back(*scalar.getNumber());
  }
  return numbers;
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return error() << "axis " << axis << " is outside a tensor of rank "
                   << rank;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Integers> Node::resolveAxes(Integers axes, int64_t rank) {
  for (auto [index, given] : llvm::enumerate(axes)) {
    IMPORT_LET(axis, resolveAxis(given, rank));
    if (llvm::is_contained(ArrayRef(axes).take_front(index), axis))
      return error() << "axis " << axis << " is listed twice";
    given = axis;
  }
  return axes;
}

} // namespace ingot::importer
