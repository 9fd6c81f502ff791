add_ingot_library(IngotSupport Text.cpp)
