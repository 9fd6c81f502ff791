set(ops Dialect/Tile/IR/TileOps.td)
set(prefix Dialect/Tile/IR/Tile)
ingot_tablegen(${ops} ${prefix}Dialect.h.inc -gen-dialect-decls -dialect=tile)
ingot_tablegen(${ops} ${prefix}Dialect.cpp.inc -gen-dialect-defs -dialect=tile)
ingot_tablegen(${ops} ${prefix}Enums.h.inc -gen-enum-decls)
ingot_tablegen(${ops} ${prefix}Enums.cpp.inc -gen-enum-defs)
ingot_tablegen(${ops} ${prefix}Attrs.h.inc -gen-attrdef-decls)
ingot_tablegen(${ops} ${prefix}Attrs.cpp.inc -gen-attrdef-defs)
ingot_tablegen(${ops} ${prefix}Types.h.inc -gen-typedef-decls)
ingot_tablegen(${ops} ${prefix}Types.cpp.inc -gen-typedef-defs)
ingot_tablegen(${ops} ${prefix}Ops.h.inc -gen-op-decls)
ingot_tablegen(${ops} ${prefix}Ops.cpp.inc -gen-op-defs)

add_ingot_library(IngotTileDialect
  IR/Layout.cpp
  IR/TileDialect.cpp
  IR/TileOps.cpp)

add_ingot_library(IngotTileAnalysis
  Analysis/Access.cpp
  Analysis/DotLayout.cpp
  Analysis/IndexExpr.cpp
  Analysis/MatrixLayout.cpp
  LINK IngotChip IngotTileDialect)

ingot_tablegen(Dialect/Tile/Transforms/Passes.td
  Dialect/Tile/Transforms/Passes.h.inc -gen-pass-decls -name Tile)

add_ingot_library(IngotTileTransforms
  Transforms/AllocateShared.cpp
  Transforms/AssignLayouts.cpp
  Transforms/InsertBarriers.cpp
  Transforms/Pipeline.cpp
  LINK IngotTileAnalysis)
