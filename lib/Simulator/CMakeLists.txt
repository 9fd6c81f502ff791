# Everything but the matrix layouts, which a test replaces with wrong ones.
add_library(IngotSimulatorCore OBJECT
  Code/ChipModel.cpp
  Code/CodeObject.cpp
  Code/Disassembler.cpp
  Code/Statement.cpp
  HIP/Buffers.cpp
  HIP/Devices.cpp
  HIP/Jobs.cpp
  HIP/Modules.cpp
  HIP/State.cpp
  HIP/Streams.cpp
  ISA/Addressing.cpp
  ISA/Control.cpp
  ISA/CrossLane.cpp
  ISA/Decoder.cpp
  ISA/GlobalMemory.cpp
  ISA/LaneOperation.cpp
  ISA/Lds.cpp
  ISA/Matrix.cpp
  ISA/Scalar.cpp
  ISA/Transfer.cpp
  ISA/Vector.cpp
  ISA/VectorDot.cpp
  ISA/VectorFloat.cpp
  ISA/VectorInteger.cpp
  Machine/CacheSanitizer.cpp
  Machine/Counters.cpp
  Machine/Launch.cpp
  Machine/LdsSanitizer.cpp
  Machine/Memory.cpp
  Machine/Report.cpp
  Machine/Scheduler.cpp
  Machine/Wave.cpp
  Machine/Workgroup.cpp)
target_include_directories(IngotSimulatorCore PUBLIC .)
target_include_directories(IngotSimulatorCore SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(IngotSimulatorCore PUBLIC __HIP_PLATFORM_AMD__)
# Each simulated operation rounds exactly where its source says so.
target_compile_options(IngotSimulatorCore PRIVATE
  -fno-exceptions -ffp-contract=off -fno-math-errno)
target_link_libraries(IngotSimulatorCore INTERFACE IngotStaticLLVM)
target_link_options(IngotSimulatorCore INTERFACE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")

add_library(IngotSimulator SHARED ISA/MatrixLayout.cpp)
target_link_libraries(IngotSimulator PRIVATE IngotSimulatorCore)
set_target_properties(IngotSimulator PROPERTIES OUTPUT_NAME ingot-sim)
