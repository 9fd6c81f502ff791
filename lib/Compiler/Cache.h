//===- Cache.h - Keeps packages and kernels on disk -----------------------===//

#ifndef INGOT_LIB_COMPILER_CACHE_H
#define INGOT_LIB_COMPILER_CACHE_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallString.h"

namespace ingot {

/// Compiled bytes in the folder INGOT_CACHE_DIR, or else in the user's cache
/// folder, up to INGOT_CACHE_MIB in all.
///
/// Any number of processes may share the folder. The cache never fails: what it
/// cannot read or verify is a miss, and what it cannot write is dropped.
class Cache {
public:
  explicit Cache(bool enabled);
  Cache(const Cache &) = delete;
  /// Removes entries that are old, or beyond the size limit.
  ~Cache();

  /// Returns the key of `source`, with its constants but not its locations,
  /// under `settings`, for this build of the compiler.
  std::string getKey(mlir::Operation *source, llvm::StringRef settings) const;

  std::optional<std::string> lookup(llvm::StringRef key) const;
  void insert(llvm::StringRef key, llvm::StringRef contents);

private:
  std::string getPath(llvm::StringRef key) const;

  /// Empty if the cache is off.
  llvm::SmallString<128> folder;
  uint64_t maxBytes, insertedBytes = 0;
};

} // namespace ingot

#endif // INGOT_LIB_COMPILER_CACHE_H
