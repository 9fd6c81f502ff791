add_ingot_tool(DialectTests
  ElementsTest.cpp
  FormatTagTest.cpp
  ShapesTest.cpp

  LINK
  GTest::gtest_main
  IngotDialect
)
add_test(NAME Dialect COMMAND DialectTests)
