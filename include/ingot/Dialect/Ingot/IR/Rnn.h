//===- Rnn.h - The sizes that the RNN ops share ---------------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_RNN_H
#define INGOT_DIALECT_INGOT_IR_RNN_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// The static sizes of a recurrent network, and the clauses that decide them.
struct RnnGeometry {
  /// Each needs an op that has a layer, whose tensors have the right ranks.
  static RnnGeometry of(RnnOp op);
  static RnnGeometry of(RnnDataGradOp op);
  static RnnGeometry of(RnnWeightGradOp op);

  static llvm::StringRef getDefaultGates(RnnCell cell);

  int64_t getNumGates() const { return std::ssize(gates); }
  int64_t getNumStates() const { return cell == RnnCell::Lstm ? 2 : 1; }
  /// Returns how many functions `activations` lists for one direction.
  int64_t getNumActivations() const;
  /// Whether the last gate scales its recurrent sum, whose gradient then
  /// differs from that of its input sum.
  bool resetsAfter() const { return cell == RnnCell::Gru && !resetsBefore; }
  /// Whether a layer's reserve ends with its output.
  bool savesOutput(int64_t layer) const;
  /// These two are the `S` of a reserve, and of the gradients of the gates.
  int64_t getNumSaved(int64_t layer) const;
  int64_t getNumGateGrads() const { return getNumGates() + resetsAfter(); }

  RnnCell cell;
  /// A letter for each gate, in the order of the weights.
  llvm::StringRef gates;
  bool resetsBefore, skipsInput, isPacked, isBatchMajor;
  int64_t layers, directions, units;
};

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_RNN_H
