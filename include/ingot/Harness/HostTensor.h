//===- HostTensor.h - Tensors in host memory ------------------------------===//

#ifndef INGOT_HARNESS_HOSTTENSOR_H
#define INGOT_HARNESS_HOSTTENSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot::harness {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

enum class ElementType { F32, F16, BF16 };

/// Returns the name that the IR gives the type.
StringRef getName(ElementType type);

inline int64_t getByteWidth(ElementType type) {
  return type == ElementType::F32 ? 4 : 2;
}

/// Rounds to the nearest value of `type`, ties to even.
double roundTo(ElementType type, double value);

/// Returns the value of the f16 with these bits.
float decodeHalf(uint16_t bits);

using Shape = SmallVector<int64_t, 5>;

int64_t getNumElements(ArrayRef<int64_t> shape);

/// Returns the distance in elements between neighbours along each dimension.
Shape getStrides(ArrayRef<int64_t> shape);

/// Returns the coordinates of the element at `index` in row-major order.
Shape getCoordinates(ArrayRef<int64_t> shape, int64_t index);

/// Calls `body(begin, end)` on all cores, for ranges that cover [0, count).
void forEachRange(int64_t count,
                  llvm::function_ref<void(int64_t, int64_t)> body);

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

/// A dense row-major tensor with the bytes that a device sees.
class HostTensor {
public:
  explicit HostTensor(TensorSpec spec)
      : spec(std::move(spec)), bytes(this->spec.getNumBytes()) {}

  /// Sets each element to `element(index)`, on all cores.
  HostTensor(TensorSpec spec, llvm::function_ref<double(int64_t)> element);

  const TensorSpec &getSpec() const { return spec; }
  int64_t size() const { return bytes.size() / getByteWidth(spec.type); }
  ArrayRef<char> getBytes() const { return bytes; }
  llvm::MutableArrayRef<char> getBytes() { return bytes; }

  float get(int64_t index) const;
  /// Stores `value`, rounded to the element type.
  void set(int64_t index, double value);

private:
  TensorSpec spec;
  std::vector<char> bytes;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_HOSTTENSOR_H
