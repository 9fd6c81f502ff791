//===- Disassembler.h - Machine code to text, by LLVM ---------------------===//

#ifndef INGOT_SIMULATOR_CODE_DISASSEMBLER_H
#define INGOT_SIMULATOR_CODE_DISASSEMBLER_H

#include "Code/CodeObject.h"

namespace ingot::sim {

struct Line {
  ImageRange place;
  std::string text;
};

/// Bytes that are no instruction of `chip` become a `.long` line.
std::vector<Line> disassemble(const ChipModel &chip,
                              llvm::ArrayRef<uint8_t> image,
                              llvm::ArrayRef<ImageRange> functions);

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_CODE_DISASSEMBLER_H
