add_ingot_library(IngotCompiler
  Registration.cpp
  Session.cpp

  LINK
  IngotChip
  IngotConversion
  IngotDialect
  IngotTransforms
)
