//===- KernelCache.cpp - Keeps compiled kernels on disk -------------------===//
//
// An entry is a package with one kernel, which gives it a checksum. Its key
// takes the place of the chip's name, so a misplaced entry is a miss too.
//
//===----------------------------------------------------------------------===//

#include "KernelCache.h"
#include "ingot/Compiler/OutputFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <link.h>

using namespace llvm;
using namespace ingot;

constexpr uint64_t maxCacheBytes = uint64_t(1) << 30;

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

KernelCache::KernelCache(bool enabled) {
  if (!enabled)
    return;
  if (const char *chosen = std::getenv("INGOT_CACHE_DIR"))
    folder = chosen;
  else if (sys::path::cache_directory(folder))
    sys::path::append(folder, "ingot");
}

KernelCache::~KernelCache() {
  CachePruningPolicy policy;
  policy.MaxSizeBytes = maxCacheBytes;
  pruneCache(folder, policy);
}

std::string KernelCache::getKey(mlir::Operation *source, StringRef chip) const {
  if (folder.empty())
    return {};
  std::string text = chip.str() + "\n";
  raw_string_ostream stream(text);
  // The generic form is complete, and needs no verifier to run first.
  source->print(stream,
                mlir::OpPrintingFlags().printGenericOpForm().useLocalScope());
  BLAKE3 hasher;
  dl_iterate_phdr(hashBuild, &hasher);
  hasher.update(text);
  return toHex(hasher.final<20>(), /*LowerCase=*/true);
}

std::string KernelCache::getPath(StringRef key) const {
  // pruneCache touches only files with this prefix.
  return (folder + "/llvmcache-" + key).str();
}

std::optional<CompiledKernel> KernelCache::lookup(StringRef key) const {
  if (folder.empty())
    return std::nullopt;
  auto file = MemoryBuffer::getFile(getPath(key));
  package::Package entry;
  if (!file ||
      readPackage(arrayRefFromStringRef((*file)->getBuffer()), entry).failed())
    return std::nullopt;
  package::TargetT &target = entry.manifest.targets.front();
  if (target.chip != key || target.kernels.size() != 1)
    return std::nullopt;
  return CompiledKernel{std::move(target.kernels.front()),
                        std::move(target.modules.front())};
}

void KernelCache::insert(StringRef key, const CompiledKernel &compiled) const {
  if (folder.empty() || sys::fs::create_directories(folder))
    return;
  package::Package entry;
  package::TargetT &target = entry.manifest.targets.emplace_back();
  target.chip = key.str();
  target.kernels = {compiled.kernel};
  target.modules = {compiled.module};
  std::vector<uint8_t> bytes;
  if (!writePackage(std::move(entry), bytes).failed())
    consumeError(writeOutputFile(getPath(key), toStringRef(bytes)));
}
