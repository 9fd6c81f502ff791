add_ingot_tool(ingot-opt ingot-opt.cpp LINK IngotCompiler)
