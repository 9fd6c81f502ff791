//===- AllocationCounter.cpp - Counts each thread's calls of new ----------===//

#include "Support.h"

static thread_local size_t allocations = 0;

size_t ingot::test::getAllocationCount() { return allocations; }

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}

void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }
