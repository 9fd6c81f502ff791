//===- ScalarBody.h - The bodies of pointwise ops and reductions ----------===//

#ifndef INGOT_LIB_DIALECT_INGOT_IR_SCALARBODY_H
#define INGOT_LIB_DIALECT_INGOT_IR_SCALARBODY_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"

namespace ingot {

/// Adds a body that takes one scalar of each input, and returns what it yields.
llvm::SmallVector<mlir::Value> addScalarBody(mlir::OpBuilder &builder,
                                             mlir::OperationState &state,
                                             ScalarsBuilder buildBody);

/// Parses `(%a = %x, ...) CLAUSES attr-dict : (types) -> types { body }`.
mlir::ParseResult
parseOpWithScalarBody(mlir::OpAsmParser &parser, mlir::OperationState &state,
                      llvm::function_ref<mlir::ParseResult()> parseClauses);

void printOpWithScalarBody(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                           llvm::function_ref<void()> printClauses);

/// Checks the arguments and the ops of a body, and that it yields `yielded`.
mlir::LogicalResult verifyScalarBody(mlir::Operation *op,
                                     mlir::TypeRange yielded);

/// The same, but for the arguments.
mlir::LogicalResult verifyScalarOps(mlir::Operation *op,
                                    mlir::TypeRange yielded);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_IR_SCALARBODY_H
