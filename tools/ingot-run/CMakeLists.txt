add_ingot_tool(ingot-run ingot-run.cpp LINK IngotHarness)
