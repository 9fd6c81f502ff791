//===- RecurrenceBuilder.h - Builds a recurrence from its body outwards ---===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RECURRENCEBUILDER_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RECURRENCEBUILDER_H

#include "Decomposition.h"

namespace ingot {

/// Lets the code that writes a recurrence's body name the tensors that it reads
/// and stores as it goes. Coordinates are written over `d`, `t`, `n` and `j`.
class RecurrenceBuilder {
public:
  /// `op` is the op that is being decomposed.
  RecurrenceBuilder(mlir::Operation *op,
                    llvm::ArrayRef<mlir::AffineExpr> extents);

  /// All states must be added before anything is read. A null `initial` gives
  /// zero.
  mlir::Value addState(mlir::Value initial,
                       llvm::ArrayRef<mlir::AffineExpr> at);
  mlir::Value read(mlir::Value tensor, llvm::ArrayRef<mlir::AffineExpr> at);
  /// All mixes share their `weights`.
  mlir::ValueRange mix(mlir::ValueRange values, int64_t numResults,
                       mlir::Value weights, mlir::AffineMap map);

  /// Returns the number of the new result.
  int64_t addResult(mlir::Type type);
  void store(mlir::Value scalar, int64_t result,
             llvm::ArrayRef<mlir::AffineExpr> at);
  void storeFinal(int64_t state, int64_t result,
                  llvm::ArrayRef<mlir::AffineExpr> at);

  RecurrenceOp create(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange next,
                      llvm::ArrayRef<bool> reversed, mlir::Value lengths,
                      mlir::Value offsets, ScheduleAttr schedule);

  /// Adds scalar ops to the body.
  mlir::ImplicitLocOpBuilder body;
  mlir::AffineExpr d, t, n, j;

private:
  LoopBuilder loops;
  mlir::Region region;
  mlir::Value weights;
  llvm::SmallVector<mlir::Value> inputs, initial, outputs;
  llvm::SmallVector<mlir::Type> resultTypes;
  llvm::SmallVector<mlir::AffineMap> inputMaps, initialMaps, outputMaps,
      finalMaps;
  llvm::SmallVector<int64_t> initialStates, outputResults, finalStates,
      finalResults;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_RECURRENCEBUILDER_H
