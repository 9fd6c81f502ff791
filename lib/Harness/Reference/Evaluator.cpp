//===- Evaluator.cpp - The f64 reference evaluator ------------------------===//

#include "Convolution.h"
#include "Reorder.h"
#include "Scalars.h"
#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Reference.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace ingot::harness {

namespace {
/// An operand of an elementwise op, with its step along each of the result's
/// dimensions.
struct Access {
  const BoundedTensor *tensor;
  Shape strides;
};

class Evaluator {
public:
  llvm::Expected<Evaluation> run(func::FuncOp function,
                                 ArrayRef<HostTensor> inputs);

private:
  using Result = llvm::Expected<BoundedTensor>;
  Result evaluate(Operation *op);
  Result evaluate(ConvOp op);
  Result evaluate(BatchNormOp op);
  /// Applies `function` to the operands of `op`.
  Result map(Operation *op, const ElementFunction &function);
  Result map(Value result, ArrayRef<Access> accesses, Shape shape,
             const ElementFunction &function);
  llvm::Error checkMemory(ArrayRef<int64_t> shape) const;

  DenseMap<Value, BoundedTensor> tensors;
  int64_t liveElements = 0;
  bool hasExactSums = true;
};
} // namespace

/// Returns the memory position of N, C and each spatial dimension.
static SmallVector<unsigned> getLogicalOrder(StringRef layout) {
  SmallVector<unsigned> order;
  for (char letter : StringRef("NCDHW"))
    if (layout.contains(letter))
      order.push_back(layout.find(letter));
  return order;
}

/// Returns, for each dimension of operand `index` of an elementwise op, the
/// result's dimension that it follows, if any.
static SmallVector<std::optional<unsigned>> getFollowedDims(Operation *op,
                                                            unsigned index) {
  auto type = cast<ShapedType>(op->getOperand(index).getType());
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  SmallVector<std::optional<unsigned>> dims(type.getRank());
  if (auto pointwise = dyn_cast<PointwiseOp>(op);
      pointwise && pointwise.getMaps()) {
    AffineMap map =
        cast<AffineMapAttr>((*pointwise.getMaps())[index]).getValue();
    for (auto [dim, expr] : llvm::zip(dims, map.getResults()))
      if (auto followed = dyn_cast<AffineDimExpr>(expr))
        dim = followed.getPosition();
  } else if (auto layout = op->getAttrOfType<StringAttr>("layout");
             layout && type.getRank() == 1) {
    dims[0] = layout.getValue().find('C');
  } else {
    for (auto [position, extent] : llvm::enumerate(type.getShape()))
      if (extent != 1)
        dims[position] = rank - type.getRank() + position;
  }
  return dims;
}

/// Describes how `op` reads `tensor` in the place of operand `index`, and takes
/// the run-time sizes of the result's `shape` from it.
static llvm::Expected<Access> getAccess(Operation *op, unsigned index,
                                        const BoundedTensor &tensor,
                                        Shape &shape) {
  Access access{&tensor, Shape(shape.size())};
  Shape strides = getStrides(tensor.getShape());
  for (auto [dim, extent, stride] :
       llvm::zip(getFollowedDims(op, index), tensor.getShape(), strides)) {
    if (!dim)
      continue;
    if (ShapedType::isStatic(shape[*dim]) && shape[*dim] != extent)
      return badInput("the operands of {0} disagree about a size: {1} and {2}",
                      op->getName(), shape[*dim], extent);
    shape[*dim] = extent;
    access.strides[*dim] = stride;
  }
  return access;
}

static Shape getDeclaredShape(Value value) {
  return Shape(cast<ShapedType>(value.getType()).getShape());
}

llvm::Error Evaluator::checkMemory(ArrayRef<int64_t> shape) const {
  // A convolution keeps a rounded copy of its operands.
  return checkHostMemory(double(sizeof(Bounded)) *
                             (2 * liveElements + getNumElements(shape)),
                         "the reference");
}

