ingot_tablegen(Conversion/Passes.td Conversion/Passes.h.inc
  -gen-pass-decls -name Conversion)

add_ingot_library(IngotConversion
  IngotToTile/Chain/Chain.cpp
  IngotToTile/Chain/ChainEstimate.cpp
  IngotToTile/Chain/ChainKernel.cpp
  IngotToTile/Chain/ChainSchedule.cpp
  IngotToTile/Chain/Layer.cpp
  IngotToTile/IngotToTile.cpp
  IngotToTile/KernelBuilder.cpp
  IngotToTile/LoopNest.cpp
  IngotToTile/Matrix/CostModel.cpp
  IngotToTile/Matrix/InputPatch.cpp
  IngotToTile/Matrix/MatrixKernel.cpp
  IngotToTile/Matrix/ScheduleChooser.cpp
  IngotToTile/Matrix/Statistics.cpp
  IngotToTile/PointwiseKernel.cpp
  IngotToTile/PreviousLaunch.cpp
  IngotToTile/Recurrence/Mix.cpp
  IngotToTile/Recurrence/RecurrenceKernel.cpp
  IngotToTile/Recurrence/RecurrenceSchedule.cpp
  IngotToTile/Reduction/Reduction.cpp
  IngotToTile/Reduction/ReductionKernel.cpp
  IngotToTile/Reduction/ReductionParts.cpp
  IngotToTile/Reduction/WindowKernel.cpp
  IngotToTile/TensorTiles.cpp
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
