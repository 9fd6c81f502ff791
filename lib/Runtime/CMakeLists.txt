add_library(IngotRuntime SHARED
  BatchNormShape.cpp
  Call.cpp
  CudaDriver.cpp
  Device.cpp
  DeviceHelpers.cpp
  Driver.cpp
  Formulas.cpp
  HipDriver.cpp
  LoadedPackage.cpp
  LoadedPlan.cpp
  Program.cpp)
target_link_libraries(IngotRuntime PRIVATE IngotPackage ${CMAKE_DL_LIBS})
ingot_export_c_api(IngotRuntime)
set_target_properties(IngotRuntime PROPERTIES OUTPUT_NAME ingot-runtime)
