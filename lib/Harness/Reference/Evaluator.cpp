//===- Evaluator.cpp - The f64 reference evaluator ------------------------===//

#include "Contraction.h"
#include "Estimates.h"
#include "Indexing.h"
#include "Ops.h"
#include "Reorder.h"
#include "Scalars.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Reference.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::Expected;

namespace ingot::harness {

/// A tensor that takes no more work than this is always stored.
constexpr double trivialCost = 1 << 20;

namespace {
class Evaluator {
public:
  Evaluator(func::FuncOp function, ArrayRef<int64_t> sizes);

  Expected<Evaluation> run(ArrayRef<HostTensor> inputs);

private:
  Expected<Tensors> evaluate(Operation *op, Tensors operands);
  Expected<Tensors> evaluateContraction(Operation *op, const Tensors &operands);
  llvm::Error define(Value result, const BoundedTensor &unrounded);

  Block &body;
  ArrayRef<int64_t> sizes;
  /// The values of which each element is read once at most, for one element of
  /// one result. They need not be computed where that is not checked.
  DenseSet<Value> sampled;
  DenseMap<Value, BoundedTensor> tensors;
  bool hasExactSums = true;
};
} // namespace

static bool isKnownTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isElementType(tensor.getElementType());
}

Evaluator::Evaluator(func::FuncOp function, ArrayRef<int64_t> sizes)
    : body(function.front()), sizes(sizes) {
  for (Operation &op : llvm::reverse(body))
    for (Value operand : op.getOperands())
      if (operand.hasOneUse() &&
          (isa<func::ReturnOp>(op) ||
           (isElementwise(&op) && sampled.contains(op.getResult(0)) &&
            getDeclaredShape(operand) == getDeclaredShape(op.getResult(0)))))
        sampled.insert(operand);
}

static BoundedTensor readConstant(ConstantOp op) {
  HostTensor tensor({getElementType(op.getType()), getDeclaredShape(op)});
  ArrayRef<char> data = cast<DenseElementsAttr>(op.getValue()).getRawData();
  // A splat holds one element.
  for (size_t at = 0; at < tensor.getBytes().size(); at += data.size())
    llvm::copy(data, &tensor.getBytes()[at]);
  return BoundedTensor(tensor);
}

Expected<Tensors> Evaluator::evaluateContraction(Operation *op,
                                                 const Tensors &operands) {
  Expected<Contraction> contraction = describeContraction(
      op, operands[0].getShape(), operands[1].getShape(), sizes);
  if (!contraction)
    return contraction.takeError();
  Expected<BoundedTensor> sums =
      contract(*contraction, operands[0], operands[1],
               sampled.contains(op->getResult(0)), hasExactSums);
  if (!sums)
    return sums.takeError();
  return Tensors{*sums};
}

static bool isRecurrent(Operation *op) {
  return isa_and_present<RecurrenceOp, RnnDataGradOp, RnnOp, RnnWeightGradOp>(
      op);
}

Expected<Tensors> Evaluator::evaluate(Operation *op, Tensors operands) {
  for (Type type : op->getResultTypes())
    if (!isKnownTensor(type))
      return badInput("the reference handles the tensors of the ingot dialect, "
                      "not {0}",
                      type);
  if (isRecurrent(op)) {
    hasExactSums = false;
    for (auto [value, operand] : llvm::zip(op->getOperands(), operands))
      if (!isRecurrent(value.getDefiningOp()))
        operand = toEstimates(operand);
  }
  if (isElementwise(op))
    return evaluateElementwise(op, operands);
  if (isContraction(op))
    return evaluateContraction(op, operands);
  return TypeSwitch<Operation *, Expected<Tensors>>(op)
      .Case<BatchNormTrainingOp, BatchNormGradOp, BiasGradOp, PreluGradOp,
            PoolOp, PoolGradOp>(
          [&](auto op) { return harness::evaluate(op, operands); })
      .Case<ConcatOp, GatherOp, PadOp, PoolArgmaxOp, ReduceOp, SliceOp,
            SoftmaxOp, TransposeOp>(
          [&](auto op) { return harness::evaluate(op, operands); })
      .Case<BroadcastOp, IotaOp, PointwiseOp, RecurrenceOp, ReshapeOp, ResizeOp,
            RnnDataGradOp, RnnOp, RnnWeightGradOp>(
          [&](auto op) { return harness::evaluate(op, operands, sizes); })
      .Case([&](ReorderOp op) { return evaluateReorder(op, operands); })
      .Case([&](ConstantOp op) -> Expected<Tensors> {
        if (llvm::Error error =
                checkHostMemory(double(op.getType().getNumElements()) *
                                    getByteWidth(getElementType(op.getType())),
                                "the reference"))
          return error;
        return Tensors{readConstant(op)};
      })
      .Default([](Operation *op) {
        return badInput("the reference cannot evaluate {0}; for a program at a "
                        "later stage, pass the original with --reference",
                        op->getName());
      });
}

