//===- OpText.h - Makes an op from its syntax, less the types -------------===//

#ifndef INGOT_LIB_CAPI_OPTEXT_H
#define INGOT_LIB_CAPI_OPTEXT_H

#include "ingot/Compiler/Compiler.h"
#include "ingot/Package/Status.h"

namespace ingot::capi {

struct OpRequest {
  /// As IngotOp has it.
  llvm::StringRef text;
  mlir::ValueRange operands;
  size_t numResults;
  /// Empty if the op is to infer them.
  mlir::TypeRange resultTypes;
};

/// Inserts the verified op at `builder`, with the location `loc` throughout, or
/// changes nothing.
Status createOp(Session &session, mlir::OpBuilder &builder, mlir::Location loc,
                const OpRequest &request, mlir::Operation *&op);

} // namespace ingot::capi

#endif // INGOT_LIB_CAPI_OPTEXT_H
