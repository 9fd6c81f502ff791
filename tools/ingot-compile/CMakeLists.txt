add_ingot_tool(ingot-compile ingot-compile.cpp LINK IngotCompiler)
target_compile_definitions(ingot-compile PRIVATE
  INGOT_VERSION="${PROJECT_VERSION}")
