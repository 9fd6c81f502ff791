//===- Disassembler.cpp - Machine code to text, by LLVM -------------------===//

#include "Code/Disassembler.h"

#include "llvm-c/Disassembler.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace ingot::sim;
using namespace llvm;

std::vector<Line> ingot::sim::disassemble(const ChipModel &chip,
                                          ArrayRef<uint8_t> image,
                                          ArrayRef<ImageRange> functions) {
  [[maybe_unused]] static const bool registered = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    return true;
  }();
  LLVMDisasmContextRef context =
      LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", chip.name.str().c_str(), nullptr,
                          0, nullptr, nullptr);
  scope_exit dispose([&] { LLVMDisasmDispose(context); });

  constexpr size_t wordBytes = 4;
  std::vector<Line> lines;
  for (auto [offset, size] : functions) {
    for (uint64_t end = offset + size; offset + wordBytes <= end;
         offset += lines.back().place.size) {
      char text[256];
      auto *bytes = const_cast<uint8_t *>(&image[offset]);
      if (size_t length = LLVMDisasmInstruction(context, bytes, end - offset,
                                                offset, text, sizeof(text)))
        lines.push_back({{offset, length}, StringRef(text).trim().str()});
      else
        lines.push_back(
            {{offset, wordBytes},
             ".long 0x" + utohexstr(support::endian::read32le(bytes), true)});
    }
  }
  return lines;
}
