add_executable(CAPITests CompilerApiTest.cpp)
target_link_libraries(CAPITests PRIVATE IngotCompilerLibrary GTest::gmock_main)
add_dependencies(CAPITests IngotSimulator)
add_test(NAME CAPI COMMAND CAPITests)
set_tests_properties(CAPI PROPERTIES
  ENVIRONMENT "INGOT_SIM_SANITIZE=1;INGOT_CACHE_DIR=")
