//===- IndexEmitter.h - Turns IndexExprs into integer arithmetic ----------===//

#ifndef INGOT_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H
#define INGOT_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H

#include "ingot/Dialect/Tile/Analysis/Access.h"
#include "mlir/IR/Builders.h"

namespace ingot {

/// Emits each expression in 32 bits where its range allows, and sums its terms
/// from the outermost loop inwards, so that what is invariant can be hoisted.
class IndexEmitter {
public:
  /// `getVariable` gives the integer or index value of a variable.
  IndexEmitter(mlir::ImplicitLocOpBuilder &builder,
               std::function<mlir::Value(const tile::Atom *)> getVariable)
      : builder(builder), getVariable(std::move(getVariable)) {}

  /// Returns the narrowest width, 32 or 64, that holds all of `exprs`.
  static unsigned getWidth(llvm::ArrayRef<tile::IndexExpr> exprs);

  /// Emits `expr` modulo 2^`bits`.
  mlir::Value emit(const tile::IndexExpr &expr, unsigned bits);

  /// Emits an i1 that tells whether all `bounds` hold; null if there are none.
  mlir::Value emitMask(llvm::ArrayRef<tile::Bound> bounds);

  /// Takes out of `bounds` those that `loop` moves by a few steps, as it does a
  /// filter's taps, and those that it does not move. Their outcomes at every
  /// step become a table of bits before the loop. Returns an i32 that is
  /// negative where one fails, or null if there is nothing to gain.
  mlir::Value emitTabulatedMask(llvm::SmallVectorImpl<tile::Bound> &bounds,
                                mlir::Operation *loop);

  /// Forgets what was emitted. Call it when the insertion block changes.
  void reset() { emitted.clear(); }

private:
  mlir::Value emitSum(const tile::IndexExpr &expr, unsigned bits);
  mlir::Value emitAtom(const tile::Atom *atom, unsigned bits);
  mlir::Value emitDivision(const tile::IndexExpr &dividend,
                           const tile::IndexExpr &divisor, unsigned bits);
  mlir::Value resize(mlir::Value value, unsigned bits, bool isSigned);

  mlir::ImplicitLocOpBuilder &builder;
  std::function<mlir::Value(const tile::Atom *)> getVariable;
  std::map<std::pair<tile::IndexExpr, unsigned>, mlir::Value> emitted;
};

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H
