//===- Driver.cpp - One interface to HIP and the CUDA driver --------------===//

#include "Driver.h"

#include <dlfcn.h>
#include <link.h>

using namespace ingot;
using namespace ingot::runtime;

void *runtime::openLibrary(std::span<const std::string> candidates,
                           std::string &reason) {
  // Libraries are never closed: drivers leave threads and exit handlers behind.
  for (const std::string &name : candidates)
    if (void *library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      return library;
  for (const std::string &name : candidates) {
    if (void *library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL))
      return library;
    // Prefer the news that a library exists but cannot be loaded.
    std::string_view error = dlerror();
    if (reason.empty() || !error.starts_with(name + ": cannot open"))
      reason = error;
  }
  return nullptr;
}

std::string_view runtime::getBareChip(std::string_view name) {
  return name.substr(0, name.find(':'));
}

void *Driver::bindIfPresent(const char *name) const {
  return dlsym(library, name);
}

void *Driver::bind(const char *name) {
  void *function = bindIfPresent(name);
  if (!function)
    missingFunction = name;
  return function;
}

Status Driver::checkComplete() const {
  if (!missingFunction)
    return {};
  return Status(IngotNoDriver, getLibraryPath(), " lacks ", missingFunction,
                "; Ingot needs ",
                isCuda ? "a driver for CUDA 12.1" : "ROCm 5.2", " or later");
}

std::string Driver::getLibraryPath() const {
  link_map *map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void *>(&map));
  return map->l_name;
}

Status Driver::makeFailure(const char *name, int error) const {
  constexpr int outOfMemory = 2; // For both vendors.
  return Status(error == outOfMemory ? IngotOutOfMemory : IngotDeviceFailure,
                name, " failed with error ", error, ": ", getErrorText(error));
}
