# The reference needs the dialect alone: neither the compiler nor a device.
add_ingot_library(IngotReference
  Comparison.cpp
  ElementType.cpp
  Errors.cpp
  HostTensor.cpp
  Npy.cpp
  ProgramWriter.cpp
  Reference/Bounded.cpp
  Reference/Convolution.cpp
  Reference/Evaluator.cpp
  Reference/Reorder.cpp
  Reference/ReorderData.cpp
  Reference/Scalars.cpp
  SeededData.cpp

  LINK
  IngotDialect
)

add_ingot_library(IngotHarness
  Batch.cpp
  Conformance/Check.cpp
  Conformance/FixedCases.cpp
  Conformance/RandomCases.cpp
  Conformance/ReorderCases.cpp
  Device.cpp
  Driver/Conv.cpp
  Driver/ConvFlags.cpp
  Driver/Driver.cpp
  Driver/Flags.cpp
  Driver/Fusion.cpp
  Driver/Log.cpp
  Profile.cpp
  Reorder/CommandLine.cpp
  Reorder/Options.cpp
  Reorder/PerfTemplate.cpp
  Reorder/Problem.cpp
  Reorder/Run.cpp
  Reorder/Trial.cpp
  Run.cpp
  Runner.cpp
  Verdict.cpp

  LINK
  IngotCompiler
  IngotReference
  IngotRuntime
)
target_compile_definitions(IngotHarness PUBLIC
  INGOT_VERSION="${PROJECT_VERSION}")
