//===- NpyFuzzer.cpp - Reads .npy files, and writes them again ------------===//

#include "Fuzzer.h"
#include "ingot/Harness/Npy.h"

using namespace ingot::harness;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef bytes(reinterpret_cast<const char *>(data), size);
  using enum ElementType;
  for (ElementType type : {F32, BF16, F8E4M3FN, I8, I64}) {
    std::optional<HostTensor> tensor =
        llvm::expectedToOptional(parseNpy(bytes, type));
    if (!tensor)
      return 0;
    std::optional<HostTensor> copy =
        llvm::expectedToOptional(parseNpy(encodeNpy(*tensor), type));
    ingot::fuzz::require(copy && copy->getSpec() == tensor->getSpec() &&
                             copy->getBytes() == tensor->getBytes(),
                         "the array changes when it is written again");
  }
  return 0;
}
