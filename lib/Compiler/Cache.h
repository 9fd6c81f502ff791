//===- Cache.h - Keeps packages and kernels on disk -----------------------===//

#ifndef INGOT_LIB_COMPILER_CACHE_H
#define INGOT_LIB_COMPILER_CACHE_H

#include "ingot/Compiler/Compiler.h"

#include "llvm/ADT/SmallString.h"

#include <chrono>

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

  /// Returns the key of just `settings`.
  std::string getKey(llvm::StringRef settings) const;

  std::optional<SharedBytes> lookup(llvm::StringRef key) const;
  void insert(llvm::StringRef key, llvm::StringRef contents);

  /// Makes `shortcut` lead to the entry `key` for as long as none of `files`
  /// changes. They must have been read since the cache was opened.
  void insertShortcut(llvm::StringRef shortcut, llvm::StringRef key,
                      llvm::ArrayRef<std::string> files);
  std::optional<SharedBytes> followShortcut(llvm::StringRef shortcut) const;

private:
  std::string getPath(llvm::StringRef key) const;

  /// Empty if the cache is off.
  llvm::SmallString<128> folder;
  uint64_t maxBytes, insertedBytes = 0;
  std::chrono::system_clock::time_point opened =
      std::chrono::system_clock::now();
};

} // namespace ingot

#endif // INGOT_LIB_COMPILER_CACHE_H
