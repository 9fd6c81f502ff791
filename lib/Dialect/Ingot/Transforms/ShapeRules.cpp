//===- ShapeRules.cpp - How each op relates symbolic shapes ---------------===//

#include "ShapeRules.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot;

namespace {

struct RuleBuilder : ShapeRule {
  /// Returns the static sizes of `shape`, with null for each `?`.
  Shape getKnownSizes(ArrayRef<int64_t> shape) {
    return llvm::map_to_vector(shape, [&](int64_t size) {
      return ShapedType::isStatic(size) ? getAffineConstantExpr(size, context)
                                        : AffineExpr();
    });
  }

  void equate(Value tensor, ArrayRef<AffineExpr> shape) {
    for (auto [expected, size] : llvm::zip_equal(shape, getShape(tensor)))
      equalSizes.emplace_back(expected, size);
  }

  /// Lets each `?` of `tensor` that `map` indexes directly be the size of that
  /// dimension of `domain`, unless the latter is static.
  void relate(Shape &domain, Value tensor, AffineMap map) {
    for (auto [size, coordinate] :
         llvm::zip_equal(getShape(tensor), map.getResults())) {
      auto dim = dyn_cast<AffineDimExpr>(coordinate);
      if (!dim || isa<AffineConstantExpr>(size))
        continue;
      AffineExpr &known = domain[dim.getPosition()];
      if (!known)
        known = size;
      else if (!isa<AffineConstantExpr>(known))
        equalSizes.emplace_back(known, size);
    }
  }

  Shape getOutputShape(const ConvGeometry &geometry, Value input,
                       Value filter) {
    return geometry.getOutputShape(
        getShape(input), getStaticShape(filter)[geometry.filter.getBatchDim()]);
  }

  /// Relates `parameters` to the input, and returns their shape.
  template <typename Op> Shape relateParameters(Op op, ValueRange parameters) {
    Shape input = getShape(op.getInput());
    AffineMap map =
        getParameterMap(op.getMode(), Layout(op.getLayout()), op.getScale());
    for (Value parameter : parameters)
      if (!getStaticShape(parameter).empty())
        relate(input, parameter, map);
    return projectShape(map, input);
  }

  void add(PointwiseOp op) {
    Shape shape = getKnownSizes(op.getType().getShape());
    for (auto [input, map] : llvm::zip(op.getInputs(), op.getIndexingMaps()))
      relate(shape, input, map);
    results = {shape};
  }

  void add(ReductionOp op) {
    results.assign(
        op.getNumResults(),
        projectShape(op.getResultMap(), op.getExtents().getResults()));
  }

  void add(ConvOp op) {
    results = {getOutputShape(op.getGeometry(), op.getInput(), op.getFilter())};
  }

  void add(ConvDataGradOp op) {
    ConvGeometry geometry = op.getGeometry();
    if (op.getType().getEncoding())
      return equate(op.getOutputGrad(),
                    getOutputShape(geometry, op, op.getFilter()));
    Shape shape = geometry.getInputShape(getShape(op.getOutputGrad()),
                                         getStaticShape(op.getFilter()), {});
    for (auto [index, window] : llvm::enumerate(geometry.windows)) {
      unsigned dim = geometry.input.getSpatialDim(index);
      if (window.stride > 1)
        shape[dim] = getKnownSizes(op.getType().getShape())[dim];
    }
    results = {shape};
  }

  void add(ConvWeightGradOp op) {
    equate(op.getOutputGrad(),
           getOutputShape(op.getGeometry(), op.getInput(), op));
  }

  void add(ConvTransposeOp op) {
    results = {op.getGeometry().getInputShape(
        getShape(op.getInput()), getStaticShape(op.getFilter()),
        op.getOutputPadding().value_or(ArrayRef<int64_t>()))};
  }

  void add(MatmulOp op) {
    Shape loops = getKnownSizes(op.getType().getShape());
    loops.emplace_back();
    for (auto [operand, map] : llvm::zip(op.getOperands(), op.getOperandMaps()))
      relate(loops, operand, map);
    loops.pop_back();
    results = {loops};
  }

  void add(BiasGradOp op) {
    results = {projectShape(
        getParameterMap(BatchNormMode::Spatial, Layout(op.getLayout()), op),
        getShape(op.getOutputGrad()))};
  }

  void add(PreluGradOp op) {
    Shape input = getShape(op.getInput());
    equate(op.getOutputGrad(), input);
    relate(input, op.getSlope(),
           getBroadcastMap(op.getSlope().getType(), op.getInput().getType()));
    results = {input, getShape(op.getSlope())};
  }

  void add(BatchNormTrainingOp op) {
    results.assign(op.getNumResults(),
                   relateParameters(op, op.getOperands().drop_front()));
    results.front() = getShape(op.getInput());
  }

  void add(BatchNormGradOp op) {
    results.assign(op.getNumResults(),
                   relateParameters(op, op.getOperands().drop_front(2)));
    results.front() = getShape(op.getInput());
    equate(op.getOutputGrad(), results.front());
  }

  void add(PoolOp op) {
    results = {op.getGeometry().getOutputShape(getShape(op.getInput()))};
  }

  void add(PoolGradOp op) {
    results = {getShape(op.getInput())};
    equate(op.getOutputGrad(),
           op.getGeometry().getOutputShape(results.front()));
  }

  void add(ReorderOp op) {
    Shape logical = getKnownSizes(op.getShape());
    relate(logical, op.getSource(), op.getSourceTag().getPhysicalMap(context));
    auto logicalType = op.getSource().getType().clone(op.getShape());
    for (Value parameter : op.getParameters())
      relate(logical, parameter,
             getBroadcastMap(cast<RankedTensorType>(parameter.getType()),
                             logicalType));
    results = {op.getResultTag().getPhysicalShape(logical)};
    if (op.getSum())
      equate(op.getSum(), results.front());
  }

  MLIRContext *context;
  function_ref<Shape(Value)> getShape;
};

} // namespace

ShapeRule ingot::getShapeRule(Operation *op,
                              function_ref<Shape(Value)> getShape) {
  RuleBuilder builder{{}, op->getContext(), getShape};
  TypeSwitch<Operation *>(op)
      .Case<BatchNormGradOp, BatchNormTrainingOp, BiasGradOp, ConvDataGradOp,
            ConvOp, ConvTransposeOp, ConvWeightGradOp, MatmulOp, PointwiseOp,
            PoolGradOp, PoolOp, PreluGradOp, ReductionOp, ReorderOp>(
          [&](auto op) { builder.add(op); });
  return std::move(builder);
}
