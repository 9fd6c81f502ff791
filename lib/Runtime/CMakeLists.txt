add_library(IngotRuntime SHARED
  Api.cpp
  BatchNormShape.cpp
  Call.cpp
  CudaDriver.cpp
  Device.cpp
  DeviceHelpers.cpp
  Driver.cpp
  HipDriver.cpp
  LoadedPackage.cpp
  Program.cpp)
target_link_libraries(IngotRuntime PRIVATE IngotPackage ${CMAKE_DL_LIBS})

# Hidden visibility alone would still export the standard library's templates.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(IngotRuntime PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--no-undefined)
set_target_properties(IngotRuntime PROPERTIES
  OUTPUT_NAME ingot-runtime LINK_DEPENDS ${exports})
