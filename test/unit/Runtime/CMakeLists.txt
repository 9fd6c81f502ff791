foreach(chip gfx942 gfx1100)
  add_custom_command(OUTPUT ${chip}.hsaco
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=amdgcn-amd-amdhsa
      -mcpu=${chip} -mcode-object-version=5 -nogpulib -O2
      ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.cl -o ${chip}.hsaco
    DEPENDS Kernels.cl)
  list(APPEND code ${chip}.hsaco)
endforeach()

add_executable(RuntimeTests
  AllocationCounter.cpp BatchNormShapeTest.cpp DeviceTest.cpp EnduranceTest.cpp
  PackageTest.cpp
  PhasesTest.cpp ProgramTest.cpp ${code})
target_link_libraries(RuntimeTests PRIVATE
  IngotRuntime IngotPackage IngotSimulator GTest::gmock_main)
target_compile_definitions(RuntimeTests PRIVATE
  __HIP_PLATFORM_AMD__ CODE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  VERSION_1_PACKAGE="${PROJECT_SOURCE_DIR}/test/Runtime/Inputs/version-1.ingot")
add_test(NAME Runtime COMMAND RuntimeTests)
set_tests_properties(Runtime PROPERTIES ENVIRONMENT INGOT_SIM_SANITIZE=1)

# The simulator reads these settings once, so each needs a process.
foreach(setting COMPUTE_UNITS=3 COOPERATIVE=0 HIP_VERSION=6)
  add_test(NAME Runtime.${setting} COMMAND RuntimeTests --gtest_filter=Phases.*)
  set_tests_properties(Runtime.${setting} PROPERTIES
    ENVIRONMENT "INGOT_SIM_SANITIZE=1;INGOT_SIM_${setting}")
endforeach()
