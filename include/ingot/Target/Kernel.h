//===- Kernel.h - What a kernel's attributes say about its launch ---------===//

#ifndef INGOT_TARGET_KERNEL_H
#define INGOT_TARGET_KERNEL_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <array>

namespace ingot {

/// A string on a gpu.module: its serialised code.
constexpr llvm::StringLiteral codeAttrName = "code";

/// A dictionary of integers on a serialised kernel: its registers and memory.
constexpr llvm::StringLiteral resourcesAttrName = "resources";

/// How a kernel is to be launched.
struct KernelInfo {
  std::array<int32_t, 3> block;
  int64_t dynamicSharedBytes;
  /// How many workgroups should fit a compute unit, or 0 for no wish.
  int64_t residentWorkgroups;
  /// Workgroups along x that form a cluster; 1 if there are no clusters.
  int64_t clusterSize;
  bool overlapsPrevious;

  int32_t getThreads() const { return block[0] * block[1] * block[2]; }
};

/// Returns the kernels of `module`: gpu.func before lowering, llvm.func after.
llvm::SmallVector<mlir::FunctionOpInterface>
getKernels(mlir::gpu::GPUModuleOp module);

/// Reads the attributes of one of those kernels at the gpu stage or later.
/// Fails with a diagnostic if no chip could launch it.
mlir::FailureOr<KernelInfo> getKernelInfo(mlir::FunctionOpInterface kernel);

/// Returns the code of a serialised module.
llvm::StringRef getCode(mlir::gpu::GPUModuleOp module);

} // namespace ingot

#endif // INGOT_TARGET_KERNEL_H