Evaluator::Result Evaluator::map(Value result, ArrayRef<Access> accesses,
                                 Shape shape, const ElementFunction &function) {
  if (llvm::Error error = checkMemory(shape))
    return error;
  ElementType type = getElementType(result.getType());
  BoundedTensor output(shape);
  forEachRange(output.size(), [&](int64_t begin, int64_t end) {
    SmallVector<Bounded> operands(accesses.size());
    SmallVector<int64_t> rows(accesses.size());
    // Work along the innermost dimension, where steps are constant.
    for (int64_t index = begin; index < end;) {
      Shape position = getCoordinates(shape, index);
      for (auto [row, access] : llvm::zip(rows, accesses))
        row = std::inner_product(position.begin(), position.end(),
                                 access.strides.begin(), int64_t{0});
      int64_t length = shape.empty() ? 1 : shape.back() - position.back();
      for (int64_t i = 0; i < length && index < end; ++i, ++index) {
        for (size_t j = 0; j < rows.size(); ++j)
          operands[j] =
              (*accesses[j].tensor)[rows[j] +
                                    (i ? i * accesses[j].strides.back() : 0)];
        output.set(index, function(operands.data()).mayRound(type));
      }
    }
  });
  return output;
}

Evaluator::Result Evaluator::map(Operation *op,
                                 const ElementFunction &function) {
  Shape shape = getDeclaredShape(op->getResult(0));
  SmallVector<Access> accesses(op->getNumOperands());
  for (auto [index, operand] : llvm::enumerate(op->getOperands()))
    if (llvm::Error error = getAccess(op, index, tensors.at(operand), shape)
                                .moveInto(accesses[index]))
      return error;
  return map(op->getResult(0), accesses, shape, function);
}

Evaluator::Result Evaluator::evaluate(BatchNormOp op) {
  // The costly factor is worked out once for each parameter.
  const BoundedTensor &variance = tensors.at(op.getVariance());
  const BoundedTensor &scale = tensors.at(op.getScale());
  float epsilon = op.getEpsilon().convertToFloat();
  BoundedTensor factor(scale.getShape());
  for (int64_t i = 0; i < std::min(scale.size(), variance.size()); ++i)
    factor.set(i, getBatchNormFactor(scale[i], variance[i], epsilon));

  Shape shape = getDeclaredShape(op);
  SmallVector<Access> accesses(op->getNumOperands());
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    bool isScale = index == op.getScaleMutable().getOperandNumber();
    if (llvm::Error error =
            getAccess(op, index, isScale ? factor : tensors.at(operand), shape)
                .moveInto(accesses[index]))
      return error;
  }
  return map(op, accesses, shape, [](const Bounded *x) {
    Bounded input = x[0], factor = x[1], bias = x[2], mean = x[3];
    return (input - mean) * factor + bias;
  });
}

Evaluator::Result Evaluator::evaluate(ConvOp op) {
  const BoundedTensor &input = tensors.at(op.getInput());
  const BoundedTensor &filter = tensors.at(op.getFilter());
  StringRef layout = op.getLayout();
  LogicalView inputView(input.getShape(), getLogicalOrder(layout));
  LogicalView filterView(
      filter.getShape(),
      getLogicalOrder(op.getFilterLayout().value_or(layout)));
  SmallVector<unsigned> outputOrder =
      getLogicalOrder(op.getOutputLayout().value_or(layout));

  size_t numSpatial = layout.size() - 2;
  Shape ones(numSpatial, 1), zeros(numSpatial, 0);
  Shape strides(op.getStrides().value_or(ones));
  Shape dilations(op.getDilations().value_or(ones));
  ArrayRef<int64_t> padding = op.getPadding().value_or(zeros);
  Shape before(padding.take_front(numSpatial));
  Shape after(padding.take_back(numSpatial));

  Shape shape(layout.size());
  shape[outputOrder[0]] = inputView.extents[0];
  shape[outputOrder[1]] = filterView.extents[0];
  for (size_t dim = 0; dim < numSpatial; ++dim) {
    int64_t lastStart = before[dim] + inputView.extents[2 + dim] + after[dim] -
                        1 - dilations[dim] * (filterView.extents[2 + dim] - 1);
    if (lastStart < 0)
      return badInput("a convolution's filter is larger than its padded input");
    shape[outputOrder[2 + dim]] = lastStart / strides[dim] + 1;
  }
  if (llvm::Error error = checkMemory(shape))
    return error;

  BoundedTensor output(shape);
  hasExactSums &= convolve(
      {inputView, filterView, LogicalView(shape, outputOrder), strides,
       dilations, before, int64_t(op.getGroups()),
       getElementType(op.getInput().getType()), getElementType(op.getType())},
      input, filter, output);
  return output;
}

