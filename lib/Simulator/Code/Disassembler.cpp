//===- Disassembler.cpp - Machine code to text, by LLVM -------------------===//

#include "Code/Disassembler.h"

#include "llvm-c/Disassembler.h"
#include "llvm-c/Target.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace ingot::sim;
using namespace llvm;

/// Finds the encodings on which LLVM's disassembler crashes. Most have a
/// literal in a place that can have none, or a reserved value.
static bool crashesLLVM(const ChipModel &chip, uint64_t bits) {
  constexpr unsigned literal = 255, sdwa = 249, reservedSelector = 7;
  auto field = [&](unsigned first, unsigned width) {
    return bits >> first & maskTrailingOnes<uint64_t>(width);
  };
  // LLVM takes the constant of an f16 multiply-add for the mark of a literal.
  uint64_t firstWithConstant = chip.isCDNA() ? 36 : 55;
  if (field(25, 7) - firstWithConstant < 2 && field(32, 32) == literal)
    return true;
  if (!chip.isCDNA()) {
    bool isBarrier =
        field(23, 9) == 0b101111101 && field(8, 8) >= 78 && field(8, 8) <= 87;
    return isBarrier && field(0, 8) == literal;
  }
  if (field(31, 1) == 0 && field(0, 9) == sdwa) {
    bool isComparison = field(25, 6) == 0b111110;
    return field(48, 3) == reservedSelector ||
           field(56, 3) == reservedSelector ||
           (!isComparison && field(40, 3) == reservedSelector);
  }
  switch (field(26, 6)) {
  case 0b110100: // VOP3, whose first 256 opcodes write a scalar register.
    return field(32, 9) == literal || field(41, 9) == literal ||
           field(50, 9) == literal ||
           (field(16, 10) < 256 && field(0, 8) == literal);
  case 0b111000: // MUBUF
  case 0b111010: // MTBUF
    return field(56, 8) == literal;
  default:
    return false;
  }
}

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

  constexpr size_t wordBytes = 4, maxInstructionBytes = 32;
  std::vector<Line> lines;
  for (auto [offset, size] : functions) {
    for (uint64_t end = offset + size; offset + wordBytes <= end;
         offset += lines.back().place.size) {
      char text[256];
      // LLVM crashes if the bytes end before an instruction's literal does.
      uint8_t bytes[maxInstructionBytes] = {};
      copy(image.slice(offset, end - offset).take_front(sizeof(bytes)), bytes);
      size_t length = crashesLLVM(chip, support::endian::read64le(bytes))
                          ? 0
                          : LLVMDisasmInstruction(context, bytes, sizeof(bytes),
                                                  offset, text, sizeof(text));
      if (length > 0 && length <= end - offset)
        lines.push_back({{offset, length}, StringRef(text).trim().str()});
      else
        lines.push_back(
            {{offset, wordBytes},
             ".long 0x" + utohexstr(support::endian::read32le(bytes), true)});
    }
  }
  return lines;
}
