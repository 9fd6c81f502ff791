//===- DeviceLibrary.h - Links ROCm's maths library into a module ---------===//

#ifndef INGOT_LIB_TARGET_AMDGPU_DEVICELIBRARY_H
#define INGOT_LIB_TARGET_AMDGPU_DEVICELIBRARY_H

#include "ingot/Target/Chip.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Defines the ocml functions that `module` calls, ready to be inlined. They
/// keep denormals, infinities and NaN.
llvm::Error linkDeviceLibrary(llvm::Module &module, const Chip &chip);

} // namespace ingot

#endif // INGOT_LIB_TARGET_AMDGPU_DEVICELIBRARY_H
