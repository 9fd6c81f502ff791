# ONNX's own library would bring in the whole of protobuf, whose registry of
# messages clashes with that of a host which has ONNX too. The schema asks for
# the lite runtime, which has none.
find_package(Protobuf REQUIRED)
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED)
protobuf_generate_cpp(source header ${ONNX_SCHEMA})
add_library(IngotOnnxSchema STATIC ${source})
target_include_directories(IngotOnnxSchema SYSTEM INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_compile_options(IngotOnnxSchema PRIVATE -w)
target_link_libraries(IngotOnnxSchema PUBLIC ${Protobuf_LITE_LIBRARY})
add_custom_target(onnx-schema DEPENDS ${header})
add_dependencies(IngotOnnxSchema onnx-schema)
add_dependencies(ingot-headers onnx-schema)

add_ingot_library(IngotImport
  Flags.cpp
  Graph.cpp
  Model.cpp
  Node.cpp
  Ops/Elementwise.cpp
  Ops/Movement.cpp
  Ops/Recurrent.cpp
  Ops/Reductions.cpp
  Ops/Resize.cpp
  Ops/ShapeArithmetic.cpp
  Ops/Windows.cpp
  Sizes.cpp
  TensorBuilder.cpp
  TensorReader.cpp

  LINK
  IngotDialect
  IngotOnnxSchema
)
