find_library(INGOT_ONEDNN dnnl REQUIRED)
add_ingot_tool(ReorderTests
  OneDNNTest.cpp
  TrialTest.cpp

  LINK
  GTest::gtest_main
  IngotHarness
  ${INGOT_ONEDNN}
)
add_dependencies(ReorderTests IngotSimulator)
add_test(NAME Reorder COMMAND ReorderTests)
