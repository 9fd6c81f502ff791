ingot_tablegen(Dialect/Ingot/Transforms/Passes.td
  Dialect/Ingot/Transforms/Passes.h.inc -gen-pass-decls -name=Graph)

add_ingot_library(IngotTransforms
  Activations.cpp
  Decompose.cpp
  FoldConstants.cpp
  Fuse.cpp
  Graph.cpp
  PackWeights.cpp
  Partition.cpp
  Pipeline.cpp
  SymbolicShapes.cpp

  LINK
  IngotDialect)
