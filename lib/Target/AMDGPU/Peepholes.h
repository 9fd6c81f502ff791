//===- Peepholes.h - Rewrites that save instructions on AMD chips ---------===//

#ifndef INGOT_LIB_TARGET_AMDGPU_PEEPHOLES_H
#define INGOT_LIB_TARGET_AMDGPU_PEEPHOLES_H

#include "ingot/Target/Chip.h"

namespace ingot {

/// Rewrites the gpu stage in ways that LLVM would not find. No result changes.
void applyAMDPeepholes(mlir::Operation *root, const Chip &chip);

} // namespace ingot

#endif // INGOT_LIB_TARGET_AMDGPU_PEEPHOLES_H
