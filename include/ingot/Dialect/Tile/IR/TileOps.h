//===- TileOps.h - The tile dialect ---------------------------------------===//

#ifndef INGOT_DIALECT_TILE_IR_TILEOPS_H
#define INGOT_DIALECT_TILE_IR_TILEOPS_H

#include "ingot/Dialect/Tile/IR/Layout.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "ingot/Dialect/Tile/IR/TileDialect.h.inc"

#include "ingot/Dialect/Tile/IR/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Tile/IR/TileAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "ingot/Dialect/Tile/IR/TileTypes.h.inc"

namespace ingot::tile {

/// The widest access that one thread makes, and the unit of swizzling.
constexpr int64_t chunkBytes = 16;

/// One cache line, one pass over the banks of shared memory, and the widest
/// panel.
constexpr int64_t lineBytes = 128;

/// A swizzled array starts at a multiple of this, where its pattern repeats.
constexpr int64_t swizzleAlignment = 1024;

/// After the slots of an inbox, each has a counter of this size.
constexpr int64_t inboxCounterBytes = 8;

/// Names the least and greatest value of a kernel's size argument.
constexpr llvm::StringLiteral rangeAttrName = "tile.range";

bool isTile(mlir::Type type);

/// Returns the type of one slot of a ring.
mlir::Type getSlotType(mlir::Type ring);

/// Returns the layout of a tile, or null if it has none yet.
LayoutAttr getLayout(mlir::Value tile);

int64_t getElementBytes(mlir::Type shaped);

/// Returns how many elements of `shaped` fill a chunk.
inline int64_t getChunkElements(mlir::Type shaped) {
  return chunkBytes / getElementBytes(shaped);
}

/// Returns how much shared memory `op` claims: a stage, a ring or a reduction.
int64_t getSharedBytes(mlir::Operation *op);

/// Returns where that memory starts, once it is placed.
std::optional<int64_t> getSharedOffset(mlir::Operation *op);

/// Follows views and slots to the kernel argument, stage or ring behind them.
mlir::Value getRootMemory(mlir::Value memory);

/// Returns the number of waves of the kernel that is or holds `op`.
int64_t getWaveCount(mlir::Operation *op);

/// Returns how many workgroups share the inboxes of the kernel that holds `op`.
int64_t getClusterSize(mlir::Operation *op);

/// Checks that `kernel` holds only what a tile program may: tile ops,
/// structured control flow that carries tiles and scalars, and scalar maths.
mlir::LogicalResult verifyTileProgram(mlir::Operation *kernel);

} // namespace ingot::tile

#define GET_OP_CLASSES
#include "ingot/Dialect/Tile/IR/TileOps.h.inc"

#endif // INGOT_DIALECT_TILE_IR_TILEOPS_H
