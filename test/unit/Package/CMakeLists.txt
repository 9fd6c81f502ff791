add_executable(PackageTests ExpressionTest.cpp FileTest.cpp ValidateTest.cpp)
target_link_libraries(PackageTests PRIVATE IngotPackage GTest::gmock_main)
add_test(NAME Package COMMAND PackageTests)
