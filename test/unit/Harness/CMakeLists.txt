find_library(INGOT_ONEDNN dnnl REQUIRED)
add_ingot_tool(HarnessTests
  BoundedTest.cpp
  ComparisonTest.cpp
  GradientTest.cpp
  HostTensorTest.cpp
  OneDNNTest.cpp
  ReferenceTest.cpp
  RunnerTest.cpp
  SeededDataTest.cpp
  SensitivityTest.cpp
  ShrinkTest.cpp

  LINK
  GTest::gtest_main
  IngotHarness
  IngotPackage
  ${INGOT_ONEDNN}
)
add_dependencies(HarnessTests IngotSimulator)
add_test(NAME Harness COMMAND HarnessTests)
