add_ingot_tool(ingot-lsp-server ingot-lsp-server.cpp LINK IngotCompiler)
