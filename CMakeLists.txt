cmake_minimum_required(VERSION 3.25)
project(Ingot VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(INGOT_BUILD_TESTS "Build the lit and GoogleTest suites" ON)

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH
  ${PROJECT_SOURCE_DIR}/cmake ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})

add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

include(AddIngot)

add_subdirectory(lib)
add_subdirectory(tools)
include(Install)
if(SKBUILD)
  add_subdirectory(python)
endif()
if(INGOT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
