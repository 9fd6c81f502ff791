target_sources(IngotBackend PRIVATE
  Backend.cpp DeviceLibrary.cpp GPUToROCDL.cpp Peepholes.cpp)

find_file(INGOT_OCML_BITCODE ocml.bc REQUIRED
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /opt/rocm
  PATH_SUFFIXES amdgcn/bitcode
  DOC "The ROCm maths library, which is built into the compiler")
set_source_files_properties(DeviceLibrary.cpp TARGET_DIRECTORY IngotBackend
  PROPERTIES
    COMPILE_DEFINITIONS INGOT_OCML_BITCODE="${INGOT_OCML_BITCODE}"
    OBJECT_DEPENDS ${INGOT_OCML_BITCODE})

# lld's CMake targets would tie every user to libLLVM.so.
target_link_libraries(IngotBackend PRIVATE
  ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a z zstd)
# See Backend.cpp.
target_link_options(IngotBackend INTERFACE
  LINKER:--wrap=_ZN4llvm2cl25ResetAllOptionOccurrencesEv)
