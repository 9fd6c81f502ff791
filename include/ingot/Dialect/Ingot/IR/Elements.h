//===- Elements.h - Element types, and conversions between them -----------===//

#ifndef INGOT_DIALECT_INGOT_IR_ELEMENTS_H
#define INGOT_DIALECT_INGOT_IR_ELEMENTS_H

#include "mlir/IR/Builders.h"

namespace ingot {

/// Returns whether a tensor of the ingot dialect may have such elements.
bool isElementType(mlir::Type type);

/// Returns the type that a kernel loads and stores for an element: a signless
/// i8 for ui8 and the fp8 types, and otherwise the type itself.
mlir::Type getStorageType(mlir::Type element);

/// Returns the type that an element is computed in: f32, or i32 for an integer.
mlir::Type getWideType(mlir::Type element);

// The conversions are plain arith and math, with no fp8 or unsigned type.

/// Converts a value of the storage type to the wide type. Only f64 and i64
/// lose bits.
mlir::Value widenElement(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Value stored, mlir::Type element);

/// Converts an f32 or an i32 to the storage type, rounding to nearest even.
/// Integers saturate, and take 0 for NaN. A float that overflows becomes an
/// infinity, or NaN if the type has none.
mlir::Value narrowElement(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value wide, mlir::Type element);

/// Converts an f32 or an i32 to the wide type of `element`, by the same rules.
mlir::Value convertWide(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value wide, mlir::Type element);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_ELEMENTS_H
