//===- LdsAccess.h - What one instruction touches in LDS ------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_LDSACCESS_H
#define INGOT_SIMULATOR_MACHINE_LDSACCESS_H

#include "Machine/HostVectors.h"
#include "llvm/Support/ErrorHandling.h"

namespace ingot::sim {

/// Up to 16 bytes for each lane, on their way between memory and registers.
struct alignas(64) Payload : std::array<std::array<uint32_t, 4>, maxWaveSize> {
};

struct LdsAccess {
  /// A copy is a load from global memory straight into LDS.
  enum class Kind { Read, Write, Copy, Atomic };

  Kind kind;
  unsigned bytes;
  LaneMask lanes;
  Row addresses;
};

/// Calls `body` with the size of an access as a compile-time constant.
template <typename Body>
[[gnu::always_inline]] inline auto withAccessSize(unsigned bytes, Body body) {
  switch (bytes) {
  case 1:
    return body(std::integral_constant<unsigned, 1>());
  case 2:
    return body(std::integral_constant<unsigned, 2>());
  case 4:
    return body(std::integral_constant<unsigned, 4>());
  case 8:
    return body(std::integral_constant<unsigned, 8>());
  case 12:
    return body(std::integral_constant<unsigned, 12>());
  case 16:
    return body(std::integral_constant<unsigned, 16>());
  default:
    llvm_unreachable("no instruction moves that many bytes");
  }
}

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_LDSACCESS_H
