//===- Memory.cpp - The device's address space ----------------------------===//

#include "Machine/Memory.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace ingot::sim;

static Bytes allocateBytes(uint64_t size) {
  return Bytes(static_cast<uint8_t *>(calloc(size + Allocation::padding, 1)));
}

Allocation *Memory::allocate(Allocation::Kind kind, uint64_t size,
                             bool trackInitialization) {
  constexpr uint64_t gap = 1 << 16;
  if (llvm::SaturatingAdd(nextAddress, size, 2 * gap) > endAddress)
    return nullptr;
  Allocation allocation{kind, nextAddress, size, allocateBytes(size),
                        trackInitialization ? allocateBytes(size) : nullptr};
  if (!allocation.data || (trackInitialization && !allocation.initialized))
    return nullptr;
  if (kind == Allocation::Kind::PinnedHost)
    allocation.address = reinterpret_cast<uintptr_t>(allocation.data.get());
  else
    nextAddress += llvm::alignTo(size, gap) + gap;
  uint64_t address = allocation.address;
  return &allocations.emplace(address, std::move(allocation)).first->second;
}

Allocation *Memory::find(uint64_t address, uint64_t length) {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin())
    return nullptr;
  Allocation &allocation = std::prev(next)->second;
  return allocation.contains(address, length) ? &allocation : nullptr;
}

std::string Memory::describe(uint64_t address) const {
  constexpr int64_t near = 1 << 15;
  auto next = allocations.upper_bound(address + near);
  if (next != allocations.begin()) {
    const Allocation &allocation = std::prev(next)->second;
    auto offset = int64_t(address - allocation.address);
    if (offset >= -near && offset < int64_t(allocation.size) + near)
      return llvm::formatv("{0:x} (offset {1} of a {2}-byte allocation)",
                           address, offset, allocation.size);
  }
  return llvm::formatv("{0:x}", address);
}
