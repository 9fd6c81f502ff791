add_ingot_library(IngotChip Chip.cpp)

add_subdirectory(AMDGPU)
add_subdirectory(NVPTX)

add_ingot_library(IngotVendorLowering
  AMDGPU/AMDLowering.cpp
  NVPTX/NVIDIALowering.cpp
  VendorLowering.cpp
  LINK IngotChip IngotTileDialect)
