//===- HostTensor.cpp - Tensors in host memory ----------------------------===//

#include "ingot/Harness/HostTensor.h"

#include "ingot/Harness/Errors.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Parallel.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <unistd.h>

using namespace ingot::harness;
namespace endian = llvm::support::endian;

StringRef ingot::harness::getName(ElementType type) {
  switch (type) {
  case ElementType::F32:
    return "f32";
  case ElementType::F16:
    return "f16";
  case ElementType::BF16:
    return "bf16";
  }
  llvm_unreachable("unknown element type");
}

// APFloat does the conversions in this file too, but is far too slow for
// tensors of millions of elements. The unit tests compare the two.
double ingot::harness::roundTo(ElementType type, double value) {
  if (type == ElementType::F32)
    return static_cast<float>(value);
  bool isHalf = type == ElementType::F16;
  double magnitude = std::abs(value);
  if (magnitude >= (isHalf ? 0x1.ffep15 : 0x1.ffp127))
    return value * INFINITY;
  // Adding a number whose last place is the type's makes the FPU round there.
  constexpr uint64_t exponentMask = 0x7ffULL << 52;
  double binade =
      std::bit_cast<double>(std::bit_cast<uint64_t>(value) & exponentMask);
  double shifter = isHalf ? std::max(binade, 0x1p-14) * 0x1p42
                          : std::max(binade, 0x1p-126) * 0x1p45;
  return std::copysign((magnitude + shifter) - shifter, value);
}

/// The difference between the exponent biases of f32 and f16, as a factor.
constexpr float halfToFloatBias = 0x1p112f;

float ingot::harness::decodeHalf(uint16_t bits) {
  uint32_t aligned = (bits & 0x7fffU) << 13;
  float magnitude = (bits & 0x7c00) == 0x7c00
                        ? std::bit_cast<float>(aligned | 0x7f800000U)
                        : std::bit_cast<float>(aligned) * halfToFloatBias;
  return bits & 0x8000 ? -magnitude : magnitude;
}

/// `value` must be representable.
static uint16_t encodeHalf(float value) {
  auto bits = std::bit_cast<uint32_t>(value / halfToFloatBias);
  return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
}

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
    int64_t count, llvm::function_ref<void(int64_t, int64_t)> body) {
  constexpr int64_t grain = 1 << 14;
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

HostTensor::HostTensor(TensorSpec spec,
                       llvm::function_ref<double(int64_t)> element)
    : HostTensor(std::move(spec)) {
  forEachRange(size(), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      set(index, element(index));
  });
}

float HostTensor::get(int64_t index) const {
  if (spec.type == ElementType::F32)
    return std::bit_cast<float>(endian::read32le(&bytes[4 * index]));
  uint16_t bits = endian::read16le(&bytes[2 * index]);
  if (spec.type == ElementType::F16)
    return decodeHalf(bits);
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

void HostTensor::set(int64_t index, double value) {
  float rounded = std::isnan(value) ? NAN : roundTo(spec.type, value);
  auto bits = std::bit_cast<uint32_t>(rounded);
  if (spec.type == ElementType::F32)
    return endian::write32le(&bytes[4 * index], bits);
  endian::write16le(&bytes[2 * index], spec.type == ElementType::F16
                                           ? encodeHalf(rounded)
                                           : bits >> 16);
}
