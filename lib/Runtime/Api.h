//===- Api.h - What every entry point of the C API shares -----------------===//

#ifndef INGOT_LIB_RUNTIME_API_H
#define INGOT_LIB_RUNTIME_API_H

#include "ingot-c/runtime.h"
#include "ingot/Package/Status.h"

#include <new>

namespace ingot::runtime {

/// Converts `status`, keeping a failure's message alive for this thread.
IngotStatus publish(const Status &status);

/// Runs the body of an entry point, and keeps exceptions from crossing it.
template <typename Body> IngotStatus enterApi(Body body) noexcept {
  try {
    return publish(body());
  } catch (const std::bad_alloc &) {
    return {IngotOutOfMemory, "out of host memory"};
  }
}

template <typename... Pointees>
Status checkNonNull(const char *names, const Pointees *...pointers) {
  if ((... && pointers))
    return {};
  return Status(IngotInvalidArgument, "must not be null: ", names);
}

} // namespace ingot::runtime

#define INGOT_REQUIRE(...)                                                     \
  INGOT_TRY(::ingot::runtime::checkNonNull(#__VA_ARGS__, __VA_ARGS__))

#endif // INGOT_LIB_RUNTIME_API_H
