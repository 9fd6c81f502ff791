//===- Memory.h - The device's address space ------------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_MEMORY_H
#define INGOT_SIMULATOR_MACHINE_MEMORY_H

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <memory>
#include <string>

namespace ingot::sim {

/// Zeroed bytes from calloc, which leaves untouched pages unmapped.
using Bytes = std::unique_ptr<uint8_t[], llvm::FreeDeleter>;

struct Allocation {
  enum class Kind { Device, PinnedHost, Constant };

  /// Storage reaches this far past the end, for widened scalar loads.
  static constexpr uint64_t padding = 64;

  bool contains(uint64_t start, uint64_t length) const {
    return start - address <= size && length <= size - (start - address);
  }

  Kind kind;
  uint64_t address;
  uint64_t size;
  Bytes data;
  /// Whether each byte has been written. Null if that is not tracked.
  Bytes initialized;
};

/// Device addresses are not host addresses, so that confusing the two fails as
/// it would on hardware. They are far apart and never reused.
class Memory {
public:
  /// Returns null if the host is out of memory.
  Allocation *allocate(Allocation::Kind kind, uint64_t size,
                       bool trackInitialization = false);
  void release(const Allocation &allocation) {
    allocations.erase(allocation.address);
  }

  /// Returns the allocation that holds the whole range, or null.
  Allocation *find(uint64_t address, uint64_t length);

  /// Says where `address` lies, for a message.
  std::string describe(uint64_t address) const;

  /// Returns whether `address` is in the part of the address space that only
  /// the device can reach.
  static bool isDeviceAddress(uint64_t address) {
    return address >= firstAddress && address < endAddress;
  }

  size_t getNumAllocations() const { return allocations.size(); }

private:
  static constexpr uint64_t firstAddress = 1ull << 45, endAddress = 1ull << 46;

  std::map<uint64_t, Allocation> allocations;
  uint64_t nextAddress = firstAddress;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_MEMORY_H
