//===- PackageTypes.h - Sizes and signatures as a package has them --------===//

#ifndef INGOT_LIB_COMPILER_PACKAGETYPES_H
#define INGOT_LIB_COMPILER_PACKAGETYPES_H

#include "ingot/Package/Package.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Converts an expression of a function's size symbols.
package::Terms toTerms(mlir::AffineExpr expr);
std::vector<package::ExprT> toExprs(llvm::ArrayRef<mlir::AffineExpr> exprs);

/// Returns nothing for a type that no buffer can hold.
std::optional<package::ElementType> toElementType(mlir::Type type);

/// Returns the length of the buffer of a tensor with a symbolic shape.
package::Terms countBytes(mlir::Value value);

package::FunctionT describeFunction(mlir::func::FuncOp function);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_PACKAGETYPES_H
