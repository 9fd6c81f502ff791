//===- Limits.h - How large an input may be -------------------------------===//
//
// docs/limits.md states these for users. Shapes.h has those of single ops.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_LIMITS_H
#define INGOT_DIALECT_INGOT_IR_LIMITS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// The ops of a program, those in the bodies of others included.
constexpr size_t maxOps = 500'000;
/// The arguments of a function, its results, and the operands of an op.
constexpr size_t maxListLength = 16'384;
/// The run-time sizes of a function.
constexpr size_t maxSizes = 256;
/// The operators of one affine expression, on which its users recurse.
constexpr size_t maxOperators = 1024;

/// Checks the rank and the elements of a shape. So that no product of its sizes
/// can overflow, a zero counts as one, as does a `?`. The error's text follows
/// the name of what has the shape.
llvm::Error checkShapeLimits(llvm::ArrayRef<int64_t> shape);

/// Checks a verified module against the limits on
/// its ops, lists and sizes.
mlir::LogicalResult verifyProgramLimits(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_LIMITS_H
