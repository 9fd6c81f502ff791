//===- ScalarOps.h - The ops that a pointwise body may hold ---------------===//

#ifndef INGOT_DIALECT_INGOT_IR_SCALAROPS_H
#define INGOT_DIALECT_INGOT_IR_SCALAROPS_H

#include "mlir/IR/Operation.h"

#include <functional>

namespace ingot {

/// Computes an op on the host from an array of its operands. A double holds any
/// f32 or i32 exactly, and an i1 is 0 or 1.
using ScalarFunction = std::function<double(const double *)>;

/// Returns what `op` computes, or null if a pointwise body may not hold it.
ScalarFunction getScalarFunction(mlir::Operation *op);

/// Conversions between f32 and the bits of the 16-bit types. They round to
/// nearest even, many times faster than APFloat.
uint16_t encodeF16(float value);
uint16_t encodeBF16(float value);
float decodeF16(uint16_t bits);
float decodeBF16(uint16_t bits);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_SCALAROPS_H
