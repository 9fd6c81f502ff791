//===- FusionCosts.h - When computing a value again pays ------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_FUSIONCOSTS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_FUSIONCOSTS_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// Returns whether a body needs far more time than moving its values does.
bool isExpensive(PointwiseOp op);

/// Returns whether `op` makes wider values of bytes, as dequantising does.
bool widensBytes(mlir::Operation *op);

/// Returns whether an anchor reads each element of an operand for so many taps
/// that a kernel to compute them once costs less than repeating expensive
/// maths.
bool isReadForManyTaps(mlir::OpOperand &operand);

/// Returns whether `input` is small beside `result`, which is computed from it.
bool isBroadcast(mlir::Value input, mlir::Value result);

/// Returns whether computing `ops` both for `reduction` and for a later kernel
/// moves no more memory than storing their result and reading it twice.
bool isWorthRecomputing(llvm::ArrayRef<mlir::Operation *> ops,
                        ReductionOp reduction);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_FUSIONCOSTS_H
