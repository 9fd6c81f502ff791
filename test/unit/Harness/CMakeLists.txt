add_ingot_tool(HarnessTests
  BoundedTest.cpp
  ComparisonTest.cpp
  HostTensorTest.cpp
  ReferenceTest.cpp
  RunnerTest.cpp
  SeededDataTest.cpp

  LINK
  GTest::gtest_main
  IngotHarness
  IngotPackage
)
add_dependencies(HarnessTests IngotSimulator)
add_test(NAME Harness COMMAND HarnessTests)
