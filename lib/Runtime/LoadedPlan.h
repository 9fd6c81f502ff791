//===- LoadedPlan.h - A plan, made ready for one device -------------------===//

#ifndef INGOT_LIB_RUNTIME_LOADEDPLAN_H
#define INGOT_LIB_RUNTIME_LOADEDPLAN_H

#include "Call.h"
#include "Driver.h"
#include "Formulas.h"

namespace ingot::runtime {

/// Does at load whatever need not be done for each call. Nothing here allocates
/// afterwards unless it fails.
class LoadedPlan {
public:
  /// A call keeps them on its stack.
  static constexpr size_t maxValues = 1 << 16;

  /// The arguments must outlive the plan.
  LoadedPlan(const package::FunctionT &function, const package::PlanT &plan,
             std::span<const LoadedKernel> kernels,
             std::span<const package::BlobT> constants, int computeUnits,
             const Driver &driver);

  size_t getNumValues() const { return formulas.size(); }

  /// `sizes` must be within their bounds.
  Status getMemoryNeeds(const int64_t *sizes, IngotMemoryNeeds &needs) const;

  /// Checks `call`, whose counts and sizes must be right, and enqueues it.
  Status enqueue(const IngotCall &call, Phase phase, void *constants) const;

private:
  using Id = Formulas::Id;

  struct Operand {
    package::OperandKind kind;
    uint32_t index;
    /// A scalar, or what to add to the address of a buffer.
    Id value;
  };

  struct Launch {
    const LoadedKernel &kernel;
    Grid maxGrid;
    std::vector<Id> guards;
    std::array<Id, 3> grid;
    std::optional<Id> phases;
    std::vector<Operand> operands;
    /// Negative if an operand or the number of phases cannot be had.
    Id soundness;
  };

  Id addBytes(const package::TensorT &tensor);
  Id addBytes(std::span<const package::SlotT> arena);
  Launch load(const package::LaunchT &launch, const package::PlanT &plan,
              const LoadedKernel &kernel,
              std::span<const package::BlobT> constants);

  Status readNeeds(const int64_t *values, IngotMemoryNeeds &needs) const;
  static bool isOn(const Launch &launch, const int64_t *values);
  static Status check(const Launch &launch, const int64_t *values);
  Status start(const Launch &launch, const IngotCall &call, void *constants,
               const int64_t *values) const;

  const package::FunctionT &function;
  const Driver &driver;
  Formulas formulas;
  /// Of the arguments, and then of the results.
  std::vector<Id> tensorBytes;
  Id preparedBytes, workspaceBytes;
  std::vector<Launch> prepareLaunches, launches;
};

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_LOADEDPLAN_H
