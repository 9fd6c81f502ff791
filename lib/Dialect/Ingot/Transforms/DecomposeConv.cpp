//===- DecomposeConv.cpp - Convolutions and matmul as contractions --------===//

#include "Decomposition.h"

#include <numeric>

using namespace mlir;
using namespace ingot;

/// Creates the contraction of the two operands of `op`, in the result's type.
template <typename Op>
static Value
createContraction(ImplicitLocOpBuilder &b, Op op, const LoopBuilder &loops,
                  Value lhs, ArrayRef<AffineExpr> lhsAt, Value rhs,
                  ArrayRef<AffineExpr> rhsAt, ArrayRef<AffineExpr> resultAt) {
  Type sumType =
      withElementType(op.getType(), getWideType(op.getType().getElementType()));
  Value sums = ContractionOp::create(
      b, sumType, lhs, rhs, loops.getExtents(), loops.getMap(lhsAt),
      loops.getMap(rhsAt), loops.getMap(resultAt), op.getScheduleAttr());
  return createConversion(b, op.getType(), sums);
}

namespace {

/// The loops of a convolution or of one of its gradients, and the coordinates
/// that they give in the input, the filter and the output of the forward op.
struct ConvNest : ConvGeometry {
  ConvNest(Operation *op, const ConvGeometry &geometry, Value filterTensor)
      : ConvGeometry(geometry), loops(op),
        filterShape(getStaticShape(filterTensor)),
        group(getAffineConstantExpr(0, op->getContext())),
        inputAt(input.getRank()), filterAt(input.getRank()),
        outputAt(input.getRank()) {}

  void addGroupLoop() {
    if (groups > 1)
      group = loops.add(groups);
  }

  // The loops over channels stay within a group, whose loop comes first.
  void addInputChannelLoop() {
    int64_t size = filterShape[filter.getChannelDim()];
    AffineExpr channel = loops.add(size);
    filterAt[filter.getChannelDim()] = channel;
    inputAt[input.getChannelDim()] = group * size + channel;
  }

  void addOutputChannelLoop() {
    int64_t size = filterShape[filter.getBatchDim()] / groups;
    filterAt[filter.getBatchDim()] = outputAt[output.getChannelDim()] =
        group * size + loops.add(size);
  }

  void addBatchLoop(AffineExpr size) {
    inputAt[input.getBatchDim()] = outputAt[output.getBatchDim()] =
        loops.add(size);
  }

  /// Adds the loops over the input's channels and the taps, in its memory
  /// order.
  void addPatchLoops() {
    for (char letter : input.getLetters()) {
      size_t dim = filter.getLetters().find(letter);
      if (letter == 'C')
        addInputChannelLoop();
      else if (letter != 'N')
        filterAt[dim] = loops.add(filterShape[dim]);
    }
  }

  /// Adds the loop over a dimension of the output other than its channels.
  void addPositionLoop(unsigned dim, AffineExpr size) {
    if (dim == output.getBatchDim())
      addBatchLoop(size);
    else
      outputAt[dim] = loops.add(size);
  }

  /// Derives the input's position from the output's and the tap.
  void slideWindows() {
    for (auto [index, window] : llvm::enumerate(windows))
      inputAt[input.getSpatialDim(index)] =
          window.locate(outputAt[output.getSpatialDim(index)],
                        filterAt[filter.getSpatialDim(index)]);
  }

  LoopBuilder loops;
  ArrayRef<int64_t> filterShape;
  AffineExpr group;
  Shape inputAt, filterAt, outputAt;
};

/// The taps that reach the input positions `stride * u + phase`, for every `u`.
///
/// Tap `t` of output `o` reaches them if `t * dilation` is `phase + padding`
/// modulo the stride. Such taps are evenly spaced, and there are none unless
/// `gcd(stride, dilation)` divides `phase + padding`.
struct Phase {
  Phase(const Window &window, AffineExpr index);

  AffineExpr index;
  /// 1 if taps can reach the phase and otherwise 0, or null if they always can.
  AffineExpr isReached;
  /// Step `j` is tap `firstTap + j * tapStep` of `u + firstShift - j *
  /// shiftStep`.
  AffineExpr numSteps, firstTap, firstShift;
  int64_t tapStep, shiftStep;
};

} // namespace

