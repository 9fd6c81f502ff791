# A project with a pass of its own on the ingot dialect, and a lit suite.
cmake_minimum_required(VERSION 3.20)
project(Guest LANGUAGES C CXX)

find_package(Ingot REQUIRED COMPONENTS MLIR)

add_custom_command(OUTPUT Patterns.inc DEPENDS Patterns.td
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen -gen-rewriters
    ${PROJECT_SOURCE_DIR}/Patterns.td -o Patterns.inc
    -I${INGOT_INCLUDE_DIR} "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>"
  COMMAND_EXPAND_LISTS)

add_executable(guest-opt guest-opt.cpp Patterns.inc)
target_include_directories(guest-opt PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(guest-opt PRIVATE Ingot::Transforms Ingot::TileDialect)

configure_file(lit.cfg.py.in lit.site.cfg.py @ONLY)
