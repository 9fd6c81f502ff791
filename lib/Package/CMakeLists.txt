find_package(FlatBuffers REQUIRED CONFIG GLOBAL)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(schema ${PROJECT_SOURCE_DIR}/include/ingot/Package/Schema.fbs)
set(folder ${PROJECT_BINARY_DIR}/include/ingot/Package)
add_custom_command(OUTPUT ${folder}/Schema_generated.h
  COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --gen-object-api
    --gen-compare --scoped-enums --cpp-field-case-style lower
    -o ${folder} ${schema}
  DEPENDS ${schema})
add_custom_target(ingot-schema DEPENDS ${folder}/Schema_generated.h)
add_dependencies(ingot-headers ingot-schema)

# Free of LLVM, because the runtime links it. FlatBuffers and xxHash are used
# as headers only.
add_library(IngotPackage STATIC Expression.cpp File.cpp Sizes.cpp Validate.cpp)
add_dependencies(IngotPackage ingot-schema)
target_include_directories(IngotPackage SYSTEM
  PUBLIC
    $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE ${XXHASH_INCLUDE_DIR})
