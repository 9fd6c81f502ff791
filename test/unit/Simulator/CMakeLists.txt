set(kernels ${CMAKE_CURRENT_BINARY_DIR}/Kernels.hsaco)
add_custom_command(OUTPUT ${kernels}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang --target=amdgcn-amd-amdhsa -mcpu=gfx942
    -nogpulib -O2 ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.c -o ${kernels}
  DEPENDS Kernels.c)

add_executable(SimulatorTests HipTest.cpp ${kernels})
target_compile_definitions(SimulatorTests PRIVATE
  __HIP_PLATFORM_AMD__ KERNELS_PATH="${kernels}")
target_link_libraries(SimulatorTests PRIVATE IngotSimulator GTest::gmock_main)
add_test(NAME Simulator COMMAND SimulatorTests)

# Faulty simulators, for test/python/simulator/test_outside_kernels.py.
foreach(layout input result)
  set(target ingot-sim-swapped-${layout})
  add_library(${target} MODULE SwappedLanes.cpp)
  target_compile_definitions(${target} PRIVATE SWAPPED_LAYOUT="${layout}")
  target_link_libraries(${target} PRIVATE IngotSimulatorCore)
endforeach()
