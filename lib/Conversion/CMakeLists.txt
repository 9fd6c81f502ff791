ingot_tablegen(Conversion/Passes.td Conversion/Passes.h.inc
  -gen-pass-decls -name Conversion)

add_ingot_library(IngotConversion
  IngotToTile/ContractionKernel.cpp
  IngotToTile/CostModel.cpp
  IngotToTile/IngotToTile.cpp
  IngotToTile/KernelBuilder.cpp
  IngotToTile/MatrixForm.cpp
  IngotToTile/PointwiseKernel.cpp
  Pipelines.cpp
  TileToGPU/IndexEmitter.cpp
  TileToGPU/KernelLowering.cpp
  TileToGPU/LowerContraction.cpp
  TileToGPU/LowerMemory.cpp
  TileToGPU/TileToGPU.cpp
  LINK IngotDialect IngotTileTransforms IngotVendorLowering)
