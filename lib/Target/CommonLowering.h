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

/// LLVM takes f16 and bf16 for one type with more or fewer digits. It computes
/// in f16 from bf16 operands if the result is rounded to that, which loses
/// their range, and it cannot give a bf16 the sign of an f16. So where results
/// go to the one type, this hides that operands came from the other behind
/// empty assembly. `floatRegister` is the vendor's constraint for an f32.
void separateHalfTypes(mlir::Operation *kernel, llvm::StringRef floatRegister);

/// Converts `module` with the vendor's `patterns` and `target`, and upstream's
/// patterns for the dialects that know no vendor.
mlir::LogicalResult convertToLLVM(mlir::gpu::GPUModuleOp module,
                                  mlir::LLVMTypeConverter &converter,
                                  mlir::ConversionTarget &target,
                                  mlir::RewritePatternSet patterns);

} // namespace ingot

#endif // INGOT_LIB_TARGET_COMMONLOWERING_H
