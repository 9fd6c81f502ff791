//===- Passes.h - Passes from the gpu stage to device code ----------------===//

#ifndef INGOT_TARGET_PASSES_H
#define INGOT_TARGET_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

enum class CodeFormat { LLVM, Assembly, Binary };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Target/Passes.h.inc"

} // namespace ingot

#endif // INGOT_TARGET_PASSES_H
