//===- CommonLowering.h - The lowering to llvm that all vendors share -----===//

#ifndef INGOT_LIB_TARGET_COMMONLOWERING_H
#define INGOT_LIB_TARGET_COMMONLOWERING_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// Lets the sums and products in `root` contract into multiply-adds. This is a
/// flag on each operation, not a target option, since the maths functions that
/// come in later depend on their own roundings.
void allowContraction(mlir::Operation *root);

/// Converts `module` with the vendor's `patterns` and `target`, and upstream's
/// patterns for the dialects that know no vendor.
mlir::LogicalResult convertToLLVM(mlir::gpu::GPUModuleOp module,
                                  mlir::LLVMTypeConverter &converter,
                                  mlir::ConversionTarget &target,
                                  mlir::RewritePatternSet patterns);

} // namespace ingot

#endif // INGOT_LIB_TARGET_COMMONLOWERING_H
