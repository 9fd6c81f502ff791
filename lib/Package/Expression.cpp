//===- Expression.cpp - Integers that depend on run-time sizes ------------===//

#include "ingot/Package/Expression.h"

#include <algorithm>

using namespace ingot;
using namespace ingot::package;

Terms package::makeConstant(int64_t value) {
  return {{.op = Op::Constant, .value = value}};
}

Terms package::makeSize(unsigned index) {
  return {{.op = Op::Size, .value = index}};
}

Terms package::makeComputeUnits() { return {{.op = Op::ComputeUnits}}; }

Terms package::makeBinary(Op op, Terms lhs, const Terms &rhs) {
  lhs.insert(lhs.end(), rhs.begin(), rhs.end());
  lhs.push_back({.op = op});
  return lhs;
}

bool package::contains(const Terms &terms, Op op) {
  return std::any_of(terms.begin(), terms.end(),
                     [&](const TermT &term) { return term.op == op; });
}

static bool isLeaf(Op op) {
  return op == Op::Constant || op == Op::Size || op == Op::ComputeUnits;
}

Status package::validateExpression(const Terms &terms, size_t numSizes) {
  size_t depth = 0;
  for (const TermT &term : terms) {
    if (term.op > Op::MAX)
      return Status(IngotInvalidPackage, "unknown operator in an expression");
    if (term.op == Op::Size && uint64_t(term.value) >= numSizes)
      return Status(IngotInvalidPackage, "an expression uses size ", term.value,
                    " of ", numSizes);
    if (!isLeaf(term.op) && depth < 2)
      return Status(IngotInvalidPackage, "an operator lacks an operand");
    depth = isLeaf(term.op) ? depth + 1 : depth - 1;
    if (depth > maxExpressionDepth)
      return Status(IngotInvalidPackage, "an expression is more than ",
                    maxExpressionDepth, " deep");
  }
  if (depth != 1)
    return Status(IngotInvalidPackage, "an expression has ", depth, " values");
  return {};
}

std::optional<int64_t> package::apply(Op op, int64_t lhs, int64_t rhs) {
  int64_t result;
  if (op == Op::Min)
    return std::min(lhs, rhs);
  if (op == Op::Max)
    return std::max(lhs, rhs);
  if (op == Op::Add || op == Op::Mul) {
    if (op == Op::Add ? __builtin_add_overflow(lhs, rhs, &result)
                      : __builtin_mul_overflow(lhs, rhs, &result))
      return std::nullopt;
    return result;
  }
  if (rhs <= 0)
    return std::nullopt;
  int64_t remainder = lhs % rhs;
  if (op == Op::FloorDiv)
    return lhs / rhs - (remainder < 0);
  if (op == Op::CeilDiv)
    return lhs / rhs + (remainder > 0);
  return remainder < 0 ? remainder + rhs : remainder;
}

std::optional<int64_t> package::evaluate(const Terms &terms,
                                         const Bindings &bindings) {
  int64_t stack[maxExpressionDepth];
  size_t depth = 0;
  for (const TermT &term : terms) {
    if (term.op == Op::Constant) {
      stack[depth++] = term.value;
    } else if (term.op == Op::Size) {
      stack[depth++] = bindings.sizes[term.value];
    } else if (term.op == Op::ComputeUnits) {
      stack[depth++] = bindings.computeUnits;
    } else {
      --depth;
      std::optional<int64_t> value =
          apply(term.op, stack[depth - 1], stack[depth]);
      if (!value)
        return std::nullopt;
      stack[depth - 1] = *value;
    }
  }
  return stack[0];
}
