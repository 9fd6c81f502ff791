//===- RnnCells.h - The maths of one step of each cell --------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNCELLS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNCELLS_H

#include "ingot/Dialect/Ingot/IR/Rnn.h"

namespace ingot {

using Scalars = llvm::SmallVector<mlir::Value>;

/// The places in a reserve of the values that the weights' gradients read.
constexpr int64_t savedOldH = 0, savedResetH = 4;

/// What a step gives: the next states, and the values that it stores.
struct CellStep {
  Scalars states, stored;
};

/// One step forwards. Gates are numbered in the order of the weights.
struct ForwardCell {
  /// Stores what the reserve lists, but for the new h.
  CellStep build(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange states) const;

  const RnnGeometry &geometry;
  /// For each gate, all that is added to its product with the state.
  Scalars inputs;
  /// Returns the products of `count` gates, from `first` on, with `h`.
  llvm::function_ref<Scalars(mlir::Value h, int64_t first, int64_t count)> mix;
  /// Applies the cell's function of that number, which is `usual` by default.
  llvm::function_ref<mlir::Value(unsigned, ActivationMode usual, mlir::Value)>
      activate;
  /// The part of the last gate's bias that a GRU resets, if any.
  mlir::Value resetBias;
  Scalars peepholes;
  std::optional<float> clip;
  bool couplesGates = false;
};

/// One step backwards.
struct BackwardCell {
  /// Takes the gradients of the new states, and gives those of the old ones.
  /// Stores the gradients of the gates.
  CellStep build(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange grads) const;

  const RnnGeometry &geometry;
  /// Reads a value of the reserve.
  llvm::function_ref<mlir::Value(int64_t place)> readSaved;
  /// Returns what the gradients of the gates from `first` on send back through
  /// their products.
  llvm::function_ref<mlir::Value(mlir::ValueRange grads, int64_t first)> mix;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RNNCELLS_H
