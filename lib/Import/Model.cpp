//===- Model.cpp - Parses a model and checks that it is supported ---------===//

#include "Graph.h"
#include "TensorReader.h"

#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "onnx.pb.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::importer;

/// A later opset may change what an op means.
constexpr int64_t newestOpset = 29;
constexpr size_t maxNodes = 100'000;

namespace {
class Model : public OnnxModel {
public:
  Model(MLIRContext *context, StringRef path)
      : context(context), reader(context, path) {}

  LogicalResult read(llvm::MemoryBufferRef buffer);

  ArrayRef<Input> getInputs() const override { return inputs; }
  std::vector<std::string> getDataFiles() const override {
    return reader.getDataFiles();
  }
  OwningOpRef<ModuleOp> import(const ImportOptions &options) override {
    context->loadDialect<func::FuncDialect, IngotDialect>();
    return importGraph(proto.graph(), inputs, opset, reader, options, context);
  }

private:
  MLIRContext *context;
  onnx::ModelProto proto;
  TensorReader reader;
  int64_t opset = 0;
  std::vector<Input> inputs;
};
} // namespace

/// Visits the nodes last first, those of an `If`'s branches included.
static void walk(const onnx::GraphProto &graph,
                 function_ref<void(const onnx::NodeProto &)> visit) {
  for (const onnx::NodeProto &node : llvm::reverse(graph.node())) {
    visit(node);
    if (node.op_type() == "If")
      for (const onnx::AttributeProto &attribute : node.attribute())
        walk(attribute.g(), visit);
  }
}

/// Returns which limit `graph` exceeds, if any.
static std::string findExcess(const onnx::GraphProto &graph) {
  size_t nodes = 0;
  // Before version 4, each initialiser is listed as an input too.
  int longest = std::max(graph.input_size() - graph.initializer_size(),
                         graph.output_size());
  walk(graph, [&](const onnx::NodeProto &node) {
    ++nodes;
    longest = std::max({longest, node.input_size(), node.output_size()});
  });
  if (nodes > maxNodes)
    return llvm::formatv("{0} nodes, but the limit is {1}", nodes, maxNodes);
  if (size_t(longest) > maxListLength)
    return llvm::formatv(
        "a list of {0} inputs or outputs, but the limit is {1}", longest,
        maxListLength);
  return {};
}

/// Returns a line for each node that has no rule, or an unknown attribute.
static SmallVector<std::string> findUnsupported(const onnx::GraphProto &graph) {
  SmallVector<std::string> lines;
  walk(graph, [&](const onnx::NodeProto &node) {
    const Rule *rule = findRule(node);
    std::string what = node.domain().empty()
                           ? node.op_type()
                           : node.domain() + "." + node.op_type();
    what = quote(getName(node)) + ": op " + quote(what);
    bool isSupported = rule;
    for (const onnx::AttributeProto &attribute : node.attribute())
      if (rule && !llvm::is_contained(llvm::split(rule->attributes, ' '),
                                      attribute.name())) {
        what += (isSupported ? " with " : " and ") + quote(attribute.name());
        isSupported = false;
      }
    if (!isSupported)
      lines.push_back(what);
  });
  std::ranges::reverse(lines);
  return lines;
}

/// Returns the tensors from whose values some shape follows.
static llvm::StringSet<> findShapeSources(const onnx::GraphProto &graph) {
  llvm::StringSet<> sources;
  walk(graph, [&](const onnx::NodeProto &node) {
    bool isSource = node.op_type() != "Shape" && node.op_type() != "Size" &&
                    llvm::any_of(node.output(), [&](const std::string &name) {
                      return sources.contains(name);
                    });
    for (auto [index, name] : llvm::enumerate(node.input()))
      if (!name.empty() &&
          (isSource || index >= findRule(node)->firstKnownInput))
        sources.insert(name);
  });
  return sources;
}

LogicalResult Model::read(llvm::MemoryBufferRef buffer) {
  auto error = [&] {
    return emitError(UnknownLoc::get(context))
           << quote(buffer.getBufferIdentifier()) << " ";
  };
  StringRef bytes = buffer.getBuffer();
  if (bytes.size() > INT_MAX)
    return error() << "exceeds protobuf's limit of 2 GiB; save the model with "
                      "external data";
  // Protobuf refuses messages that nest more than 100 deep.
  if (!proto.ParseFromArray(bytes.data(), int(bytes.size())) ||
      !proto.has_graph())
    return error() << (bytes.starts_with("version https://git-lfs")
                           ? "is a Git LFS pointer; fetch the model itself"
                           : "is not an ONNX model, is cut short, or nests "
                             "graphs more than 31 deep");
  for (const onnx::OperatorSetIdProto &set : proto.opset_import())
    if (set.domain().empty() || set.domain() == "ai.onnx")
      opset = set.version();

  const onnx::GraphProto &graph = proto.graph();
  if (std::string excess = findExcess(graph); !excess.empty())
    return error() << "has " << excess;
  if (SmallVector<std::string> lines = findUnsupported(graph); !lines.empty())
    return error() << "has " << lines.size() << " unsupported "
                   << (lines.size() == 1 ? "node" : "nodes") << ":\n  "
                   << llvm::join(lines, "\n  ");
  if (opset < 1 || opset > newestOpset)
    return error() << "has opset " << opset << ", expected 1 to "
                   << newestOpset;
  if (graph.output().empty())
    return error() << "has no outputs";
  if (!graph.sparse_initializer().empty())
    return error() << "has sparse initialisers, which are not supported";

  llvm::StringSet<> sources = findShapeSources(graph), given;
  for (const onnx::TensorProto &initializer : graph.initializer())
    given.insert(initializer.name());
  for (const onnx::ValueInfoProto &info : graph.input())
    if (given.insert(info.name()).second)
      inputs.push_back(
          {info.name(), sources.contains(info.name()) &&
                            info.type().tensor_type().shape().dim_size() <= 1});
  return success();
}

std::unique_ptr<OnnxModel> OnnxModel::parse(llvm::MemoryBufferRef buffer,
                                            MLIRContext *context) {
  auto model = std::make_unique<Model>(context, buffer.getBufferIdentifier());
  return succeeded(model->read(buffer)) ? std::move(model) : nullptr;
}
