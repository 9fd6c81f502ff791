//===- ExpandMath.h - Maths functions without libdevice -------------------===//

#ifndef INGOT_LIB_TARGET_NVPTX_EXPANDMATH_H
#define INGOT_LIB_TARGET_NVPTX_EXPANDMATH_H

#include "mlir/IR/Operation.h"

namespace ingot {

/// Expands the f32 functions in `root` that a pointwise op may use and that PTX
/// has no exact instruction for. Any other such function is an error.
mlir::LogicalResult expandNVPTXMath(mlir::Operation *root);

} // namespace ingot

#endif // INGOT_LIB_TARGET_NVPTX_EXPANDMATH_H
