//===- Status.h - HIP's declarations, and an error with its message -------===//

#ifndef INGOT_SIMULATOR_HIP_STATUS_H
#define INGOT_SIMULATOR_HIP_STATUS_H

#include "llvm/ADT/Twine.h"

#include <string>

// Whatever the library defines of this header is exported.
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
// Newer than the oldest headers that the library builds with.
extern "C" hipError_t hipModuleLaunchCooperativeKernel(
    hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
    unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
    unsigned sharedMemBytes, hipStream_t stream, void **kernelParams);
#pragma GCC visibility pop

namespace ingot::sim {

struct [[nodiscard]] Status {
  Status(hipError_t code = hipSuccess, const llvm::Twine &message = "")
      : code(code), message(message.str()) {}

  bool failed() const { return code != hipSuccess; }

  hipError_t code;
  std::string message;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_HIP_STATUS_H
