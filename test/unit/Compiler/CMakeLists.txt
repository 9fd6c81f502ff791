add_ingot_tool(CompilerTests CompilerTest.cpp WorkspaceTest.cpp
  LINK IngotCompiler GTest::gtest_main)
target_include_directories(CompilerTests PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Compiler)
add_test(NAME Compiler COMMAND CompilerTests)
