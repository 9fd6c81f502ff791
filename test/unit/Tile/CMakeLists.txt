add_ingot_tool(IngotTileTests IndexExprTest.cpp LayoutTest.cpp
  LINK IngotTileAnalysis GTest::gtest_main)
set_target_properties(IngotTileTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME Tile COMMAND IngotTileTests)
