//===- KernelCache.h - Keeps compiled kernels on disk ---------------------===//

#ifndef INGOT_LIB_COMPILER_KERNELCACHE_H
#define INGOT_LIB_COMPILER_KERNELCACHE_H

#include "ingot/Package/Package.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallString.h"

namespace ingot {

/// A kernel with a module of its own.
struct CompiledKernel {
  package::KernelT kernel;
  package::ModuleT module;
};

/// Compiled kernels in the folder INGOT_CACHE_DIR, or else in the user's cache
/// folder. It works on kernels rather than programs because they take nearly
/// all the time, and hold no weights that could go stale or fill the disk.
///
/// Any number of processes may share the folder. The cache never fails: what it
/// cannot read or verify is a miss, and what it cannot write is dropped.
class KernelCache {
public:
  explicit KernelCache(bool enabled);
  /// Removes entries that are old, or beyond the size limit.
  ~KernelCache();

  /// Returns the key of `source` on `chip`, for this build of the compiler.
  std::string getKey(mlir::Operation *source, llvm::StringRef chip) const;

  std::optional<CompiledKernel> lookup(llvm::StringRef key) const;
  void insert(llvm::StringRef key, const CompiledKernel &compiled) const;

private:
  std::string getPath(llvm::StringRef key) const;

  /// Empty if the cache is off.
  llvm::SmallString<128> folder;
};

} // namespace ingot

#endif // INGOT_LIB_COMPILER_KERNELCACHE_H
