# Helpers for the libraries, tools and tests that are built on MLIR.

# Everything that TableGen writes; MLIR-based targets wait for it.
add_custom_target(ingot-headers)

add_library(IngotMLIR INTERFACE)
target_include_directories(IngotMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
# A target with the property INGOT_STATIC_LLVM links IngotStaticLLVM instead.
target_link_libraries(IngotMLIR INTERFACE
  "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:INGOT_STATIC_LLVM>>>:MLIR;LLVM>")
target_compile_options(IngotMLIR INTERFACE $<BUILD_INTERFACE:-fno-exceptions>
  # Without a timestamp ccache can reuse the precompiled header.
  "$<BUILD_INTERFACE:$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>>")

# A private copy of the parts of LLVM and MLIR that a shared library uses.
# CMake's targets for these archives would bring in libLLVM.so after all.
add_library(IngotStaticLLVM INTERFACE)
file(GLOB archives
  ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)
target_link_libraries(IngotStaticLLVM INTERFACE
  "$<LINK_GROUP:RESCAN,${archives}>" z zstd)
# LLVM leaves threads and exit handlers behind, so it cannot be unloaded.
target_link_options(IngotStaticLLVM INTERFACE
  LINKER:--gc-sections,--no-undefined,-z,nodelete)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(IngotPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(IngotPrecompiled PRIVATE IngotMLIR)
target_precompile_headers(IngotPrecompiled PRIVATE <ingot/Precompiled.h>)
# Checkouts in different folders share their objects if ccache sees no absolute
# path. So it hashes the header's source, and CMake's -include is left out.
configure_file(${PROJECT_SOURCE_DIR}/include/ingot/Precompiled.h
  ${PROJECT_BINARY_DIR}/CMakeFiles/IngotPrecompiled.dir/cmake_pch.hxx.pch.sum
  COPYONLY)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()

function(ingot_use_mlir target)
  target_link_libraries(${target} PUBLIC IngotMLIR)
  target_precompile_headers(${target} REUSE_FROM IngotPrecompiled)
  add_dependencies(${target} ingot-headers)
endfunction()

# add_ingot_library(<name> <source>... [LINK <library>...])
function(add_ingot_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  ingot_use_mlir(${name})
endfunction()

# add_ingot_tool(<name> <source>... [LINK <library>...])
function(add_ingot_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  # The precompiled header is built as position-independent code.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  ingot_use_mlir(${name})
endfunction()

# Makes a shared library export the C API that it defines, and nothing else.
# Hidden visibility alone would leave LLVM and the standard library's templates.
function(ingot_export_c_api target)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/Exports.map)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

# ingot_tablegen(<input> <output> <mlir-tblgen flag>...)
# Both paths are relative to include/ingot.
function(ingot_tablegen input output)
  set(input ${PROJECT_SOURCE_DIR}/include/ingot/${input})
  string(MAKE_C_IDENTIFIER "tablegen_${output}" target)
  set(output ${PROJECT_BINARY_DIR}/include/ingot/${output})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${input} ${includes}
      -I${PROJECT_SOURCE_DIR}/include --write-if-changed -o ${output}
      -d ${output}.d
    DEPENDS ${input}
    DEPFILE ${output}.d)
  add_custom_target(${target} DEPENDS ${output})
  add_dependencies(ingot-headers ${target})
endfunction()
