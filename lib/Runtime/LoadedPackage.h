//===- LoadedPackage.h - A package in host memory -------------------------===//

#ifndef INGOT_LIB_RUNTIME_LOADEDPACKAGE_H
#define INGOT_LIB_RUNTIME_LOADEDPACKAGE_H

#include "Api.h"
#include "ingot/Package/Package.h"

#include <memory>
#include <memory_resource>

namespace ingot::runtime {

struct LoadedPackage {
  std::vector<uint8_t> file;
  package::Package contents;
  IngotPackageInfo info;
  /// Holds the arrays that `info` points to.
  std::pmr::monotonic_buffer_resource infoStorage;

  Status getFunction(size_t index, const package::FunctionT *&function) const;
};

} // namespace ingot::runtime

/// Programs share the package, so that it outlives this handle if need be.
struct IngotPackage {
  std::shared_ptr<const ingot::runtime::LoadedPackage> shared;
};

#endif // INGOT_LIB_RUNTIME_LOADEDPACKAGE_H
