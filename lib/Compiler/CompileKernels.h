//===- CompileKernels.h - Takes kernels from tiles to code ----------------===//

#ifndef INGOT_LIB_COMPILER_COMPILEKERNELS_H
#define INGOT_LIB_COMPILER_COMPILEKERNELS_H

#include "Cache.h"
#include "ingot/Package/Package.h"
#include "ingot/Target/Chip.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ingot {

/// Takes `kernels` out of their tile-stage module, and adds their code to
/// `target`. Those that are not in `cache` each get a module of their own, so
/// the pass manager works on them in parallel.
mlir::LogicalResult
compileKernels(llvm::ArrayRef<mlir::FunctionOpInterface> kernels,
               const Chip &chip, Cache &cache, package::TargetT &target);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_COMPILEKERNELS_H
