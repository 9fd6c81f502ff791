ingot_tablegen(Compiler/Passes.td Compiler/Passes.h.inc
  -gen-pass-decls -name Compiler)

add_ingot_library(IngotCompiler
  BuildReport.cpp
  Cache.cpp
  CompileKernels.cpp
  Compiler.cpp
  DeduplicateKernels.cpp
  DescribePlan.cpp
  LaunchPlan.cpp
  OutputFile.cpp
  PackageTypes.cpp
  Pipeline.cpp
  Progress.cpp
  Registration.cpp
  Report.cpp
  Session.cpp
  SourceText.cpp
  SpecializeSizes.cpp
  TunedSchedules.cpp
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
# The cache tells builds apart by this.
target_link_options(IngotCompiler INTERFACE LINKER:--build-id)
