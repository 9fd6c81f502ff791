ingot_tablegen(Conversion/Passes.td Conversion/Passes.h.inc
  -gen-pass-decls -name Conversion)

add_ingot_library(IngotConversion
  IngotToTile/Chain.cpp
  IngotToTile/ChainKernel.cpp
  IngotToTile/ChainSchedule.cpp
  IngotToTile/CostModel.cpp
  IngotToTile/IngotToTile.cpp
  IngotToTile/InputPatch.cpp
  IngotToTile/KernelBuilder.cpp
  IngotToTile/Layer.cpp
  IngotToTile/LoopNest.cpp
  IngotToTile/MatrixKernel.cpp
  IngotToTile/Mix.cpp
  IngotToTile/PointwiseKernel.cpp
  IngotToTile/PreviousLaunch.cpp
  IngotToTile/RecurrenceKernel.cpp
  IngotToTile/RecurrenceSchedule.cpp
  IngotToTile/Reduction.cpp
  IngotToTile/ReductionKernel.cpp
  IngotToTile/ScheduleChooser.cpp
  IngotToTile/ReductionParts.cpp
  IngotToTile/Statistics.cpp
  IngotToTile/TensorTiles.cpp
  IngotToTile/WindowKernel.cpp
  Pipelines.cpp
  TileToGPU/IndexEmitter.cpp
  TileToGPU/KernelLowering.cpp
  TileToGPU/LowerContraction.cpp
  TileToGPU/LowerDot.cpp
  TileToGPU/LowerExchange.cpp
  TileToGPU/LowerMemory.cpp
  TileToGPU/LowerReduction.cpp
  TileToGPU/TileToGPU.cpp
  LINK IngotDialect IngotTileTransforms IngotVendorLowering)
