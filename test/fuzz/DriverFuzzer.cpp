//===- DriverFuzzer.cpp - Turns logs and batch files into programs --------===//

#include "Fuzzer.h"
#include "ingot/Harness/Driver/Driver.h"

using namespace ingot::harness;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef text(reinterpret_cast<const char *>(data), size);
  // A batch file could name any file outside the folder, and lists multiply
  // into thousands of programs.
  if (text.contains('/') || text.count(',') > 8)
    return -1;
  ingot::fuzz::writeFile("input", text);
  DriverOptions options{.emitMLIR = true};
  llvm::consumeError(replayLog("input", {}, options).takeError());
  llvm::consumeError(
      runCommand({"--reorder", "--batch=input"}, options).takeError());
  return 0;
}
