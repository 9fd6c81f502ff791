//===- Shapes.h - Symbolic shapes, broadcasting and limits ----------------===//

#ifndef INGOT_DIALECT_INGOT_IR_SHAPES_H
#define INGOT_DIALECT_INGOT_IR_SHAPES_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

constexpr int64_t maxRank = 8;
constexpr int64_t maxElements = int64_t(1) << 48;
/// The greatest stride, dilation or padding. Its product with any dimension
/// fits in 64 bits.
constexpr int64_t maxWindowStep = int64_t(1) << 14;
/// The upper bound of a run-time size that declares none.
constexpr int64_t defaultMaxSize = 4096;

/// Returns each dimension of a static or decomposed type, in terms of the
/// symbols of the function that holds it.
llvm::SmallVector<mlir::AffineExpr>
getSymbolicShape(mlir::RankedTensorType type);

/// Returns a symbolic dimension as a type has it: a number, or `?`.
int64_t getStaticSize(mlir::AffineExpr size);

/// Returns a function's run-time sizes: the symbols s0, s1, ...
llvm::SmallVector<SizeAttr> getSizes(mlir::func::FuncOp function);

/// Returns the map that broadcasts `input` to `result` as NumPy does. It is the
/// identity for equal shapes; otherwise every unit dimension is read at 0.
mlir::AffineMap getBroadcastMap(mlir::RankedTensorType input,
                                mlir::RankedTensorType result);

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
