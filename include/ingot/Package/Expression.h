//===- Expression.h - Integers that depend on run-time sizes --------------===//

#ifndef INGOT_PACKAGE_EXPRESSION_H
#define INGOT_PACKAGE_EXPRESSION_H

#include "ingot/Package/Schema_generated.h"
#include "ingot/Package/Status.h"

#include <optional>
#include <span>

namespace ingot::package {

/// An expression in postfix order: `ceildiv(s0, 64)` is s0, 64, CeilDiv.
using Terms = std::vector<TermT>;

/// The most values that an expression may have pending at once.
constexpr size_t maxExpressionDepth = 64;

Terms makeConstant(int64_t value);
Terms makeSize(unsigned index);
Terms makeComputeUnits();
Terms makeBinary(Op op, Terms lhs, const Terms &rhs);

/// Checks that `terms` leave one value and name only the first `numSizes`
/// sizes.
Status validateExpression(const Terms &terms, size_t numSizes);

/// The values of an expression's free terms.
struct Bindings {
  std::span<const int64_t> sizes;
  int64_t computeUnits = 1;
};

/// Applies an operator. Fails on overflow and on a divisor that is not
/// positive.
std::optional<int64_t> apply(Op op, int64_t lhs, int64_t rhs);

/// Evaluates a valid expression without allocating, or fails as `apply` does.
std::optional<int64_t> evaluate(const Terms &terms, const Bindings &bindings);

/// Whether any term is `op`.
bool contains(const Terms &terms, Op op);

} // namespace ingot::package

#endif // INGOT_PACKAGE_EXPRESSION_H
