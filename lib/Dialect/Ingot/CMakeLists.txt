add_subdirectory(IR)
add_subdirectory(Transforms)

add_custom_target(update-dialect-reference
  COMMAND ${CMAKE_COMMAND} -DLLVM_TOOLS=${LLVM_TOOLS_BINARY_DIR}
    -DOUTPUT=${PROJECT_SOURCE_DIR}/docs/dialect.md
    -P ${PROJECT_SOURCE_DIR}/cmake/WriteDialectReference.cmake
  VERBATIM)
