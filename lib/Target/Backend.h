//===- Backend.h - What serialisation needs from a vendor -----------------===//

#ifndef INGOT_LIB_TARGET_BACKEND_H
#define INGOT_LIB_TARGET_BACKEND_H

#include "ingot/Target/Chip.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// What one compiled kernel occupies.
struct KernelResources {
  int64_t staticSharedBytes = 0;
  /// Whatever else the vendor can tell, by name.
  llvm::SmallVector<std::pair<llvm::StringRef, int64_t>> counts;
};

/// Code as the driver loads it.
struct Binary {
  std::string bytes;
  llvm::StringMap<KernelResources> kernels;
};

/// One vendor's part in compiling LLVM IR.
struct Backend {
  llvm::StringRef triple;
  llvm::StringRef features;
  /// Registers the target with LLVM. May be called from any thread, and often.
  void (*initialize)();
  /// Completes a freshly translated module.
  llvm::Error (*prepare)(llvm::Module &, const Chip &);
  /// The optimisation pipeline, in the syntax of LLVM's opt.
  llvm::StringRef pipeline;
  /// What `link` takes from the code generator.
  llvm::CodeGenFileType fileType;
  llvm::Expected<Binary> (*link)(const llvm::Module &, llvm::StringRef code);
};

extern const Backend amdgpuBackend;
extern const Backend nvptxBackend;

} // namespace ingot

#endif // INGOT_LIB_TARGET_BACKEND_H
