//===- Graph.cpp - Turns a model's graph into a function ------------------===//

#include "Graph.h"

#include "TensorReader.h"
#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "onnx.pb.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::importer {

namespace {

/// One attempt at the import. It ends early if a node changes the symbols.
class GraphImporter : OpBuilder::Listener {
public:
  GraphImporter(const TensorBuilder &builder, const GraphContext &graph)
      : builder(builder), graph(graph) {
    this->builder.setListener(this);
  }

  LogicalResult addInput(StringRef name, Tensor tensor, Block &body);
  LogicalResult addConstant(StringRef name, Tensor tensor,
                            ArrayRef<double> numbers);
  /// Returns the graph's outputs.
  FailureOr<SmallVector<Tensor>> importNodes(const onnx::GraphProto &proto);
  FailureOr<Value> getResult(StringRef name, const Tensor &tensor);

private:
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++numOps;
  }
  TensorBuilder at(StringRef name);
  FailureOr<Tensor> lookUp(TensorBuilder &user, StringRef name);
  LogicalResult importIf(Node &node, const onnx::NodeProto &proto);
  LogicalResult importNode(const onnx::NodeProto &proto);

  TensorBuilder builder;
  const GraphContext &graph;
  /// Names are unique across a graph and the branches in it.
  llvm::StringMap<Tensor> tensors;
  size_t numOps = 0;
};

/// The types that a graph declares for its inputs, with the options applied.
class Signature {
public:
  Signature(const ImportOptions &options, MLIRContext *context)
      : options(options), sizes(context), context(context) {}

  LogicalResult read(const onnx::GraphProto &graph,
                     ArrayRef<OnnxModel::Input> inputs);
  Sizes &getSizes() { return sizes; }
  /// Returns an input's type in terms of the present symbols.
  Tensor getInput(size_t index);

private:
  struct Input {
    Type element;
    /// The name of each dimension, or else its size.
    SmallVector<std::pair<std::string, int64_t>> dims;
  };

  InFlightDiagnostic error() { return emitError(UnknownLoc::get(context)); }
  LogicalResult readInput(const onnx::ValueInfoProto &info);
  LogicalResult fixShape(StringRef name, ArrayRef<int64_t> shape);
  LogicalResult declareSizes();

  const ImportOptions &options;
  Sizes sizes;
  MLIRContext *context;
  SmallVector<Input> types;
  llvm::StringMap<int64_t> fixed;
};

} // namespace

