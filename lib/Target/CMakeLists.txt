add_ingot_library(IngotChip Chip.cpp)

ingot_tablegen(Target/Passes.td Target/Passes.h.inc -gen-pass-decls -name Target)
add_ingot_library(IngotBackend
  CommonLowering.cpp
  Kernel.cpp
  Recovery.cpp
  Serialize.cpp

  LINK
  IngotChip
  IngotTileDialect
  IngotVendorLowering
)

add_subdirectory(AMDGPU)
add_subdirectory(NVPTX)

add_ingot_library(IngotVendorLowering
  AMDGPU/AMDLowering.cpp
  NVPTX/NVIDIALowering.cpp
  VendorLowering.cpp
  LINK IngotChip IngotTileDialect)
