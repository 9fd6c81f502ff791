//===- Cache.cpp - Keeps packages and kernels on disk ---------------------===//
//
// An entry is its contents, then its key, then a checksum of the contents. It
// appears under its name in one step, so a compile that is killed or runs out
// of disk leaves at most a stray file, which is pruned like any entry.
//
//===----------------------------------------------------------------------===//

#include "Cache.h"
#include "ingot/Compiler/OutputFile.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <link.h>
#include <sys/stat.h>

using namespace llvm;
using namespace ingot;

constexpr uint32_t defaultMebibytes = 2048;

/// Hashes the notes, and so the build ID, of each loaded file that has a hand
/// in compiling: the one that holds this code, and those of LLVM and MLIR.
static int hashBuild(dl_phdr_info *file, size_t, void *hasher) {
  ArrayRef headers(file->dlpi_phdr, file->dlpi_phnum);
  auto holdsThisCode = [&](const auto &header) {
    auto address = reinterpret_cast<uintptr_t>(&hashBuild);
    return address - (file->dlpi_addr + header.p_vaddr) < header.p_memsz;
  };
  StringRef name = sys::path::filename(file->dlpi_name);
  if (name.starts_with("libLLVM") || name.starts_with("libMLIR") ||
      any_of(headers, holdsThisCode))
    for (const auto &header : headers)
      if (header.p_type == PT_NOTE)
        static_cast<BLAKE3 *>(hasher)->update(StringRef(
            reinterpret_cast<const char *>(file->dlpi_addr + header.p_vaddr),
            header.p_memsz));
  return 0;
}

/// Hashes weights and packages, for which BLAKE3 is too slow.
static std::string hashBulk(StringRef bytes) {
  XXH128_hash_t hash = xxh3_128bits(arrayRefFromStringRef(bytes));
  return {reinterpret_cast<const char *>(&hash), sizeof(hash)};
}

Cache::Cache(bool enabled) {
  uint32_t mebibytes = defaultMebibytes;
  to_integer(sys::Process::GetEnv("INGOT_CACHE_MIB").value_or(""), mebibytes,
             10);
  maxBytes = uint64_t(mebibytes) << 20;
  if (!enabled || maxBytes == 0)
    return;
  if (const char *chosen = std::getenv("INGOT_CACHE_DIR"))
    folder = chosen;
  else if (sys::path::cache_directory(folder))
    sys::path::append(folder, "ingot");
}

Cache::~Cache() {
  CachePruningPolicy policy;
  policy.MaxSizeBytes = maxBytes;
  // Listing the folder takes longer than a small compile, so those seldom do.
  if (insertedBytes > maxBytes / 256)
    policy.Interval = std::chrono::seconds(0);
  pruneCache(folder, policy);
}

std::string Cache::getKey(mlir::Operation *source, StringRef settings) const {
  if (folder.empty())
    return {};
  std::string text = settings.str() + "\n";
  // Printing the constants would take far longer than hashing them in place.
  mlir::OwningOpRef<mlir::Operation *> outline = source->clone();
  outline->walk([&](ConstantOp constant) {
    auto dense = dyn_cast<mlir::DenseElementsAttr>(constant.getValue());
    if (!dense)
      return;
    ArrayRef<char> bytes = dense.getRawData();
    text += hashBulk({bytes.data(), bytes.size()});
    constant->removeAttr(constant.getValueAttrName());
  });

  raw_string_ostream stream(text);
  // The generic form is complete, and needs no verifier to run first.
  outline->print(stream,
                 mlir::OpPrintingFlags().printGenericOpForm().useLocalScope());
  return getKey(text);
}

std::string Cache::getKey(StringRef settings) const {
  BLAKE3 hasher;
  dl_iterate_phdr(hashBuild, &hasher);
  hasher.update(settings);
  return toHex(hasher.final<20>(), /*LowerCase=*/true);
}

std::string Cache::getPath(StringRef key) const {
  // pruneCache touches only files with this prefix.
  return (folder + "/llvmcache-" + key).str();
}

std::optional<SharedBytes> Cache::lookup(StringRef key) const {
  if (folder.empty())
    return std::nullopt;
  auto file = MemoryBuffer::getFile(getPath(key), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    return std::nullopt;
  StringRef contents = (*file)->getBuffer();
  StringRef checksum = contents.take_back(sizeof(XXH128_hash_t));
  contents = contents.drop_back(checksum.size());
  if (!contents.consume_back(key) || hashBulk(contents) != checksum)
    return std::nullopt;
  return SharedBytes{contents, std::move(*file)};
}

void Cache::insert(StringRef key, StringRef contents) {
  // One entry must not push out all the others.
  if (folder.empty() || contents.size() > maxBytes / 2 ||
      sys::fs::create_directories(folder))
    return;
  insertedBytes += contents.size();
  consumeError(
      writeOutputPieces(getPath(key), {contents, key, hashBulk(contents)}));
}

//===----------------------------------------------------------------------===//
// Shortcuts: a key, then each file's path and stamp, with nulls between them
//===----------------------------------------------------------------------===//

/// Returns what any change to the file changes, or an empty string if there may
/// have been one since `time`.
static std::string getStamp(StringRef path,
                            std::chrono::system_clock::time_point time) {
  using namespace std::chrono;
  // LLVM's status lacks the time of the last change, which no one can set back.
  struct stat status{};
  if (stat(path.str().c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return {};
  auto [wholeSeconds, fraction] = status.st_ctim;
  // A second change within one tick of the file system's clock would not show.
  nanoseconds tick = fraction == 0 ? 2s : 20ms;
  if (seconds(wholeSeconds) + nanoseconds(fraction) + tick >
      time.time_since_epoch())
    return {};
  return formatv("{0} {1} {2} {3} {4}", status.st_dev, status.st_ino,
                 status.st_size, wholeSeconds, fraction);
}

void Cache::insertShortcut(StringRef shortcut, StringRef key,
                           ArrayRef<std::string> files) {
  std::string contents = key.str();
  for (const std::string &path : files) {
    std::string stamp = getStamp(path, opened);
    if (stamp.empty())
      return;
    raw_string_ostream(contents) << '\0' << path << '\0' << stamp;
  }
  insert(shortcut, contents);
}

std::optional<SharedBytes> Cache::followShortcut(StringRef shortcut) const {
  std::optional<SharedBytes> entry = lookup(shortcut);
  if (!entry)
    return std::nullopt;
  SmallVector<StringRef> fields;
  entry->bytes.split(fields, '\0');
  for (size_t path = 1; path + 1 < fields.size(); path += 2)
    if (getStamp(fields[path], opened) != fields[path + 1])
      return std::nullopt;
  return lookup(fields.front());
}