StringRef getName(const onnx::NodeProto &node) {
  const auto named = llvm::find_if(
      node.output(), [](const std::string &name) { return !name.empty(); });
  return !node.name().empty()           ? node.name()
         : named != node.output().end() ? *named
                                        : node.op_type();
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

LogicalResult Signature::fixShape(StringRef name, ArrayRef<int64_t> shape) {
  Input &input = types.back();
  auto fits = [](const auto &dim, int64_t size) {
    return size >= 0 && (!dim.first.empty() || size == dim.second);
  };
  if (llvm::all_of_zip(input.dims, shape, fits)) {
    // Some models use one name for sizes that differ. Their nodes will tell.
    for (auto [dim, size] : llvm::zip(input.dims, shape))
      if (dim.first.empty() ||
          fixed.try_emplace(dim.first, size).first->second != size)
        dim = {"", size};
    return success();
  }
  auto dims = llvm::map_range(input.dims, [](const auto &dim) {
    return dim.first.empty() ? std::to_string(dim.second) : quote(dim.first);
  });
  return error() << "input " << quote(name) << " has the shape ["
                 << llvm::join(dims, ", ") << "], which cannot be "
                 << formatShape(shape);
}

LogicalResult Signature::readInput(const onnx::ValueInfoProto &info) {
  const std::string &name = info.name();
  if (!info.type().has_tensor_type())
    return error() << "input " << quote(name) << " is not a dense tensor";
  const onnx::TypeProto::Tensor &type = info.type().tensor_type();
  Input &input = types.emplace_back();
  if (llvm::Error problem =
          getElementType(type.elem_type(), context).moveInto(input.element))
    return error() << "input " << quote(name) << ": "
                   << toString(std::move(problem));

  auto shape = options.shapes.find(name);
  auto constant = options.constants.find(name);
  size_t rank = type.shape().dim_size();
  if (!type.has_shape() && shape != options.shapes.end())
    rank = shape->second.size();
  else if (!type.has_shape() && constant != options.constants.end())
    rank = 1;
  else if (!type.has_shape())
    return error() << "input " << quote(name)
                   << " has no shape; give it one with --shape NAME=1x3x...";
  for (size_t index = 0; index < rank; ++index) {
    auto dim = type.has_shape() ? type.shape().dim(int(index))
                                : onnx::TensorShapeProto::Dimension();
    // Some exporters write -1 or "?" for a size that has no name.
    bool isNamed = !dim.dim_param().empty() && dim.dim_param() != "?";
    if (dim.has_dim_value() && dim.dim_value() >= 0)
      input.dims.push_back({"", dim.dim_value()});
    else
      input.dims.push_back(
          {isNamed ? dim.dim_param() : name + "_dim" + std::to_string(index),
           0});
  }

  if (shape != options.shapes.end())
    return fixShape(name, shape->second);
  if (constant != options.constants.end() && rank == 1)
    return fixShape(name, std::ssize(constant->second));
  return success();
}

LogicalResult Signature::declareSizes() {
  SmallVector<std::string> names;
  for (const Input &input : types)
    for (const auto &[name, declared] : input.dims) {
      if (name.empty() || sizes.contains(name))
        continue;
      names.push_back(quote(name));
      auto bounds = options.sizes.find(name);
      auto size = fixed.find(name);
      bool isBounded = bounds != options.sizes.end();
      if (size == fixed.end() && isBounded)
        sizes.declare(name, bounds->second);
      else if (size == fixed.end())
        sizes.get(name);
      else if (isBounded && (size->second < bounds->second.min ||
                             size->second > bounds->second.max))
        return error() << "a shape makes the size " << quote(name) << " "
                       << size->second << ", which is outside its bounds";
      else
        sizes.declare(name, {size->second, size->second});
      if (sizes.getNumSymbols() > maxSizes)
        return error() << "the model has more than " << maxSizes
                       << " run-time sizes" << fixSizesHint;
    }
  for (const auto &[name, bounds] : options.sizes) {
    if (!sizes.contains(name))
      return error() << "the model has no size " << quote(name)
                     << "; its sizes are [" << llvm::join(names, ", ") << "]";
    if (bounds.min < 1 || bounds.min > bounds.max || bounds.max > maxElements)
      return error() << "the bounds of " << quote(name)
                     << " must be in order, and from 1 to 2^"
                     << llvm::Log2_64(maxElements);
  }
  return success();
}

LogicalResult Signature::read(const onnx::GraphProto &graph,
                              ArrayRef<OnnxModel::Input> inputs) {
  auto names = llvm::map_to_vector(
      inputs, [](const OnnxModel::Input &input) { return quote(input.name); });
  SmallVector<StringRef> given(options.shapes.keys());
  llvm::append_range(given, options.constants.keys());
  for (StringRef name : given)
    if (!llvm::is_contained(names, quote(name)))
      return error() << "the model has no input " << quote(name)
                     << "; its inputs are [" << llvm::join(names, ", ") << "]";
  // The inputs are in the graph's order.
  for (const onnx::ValueInfoProto &info : graph.input())
    if (types.size() < inputs.size() &&
        info.name() == inputs[types.size()].name)
      IMPORT_TRY(readInput(info));
  return declareSizes();
}

Tensor Signature::getInput(size_t index) {
  Tensor tensor{types[index].element};
  for (const auto &[name, size] : types[index].dims)
    tensor.shape.push_back(name.empty() ? getAffineConstantExpr(size, context)
                                        : sizes.get(name));
  return tensor;
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

TensorBuilder GraphImporter::at(StringRef name) {
  TensorBuilder located = builder;
  located.setLoc(NameLoc::get(builder.getStringAttr(name)));
  return located;
}

/// Returns the element type that the function takes or returns a tensor in.
static Type getOuterType(TensorBuilder &builder, Type element) {
  return element.isF32() ? builder.getComputedType(element)
                         : getBufferType(element);
}

LogicalResult GraphImporter::addInput(StringRef name, Tensor tensor,
                                      Block &body) {
  TensorBuilder b = at(name);
  IMPORT_TRY(b.checkShape(tensor.shape));
  tensor.value = body.addArgument(
      b.getType(tensor.shape, getOuterType(b, tensor.element)), b.getLoc());
  tensors[name] = std::move(tensor);
  return success();
}

LogicalResult GraphImporter::addConstant(StringRef name, Tensor tensor,
                                         ArrayRef<double> numbers) {
  TensorBuilder b = at(name);
  if (b.count(tensor.shape) != std::ssize(numbers))
    return b.error() << "has the shape " << b.getSizes().describe(tensor.shape)
                     << ", but " << numbers.size() << " values are given";
  for (double number : numbers) {
    if (!tensor.isFloat() && number != std::trunc(number))
      return b.error() << "holds integers, but is given " << number;
    tensor.known.push_back(Scalar::get(number, tensor.element));
  }
  tensors[name] = std::move(tensor);
  return success();
}

FailureOr<Value> GraphImporter::getResult(StringRef name,
                                          const Tensor &tensor) {
  TensorBuilder b = at(name);
  if (tensor.isEmpty())
    IMPORT_TRY(b.requireStatic(tensor.shape, "the shape of an empty output"));
  Type stored = getOuterType(b, tensor.element);
  Value value = b.getValue(
      tensor.isEmpty() ? Tensor{stored, tensor.shape} : tensor, stored);
  return b.hasFailed() ? FailureOr<Value>() : value;
}

FailureOr<Tensor> GraphImporter::lookUp(TensorBuilder &user, StringRef name) {
  auto entry = tensors.find(name);
  if (entry == tensors.end())
    return user.error() << "nothing before this gives " << quote(name);
  return entry->second;
}

LogicalResult GraphImporter::importIf(Node &node,
                                      const onnx::NodeProto &proto) {
  IMPORT_LET(condition, node.getKnownInts(0, "cond"));
  auto branch = llvm::find_if(proto.attribute(), [&](const auto &attribute) {
    return attribute.name() ==
           (llvm::is_contained(condition, 0) ? "else_branch" : "then_branch");
  });
  if (condition.size() != 1 || branch == proto.attribute().end())
    return node.error() << "needs one condition and two branches";
  IMPORT_LET(outputs, importNodes(branch->g()));
  for (auto [index, output] : llvm::enumerate(outputs))
    node.setOutput(index, output);
  return success();
}

static LogicalResult checkInputs(Node &node, const Rule &rule) {
  ArrayRef<Tensor> inputs = node.getInputs();
  size_t needed = rule.maxInputs == Rule::many ? inputs.size() : rule.minInputs;
  if (inputs.size() < rule.minInputs ||
      !llvm::all_of(inputs.take_front(needed),
                    [](const Tensor &input) { return bool(input); }))
    return node.error() << "lacks an input that it needs";
  if (inputs.size() > rule.maxInputs || node.getNumOutputs() == 0)
    return node.error() << "cannot have " << inputs.size() << " inputs and "
                        << node.getNumOutputs() << " outputs";
  if (rule.takes == Rule::Floats && !inputs.front().isFloat())
    return node.error() << "takes floats, not " << inputs.front().element;
  return success();
}

/// Takes the operators of `size` from `budget`, and stops if that runs out.
static bool spend(AffineExpr size, int64_t &budget) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(size);
  if (!binary)
    return true;
  --budget;
  return budget >= 0 && spend(binary.getLHS(), budget) &&
         spend(binary.getRHS(), budget);
}

/// Each node can double a formula's length, and so the time to look at it.
static bool hasLongFormula(const Tensor &tensor) {
  auto isLong = [](AffineExpr size) {
    int64_t budget = maxOperators;
    return !spend(size, budget);
  };
  return llvm::any_of(tensor.shape, isLong) ||
         llvm::any_of(tensor.known, [&](Scalar x) { return isLong(x.size); });
}

LogicalResult GraphImporter::importNode(const onnx::NodeProto &proto) {
  TensorBuilder b = at(getName(proto));
  SmallVector<Tensor, 3> inputs;
  for (const std::string &name : proto.input()) {
    IMPORT_LET(input, name.empty() ? Tensor() : lookUp(b, name));
    inputs.push_back(std::move(input));
  }
  Node node(b, proto, graph, std::move(inputs));
  const Rule &rule = *findRule(proto);
  IMPORT_TRY(checkInputs(node, rule));
  if (!rule.convert) {
    IMPORT_TRY(importIf(node, proto));
  } else if (Tensor known = evaluate(node); known || node.hasFailed()) {
    node.setOutput(0, known);
  } else {
    IMPORT_LET(result, rule.convert(node));
    node.setOutput(0, result);
  }

  for (auto [name, output] : llvm::zip(proto.output(), node.getOutputs())) {
    if (name.empty() || node.hasFailed())
      continue;
    if (!output)
      return node.error() << "output " << quote(name) << " is not supported";
    if (hasLongFormula(output))
      return node.error() << "gives a formula of the run-time sizes with more "
                             "than "
                          << maxOperators << " operators";
    IMPORT_TRY(node.checkShape(output.shape));
    tensors[name] = output;
  }
  if (numOps > maxOps)
    return node.error() << "the program has more than " << maxOps << " ops";
  return failure(node.hasFailed());
}

FailureOr<SmallVector<Tensor>>
GraphImporter::importNodes(const onnx::GraphProto &proto) {
  for (const onnx::TensorProto &initializer : proto.initializer()) {
    TensorBuilder b = at(initializer.name());
    Tensor &tensor = tensors[initializer.name()];
    if (llvm::Error error = graph.reader.read(initializer).moveInto(tensor))
      return b.error() << toString(std::move(error));
    IMPORT_TRY(b.checkShape(tensor.shape));
  }
  for (const onnx::NodeProto &node : proto.node())
    IMPORT_TRY(importNode(node));
  SmallVector<Tensor> outputs;
  for (const onnx::ValueInfoProto &info : proto.output()) {
    TensorBuilder b = at(info.name());
    IMPORT_LET(output, lookUp(b, info.name()));
    outputs.push_back(output);
  }
  return outputs;
}

//===----------------------------------------------------------------------===//
// The function
//===----------------------------------------------------------------------===//

static LogicalResult
buildFunction(func::FuncOp function, const onnx::GraphProto &proto,
              ArrayRef<OnnxModel::Input> inputs, Signature &signature,
              const GraphContext &graph, const ImportOptions &options) {
  Block &body = *function.addEntryBlock();
  auto builder = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), &body);
  Type reals[] = {builder.getF32Type(), builder.getF16Type(),
                  builder.getBF16Type()};
  GraphImporter importer(
      {builder, signature.getSizes(), reals[int(options.precision)]}, graph);
  auto label = [&](StringRef name) -> Attribute {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        IngotDialect::nameAttrName, builder.getStringAttr(name)));
  };

  SmallVector<Attribute> argumentNames, resultNames;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    Tensor tensor = signature.getInput(index);
    auto constant = options.constants.find(input.name);
    if (constant != options.constants.end()) {
      IMPORT_TRY(importer.addConstant(input.name, tensor, constant->second));
    } else {
      IMPORT_TRY(importer.addInput(input.name, tensor, body));
      argumentNames.push_back(label(input.name));
    }
  }
  IMPORT_LET(outputs, importer.importNodes(proto));
  SmallVector<Value> results;
  for (auto [info, output] : llvm::zip(proto.output(), outputs)) {
    IMPORT_LET(result, importer.getResult(info.name(), output));
    results.push_back(result);
    resultNames.push_back(label(info.name()));
  }
  func::ReturnOp::create(builder, results);

  function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  function.setAllArgAttrs(argumentNames);
  function.setAllResultAttrs(resultNames);
  if (signature.getSizes().getNumSymbols() > 0)
    function->setAttr(IngotDialect::sizesAttrName,
                      signature.getSizes().getAttribute());
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

