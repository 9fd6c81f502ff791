add_subdirectory(IR)
add_subdirectory(Transforms)

add_custom_target(update-reference
  COMMAND ${CMAKE_COMMAND} -DLLVM_TOOLS=${LLVM_TOOLS_BINARY_DIR}
    -DOUTPUT=${PROJECT_SOURCE_DIR}/docs
    -P ${PROJECT_SOURCE_DIR}/cmake/WriteReference.cmake
  VERBATIM)
