//===- Formulas.cpp - Evaluates all of a plan's expressions at once -------===//

#include "Formulas.h"

#include <algorithm>

using namespace ingot::package;
using namespace ingot::runtime;

int64_t Formulas::Step::compute(const int64_t *values) const {
  if (values[lhs] == invalid || values[rhs] == invalid)
    return invalid;
  if (!op)
    return values[rhs] < 0 ? invalid : values[lhs];
  return apply(*op, values[lhs], values[rhs]).value_or(invalid);
}

Formulas::Id Formulas::addConstant(int64_t value) {
  auto [entry, isNew] = knownConstants.try_emplace(value, size());
  if (isNew)
    initial.push_back(value);
  return entry->second;
}

bool Formulas::isConstant(Id id) const {
  auto entry = knownConstants.find(initial[id]);
  return entry != knownConstants.end() && entry->second == id;
}

Formulas::Id Formulas::addStep(Step step) {
  if (isConstant(step.lhs) && isConstant(step.rhs))
    return addConstant(step.compute(initial.data()));
  auto [entry, isNew] = knownSteps.try_emplace(step, size());
  if (isNew) {
    steps.emplace_back(*entry);
    initial.emplace_back();
  }
  return entry->second;
}

Formulas::Id Formulas::add(const Terms &terms) {
  std::vector<Id> stack;
  for (const TermT &term : terms) {
    if (term.op == Op::Constant) {
      stack.push_back(addConstant(term.value));
    } else if (term.op == Op::ComputeUnits) {
      stack.push_back(addConstant(computeUnits));
    } else if (term.op == Op::Size) {
      stack.push_back(term.value);
    } else {
      Id rhs = stack.back();
      stack.pop_back();
      stack.back() = addBinary(term.op, stack.back(), rhs);
    }
  }
  return stack.back();
}

void Formulas::evaluate(const int64_t *sizes, int64_t *values) const {
  std::ranges::copy(initial, values);
  std::copy_n(sizes, numSizes, values);
  for (const auto &[step, id] : steps)
    values[id] = step.compute(values);
}
