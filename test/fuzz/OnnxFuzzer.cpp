//===- OnnxFuzzer.cpp - Imports ONNX models -------------------------------===//

#include "Fuzzer.h"
#include "ingot/Import/Onnx.h"
#include "mlir/IR/Diagnostics.h"
#include "onnx.pb.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace ingot;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed);
// NOLINTEND(readability-identifier-naming)

namespace {
/// Changes a model as a message. Most changes to its bytes only break the
/// encoding, and none can make a number longer.
class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  size_t below(size_t end) { return random() % end; }
  void mutate(onnx::ModelProto &model);

private:
  /// Returns one of the messages or strings in a list, adding one if need be.
  template <typename List> auto &pick(List *list) {
    return list->empty() ? *list->Add() : (*list)[below(list->size())];
  }
  template <typename List, typename Item> void mutate(List *list, Item item) {
    if (list->empty() || below(6) == 0)
      list->Add(item);
    else if (below(6) == 0)
      list->RemoveLast();
    else
      list->Set(below(list->size()), item);
  }

  int64_t getInteger();
  float getFloat();
  void mutate(onnx::TensorProto &tensor);
  void mutate(onnx::TypeProto::Tensor &type);
  void mutate(onnx::AttributeProto &attribute);
  void mutate(onnx::NodeProto &node, onnx::GraphProto &graph);

  std::mt19937 random;
};
} // namespace

int64_t Mutator::getInteger() {
  if (below(2))
    return int64_t(below(12)) - 3;
  constexpr int powers[] = {4, 10, 14, 16, 24, 31, 32, 40, 47, 48, 62, 63};
  uint64_t near = (uint64_t(1) << powers[below(std::size(powers))]) - below(2);
  return int64_t(below(4) ? near : -near);
}

float Mutator::getFloat() {
  constexpr float special[] = {NAN, INFINITY, -INFINITY, 1e38f, 1e-38f, 0.3f};
  return below(2) ? special[below(std::size(special))] : float(getInteger());
}

void Mutator::mutate(onnx::TensorProto &tensor) {
  if (below(12) == 0)
    return mutate(tensor.mutable_dims(), getInteger());
  if (tensor.data_type() == onnx::TensorProto::INT64)
    mutate(tensor.mutable_int64_data(), getInteger());
  else if (tensor.data_type() == onnx::TensorProto::FLOAT)
    mutate(tensor.mutable_float_data(), getFloat());
  else
    mutate(tensor.mutable_int32_data(), int32_t(getInteger()));
  if (tensor.dims_size() == 1)
    tensor.set_dims(0, tensor.int64_data_size() + tensor.float_data_size() +
                           tensor.int32_data_size());
}

void Mutator::mutate(onnx::TypeProto::Tensor &type) {
  auto *dims = type.mutable_shape()->mutable_dim();
  switch (below(8)) {
  case 0:
    return type.set_elem_type(below(27));
  case 1:
    return dims->Add()->set_dim_value(getInteger());
  case 2:
    return dims->empty() ? void() : dims->RemoveLast();
  case 3:
  case 4:
    return pick(dims).set_dim_param(below(2) ? "n" : "m");
  default:
    return pick(dims).set_dim_value(getInteger());
  }
}

void Mutator::mutate(onnx::AttributeProto &attribute) {
  switch (attribute.type()) {
  case onnx::AttributeProto::INTS:
    return mutate(attribute.mutable_ints(), getInteger());
  case onnx::AttributeProto::FLOAT:
    return attribute.set_f(getFloat());
  case onnx::AttributeProto::FLOATS:
    return mutate(attribute.mutable_floats(), getFloat());
  case onnx::AttributeProto::TENSOR:
    return mutate(*attribute.mutable_t());
  default:
    return attribute.set_i(getInteger());
  }
}

void Mutator::mutate(onnx::NodeProto &node, onnx::GraphProto &graph) {
  std::string names[] = {pick(pick(graph.mutable_node()).mutable_output()),
                         pick(pick(graph.mutable_node()).mutable_input()), ""};
  const std::string &name = names[below(std::size(names))];
  if (!node.attribute().empty() && below(3))
    mutate(pick(node.mutable_attribute()));
  else if (below(5) == 0)
    node.set_op_type(std::string(pick(graph.mutable_node()).op_type()));
  else if (below(5) == 0)
    node.add_input(name);
  else
    pick(node.mutable_input()) = name;
}

void Mutator::mutate(onnx::ModelProto &model) {
  onnx::GraphProto &graph = *model.mutable_graph();
  if (below(20) == 0)
    pick(model.mutable_opset_import()).set_version(below(30));
  else if (below(3) == 0 && !graph.initializer().empty())
    mutate(pick(graph.mutable_initializer()));
  else if (below(2) == 0)
    mutate(*pick(graph.mutable_input()).mutable_type()->mutable_tensor_type());
  else
    mutate(pick(graph.mutable_node()), graph);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  Mutator mutator(seed);
  onnx::ModelProto model;
  if (mutator.below(5) == 0 || !model.ParseFromArray(data, int(size)))
    return LLVMFuzzerMutate(data, size, maxSize);
  mutator.mutate(model);
  return model.SerializeToArray(data, int(maxSize)) ? model.ByteSizeLong()
                                                    : size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context is slow to make, but never frees a type or an attribute.
  static std::unique_ptr<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 1024 == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  bool isDiagnosed = false;
  ScopedDiagnosticHandler note(context.get(),
                               [&](Diagnostic &) { isDiagnosed = true; });

  StringRef bytes(reinterpret_cast<const char *>(data), size);
  llvm::consumeError(parseOnnxTensor(bytes, context.get()).takeError());
  std::unique_ptr<OnnxModel> model =
      OnnxModel::parse({bytes, "model.onnx"}, context.get());
  bool isImported = model && model->import({.precision = Precision(size % 3)});
  fuzz::require(isImported || isDiagnosed, "a model is refused silently");
  return 0;
}
