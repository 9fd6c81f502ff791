add_ingot_tool(harness-tests
  BoundedTest.cpp
  ComparisonTest.cpp
  HostTensorTest.cpp
  ReferenceTest.cpp
  SeededDataTest.cpp

  LINK
  GTest::gtest_main
  IngotReference
)
add_test(NAME harness COMMAND harness-tests)
