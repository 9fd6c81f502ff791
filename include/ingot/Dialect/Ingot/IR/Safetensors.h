//===- Safetensors.h - Reads the values of external constants -------------===//

#ifndef INGOT_DIALECT_INGOT_IR_SAFETENSORS_H
#define INGOT_DIALECT_INGOT_IR_SAFETENSORS_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// Replaces each `ingot.external_constant` under `root` with an
/// `ingot.constant`, opening each file once. Errors are reported at the op.
mlir::LogicalResult loadExternalConstants(mlir::Operation *root);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_SAFETENSORS_H