llvm::Error Evaluator::define(Value result, const BoundedTensor &unrounded) {
  BoundedTensor tensor = unrounded;
  if (!unrounded.getSource())
    tensor = {unrounded.getShape(), unrounded.getCost() + 1,
              [unrounded, type = getElementType(result.getType())](
                  int64_t index) { return unrounded[index].mayRound(type); }};
  if (!sampled.contains(result) ||
      double(tensor.size()) * tensor.getCost() <= trivialCost) {
    // The op that reads it may keep a rounded copy.
    double elements = 2.0 * tensor.size();
    for (const BoundedTensor &live : llvm::make_second_range(tensors))
      elements += live.getSource() ? 0 : live.size();
    if (llvm::Error error =
            checkHostMemory(elements * sizeof(Bounded), "the reference"))
      return error;
    tensor = tensor.store();
  }
  tensors.try_emplace(result, tensor);
  return llvm::Error::success();
}

Expected<Evaluation> Evaluator::run(ArrayRef<HostTensor> inputs) {
  for (auto [argument, input] : llvm::zip(body.getArguments(), inputs))
    tensors.try_emplace(argument, input);
  auto getOperands = [&](Operation &op) {
    return llvm::map_to_vector<1>(
        op.getOperands(), [&](Value operand) { return tensors.at(operand); });
  };

  DenseMap<Value, size_t> numUses;
  for (Operation &op : body.without_terminator()) {
    if (op.use_empty())
      continue;
    Expected<Tensors> results = evaluate(&op, getOperands(op));
    if (!results)
      return results.takeError();
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *results))
      if (!result.use_empty())
        if (llvm::Error error = define(result, tensor))
          return error;
    for (Value operand : op.getOperands())
      if (++numUses[operand] == operand.getNumUses())
        tensors.erase(operand);
  }
  Tensors results = getOperands(body.back());
  return Evaluation{{results.begin(), results.end()}, hasExactSums};
}

Expected<Evaluation> evaluate(func::FuncOp function,
                              ArrayRef<HostTensor> inputs,
                              ArrayRef<int64_t> sizes) {
  return Evaluator(function, sizes).run(inputs);
}

static bool fits(const TensorSpec &spec, Type type) {
  return isKnownTensor(type) && getElementType(type) == spec.type &&
         succeeded(verifyCompatibleShape(cast<ShapedType>(type).getShape(),
                                         spec.shape));
}

llvm::Error checkSignature(func::FuncOp function, ArrayRef<TensorSpec> inputs,
                           ArrayRef<TensorSpec> outputs) {
  auto check = [](StringRef what, ArrayRef<TensorSpec> specs,
                  TypeRange types) -> llvm::Error {
    if (specs.size() != types.size())
      return badInput("the program has {0} {1}s, but its reference has {2}",
                      specs.size(), what, types.size());
    for (auto [index, spec, type] : llvm::enumerate(specs, types))
      if (!fits(spec, type))
        return badInput("{0} {1} is {2} in the program, but {3} in its "
                        "reference",
                        what, index, spec.str(), type);
    return llvm::Error::success();
  };
  if (llvm::Error error =
          check("argument", inputs, function.getArgumentTypes()))
    return error;
  return check("result", outputs, function.getResultTypes());
}

llvm::Expected<func::FuncOp> findReference(ModuleOp module, StringRef name) {
  auto functions = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function.isPublic() && !function.isExternal();
      });
  if (functions.size() > 1)
    llvm::erase_if(functions, [&](func::FuncOp function) {
      return function.getName() != name;
    });
  if (functions.empty())
    return badInput("the reference has no function '{0}'", name);
  if (failed(loadExternalConstants(functions.front())))
    return llvm::make_error<DiagnosedError>();
  return functions.front();
}

} // namespace ingot::harness
