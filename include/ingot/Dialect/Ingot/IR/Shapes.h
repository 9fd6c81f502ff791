//===- Shapes.h - Symbolic shapes, broadcasting and limits ----------------===//

#ifndef INGOT_DIALECT_INGOT_IR_SHAPES_H
#define INGOT_DIALECT_INGOT_IR_SHAPES_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

constexpr int64_t maxRank = 16;
constexpr int64_t maxElements = int64_t(1) << 48;
/// The greatest stride, dilation or padding. Its product with any dimension
/// fits in 64 bits.
constexpr int64_t maxWindowStep = int64_t(1) << 14;
/// The most taps of a pooling window: an f32 can number them.
constexpr int64_t maxPoolTaps = int64_t(1) << 24;
/// The upper bound of a run-time size that declares none.
constexpr int64_t defaultMaxSize = 4096;

/// Returns each dimension of a static or decomposed type, in terms of the
/// symbols of the function that holds it.
llvm::SmallVector<mlir::AffineExpr>
getSymbolicShape(mlir::RankedTensorType type);
inline llvm::SmallVector<mlir::AffineExpr> getShapeOf(mlir::Value tensor) {
  return getSymbolicShape(mlir::cast<mlir::RankedTensorType>(tensor.getType()));
}

/// Returns the type whose symbolic shape is the results of `shape`.
mlir::RankedTensorType getTensorType(mlir::AffineMap shape, mlir::Type element);

/// Returns a tensor's shape as its type has it.
llvm::ArrayRef<int64_t> getStaticShape(mlir::Value tensor);

/// Returns a symbolic dimension as a type has it: a number, or `?`.
int64_t getStaticSize(mlir::AffineExpr size);

/// Returns whether two dimensions are equal. A `?` without a symbolic size is
/// taken to equal any other.
bool haveSameSize(mlir::RankedTensorType lhs, unsigned lhsDim,
                  mlir::RankedTensorType rhs, unsigned rhsDim);
bool haveSameShape(mlir::RankedTensorType lhs, mlir::RankedTensorType rhs);

/// Collects the like terms of a symbolic size.
mlir::AffineExpr simplifySize(mlir::AffineExpr size);

/// Returns the map from `rank` dimensions to `coordinates`. It takes the
/// function's symbols up to the last that it uses.
mlir::AffineMap getIndexMap(unsigned rank,
                            llvm::ArrayRef<mlir::AffineExpr> coordinates,
                            mlir::MLIRContext *context);

/// Returns `second` after `first`. Unlike AffineMap::compose, this takes the
/// symbols of both to be the same.
mlir::AffineMap composeIndexMaps(mlir::AffineMap second, mlir::AffineMap first);

/// Returns a function's run-time sizes: the symbols s0, s1, ...
llvm::SmallVector<SizeAttr> getSizes(mlir::func::FuncOp function);

/// Returns the map that broadcasts `input` to `result` as NumPy does. It is the
/// identity for equal shapes; otherwise every unit dimension is read at 0.
mlir::AffineMap getBroadcastMap(mlir::RankedTensorType input,
                                mlir::RankedTensorType result);

/// Returns the sizes of the dimensions that `map` picks from `shape`, with 1
/// where it gives a constant.
llvm::SmallVector<mlir::AffineExpr>
projectShape(mlir::AffineMap map, llvm::ArrayRef<mlir::AffineExpr> shape);

/// Returns the shape of batchnorm's parameters for an input of `shape`, in the
/// same layout: NCHW gives 1xCx1x1 when spatial, and 1xCxHxW per activation.
llvm::SmallVector<int64_t> getParameterShape(BatchNormMode mode, Layout layout,
                                             llvm::ArrayRef<int64_t> shape);

/// Returns the map from an input's coordinates to those of `parameter`, which
/// has the shape above, or just the channels. A bias is a spatial parameter.
mlir::AffineMap getParameterMap(BatchNormMode mode, Layout layout,
                                mlir::Value parameter);

/// Returns whether a type is a tensor with no elements. A function may take one
/// and return it, or such a constant, but no op may use it.
bool isEmptyTensor(mlir::Type type);

/// Checks a shape against the limits above, skipping `?` dimensions.
mlir::LogicalResult
verifyShapeLimits(llvm::ArrayRef<int64_t> shape,
                  llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

/// Checks a type's shape against the limits, and that its encoding, if any, is
/// its symbolic shape.
mlir::LogicalResult
verifyTensorType(mlir::RankedTensorType type,
                 llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

/// Returns a shape as messages show it: "[?, 56, 64]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_SHAPES_H
