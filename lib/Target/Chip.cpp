//===- Chip.cpp - The table of supported chips ----------------------------===//

#include "ingot/Target/Chip.h"

using namespace ingot;

llvm::ArrayRef<Chip> ingot::getChips() {
  static const Chip chips[] = {
      {"gfx90a", Vendor::AMD, 64},  {"gfx942", Vendor::AMD, 64},
      {"gfx950", Vendor::AMD, 64},  {"gfx1100", Vendor::AMD, 32},
      {"gfx1201", Vendor::AMD, 32}, {"sm_90a", Vendor::NVIDIA, 32}};
  return chips;
}

const Chip *ingot::lookupChip(llvm::StringRef name) {
  for (const Chip &chip : getChips())
    if (chip.name == name)
      return &chip;
  return nullptr;
}
