//===- Passes.h - Passes on tile programs ---------------------------------===//

#ifndef INGOT_DIALECT_TILE_TRANSFORMS_PASSES_H
#define INGOT_DIALECT_TILE_TRANSFORMS_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace ingot::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Tile/Transforms/Passes.h.inc"

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_TRANSFORMS_PASSES_H
