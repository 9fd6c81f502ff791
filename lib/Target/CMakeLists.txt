add_ingot_library(IngotChip Chip.cpp)

add_subdirectory(AMDGPU)
add_subdirectory(NVPTX)
