add_ingot_tool(ingot-driver ingot-driver.cpp LINK IngotHarness)
