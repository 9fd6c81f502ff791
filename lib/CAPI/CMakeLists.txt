add_ingot_library(IngotCAPI Builder.cpp Compilation.cpp OpText.cpp
  LINK IngotCompiler)
