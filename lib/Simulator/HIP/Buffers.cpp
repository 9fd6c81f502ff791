//===- Buffers.cpp - HIP's memory calls -----------------------------------===//

#include "HIP/State.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using Kind = Allocation::Kind;

static hipError_t allocate(Kind kind, void **result, size_t size) {
  return call([&](State &state) -> Status {
    if (Status status = state.refuseDuringCapture(); status.failed())
      return status;
    if (!result || size == 0)
      return answer(result, nullptr);
    // The host writes pinned memory unseen, so that cannot be tracked.
    Allocation *allocation = state.memory.allocate(
        kind, size, state.options.sanitize && kind == Kind::Device);
    if (!allocation)
      return {hipErrorOutOfMemory,
              "out of memory for " + llvm::Twine(size) + " bytes"};
    return answer(result, reinterpret_cast<void *>(allocation->address));
  });
}

static hipError_t release(Kind kind, void *pointer) {
  return call([&](State &state) -> Status {
    if (Status status = state.refuseDuringCapture();
        status.failed() || !pointer)
      return status;
    auto address = reinterpret_cast<uintptr_t>(pointer);
    Allocation *allocation = state.memory.find(address, 1);
    if (!allocation || allocation->address != address ||
        allocation->kind != kind)
      return {hipErrorInvalidValue, state.memory.describe(address) +
                                        " is not the start of an allocation"};
    state.jobs.finishAll();
    state.memory.release(*allocation);
    return {};
  });
}

hipError_t hipMalloc(void **ptr, size_t size) {
  return allocate(Kind::Device, ptr, size);
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags) {
  return allocate(Kind::PinnedHost, ptr, size);
}

hipError_t hipFree(void *ptr) { return release(Kind::Device, ptr); }

hipError_t hipHostFree(void *ptr) { return release(Kind::PinnedHost, ptr); }

namespace {
/// The bytes that a pointer stands for, and their marks if they have any.
struct HostView {
  uint8_t *data = nullptr;
  uint8_t *initialized = nullptr;
  bool isPageable = false;
};
} // namespace

static Status view(const void *pointer, size_t size, bool isOnDevice,
                   HostView &result) {
  Memory &memory = State::get().memory;
  auto address = reinterpret_cast<uintptr_t>(pointer);
  if (Allocation *allocation = memory.find(address, size)) {
    uint64_t offset = address - allocation->address;
    result.data = &allocation->data[offset];
    if (allocation->initialized)
      result.initialized = &allocation->initialized[offset];
    return {};
  }
  if (isOnDevice || !pointer || Memory::isDeviceAddress(address))
    return {hipErrorInvalidValue,
            llvm::formatv("{0} bytes at {1} are outside every allocation", size,
                          memory.describe(address))};
  result.data = reinterpret_cast<uint8_t *>(address);
  result.isPageable = true;
  return {};
}

namespace {
/// A copy, or a fill with `value`.
struct Transfer {
  /// Looks the memory up. It may have been freed since the last time.
  Status resolve(HostView &target, HostView &source) const {
    bool within = kind == hipMemcpyDeviceToDevice;
    Status status =
        view(to, size, within || kind == hipMemcpyHostToDevice, target);
    if (status.failed() || value)
      return status;
    return view(from, size, within || kind == hipMemcpyDeviceToHost, source);
  }

  Status operator()() const {
    HostView target, source;
    if (Status status = resolve(target, source); status.failed())
      return status;
    if (value)
      memset(target.data, *value, size);
    else
      memmove(target.data, source.data, size);
    if (target.initialized && source.initialized)
      memmove(target.initialized, source.initialized, size);
    else if (target.initialized)
      memset(target.initialized, 1, size);
    return {};
  }

  void *to;
  const void *from;
  size_t size;
  hipMemcpyKind kind;
  std::optional<int> value;
};
} // namespace

/// Enqueues `transfer` on `stream`, or runs it as a synchronous call if absent.
static hipError_t submit(const Transfer &transfer,
                         std::optional<hipStream_t> stream) {
  return call([&](State &state) {
    if (Status status = stream ? Status() : state.refuseDuringCapture();
        status.failed() || transfer.size == 0)
      return status;
    HostView target, source;
    if (Status status = transfer.resolve(target, source); status.failed())
      return status;
    // HIP is done with pageable memory when the call returns.
    return state.enqueue(stream.value_or(nullptr), {transfer},
                         !stream || target.isPageable || source.isPageable);
  });
}

static hipError_t copy(void *to, const void *from, size_t size,
                       hipMemcpyKind kind, std::optional<hipStream_t> stream) {
  return submit({to, from, size, kind}, stream);
}

static hipError_t fill(void *to, int value, size_t size,
                       std::optional<hipStream_t> stream) {
  return submit({to, nullptr, size, hipMemcpyHostToDevice, value}, stream);
}

hipError_t hipMemcpy(void *dst, const void *src, size_t sizeBytes,
                     hipMemcpyKind kind) {
  return copy(dst, src, sizeBytes, kind, std::nullopt);
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes,
                          hipMemcpyKind kind, hipStream_t stream) {
  return copy(dst, src, sizeBytes, kind, stream);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, void *src, size_t sizeBytes) {
  return copy(dst, src, sizeBytes, hipMemcpyHostToDevice, std::nullopt);
}

hipError_t hipMemcpyDtoH(void *dst, hipDeviceptr_t src, size_t sizeBytes) {
  return copy(dst, src, sizeBytes, hipMemcpyDeviceToHost, std::nullopt);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, void *src, size_t sizeBytes,
                              hipStream_t stream) {
  return copy(dst, src, sizeBytes, hipMemcpyHostToDevice, stream);
}

hipError_t hipMemcpyDtoHAsync(void *dst, hipDeviceptr_t src, size_t sizeBytes,
                              hipStream_t stream) {
  return copy(dst, src, sizeBytes, hipMemcpyDeviceToHost, stream);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src,
                              size_t sizeBytes, hipStream_t stream) {
  return copy(dst, src, sizeBytes, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemset(void *dst, int value, size_t sizeBytes) {
  return fill(dst, value, sizeBytes, std::nullopt);
}

hipError_t hipMemsetAsync(void *dst, int value, size_t sizeBytes,
                          hipStream_t stream) {
  return fill(dst, value, sizeBytes, stream);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dest, unsigned char value,
                            size_t count, hipStream_t stream) {
  return fill(dest, value, count, stream);
}
