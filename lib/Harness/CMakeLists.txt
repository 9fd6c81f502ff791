# The reference needs the dialect alone: neither the compiler nor a device.
add_ingot_library(IngotReference
  Comparison.cpp
  Errors.cpp
  HostTensor.cpp
  Npy.cpp
  ProgramWriter.cpp
  Reference/Bounded.cpp
  Reference/Convolution.cpp
  Reference/Evaluator.cpp
  Reference/Scalars.cpp
  SeededData.cpp

  LINK
  IngotDialect
)
