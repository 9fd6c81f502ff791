//===- Call.h - Checks a caller's sizes, shapes and buffers ---------------===//

#ifndef INGOT_LIB_RUNTIME_CALL_H
#define INGOT_LIB_RUNTIME_CALL_H

#include "Api.h"
#include "ingot/Package/Package.h"

namespace ingot::runtime {

enum class Phase { Prepare, Run };

/// Names a buffer in messages, without building a string until one is needed.
struct BufferLabel {
  const char *kind;
  std::optional<size_t> index;
  std::string_view name;

  std::string str() const;
};

/// Checks one value for each of the function's sizes against its bounds.
Status checkSizes(const package::FunctionT &function, const int64_t *sizes);

/// Derives the function's sizes from the shapes of its arguments.
Status inferSizes(const package::FunctionT &function,
                  std::span<const IngotShape> shapes,
                  std::vector<int64_t> &sizes);

/// The bytes of a tensor, or of a plan's storage, at the given sizes.
Status measure(const package::TensorT &tensor, const BufferLabel &label,
               const package::Bindings &bindings, size_t &bytes);
Status measure(const package::PlanT &plan, const package::Bindings &bindings,
               IngotMemoryNeeds &needs);

/// Checks the sizes of `call`, and the length, alignment and overlap of the
/// buffers that `phase` uses. Allocates nothing unless it fails.
Status checkCall(const package::FunctionT &function, const package::PlanT &plan,
                 int computeUnits, const IngotCall &call, Phase phase);

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_CALL_H
