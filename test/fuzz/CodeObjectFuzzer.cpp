//===- CodeObjectFuzzer.cpp - Loads and decodes HSACOs --------------------===//

#include "Fuzzer.h"
#include "ISA/Decoder.h"

using namespace ingot::sim;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  constexpr uint64_t address = uint64_t(1) << 40;
  llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  for (const ChipModel &chip : getChipModels()) {
    std::optional<CodeObject> object =
        llvm::expectedToOptional(CodeObject::read(bytes, chip));
    if (!object)
      continue;
    object->relocate(address);
    for (const Kernel &kernel : object->kernels)
      decodeProgram(chip, *object, kernel, address);
  }
  return 0;
}
