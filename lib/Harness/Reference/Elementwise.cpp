//===- Elementwise.cpp - The reference for elementwise ops ----------------===//

#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::Expected;

namespace ingot::harness {

bool isElementwise(Operation *op) {
  if (auto pointwise = dyn_cast<PointwiseOp>(op))
    return !pointwise.getMaps();
  return isa<ActivationOp, ActivationGradOp, AddOp, BatchNormOp,
             BatchNormApplyOp, BiasOp, CastOp, DequantizeOp, MultiplyOp,
             PreluOp, QuantizeOp>(op);
}

/// Returns, for each dimension of operand `index` of an elementwise op, the
/// result's dimension that it follows, if any.
static SmallVector<std::optional<unsigned>> getFollowedDims(Operation *op,
                                                            unsigned index) {
  auto type = cast<ShapedType>(op->getOperand(index).getType());
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  SmallVector<std::optional<unsigned>> dims(type.getRank());
  if (auto layout = op->getAttrOfType<StringAttr>("layout");
      layout && type.getRank() == 1) {
    dims[0] = layout.getValue().find('C');
  } else {
    for (auto [position, extent] : llvm::enumerate(type.getShape()))
      if (extent != 1)
        dims[position] = rank - type.getRank() + position;
  }
  return dims;
}

/// Returns the steps of operand `index` along the result's dimensions, and
/// takes the run-time sizes of the result's `shape` from it.
static Expected<Shape> getSteps(Operation *op, unsigned index,
                                const Shape &operand, Shape &shape) {
  Shape steps(shape.size()), strides = getStrides(operand);
  for (auto [dim, extent, stride] :
       llvm::zip(getFollowedDims(op, index), operand, strides)) {
    if (!dim)
      continue;
    if (ShapedType::isDynamic(shape[*dim]))
      shape[*dim] = extent;
    if (llvm::Error error = checkAgreement(op, shape[*dim], extent))
      return error;
    steps[*dim] = stride;
  }
  return steps;
}

/// Computes `real` in f32, or `integer` in i32 if no operand is a float.
static ElementFunction getArithmetic(Operation *op, ElementFunction real,
                                     ElementFunction integer) {
  auto hasIntegers = [](Type type) {
    return getElementTypeOrSelf(type).isInteger();
  };
  if (llvm::all_of(op->getOperandTypes(), hasIntegers)) {
    if (hasIntegers(op->getResult(0).getType()))
      return integer;
    return [integer](const Bounded *x) { return toFloat(integer(x)); };
  }
  auto isWide = [](Type type) {
    return isInteger(getElementType(type)) &&
           getByteWidth(getElementType(type)) >= 4;
  };
  if (llvm::none_of(op->getOperandTypes(), isWide) &&
      llvm::none_of(op->getResultTypes(), isWide))
    return real;
  return [real, count = op->getNumOperands(),
          saturates = isWide(op->getResult(0).getType())](const Bounded *x) {
    Bounded operands[2];
    for (unsigned i = 0; i < count; ++i)
      operands[i] = x[i].round(ElementType::F32);
    Bounded result = real(operands);
    return saturates ? maximum(minimum(result, Bounded::exact(2147483520)),
                               Bounded::exact(INT32_MIN))
                     : result;
  };
}

/// A batchnorm's second operand is its factor here.
static ElementFunction getFunction(Operation *op) {
  return TypeSwitch<Operation *, ElementFunction>(op)
      .Case<BatchNormOp, BatchNormApplyOp>([](Operation *) {
        return [](const Bounded *x) {
          Bounded input = x[0], factor = x[1], bias = x[2], mean = x[3];
          return (input - mean) * factor + bias;
        };
      })
      .Case<BiasOp, AddOp>([](Operation *op) {
        return getArithmetic(
            op, [](const Bounded *x) { return x[0] + x[1]; },
            [](const Bounded *x) { return addIntegers(x[0], x[1]); });
      })
      .Case([](MultiplyOp op) {
        return getArithmetic(
            op, [](const Bounded *x) { return x[0] * x[1]; },
            [](const Bounded *x) { return multiplyIntegers(x[0], x[1]); });
      })
      .Case([](CastOp op) {
        ElementType type = getElementType(op.getType());
        auto round = [type](const Bounded *x) { return x[0].round(type); };
        return getArithmetic(op, round, [=](const Bounded *x) {
          return isInteger(type) ? x[0].round(type) : toFloat(x[0]).round(type);
        });
      })
      .Case([](QuantizeOp op) {
        return [type = getElementType(op.getType()),
                hasZero = bool(op.getZeroPoint())](const Bounded *x) {
          Bounded steps = (x[0] / x[1]).round(ElementType::F32);
          if (isInteger(type))
            steps = applyMonotonic(std::nearbyint, steps);
          if (hasZero)
            steps = steps + x[2].round(ElementType::F32);
          return minimum(maximum(steps, Bounded::exact(getLowest(type))),
                         Bounded::exact(getHighest(type)));
        };
      })
      .Case([](DequantizeOp op) {
        return [hasZero = bool(op.getZeroPoint())](const Bounded *x) {
          Bounded steps = x[0].round(ElementType::F32);
          return (hasZero ? steps - x[2].round(ElementType::F32) : steps) *
                 x[1];
        };
      })
      .Case([](PreluOp) {
        return [](const Bounded *x) {
          return select(isGreater(x[0], Bounded::exact(0)), x[0], x[1] * x[0]);
        };
      })
      .Case<ActivationOp, ActivationGradOp>(
          [](auto op) { return getActivationFunction(op); })
      .Case([](PointwiseOp op) { return getBodyFunction(op); })
      .DefaultUnreachable("not an elementwise op");
}

/// Works out a batchnorm's costly factor once for each parameter.
static BoundedTensor getFactor(Operation *op, const BoundedTensor &scale,
                               const BoundedTensor &spread) {
  auto norm = dyn_cast<BatchNormOp>(op);
  float epsilon = norm ? norm.getEpsilon().convertToFloat() : 0;
  return BoundedTensor(scale.getShape(), 1,
                       [&](int64_t i) {
                         return norm ? getBatchNormFactor(scale[i], spread[i],
                                                          epsilon)
                                     : scale[i] * spread[i];
                       })
      .store();
}

Expected<Tensors> evaluateElementwise(Operation *op, Tensors operands) {
  Shape shape = getDeclaredShape(op->getResult(0));
  SmallVector<Shape> steps(operands.size());
  int64_t cost = 1;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (llvm::Error error = getSteps(op, index, operand.getShape(), shape)
                                .moveInto(steps[index]))
      return error;
    cost += operand.getCost();
  }
  if (isa<BatchNormOp, BatchNormApplyOp>(op)) {
    operands[1] = getFactor(op, operands[1], operands[4]);
    operands.pop_back();
  }

  auto broadcasts = llvm::map_to_vector(
      steps, [&](const Shape &strides) { return Broadcast(shape, strides); });
  auto formula = [operands, broadcasts,
                  function = getFunction(op)](int64_t index) {
    SmallVector<Bounded, 4> elements;
    for (auto [operand, find] : llvm::zip(operands, broadcasts))
      elements.push_back(operand[find(index)]);
    return function(elements.data());
  };
  return Tensors{{shape, cost, formula}};
}

} // namespace ingot::harness
