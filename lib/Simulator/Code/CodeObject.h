//===- CodeObject.h - Reading an HSACO ------------------------------------===//

#ifndef INGOT_SIMULATOR_CODE_CODEOBJECT_H
#define INGOT_SIMULATOR_CODE_CODEOBJECT_H

#include "Code/ChipModel.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/Error.h"

#include <array>
#include <vector>

namespace ingot::sim {

using Dim3 = std::array<uint32_t, 3>;

/// Bytes of the loaded image.
struct ImageRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct KernelArgument {
  /// The metadata's value kind, such as "by_value" or "hidden_block_count_x".
  std::string kind;
  uint64_t offset;
  uint64_t size;

  bool isHidden() const { return kind.starts_with("hidden_"); }
};

struct Kernel {
  std::string name;
  ImageRange code;
  llvm::amdhsa::kernel_descriptor_t descriptor;
  std::vector<KernelArgument> arguments;
  uint64_t argumentBytes;
  uint64_t maxWorkgroupSize;
  std::optional<Dim3> requiredWorkgroup;
  /// What the compiler reports having used.
  uint64_t usedVectorRegisters, usedScalarRegisters, spilledRegisters;

  /// Returns how many vector registers the hardware gives each wave.
  unsigned getVectorRegisters() const;
  /// Returns where CDNA's accumulation registers start among them.
  unsigned getAccumulationOffset() const;
};

/// A checked code object, laid out as a loader would map it.
struct CodeObject {
  /// Fails with errc::not_supported if the code is for another chip.
  static llvm::Expected<CodeObject> read(llvm::StringRef bytes,
                                         const ChipModel &chip);

  /// Returns the size of the ELF file at `start`, as its header gives it.
  static size_t measure(const void *start);

  /// Completes the image for a copy of it that lies at `address`.
  void relocate(uint64_t address);

  std::vector<uint8_t> image;
  std::vector<Kernel> kernels;
  /// The functions that kernels may call.
  std::vector<ImageRange> callees;
  /// Where the image holds a pointer, and the offset that it points to.
  std::vector<std::pair<uint64_t, uint64_t>> pointers;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_CODE_CODEOBJECT_H
