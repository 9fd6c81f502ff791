# The fuzzers, which utils/fuzz.py builds and runs. The default build only
# compiles their own sources, so that those stay in step with the parsers.

add_library(IngotFuzzers OBJECT
  CodeObjectFuzzer.cpp
  DriverFuzzer.cpp
  FormatTagFuzzer.cpp
  JsonFuzzer.cpp
  NpyFuzzer.cpp
  OnnxFuzzer.cpp
  PackageFuzzer.cpp)
target_include_directories(IngotFuzzers PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Simulator)
target_link_libraries(IngotFuzzers PRIVATE IngotOnnxSchema IngotPackage)
ingot_use_mlir(IngotFuzzers)

option(INGOT_BUILD_FUZZERS "Define the targets fuzz-*, which need Clang" OFF)
if(NOT INGOT_BUILD_FUZZERS)
  return()
endif()

# These sources are linted as part of the ordinary libraries.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
set(sanitize -fsanitize=fuzzer,address,undefined,float-cast-overflow
  -fno-sanitize=vptr -fno-sanitize-recover=all)
add_compile_options(${sanitize} -O1 -gline-tables-only -UNDEBUG
  -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitize})

# instrument(<library> <pattern within lib>...)
# Compiles some of a library's sources again, as <library>Instrumented. Linked
# first, they take the place of the ordinary ones.
function(instrument library)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  file(GLOB sources ${ARGN})
  add_library(${library}Instrumented STATIC EXCLUDE_FROM_ALL ${sources})
  add_dependencies(${library}Instrumented ingot-headers)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${library}Instrumented APPEND PROPERTY ${property}
      $<TARGET_PROPERTY:${library},${property}>)
  endforeach()
  target_compile_options(${library}Instrumented PRIVATE -w)
endfunction()

set(ir Dialect/Ingot/IR)
instrument(IngotCompiler Compiler/TunedSchedules.cpp)
instrument(IngotDialect ${ir}/ConvOps.cpp ${ir}/FormatTag.cpp ${ir}/Limits.cpp
  ${ir}/MovementOps.cpp ${ir}/PoolOps.cpp ${ir}/Ranges.cpp ${ir}/ReorderOp.cpp
  ${ir}/RnnOps.cpp ${ir}/Safetensors.cpp ${ir}/Shapes.cpp
  ${ir}/Verification.cpp)
instrument(IngotHarness Harness/Driver/*.cpp Harness/Reorder/*.cpp)
instrument(IngotImport Import/*.cpp Import/Ops/*.cpp)
instrument(IngotPackage Package/*.cpp)
instrument(IngotReference Harness/ElementType.cpp Harness/HostTensor.cpp
  Harness/Npy.cpp Harness/Writer/*.cpp)
instrument(IngotRuntime Runtime/Call.cpp Runtime/LoadedPackage.cpp)
instrument(IngotSimulatorCore Simulator/Code/*.cpp Simulator/ISA/Decoder.cpp)
instrument(IngotSupport Support/*.cpp)

# The linker takes only what is missing from an archive, unlike from objects.
add_library(IngotSimulatorArchive STATIC EXCLUDE_FROM_ALL
  $<TARGET_OBJECTS:IngotSimulatorCore>
  ${PROJECT_SOURCE_DIR}/lib/Simulator/ISA/MatrixLayout.cpp)
target_include_directories(IngotSimulatorArchive PUBLIC
  ${PROJECT_SOURCE_DIR}/lib/Simulator)
target_link_libraries(IngotSimulatorArchive PRIVATE IngotMLIR)

# add_fuzzer(<name> <source> INSTRUMENTED <library>... [LINK <library>...])
function(add_fuzzer name source)
  cmake_parse_arguments(ARG "" "" "INSTRUMENTED;LINK" ${ARGN})
  list(TRANSFORM ARG_INSTRUMENTED APPEND Instrumented)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz-${name} PRIVATE
    ${ARG_INSTRUMENTED} ${ARG_LINK} IngotMLIR)
endfunction()

add_fuzzer(code-object CodeObjectFuzzer.cpp
  INSTRUMENTED IngotSimulatorCore LINK IngotSimulatorArchive)
add_fuzzer(driver DriverFuzzer.cpp
  INSTRUMENTED IngotHarness IngotReference IngotDialect IngotSupport
  LINK IngotHarness)
add_fuzzer(format-tag FormatTagFuzzer.cpp
  INSTRUMENTED IngotDialect LINK IngotDialect)
add_fuzzer(json JsonFuzzer.cpp
  INSTRUMENTED IngotCompiler IngotDialect IngotSupport LINK IngotCompiler)
add_fuzzer(npy NpyFuzzer.cpp INSTRUMENTED IngotReference LINK IngotReference)
add_fuzzer(onnx OnnxFuzzer.cpp
  INSTRUMENTED IngotImport IngotDialect LINK IngotImport)
add_fuzzer(package PackageFuzzer.cpp
  INSTRUMENTED IngotRuntime IngotPackage LINK IngotPackage)
