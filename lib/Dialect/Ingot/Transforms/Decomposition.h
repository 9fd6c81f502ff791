//===- Decomposition.h - Each op's primitives, and what builds them -------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_DECOMPOSITION_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_DECOMPOSITION_H

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

namespace ingot {

// Each of these builds the primitives that replace the results of `op`.

// These are pointwise, and do not need symbolic shapes.
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ActivationOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ActivationGradOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, AddOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, BatchNormApplyOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, BatchNormOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, BiasOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, CastOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, MultiplyOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, PreluOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, DequantizeOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, QuantizeOp op);

// These do need them.
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, BiasGradOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ConvDataGradOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ConvOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ConvTransposeOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ConvWeightGradOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, MatmulOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, PoolGradOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, PoolOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, PoolArgmaxOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, BroadcastOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, GatherOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, PadOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ReduceOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ReshapeOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, ResizeOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, SliceOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, SoftmaxOp op);
mlir::Value decompose(mlir::ImplicitLocOpBuilder &b, TransposeOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         BatchNormGradOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         BatchNormTrainingOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         PreluGradOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         ReorderOp op);

// These give null for a result that nothing uses, and leave concatenations.
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         RnnOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         RnnDataGradOp op);
llvm::SmallVector<mlir::Value> decompose(mlir::ImplicitLocOpBuilder &b,
                                         RnnWeightGradOp op);

/// Replaces the concatenations of a function whose other ops are primitives.
void decomposeConcats(mlir::func::FuncOp function);

/// The loops of a contraction or a reduction, outermost first.
class LoopBuilder {
public:
  /// `op` is the op that is being decomposed.
  explicit LoopBuilder(mlir::Operation *op);

  /// Each returns the index of the new loop.
  mlir::AffineExpr add(mlir::AffineExpr extent);
  mlir::AffineExpr add(int64_t extent);

  /// Adds a loop for each dimension of `shape`, and returns their indices.
  Shape addAll(llvm::ArrayRef<mlir::AffineExpr> shape);

  mlir::AffineMap getExtents() const;
  mlir::AffineMap getMap(llvm::ArrayRef<mlir::AffineExpr> coordinates) const;

private:
  mlir::MLIRContext *context;
  unsigned numSymbols;
  Shape extents;
};

/// Collects the inputs of a pointwise op, with the coordinates at which it
/// reads each. Those are written over the dimensions of the result.
class MappedInputs {
public:
  explicit MappedInputs(mlir::RankedTensorType result) : result(result) {}
  /// For a result like that of `op`.
  explicit MappedInputs(mlir::Operation *op)
      : result(cast<mlir::RankedTensorType>(op->getResult(0).getType())) {}

  void add(mlir::Value input, llvm::ArrayRef<mlir::AffineExpr> at);

  /// Adds the value of `index` as an i32. It is 0 unless it is from 0 to below
  /// `limit`.
  void addIndex(mlir::ImplicitLocOpBuilder &b, mlir::AffineExpr index,
                mlir::AffineExpr limit);

  /// Lets `positions` give coordinate `dim` of the first input. Look-ups follow
  /// that input directly.
  void addLookup(int64_t dim, mlir::Value positions,
                 llvm::ArrayRef<mlir::AffineExpr> at);

  mlir::Value create(mlir::ImplicitLocOpBuilder &b, ScalarBuilder buildBody);

private:
  mlir::RankedTensorType result;
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::AffineMap> maps;
  llvm::SmallVector<int64_t> lookup;
};

/// The body of an op that only moves its first input.
inline mlir::Value getFirstScalar(mlir::ImplicitLocOpBuilder &,
                                  mlir::ValueRange x) {
  return x.front();
}

/// Returns the type of `size` positions in the function around `op`.
mlir::RankedTensorType getIndexType(mlir::Operation *op, mlir::AffineExpr size);

mlir::Value createIota(mlir::ImplicitLocOpBuilder &b, mlir::AffineExpr size);

/// Creates a pointwise op whose inputs broadcast as in NumPy.
mlir::Value createPointwise(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                            mlir::ValueRange inputs, ScalarBuilder buildBody);

/// Returns `value` as a tensor of `type`, which has the same shape.
mlir::Value createConversion(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                             mlir::Value value);

/// Creates an f32 constant from all its values, or from one for all.
mlir::Value createConstant(mlir::ImplicitLocOpBuilder &b,
                           llvm::ArrayRef<int64_t> shape,
                           llvm::ArrayRef<float> values);

/// Converts a scalar to what a body yields for `element`, and rounds it in the
/// body if fusion could widen that type.
mlir::Value buildRounding(mlir::ImplicitLocOpBuilder &b, mlir::Value x,
                          mlir::Type element);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_DECOMPOSITION_H
