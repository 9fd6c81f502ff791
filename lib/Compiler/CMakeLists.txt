ingot_tablegen(Compiler/Passes.td Compiler/Passes.h.inc
  -gen-pass-decls -name Compiler)

add_ingot_library(IngotCompiler
  Compiler.cpp
  DeduplicateKernels.cpp
  DescribePlan.cpp
  KernelCache.cpp
  LaunchPlan.cpp
  OutputFile.cpp
  Pipeline.cpp
  Registration.cpp
  Session.cpp
  Workspace.cpp

  LINK
  IngotBackend
  IngotConversion
  IngotDialect
  IngotImport
  IngotPackage
  IngotTileDialect
  IngotTransforms
)
# The kernel cache tells builds apart by this.
target_link_options(IngotCompiler INTERFACE LINKER:--build-id)
