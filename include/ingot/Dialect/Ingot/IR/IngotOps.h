//===- IngotOps.h - The ingot dialect, its attributes and ops -------------===//

#ifndef INGOT_DIALECT_INGOT_IR_INGOTOPS_H
#define INGOT_DIALECT_INGOT_IR_INGOTOPS_H

#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "ingot/Dialect/Ingot/IR/FormatTag.h"
#include "ingot/Dialect/Ingot/IR/Geometry.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <array>

namespace ingot {

/// Builds the body of a pointwise op from one scalar of each input, and returns
/// the scalar to yield.
using ScalarBuilder = llvm::function_ref<mlir::Value(
    mlir::ImplicitLocOpBuilder &, mlir::ValueRange)>;

/// The same for a reduction, which yields one scalar for each kind.
using ScalarsBuilder = llvm::function_ref<llvm::SmallVector<mlir::Value>(
    mlir::ImplicitLocOpBuilder &, mlir::ValueRange)>;

mlir::LogicalResult verifyStrictOp(mlir::Operation *op);

/// Holds an op's tensors to the dialect's limits, and refuses attributes that
/// it does not define, so that a misspelt one is not silently ignored.
template <typename ConcreteType>
struct Strict : mlir::OpTrait::TraitBase<ConcreteType, Strict> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyStrictOp(op);
  }
};

} // namespace ingot

#include "ingot/Dialect/Ingot/IR/IngotDialect.h.inc"
#include "ingot/Dialect/Ingot/IR/IngotEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Ingot/IR/IngotAttrs.h.inc"

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/IngotOps.h.inc"

#endif // INGOT_DIALECT_INGOT_IR_INGOTOPS_H
