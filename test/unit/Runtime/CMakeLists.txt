foreach(chip gfx942 gfx1100)
  add_custom_command(OUTPUT ${chip}.hsaco
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=amdgcn-amd-amdhsa
      -mcpu=${chip} -mcode-object-version=5 -nogpulib -O2
      ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.cl -o ${chip}.hsaco
    DEPENDS Kernels.cl)
  list(APPEND code ${chip}.hsaco)
endforeach()

add_executable(RuntimeTests
  AllocationCounter.cpp BatchNormShapeTest.cpp DeviceTest.cpp PackageTest.cpp
  ProgramTest.cpp ${code})
target_link_libraries(RuntimeTests PRIVATE
  IngotRuntime IngotPackage GTest::gmock_main)
target_compile_definitions(RuntimeTests PRIVATE
  CODE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(RuntimeTests IngotSimulator)
add_test(NAME Runtime COMMAND RuntimeTests)
set_tests_properties(Runtime PROPERTIES ENVIRONMENT INGOT_SIM_SANITIZE=1)
