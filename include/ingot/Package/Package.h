//===- Package.h - Writes, reads and validates .ingot files ---------------===//
//
// The compiler and the runtime meet here. A package in memory is made of the
// plain structs that flatc derives from Schema.fbs: table `Launch` is `LaunchT`
// and its field `dynamic_shared_bytes` is `dynamicSharedBytes`.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PACKAGE_PACKAGE_H
#define INGOT_PACKAGE_PACKAGE_H

#include "ingot/Package/Expression.h"

namespace ingot::package {

/// The newest version that can be read. A package is written with the oldest
/// version that can express it.
constexpr uint32_t formatVersion = 2;

/// Kernels may assume this alignment of every buffer.
constexpr int64_t bufferAlignment = 16;

/// The alignment of each constant within the file.
constexpr size_t blobAlignment = 256;

/// The most operands of a launch; they fill the 4 KiB that drivers allow.
constexpr size_t maxOperands = 512;

/// The most threads of a workgroup, on every target.
constexpr uint32_t maxBlockThreads = 1024;

/// The most workgroups of a cluster.
constexpr uint32_t maxClusterSize = 16;

using Bytes = std::span<const uint8_t>;

struct Package {
  ManifestT manifest;
  /// Not owned: weights are large, and are never copied without need.
  std::vector<Bytes> constants;
};

/// Checks everything that the runtime relies on: indices, expressions, bounds,
/// dependencies and limits.
Status validate(const Package &package);

/// Validates `package` and replaces `file` with its serialised form.
Status writePackage(Package package, std::vector<uint8_t> &file);

/// Verifies, parses and validates `file`, which must be 8-byte aligned. The
/// package's constants point into it.
Status readPackage(Bytes file, Package &package);

/// Recomputes the checksum in the header of `file`, which must have one.
void updateChecksum(std::span<uint8_t> file);

/// Returns the variant of `plan` for these run-time sizes, or else `plan`.
const PlanT &selectPlan(const PlanT &plan, std::span<const int64_t> sizes);

size_t getElementBytes(ElementType type);

/// The bytes of a tensor, unless an extent is negative or they overflow.
std::optional<int64_t> getTensorBytes(const TensorT &tensor,
                                      const Bindings &bindings);

/// The end of the last slot, unless one is misaligned, negative or overflows.
std::optional<int64_t> getArenaBytes(std::span<const SlotT> slots,
                                     const Bindings &bindings);

} // namespace ingot::package

#endif // INGOT_PACKAGE_PACKAGE_H
