//===- CacheSanitizer.h - Reads that a stale cache could have served ------===//
//
// The simulator's memory is coherent, and hardware's is not: each compute unit
// has caches of its own, and each die of an MI300 its own L2. This checks every
// read of a byte that another workgroup wrote during the launch against the
// rules for agent scope in the memory model of LLVM's AMDGPU guide. Either both
// accesses are coherent, as relaxed atomics are, or a chain orders them:
//
//   writer: store; release (write back and wait); coherent store of a flag
//   reader: coherent load of the flag; acquire (wait and invalidate); load
//
// Clocks say how far along that chain each wave's stores have come. A barrier
// lets one wave release or acquire for its whole workgroup.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_MACHINE_CACHESANITIZER_H
#define INGOT_SIMULATOR_MACHINE_CACHESANITIZER_H

#include "Machine/LaneAddresses.h"
#include "Machine/Scoreboard.h"
#include "llvm/ADT/DenseMap.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace ingot::sim {

/// A set of stores: for each wave's serial number, the ticket of its last.
struct StoreClock : llvm::DenseMap<uint64_t, uint32_t> {
  void include(uint64_t wave, uint32_t ticket);
  void include(const StoreClock &other);
};

/// What a wave knows about stores, and has done to its caches.
class CacheView {
public:
  /// Caches between a wave and the memory that all workgroups share. The
  /// first belongs to a compute unit, the second to at least a workgroup.
  enum Level { None = 0, First = 1, Second = 2, Both = First | Second };

  /// The wave starts to write its die's L2 back.
  void writeBack(const Wave &wave);
  void invalidate(const Wave &wave, Level levels);
  static void passBarrier(llvm::MutableArrayRef<Wave> waves);

private:
  friend class CacheSanitizer;

  /// Takes note of the instructions that have finished.
  void settle(const Wave &wave);
  /// Returns the stores that a flag stored now would announce.
  std::shared_ptr<StoreClock> release(const Wave &wave);

  /// Stores that every workgroup's coherent loads can see.
  StoreClock published;
  /// What an unfinished flag load or write-back will add to those.
  std::vector<std::pair<Ticket, std::shared_ptr<const StoreClock>>> arriving;
  /// Those that were published when each level was last invalidated.
  std::array<StoreClock, 2> acquired;
  /// The workgroup's stores before the last barrier.
  StoreClock beforeBarrier;
  /// The last entries made for coherent and other stores, counted from 1.
  std::array<uint32_t, 2> lastStores = {};
};

/// Shared by all launches that run together.
class CacheSanitizer {
public:
  /// Chains are followed only if some kernel could complete one.
  explicit CacheSanitizer(bool followsChains) : followsChains(followsChains) {}

  /// Checks and records an access that is yet to be carried out, which has to
  /// happen before the result is destroyed. A fault stops the wave.
  std::unique_lock<std::mutex> observe(Wave &wave, Direction direction,
                                       const LaneAddresses &targets);

  const bool followsChains;

private:
  static constexpr uint64_t lineBytes = 64, pageBytes = 4096;

  struct Store {
    /// Serial numbers.
    uint64_t workgroup, wave;
    uint32_t ticket;
    bool isCoherent;
    /// The stores that reading this one tells of.
    std::shared_ptr<const StoreClock> released;
  };

  /// The bytes of a line that one store wrote last. `store` and `next`, the
  /// line's next part among `spareParts`, count from 1.
  struct Part {
    uint64_t bytes = 0;
    uint32_t store = 0, next = 0;
  };
  using Page = std::array<Part, pageBytes / lineBytes>;

  template <typename Visit>
  void forEachLine(const LaneAddresses &targets, bool creates, Visit visit);
  Part *getNext(const Part &part) {
    return part.next ? &spareParts[part.next - 1] : nullptr;
  }
  std::atomic<bool> &getFilterEntry(uint64_t address) {
    return mayBeWritten[address / pageBytes % mayBeWritten.size()];
  }

  /// Returns false if the wave faulted.
  bool checkRead(Wave &wave, const Store &store, uint64_t address);
  void read(Wave &wave, const LaneAddresses &targets);
  void write(Wave &wave, const LaneAddresses &targets, bool continuesChain);

  /// Lets the usual load, of memory that no store touches, pass without a lock.
  std::array<std::atomic<bool>, 1 << 16> mayBeWritten = {};
  std::mutex mutex;
  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
  std::vector<Part> spareParts;
  std::vector<Store> stores;
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_MACHINE_CACHESANITIZER_H
