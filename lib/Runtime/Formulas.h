//===- Formulas.h - Evaluates all of a plan's expressions at once ---------===//
//
// A model's launches share most of their arithmetic. So at load the expressions
// are merged and what is constant is folded, and a call computes each remaining
// value once.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_RUNTIME_FORMULAS_H
#define INGOT_LIB_RUNTIME_FORMULAS_H

#include "ingot/Package/Expression.h"

#include <map>

namespace ingot::runtime {

class Formulas {
public:
  /// A value's place among those that `evaluate` writes.
  using Id = uint32_t;

  /// The value after an overflow, a bad divisor or an unmet requirement.
  static constexpr int64_t invalid = INT64_MIN;

  Formulas(size_t numSizes, int64_t computeUnits)
      : numSizes(numSizes), computeUnits(computeUnits), initial(numSizes) {}

  Id add(const package::Terms &terms);
  Id addConstant(int64_t value);
  Id addBinary(package::Op op, Id lhs, Id rhs) {
    return addStep({op, lhs, rhs});
  }
  /// Adds `value`, provided that `condition` is not negative.
  Id addRequiring(Id value, Id condition) {
    return addStep({std::nullopt, value, condition});
  }

  size_t size() const { return initial.size(); }

  /// Writes `size()` values.
  void evaluate(const int64_t *sizes, int64_t *values) const;

private:
  struct Step {
    /// None for a requirement.
    std::optional<package::Op> op;
    Id lhs, rhs;

    int64_t compute(const int64_t *values) const;
    auto operator<=>(const Step &) const = default;
  };

  Id addStep(Step step);
  bool isConstant(Id id) const;

  size_t numSizes;
  int64_t computeUnits;
  /// The sizes come first. Only the constants' entries mean anything.
  std::vector<int64_t> initial;
  /// In an order that computes operands first.
  std::vector<std::pair<Step, Id>> steps;
  std::map<int64_t, Id> knownConstants;
  std::map<Step, Id> knownSteps;
};

} // namespace ingot::runtime

#endif // INGOT_LIB_RUNTIME_FORMULAS_H