static std::string getConstantsHint(ArrayRef<OnnxModel::Input> inputs,
                                    const ImportOptions &options) {
  SmallVector<std::string> names;
  for (const OnnxModel::Input &input : inputs)
    if (input.decidesShapes && !options.constants.contains(input.name))
      names.push_back(quote(input.name));
  if (names.empty())
    return ", but depend on data or on run-time sizes";
  return "; give the values of the model's " +
         std::string(names.size() > 1 ? "inputs " : "input ") +
         llvm::join(names, ", ") + " with --constant NAME=1,2,...";
}

OwningOpRef<ModuleOp> importGraph(const onnx::GraphProto &graph,
                                  ArrayRef<OnnxModel::Input> inputs,
                                  int64_t opset, TensorReader &reader,
                                  const ImportOptions &options,
                                  MLIRContext *context) {
  Signature signature(options, context);
  if (failed(signature.read(graph, inputs)))
    return nullptr;
  GraphContext shared{opset, reader, getConstantsHint(inputs, options)};
  while (true) {
    unsigned generation = signature.getSizes().getGeneration();
    OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
    OpBuilder builder(module->getBodyRegion());
    auto function = func::FuncOp::create(builder, module->getLoc(), "main",
                                         builder.getFunctionType({}, {}));
    if (succeeded(
            buildFunction(function, graph, inputs, signature, shared, options)))
      return succeeded(verify(*module)) ? std::move(module) : nullptr;
    if (generation == signature.getSizes().getGeneration())
      return nullptr;
  }
}

} // namespace ingot::importer
