//===- ShapeRules.cpp - How each op relates symbolic shapes ---------------===//

#include "ShapeRules.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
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
    if (op.getMaps() && op.getType().getEncoding())
      return;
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

  void add(RecurrenceOp op) {
    if (op.getLengths())
      equate(op.getLengths(), op.getExtent(RecurrenceOp::Sample));
    offsets = op.getOffsets();
    if (offsets)
      equate(offsets, op.getExtent(RecurrenceOp::Step) + 1);
  }

  /// Relates the tensors of an RNN op that have the rows of its first operand,
  /// and those that have its samples.
  template <typename Op>
  void relateRnn(Op op, ArrayRef<ValueRange> sequences,
                 ArrayRef<ValueRange> states) {
    Shape rows = getShape(op->getOperand(0));
    rows.pop_back();
    offsets = op.getOffsets();
    AffineExpr samples = offsets ? nullptr : rows[!op.getBatchMajor()];
    if (op.getLengths())
      equate(op.getLengths(), samples);
    results.resize(op->getNumResults());
    auto require = [&](Value tensor, const Shape &shape) {
      if (tensor.getDefiningOp() == op)
        results[cast<OpResult>(tensor).getResultNumber()] = shape;
      else
        equate(tensor, shape);
    };
    for (ValueRange tensors : sequences)
      for (Value tensor : tensors) {
        Shape shape = getKnownSizes(getStaticShape(tensor));
        llvm::copy(rows, shape.begin());
        require(tensor, shape);
      }
    for (ValueRange tensors : states)
      for (Value tensor : llvm::make_filter_range(tensors, std::identity())) {
        if (Shape known = getShape(tensor); !samples && !known.empty())
          samples = known[1];
        Shape shape = getKnownSizes(getStaticShape(tensor));
        shape[1] = samples;
        require(tensor, shape);
      }
  }

  void add(RnnOp op) {
    relateRnn(op, {op.getOutput(), op.getReserve()},
              {ValueRange{op.getHx(), op.getCx()}, op.getFinalStates()});
  }

  void add(RnnDataGradOp op) {
    relateRnn(op, {op.getReserve(), op.getInputGrad(), op.getGateGrads()},
              {ValueRange{op.getDhy(), op.getDcy()}, op.getStateGrads()});
  }

  void add(RnnWeightGradOp op) {
    relateRnn(op, {op.getReserve(), op.getGateGrads()}, {});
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

  template <typename Op>
    requires llvm::is_one_of<Op, PoolOp, PoolArgmaxOp>::value
  void add(Op op) {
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

  void add(ReshapeOp op) {
    Shape sizes = getShape(op.getInput());
    if (op.getType().hasStaticShape())
      return;
    counts = {computeProduct(context, sizes)};
    if (op.getType().getEncoding())
      return counts.push_back(computeProduct(context, getShape(op)));
    Shape shape = getKnownSizes(op.getType().getShape());
    auto *last = llvm::find(llvm::reverse(shape), nullptr).base();
    AffineExpr divisor = getAffineConstantExpr(1, context);
    for (AffineExpr &size : shape) {
      auto *next = llvm::find_if_not(sizes, llvm::IsaPred<AffineConstantExpr>);
      if (size)
        divisor = divisor * size;
      else if (next == sizes.end())
        return;
      else if (&size + 1 != last)
        size = std::exchange(*next, getAffineConstantExpr(1, context));
    }
    last[-1] = computeProduct(context, sizes).floorDiv(divisor);
    counts.push_back(computeProduct(context, shape));
    results = {shape};
  }

  void add(BroadcastOp op) {
    Shape shape = getKnownSizes(op.getType().getShape());
    relate(shape, op.getInput(),
           getBroadcastMap(op.getInput().getType(), op.getType()));
    results = {shape};
  }

  void add(TransposeOp op) {
    results = {applyPermutation(getShape(op.getInput()), op.getOrder())};
  }

  void add(SliceOp op) {
    Shape &shape = results.emplace_back(getShape(op.getInput()));
    shape[op.getDim()] = op.getRange(shape[op.getDim()]).second;
  }

  void add(ConcatOp op) {
    Shape &shape = results.emplace_back(getShape(op.getInputs().front()));
    for (Value input : op.getInputs().drop_front()) {
      AffineExpr before = shape[op.getDim()];
      shape[op.getDim()] = getShape(input)[op.getDim()];
      equate(input, shape);
      shape[op.getDim()] = simplifySize(before + shape[op.getDim()]);
    }
  }

  void add(PadOp op) {
    Shape &shape = results.emplace_back(getShape(op.getInput()));
    for (auto [size, before, after] :
         llvm::zip(shape, op.getBefore(), op.getAfter()))
      size = size + (before + after);
  }

  void add(GatherOp op) {
    Shape &shape = results.emplace_back(getShape(op.getInput()));
    Shape indices = getShape(op.getIndices());
    shape.insert(shape.erase(&shape[op.getDim()]), indices.begin(),
                 indices.end());
  }

  void add(ResizeOp op) {
    Shape shape = getShape(op.getInput());
    if (std::optional<ArrayRef<float>> scales = op.getScales()) {
      for (auto [size, scale] : llvm::zip(shape, *scales))
        size = ResizeOp::getScaledSize(size, scale);
      results = {shape};
    } else if (!op.getType().getEncoding()) {
      Shape &known =
          results.emplace_back(getKnownSizes(op.getType().getShape()));
      relate(known, op.getInput(),
             AffineMap::getMultiDimIdentityMap(shape.size(), context));
    }
  }

  void add(ReduceOp op) {
    results = {projectShape(op.getResultMap(), getShape(op.getInput()))};
  }

  void add(SoftmaxOp op) { results = {getShape(op.getInput())}; }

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
            PoolGradOp, PoolOp, PreluGradOp, RecurrenceOp, ReductionOp,
            ReorderOp>([&](auto op) { builder.add(op); })
      .Case<RnnDataGradOp, RnnOp, RnnWeightGradOp>(
          [&](auto op) { builder.add(op); })
      .Case<BroadcastOp, ConcatOp, GatherOp, PadOp, PoolArgmaxOp, ReduceOp,
            ReshapeOp, ResizeOp, SliceOp, SoftmaxOp, TransposeOp>(
          [&](auto op) { builder.add(op); });
  return std::move(builder);
}
