//===- Fuzzer.h - What the fuzzers share ----------------------------------===//

#ifndef INGOT_TEST_FUZZ_FUZZER_H
#define INGOT_TEST_FUZZ_FUZZER_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

namespace ingot::fuzz {

/// Reports a finding that no sanitizer would.
inline void require(bool holds, const char *what) {
  if (!holds)
    llvm::reportFatalInternalError(what);
}

/// For the parsers that take a path. utils/fuzz.py starts each fuzzer in an
/// empty folder.
inline void writeFile(llvm::StringRef path, llvm::StringRef bytes) {
  std::error_code error;
  llvm::raw_fd_ostream(path, error) << bytes;
  require(!error, "cannot write to the current folder");
}

} // namespace ingot::fuzz

#endif // INGOT_TEST_FUZZ_FUZZER_H
