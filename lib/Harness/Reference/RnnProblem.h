//===- RnnProblem.h - What the references for RNNs share ------------------===//

#ifndef INGOT_LIB_HARNESS_REFERENCE_RNNPROBLEM_H
#define INGOT_LIB_HARNESS_REFERENCE_RNNPROBLEM_H

#include "Estimates.h"
#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "Sequences.h"

namespace ingot::harness {

/// The clauses, the sizes and the operands of one of the RNN ops.
class RnnProblem {
public:
  /// `perLayer` has a tensor for each layer, which ends with the units.
  template <typename Op>
  RnnProblem(Op op, const Tensors &operands, mlir::ValueRange perLayer);

  /// Reads the lengths or the offsets, and checks the run-time sizes. `states`
  /// is a result like hy, if the op has one.
  llvm::Error readSequences(mlir::Value states, ArrayRef<int64_t> sizes);

protected:
  /// Returns the elements of an operand, or null for a null value.
  const BoundedTensor *find(mlir::Value operand) const;
  const BoundedTensor &get(mlir::Value operand) const { return *find(operand); }

  /// Returns zeros, with `row` in each row.
  BoundedTensor makeRows(ArrayRef<int64_t> row) const;
  /// Returns each of `given`, or zeros for an absent one: hx and cx, or their
  /// like.
  Tensors copyStates(mlir::ValueRange given) const;

  /// Returns a layer's matrix for direction `d`, or some gates of it.
  Factors readWeights(mlir::Value weights, int64_t d, int64_t firstGate,
                      int64_t numGates, bool transposes) const;

  /// The samples that are active at a step, and their rows.
  struct Step {
    std::vector<int64_t> samples, rows;
    int64_t size() const { return std::ssize(rows); }
  };
  /// Returns the steps in the order in which direction `d` runs forwards.
  std::vector<Step> getSteps(int64_t d) const;
  bool isPadding(int64_t row) const;
  /// Calls `body` on all cores, for each sample of a step and each unit.
  void forEachUnit(const Step &step,
                   llvm::function_ref<void(int64_t i, int64_t j)> body) const;

  /// Applies the dropout at the input of an upper layer to one element.
  Bounded drop(Bounded x, int64_t layer, int64_t row, int64_t column) const;
  /// The same for an output of the layer below, which was stored first.
  Bounded dropStored(Bounded x, int64_t layer, int64_t row,
                     int64_t column) const {
    return dropout == 0 ? x : drop(afterStoring(x, type), layer, row, column);
  }

  int64_t getGate(char letter) const {
    return std::ranges::find(gates, letter) - gates.begin();
  }
  /// Returns where `gate_grads` has the gradient of a gate's recurrent sum.
  int64_t getRecurrentGrad(int64_t gate) const {
    return resetsAfter && gates[gate] == 'n' ? numGates : gate;
  }

  mlir::Operation *op;
  const Tensors &operands;
  RnnCell cell;
  StringRef gates;
  /// The type of the products' operands.
  ElementType type;
  bool skipsInput, resetsBefore, resetsAfter;
  int64_t layers, directions, units, numGates, numStates, numRows;

private:
  Shape rows;
  const BoundedTensor *lengths, *offsets, *seed;
  bool isReversed, isBatchMajor;
  float dropout;
  Sequences sequences = {};
};

template <typename Op>
RnnProblem::RnnProblem(Op op, const Tensors &operands,
                       mlir::ValueRange perLayer)
    : op(op), operands(operands), cell(op.getCell()),
      gates(op.getGates().value_or(cell == RnnCell::Lstm  ? "ifgo"
                                   : cell == RnnCell::Gru ? "rzn"
                                                          : "h")),
      type(getElementType(perLayer.front().getType())),
      skipsInput(op.getSkipInput()), resetsBefore(op.getResetBefore()),
      resetsAfter(cell == RnnCell::Gru && !resetsBefore),
      layers(std::ssize(perLayer)),
      directions(op.getDirection() == RnnDirection::Bidirectional ? 2 : 1),
      units(getDeclaredShape(perLayer.front()).back()),
      numGates(std::ssize(gates)), numStates(cell == RnnCell::Lstm ? 2 : 1),
      rows(ArrayRef(operands.front().getShape()).drop_back()),
      lengths(find(op.getLengths())), offsets(find(op.getOffsets())),
      seed(find(op.getSeed())),
      isReversed(op.getDirection() == RnnDirection::Reverse),
      isBatchMajor(op.getBatchMajor()),
      dropout(seed ? op.getDropoutAttr().getValue().convertToFloat() : 0) {
  numRows = getNumElements(rows);
}

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_REFERENCE_RNNPROBLEM_H
