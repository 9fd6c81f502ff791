//===- Tensors.h - Borrows and makes tensors of other libraries -----------===//
//
// Any tensor with `__dlpack__` can be borrowed. A library that also has DLPack
// 1.3's table of C functions, as PyTorch does from 2.10, is quicker to borrow
// from, and lends its current stream and its allocator too.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_PYTHON_SRC_TENSORS_H
#define INGOT_PYTHON_SRC_TENSORS_H

#include "Array.h"

namespace ingot::python {

struct ExchangeTable;

/// A library with the table, or none.
class Framework {
public:
  Framework() = default;
  explicit Framework(nb::handle tensor);

  explicit operator bool() const { return table; }

  nb::dlpack::dltensor describe(nb::handle tensor) const;
  IngotStream getCurrentStream(const Device &device) const;
  nb::object allocate(const Device &device, const ElementType &type,
                      std::span<int64_t> shape) const;

private:
  const ExchangeTable *table = nullptr;
};

/// Whether `tensor` has to be copied to reach a device.
bool isOnHost(nb::handle tensor);

/// A dense tensor on the right device, which work on one stream may now use.
struct Borrowed {
  IngotBuffer buffer;
  IngotShape shape;
  /// What keeps the data, if the tensor itself does not.
  nb::ndarray<nb::ro> loan;
};

enum class Access { Read, Write };

/// Refuses a tensor that is not what `expected` describes, but for its shape.
Borrowed borrow(nb::handle tensor, const IngotTensorInfo &expected,
                Access access, const Device &device, IngotStream stream);

} // namespace ingot::python

#endif // INGOT_PYTHON_SRC_TENSORS_H
