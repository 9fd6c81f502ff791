//===- HostTensor.h - Tensors in host memory ------------------------------===//

#ifndef INGOT_HARNESS_HOSTTENSOR_H
#define INGOT_HARNESS_HOSTTENSOR_H

#include "ingot/Harness/ElementType.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace ingot::harness {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

using Shape = SmallVector<int64_t, 5>;

int64_t getNumElements(ArrayRef<int64_t> shape);

/// Returns the distance in elements between neighbours along each dimension.
Shape getStrides(ArrayRef<int64_t> shape);

/// Returns the coordinates of the element at `index` in row-major order.
Shape getCoordinates(ArrayRef<int64_t> shape, int64_t index);

/// Calls `body(begin, end)` on all cores, for ranges that cover [0, count).
/// `cost` is the work for one index, in elements read.
void forEachRange(int64_t count,
                  llvm::function_ref<void(int64_t, int64_t)> body,
                  int64_t cost = 1);

/// Refuses a job, called `what`, that needs more memory than the host has.
llvm::Error checkHostMemory(double bytes, StringRef what);

struct TensorSpec {
  ElementType type;
  Shape shape;

  bool operator==(const TensorSpec &) const = default;
  int64_t getNumElements() const { return harness::getNumElements(shape); }
  int64_t getNumBytes() const { return getNumElements() * getByteWidth(type); }
  /// As in "1x56x56x64xf16".
  std::string str() const;
};

/// A dense row-major tensor with the bytes that a device sees. Copies share
/// their elements.
class HostTensor {
public:
  /// Sets every byte to zero.
  explicit HostTensor(TensorSpec spec);

  /// Sets each element to `element(index)`, on all cores.
  HostTensor(TensorSpec spec, llvm::function_ref<double(int64_t)> element);

  const TensorSpec &getSpec() const { return spec; }
  int64_t size() const { return spec.getNumElements(); }
  ArrayRef<char> getBytes() const { return {bytes.get(), numBytes}; }
  llvm::MutableArrayRef<char> getBytes() { return {bytes.get(), numBytes}; }

  double get(int64_t index) const {
    namespace endian = llvm::support::endian;
    // The reference reads billions of elements of the common types.
    switch (spec.type) {
    case ElementType::F32:
      return std::bit_cast<float>(endian::read32le(&bytes[4 * index]));
    case ElementType::F16:
      return decodeHalf(endian::read16le(&bytes[2 * index]));
    default:
      return decode(spec.type, getBits(index));
    }
  }
  uint64_t getBits(int64_t index) const;
  /// Stores `value`, rounded to the element type.
  void set(int64_t index, double value);

private:
  TensorSpec spec;
  size_t width, numBytes;
  std::shared_ptr<char[]> bytes;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_HOSTTENSOR_H
