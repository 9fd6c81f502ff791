//===- Api.h - What every entry point of the C API shares -----------------===//

#ifndef INGOT_LIB_RUNTIME_API_H
#define INGOT_LIB_RUNTIME_API_H

#include "ingot-c/runtime.h"
#include "ingot/Package/Status.h"

#include <new>

namespace ingot::runtime {

/// Runs the body of an entry point, and keeps exceptions from crossing it.
template <typename Body> IngotStatus enterApi(Body body) noexcept {
  try {
    return publish(body());
  } catch (const std::bad_alloc &) {
    return {IngotOutOfMemory, "out of host memory"};
  }
}

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_API_H
