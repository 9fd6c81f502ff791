//===- Sizes.cpp - Bytes of tensors and of planned storage ----------------===//

#include "ingot/Package/Package.h"

using namespace ingot;
using namespace ingot::package;

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): a package owns plans.
const PlanT &package::selectPlan(const PlanT &plan,
                                 std::span<const int64_t> sizes) {
  int64_t product = 1;
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(product, size, &product))
      return plan;
  for (const PlanT &variant : plan.variants)
    if (product <= variant.greatestProduct)
      return variant;
  return plan;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

size_t package::getElementBytes(ElementType type) {
  switch (type) {
  case ElementType::I8:
  case ElementType::U8:
  case ElementType::F8E4M3FN:
  case ElementType::F8E5M2:
  case ElementType::F8E4M3FNUZ:
  case ElementType::F8E5M2FNUZ:
    return 1;
  case ElementType::F16:
  case ElementType::BF16:
  case ElementType::I16:
  case ElementType::U16:
    return 2;
  case ElementType::F32:
  case ElementType::I32:
  case ElementType::U32:
    return 4;
  case ElementType::F64:
  case ElementType::I64:
  case ElementType::U64:
    return 8;
  }
  __builtin_unreachable();
}

std::optional<int64_t> package::getTensorBytes(const TensorT &tensor,
                                               const Bindings &bindings) {
  int64_t bytes = getElementBytes(tensor.type);
  for (const ExprT &dimension : tensor.shape) {
    int64_t extent = evaluate(dimension.terms, bindings).value_or(-1);
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      return std::nullopt;
  }
  return bytes;
}

std::optional<int64_t> package::getArenaBytes(std::span<const SlotT> slots,
                                              const Bindings &bindings) {
  int64_t total = 0;
  for (const SlotT &slot : slots) {
    int64_t offset = evaluate(slot.offset, bindings).value_or(-1);
    int64_t bytes = evaluate(slot.bytes, bindings).value_or(-1);
    int64_t end;
    if (offset < 0 || bytes < 0 || offset % bufferAlignment != 0 ||
        __builtin_add_overflow(offset, bytes, &end))
      return std::nullopt;
    total = std::max(total, end);
  }
  return total;
}