static BoundedTensor readConstant(ConstantOp op) {
  HostTensor tensor({getElementType(op.getType()), getDeclaredShape(op)});
  ArrayRef<char> data = cast<DenseElementsAttr>(op.getValue()).getRawData();
  // A splat holds one element.
  for (size_t at = 0; at < tensor.getBytes().size(); at += data.size())
    llvm::copy(data, &tensor.getBytes()[at]);
  return BoundedTensor(tensor);
}

Evaluator::Result Evaluator::evaluate(Operation *op) {
  return TypeSwitch<Operation *, Result>(op)
      .Case<ConvOp, BatchNormOp>([&](auto op) { return evaluate(op); })
      .Case([&](ConstantOp op) -> Result {
        if (llvm::Error error = checkMemory(op.getType().getShape()))
          return error;
        return readConstant(op);
      })
      .Case<BiasOp, AddOp>([&](Operation *op) {
        return map(op, [](const Bounded *x) { return x[0] + x[1]; });
      })
      .Case([&](MultiplyOp op) {
        return map(op, [](const Bounded *x) { return x[0] * x[1]; });
      })
      .Case([&](CastOp op) {
        return map(op, [type = getElementType(op.getType())](const Bounded *x) {
          return x[0].round(type);
        });
      })
      .Case([&](ActivationOp op) { return map(op, getActivationFunction(op)); })
      .Case([&](PointwiseOp op) { return map(op, getBodyFunction(op)); })
      .Default([](Operation *op) {
        return badInput("the reference cannot evaluate {0}; for a program at a "
                        "later stage, pass the original with --reference",
                        op->getName());
      });
}

static bool fits(const TensorSpec &spec, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isElementType(tensor.getElementType()) &&
         getElementType(type) == spec.type &&
         succeeded(verifyCompatibleShape(tensor.getShape(), spec.shape));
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

llvm::Expected<Evaluation> Evaluator::run(func::FuncOp function,
                                          ArrayRef<HostTensor> inputs) {
  Block &body = function.front();
  DenseMap<Value, size_t> usesLeft;
  auto define = [&](Value value, BoundedTensor tensor) {
    liveElements += tensor.size();
    tensors.try_emplace(value, std::move(tensor));
    usesLeft[value] = value.getNumUses();
  };
  for (auto [argument, input] : llvm::zip(body.getArguments(), inputs)) {
    if (llvm::Error error = checkMemory(input.getSpec().shape))
      return error;
    define(argument, BoundedTensor(input));
  }

  for (Operation &op : body.without_terminator()) {
    if (auto reorder = dyn_cast<ReorderOp>(op)) {
      auto results = evaluateReorder(
          reorder, llvm::map_to_vector(op.getOperands(), [&](Value operand) {
            return tensors.at(operand);
          }));
      if (!results)
        return results.takeError();
      for (auto [value, tensor] : llvm::zip(op.getResults(), *results)) {
        if (llvm::Error error = checkMemory(tensor.getShape()))
          return error;
        define(value, tensor.store());
      }
    } else {
      Result result = evaluate(&op);
      if (!result)
        return result.takeError();
      define(op.getResult(0), std::move(*result));
    }
    for (Value operand : op.getOperands())
      if (--usesLeft[operand] == 0) {
        liveElements -= tensors.at(operand).size();
        tensors.erase(operand);
      }
  }

  Evaluation evaluation{{}, hasExactSums};
  for (Value result : body.back().getOperands())
    evaluation.results.push_back(tensors.at(result));
  return evaluation;
}

llvm::Expected<Evaluation> evaluate(func::FuncOp function,
                                    ArrayRef<HostTensor> inputs) {
  return Evaluator().run(function, inputs);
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
