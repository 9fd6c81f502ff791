//===- HostTensor.cpp - Tensors in host memory ----------------------------===//

#include "ingot/Harness/HostTensor.h"

#include "ingot/Harness/Errors.h"
#include "llvm/Support/Parallel.h"

#include <numeric>
#include <unistd.h>

using namespace ingot::harness;

int64_t ingot::harness::getNumElements(ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

Shape ingot::harness::getStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(),
                      int64_t{1}, std::multiplies<>());
  return strides;
}

Shape ingot::harness::getCoordinates(ArrayRef<int64_t> shape, int64_t index) {
  Shape coordinates(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; index /= shape[dim])
    coordinates[dim] = index % shape[dim];
  return coordinates;
}

void ingot::harness::forEachRange(
    int64_t count, llvm::function_ref<void(int64_t, int64_t)> body,
    int64_t cost) {
  int64_t grain = llvm::divideCeil(1 << 14, cost);
  llvm::parallelFor(0, llvm::divideCeil(count, grain), [&](int64_t range) {
    body(range * grain, std::min(count, (range + 1) * grain));
  });
}

llvm::Error ingot::harness::checkHostMemory(double bytes, StringRef what) {
  static double memory =
      double(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (bytes <= memory)
    return llvm::Error::success();
  return badInput("{0} would take {1:f1} GiB of host memory, of {2:f1} GiB",
                  what, bytes * 0x1p-30, memory * 0x1p-30);
}

std::string TensorSpec::str() const {
  std::string text;
  for (int64_t extent : shape)
    text += std::to_string(extent) + "x";
  return text + getName(type).str();
}

HostTensor::HostTensor(TensorSpec spec)
    : spec(std::move(spec)), width(getByteWidth(this->spec.type)),
      numBytes(this->spec.getNumBytes()),
      bytes(std::make_unique_for_overwrite<char[]>(numBytes)) {
  // The first touch of a page is slow, so all cores share it.
  forEachRange(numBytes, [&](int64_t begin, int64_t end) {
    std::fill(bytes.get() + begin, bytes.get() + end, 0);
  });
}

HostTensor::HostTensor(TensorSpec spec,
                       llvm::function_ref<double(int64_t)> element)
    : HostTensor(std::move(spec)) {
  forEachRange(size(), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      set(index, element(index));
  });
}

uint64_t HostTensor::getBits(int64_t index) const {
  uint64_t bits = 0;
  for (size_t byte = width; byte-- > 0;)
    bits = bits << 8 | uint8_t(bytes[width * index + byte]);
  return bits;
}

void HostTensor::set(int64_t index, double value) {
  char *element = &bytes[width * index];
  uint64_t bits = encode(spec.type, value);
  for (char *end = element + width; element != end; bits >>= 8)
    *element++ = bits;
}
