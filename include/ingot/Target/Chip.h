//===- Chip.h - The table of supported chips ------------------------------===//

#ifndef INGOT_TARGET_CHIP_H
#define INGOT_TARGET_CHIP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace ingot {

enum class Vendor { AMD, NVIDIA };

/// What the compiler knows about one GPU architecture.
struct Chip {
  llvm::StringRef name;
  Vendor vendor;
  int waveSize;
};

/// Returns every supported chip.
llvm::ArrayRef<Chip> getChips();

/// Returns the chip called `name`, or null.
const Chip *lookupChip(llvm::StringRef name);

} // namespace ingot

#endif // INGOT_TARGET_CHIP_H
