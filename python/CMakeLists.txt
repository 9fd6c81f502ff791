# The Python package. A wheel builds it as part of Ingot; utils/setup.sh builds
# it alone, for any interpreter, against the libraries in INGOT_BUILD_DIR.
# Either way the libraries are then found in the package's own lib folder.

cmake_minimum_required(VERSION 3.25)
project(IngotPython LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  add_library(IngotRuntime SHARED IMPORTED)
  add_library(IngotCompilerLibrary SHARED IMPORTED)
  set_target_properties(IngotRuntime PROPERTIES
    IMPORTED_LOCATION ${INGOT_BUILD_DIR}/lib/libingot-runtime.so)
  set_target_properties(IngotCompilerLibrary PROPERTIES
    IMPORTED_LOCATION ${INGOT_BUILD_DIR}/lib/libingot-compiler.so)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

function(add_module name library)
  nanobind_add_module(${name} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ingot
    ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} PRIVATE ../include)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  # A RUNPATH would hide the C++ library of a conda environment, and load the
  # older one of the system before PyTorch could load its own.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${name} DESTINATION . COMPONENT python)
endfunction()

# Two modules, so that running a package does not load the compiler.
add_module(_runtime IngotRuntime
  src/Array.cpp src/Function.cpp src/RuntimeModule.cpp src/Tensors.cpp)
add_module(_compiler IngotCompilerLibrary src/CompilerModule.cpp)

install(DIRECTORY ingot/ DESTINATION . COMPONENT python
  PATTERN __pycache__ EXCLUDE)