Phase::Phase(const Window &window, AffineExpr index) : index(index) {
  int64_t divisor = std::gcd(window.stride, window.dilation);
  tapStep = window.stride / divisor;
  shiftStep = window.dilation / divisor;
  int64_t inverse = 1;
  while ((inverse * shiftStep - 1) % tapStep != 0)
    ++inverse;

  AffineExpr padded = index + window.padBefore;
  firstTap = padded.floorDiv(divisor) * inverse % tapStep;
  numSteps = (window.size + tapStep - 1 - firstTap).floorDiv(tapStep);
  // Without dilation the first tap is the remainder, which the division drops.
  firstShift =
      (window.dilation == 1 ? padded : padded - firstTap * window.dilation)
          .floorDiv(window.stride);
  if (divisor > 1) {
    isReached = (divisor - padded % divisor).floorDiv(divisor);
    // This adds 0 wherever it is used, but shows that the filter depends on the
    // phase, so that each phase is a matrix product of its own.
    firstTap = firstTap + padded % divisor;
  }
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ConvOp op) {
  ConvNest nest(op, op.getGeometry(), op.getFilter());
  for (auto [dim, size] : llvm::enumerate(getShapeOf(op))) {
    if (dim != nest.output.getChannelDim()) {
      nest.addPositionLoop(dim, size);
      continue;
    }
    nest.addGroupLoop();
    nest.addOutputChannelLoop();
  }
  nest.addPatchLoops();
  nest.slideWindows();
  return createContraction(b, op, nest.loops, op.getInput(), nest.inputAt,
                           op.getFilter(), nest.filterAt, nest.outputAt);
}

/// The columns follow the input's memory order rather than the filter's, since
/// far more is read than written.
Value ingot::decompose(ImplicitLocOpBuilder &b, ConvWeightGradOp op) {
  ConvNest nest(op, op.getGeometry(), op);
  nest.addGroupLoop();
  nest.addOutputChannelLoop();
  nest.addPatchLoops();
  for (auto [dim, size] : llvm::enumerate(getShapeOf(op.getOutputGrad())))
    if (dim != nest.output.getChannelDim())
      nest.addPositionLoop(dim, size);
  nest.slideWindows();
  return createContraction(b, op, nest.loops, op.getOutputGrad(), nest.outputAt,
                           op.getInput(), nest.inputAt, nest.filterAt);
}

/// Creates what takes the forward convolution's `output` back to its input.
/// Each phase of a stride sums only its own taps, so no zero is multiplied.
template <typename Op>
static Value createDataGradient(ImplicitLocOpBuilder &b, Op op, Value output) {
  ConvNest nest(op, op.getGeometry(), op.getFilter());
  SmallVector<Phase, 3> phases;
  for (const Window &window : nest.windows)
    phases.emplace_back(window, window.stride > 1
                                    ? nest.loops.add(window.stride)
                                    : b.getAffineConstantExpr(0));

  Shape cells(phases.size());
  for (auto [dim, size] : llvm::enumerate(getShapeOf(op))) {
    if (dim == nest.input.getBatchDim()) {
      nest.addBatchLoop(size);
    } else if (dim == nest.input.getChannelDim()) {
      nest.addGroupLoop();
      nest.addInputChannelLoop();
    } else {
      unsigned index = nest.input.getSpatialIndex(dim);
      int64_t stride = nest.windows[index].stride;
      cells[index] = nest.loops.add((size + (stride - 1)).floorDiv(stride));
      nest.inputAt[dim] = cells[index] * stride + phases[index].index;
    }
  }

  for (const Phase &phase : phases)
    if (phase.isReached)
      nest.loops.add(phase.isReached);
  for (unsigned dim : llvm::seq(nest.output.getRank())) {
    if (dim == nest.output.getChannelDim()) {
      nest.addOutputChannelLoop();
    } else if (dim != nest.output.getBatchDim()) {
      unsigned index = nest.output.getSpatialIndex(dim);
      const Phase &phase = phases[index];
      AffineExpr step = nest.loops.add(phase.numSteps);
      nest.filterAt[nest.filter.getSpatialDim(index)] =
          phase.firstTap + step * phase.tapStep;
      nest.outputAt[dim] =
          cells[index] + phase.firstShift - step * phase.shiftStep;
    }
  }
  return createContraction(b, op, nest.loops, output, nest.outputAt,
                           op.getFilter(), nest.filterAt, nest.inputAt);
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ConvDataGradOp op) {
  return createDataGradient(b, op, op.getOutputGrad());
}

Value ingot::decompose(ImplicitLocOpBuilder &b, ConvTransposeOp op) {
  return createDataGradient(b, op, op.getInput());
}

Value ingot::decompose(ImplicitLocOpBuilder &b, MatmulOp op) {
  LoopBuilder loops(op);
  Shape resultAt = loops.addAll(getShapeOf(op));
  loops.add(getShapeOf(op.getLhs()).end()[op.getTransposeLhs() ? -2 : -1]);
  auto [lhsMap, rhsMap] = op.getOperandMaps();
  return createContraction(b, op, loops, op.getLhs(), lhsMap.getResults(),
                           op.getRhs(), rhsMap.getResults(), resultAt);
}
