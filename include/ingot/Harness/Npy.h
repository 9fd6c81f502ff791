//===- Npy.h - NumPy's .npy files -----------------------------------------===//

#ifndef INGOT_HARNESS_NPY_H
#define INGOT_HARNESS_NPY_H

#include "ingot/Harness/HostTensor.h"
#include "llvm/Support/Error.h"

namespace ingot::harness {

/// Parses an array in any order, byte order and real numeric type, and rounds
/// it to `type`.
llvm::Expected<HostTensor> parseNpy(StringRef bytes, ElementType type);
llvm::Expected<HostTensor> readNpy(StringRef path, ElementType type);

/// NumPy has no bf16 or fp8, so such a tensor is written as f32.
std::string encodeNpy(const HostTensor &tensor);

} // namespace ingot::harness

#endif // INGOT_HARNESS_NPY_H
