//===- RnnLayers.h - What the RNN ops' decompositions share ---------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNLAYERS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNLAYERS_H

#include "RecurrenceBuilder.h"
#include "ingot/Dialect/Ingot/IR/Rnn.h"

namespace ingot {

/// What a layer takes or gives at every step, or the gradient of that. Between
/// layers it is one of the `S` values of a tensor rows x D x S x H, so that the
/// next layer can read it in the reserve.
struct Signal {
  mlir::Value tensor;
  /// Is absent from the op's own x and y, which have one dimension of columns.
  std::optional<int64_t> place;
};

/// The loops over a signal's columns.
struct Columns {
  /// The signal's coordinates after the rows, and the column that they make.
  Shape at;
  mlir::AffineExpr column;
};

Shape concatenate(llvm::ArrayRef<mlir::AffineExpr> head,
                  llvm::ArrayRef<mlir::AffineExpr> tail);

/// The rows and the clauses of one of the RNN ops.
class RnnLayers : public RnnGeometry {
public:
  /// `sequence` is x or dy.
  template <typename Op>
  RnnLayers(mlir::ImplicitLocOpBuilder &b, Op op, mlir::Value sequence)
      : RnnGeometry(RnnGeometry::of(op)), b(b), op(op),
        rows(getShapeOf(sequence)), lengths(op.getLengths()),
        offsets(op.getOffsets()), seed(op.getSeed()),
        isReversed(op.getDirection() == RnnDirection::Reverse) {
    rows.pop_back();
    if (seed)
      dropout = op.getDropoutAttr().getValue().convertToFloat();
  }

protected:
  mlir::AffineExpr getConstant(int64_t value) const {
    return b.getAffineConstantExpr(value);
  }
  /// Returns the type that has `row` in each row.
  mlir::RankedTensorType getRowsType(llvm::ArrayRef<int64_t> row,
                                     mlir::Type element) const;
  /// Returns the type of one layer's part of `states`, such as hy.
  mlir::RankedTensorType getLayerType(mlir::Value states) const;
  /// Joins the layers' parts of `states`, unless nothing uses it.
  mlir::Value joinLayers(mlir::Value states, mlir::ValueRange parts) const;

  /// `like` is a tensor such as hy, which gives the number of samples.
  Shape getExtents(mlir::Value like) const;
  /// Returns the coordinates of the current row, followed by `rest`.
  Shape inRow(const RecurrenceBuilder &step,
              llvm::ArrayRef<mlir::AffineExpr> rest) const;
  /// Returns the coordinates of the current unit in a signal.
  Shape inSignal(const RecurrenceBuilder &step,
                 std::optional<int64_t> place) const;
  /// Starts the states from a layer's part of `initial`, which may hold nulls.
  llvm::SmallVector<mlir::Value> addStates(RecurrenceBuilder &step,
                                           int64_t layer,
                                           mlir::ValueRange initial) const;
  /// Creates the recurrence, and adds a part to `parts` for each of `finals`
  /// that is used.
  RecurrenceOp
  finish(RecurrenceBuilder &step, mlir::ValueRange next, bool isBackward,
         ScheduleAttr schedule, mlir::ValueRange finals,
         llvm::MutableArrayRef<llvm::SmallVector<mlir::Value>> parts) const;

  /// Adds loops over the columns of `type`, which holds a signal.
  Columns addColumns(LoopBuilder &loops, mlir::Type type,
                     std::optional<int64_t> place) const;
  /// Sums products into a tensor with the shape of `type`, in f32.
  mlir::Value contract(const LoopBuilder &loops, mlir::Value lhs,
                       llvm::ArrayRef<mlir::AffineExpr> lhsAt, mlir::Value rhs,
                       llvm::ArrayRef<mlir::AffineExpr> rhsAt, mlir::Type type,
                       llvm::ArrayRef<mlir::AffineExpr> at) const;

  /// Applies the dropout, if any, at the input of an upper layer.
  Signal drop(Signal signal, int64_t layer) const;
  /// Sets x to zero beyond each sample's length.
  mlir::Value maskPadding(mlir::Value x) const;

  mlir::ImplicitLocOpBuilder &b;
  mlir::Operation *op;
  Shape rows;

private:
  mlir::Value lengths, offsets, seed;
  bool isReversed;
  float dropout = 0;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNLAYERS_H
