ingot_tablegen(Dialect/Ingot/Transforms/Passes.td
  Dialect/Ingot/Transforms/Passes.h.inc -gen-pass-decls -name=Graph)

add_ingot_library(IngotTransforms
  Accesses.cpp
  Activations.cpp
  ChooseLayouts.cpp
  Decompose.cpp
  DecomposeBatchNorm.cpp
  DecomposeConcat.cpp
  DecomposeConv.cpp
  DecomposeElementwise.cpp
  DecomposeMovement.cpp
  DecomposePool.cpp
  DecomposeReduce.cpp
  DecomposeReorder.cpp
  DecomposeResize.cpp
  DecomposeRnn.cpp
  Decomposition.cpp
  FoldConstants.cpp
  FoldRelayouts.cpp
  FoldViews.cpp
  Fuse.cpp
  FusionCosts.cpp
  Graph.cpp
  PackWeights.cpp
  Partition.cpp
  Pipeline.cpp
  RecurrenceBuilder.cpp
  RnnCells.cpp
  RnnLayers.cpp
  ShapeRules.cpp
  SymbolicShapes.cpp
  UseIntegerProducts.cpp

  LINK
  IngotDialect)
