//===- Call.h - Checks a caller's sizes, shapes and buffers ---------------===//

#ifndef INGOT_LIB_RUNTIME_CALL_H
#define INGOT_LIB_RUNTIME_CALL_H

#include "Api.h"
#include "Formulas.h"
#include "ingot/Package/Package.h"

namespace ingot::runtime {

enum class Phase { Prepare, Run };

template <typename... Parts> Status invalid(const Parts &...parts) {
  return Status(IngotInvalidArgument, parts...);
}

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

/// Says that a tensor's size cannot be computed.
Status refuseShape(const BufferLabel &label);

/// Checks that `call` has the sizes, arguments and results that `phase` uses.
Status checkSignature(const package::FunctionT &function, const IngotCall &call,
                      Phase phase);

/// The buffers of a call that has passed `checkSignature`, numbered: arguments,
/// results, the prepared storage and the workspace.
struct CallBuffers {
  /// Checks their length, alignment and overlap. Allocates only if it fails.
  Status check() const;

  const package::FunctionT &function;
  const IngotCall &call;
  Phase phase;
  const int64_t *values;
  /// Where in `values` the bytes of each argument and result are.
  std::span<const Formulas::Id> tensorBytes;
  IngotMemoryNeeds needs;

private:
  struct Use;
  Use getUse(size_t index) const;
  BufferLabel getLabel(size_t index) const;
};

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_CALL_H
