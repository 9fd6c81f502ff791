//===- Node.h - A node, and the rules that convert nodes ------------------===//

#ifndef INGOT_LIB_IMPORT_NODE_H
#define INGOT_LIB_IMPORT_NODE_H

#include "TensorBuilder.h"

namespace onnx {
class AttributeProto;
class NodeProto;
} // namespace onnx

namespace ingot::importer {

class TensorReader;

/// What the nodes of a graph have in common.
struct GraphContext {
  int64_t opset;
  TensorReader &reader;
  /// Ends the error for an input that is not known at compile time.
  std::string constantsHint;
};

/// One node of a graph, with a builder for the ops that replace it. An
/// attribute of the wrong type is an error, and reads as absent.
class Node : public TensorBuilder {
public:
  Node(const TensorBuilder &builder, const onnx::NodeProto &proto,
       const GraphContext &graph, llvm::SmallVector<Tensor, 3> inputs);

  llvm::StringRef getOpType() const;
  int64_t getOpset() const { return graph.opset; }

  llvm::ArrayRef<Tensor> getInputs() const { return inputs; }
  /// Returns an absent tensor for an input that is left out.
  Tensor operator[](size_t index) const {
    return index < inputs.size() ? inputs[index] : Tensor();
  }
  /// Checks that the inputs from `first` to before `end` have one type.
  mlir::LogicalResult requireSameTypes(size_t first = 0, size_t end = SIZE_MAX);
  mlir::LogicalResult requireRank(size_t index, int64_t min, int64_t max);
  /// Checks the rank and every size of an input, unless it is left out.
  mlir::LogicalResult requireShape(size_t index,
                                   llvm::ArrayRef<mlir::AffineExpr> shape);

  size_t getNumOutputs() const { return outputs.size(); }
  bool wantsOutput(size_t index) const;
  void setOutput(size_t index, Tensor tensor);
  llvm::ArrayRef<Tensor> getOutputs() const { return outputs; }

  bool has(llvm::StringRef name) const;
  /// Integers are clamped to the greatest number of elements, either way.
  int64_t getInt(llvm::StringRef name, int64_t fallback);
  float getFloat(llvm::StringRef name, float fallback);
  Integers getInts(llvm::StringRef name, Integers fallback = {});
  llvm::SmallVector<double> getFloats(llvm::StringRef name);
  llvm::SmallVector<llvm::StringRef> getStrings(llvm::StringRef name);
  /// Returns the place of a string among `choices`. The first is the default.
  size_t getChoice(llvm::StringRef name,
                   llvm::ArrayRef<llvm::StringRef> choices);
  mlir::FailureOr<mlir::Type> getElementType(llvm::StringRef name);
  /// Returns an attribute that is a tensor, a number or a list of numbers.
  mlir::FailureOr<Tensor> getTensor(llvm::StringRef name);

  /// These return the elements of an input that must be known at compile time,
  /// or else those of the attribute `name` that older opsets have in its place,
  /// or else none.
  mlir::FailureOr<Shape> getKnownSizes(size_t index, llvm::StringRef name);
  mlir::FailureOr<Integers> getKnownInts(size_t index, llvm::StringRef name);
  mlir::FailureOr<llvm::SmallVector<double>>
  getKnownFloats(size_t index, llvm::StringRef name);

  /// These check axes, and count the negative ones from the end.
  mlir::FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank);
  mlir::FailureOr<Integers> resolveAxes(Integers axes, int64_t rank);

private:
  const onnx::AttributeProto *find(llvm::StringRef name, int type);
  mlir::FailureOr<llvm::SmallVector<Scalar>> getKnown(size_t index,
                                                      llvm::StringRef name);

  const onnx::NodeProto &proto;
  const GraphContext &graph;
  llvm::SmallVector<Tensor, 3> inputs, outputs;
};

/// The first output of a node, or failure.
using Result = mlir::FailureOr<Tensor>;

/// How one op is imported.
struct Rule {
  /// What the first input's elements may be.
  enum Takes { Anything, Floats };
  static constexpr unsigned many = UINT_MAX;

  llvm::StringLiteral opType;
  Result (*convert)(Node &);
  Takes takes;
  /// The first `minInputs` may not be left out, nor any of `many`.
  unsigned minInputs, maxInputs;
  /// Separated by spaces. A node with any other is not supported.
  llvm::StringRef attributes = "";
  /// The inputs from this one on decide shapes.
  unsigned firstKnownInput = many;
};

llvm::ArrayRef<Rule> getElementwiseRules();
llvm::ArrayRef<Rule> getMovementRules();
llvm::ArrayRef<Rule> getRecurrentRules();
llvm::ArrayRef<Rule> getReductionRules();
llvm::ArrayRef<Rule> getResizeRules();
llvm::ArrayRef<Rule> getShapeRules();
llvm::ArrayRef<Rule> getWindowRules();

/// Returns the rule for a node, or null. `If` has one that converts nothing.
const Rule *findRule(const onnx::NodeProto &proto);

/// Computes an arithmetic node whose inputs are known. Returns an absent tensor
/// if the device must do it.
Tensor evaluate(Node &node);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_NODE_H
