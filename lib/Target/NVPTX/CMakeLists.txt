target_sources(IngotBackend PRIVATE Backend.cpp ExpandMath.cpp GPUToNVVM.cpp)
