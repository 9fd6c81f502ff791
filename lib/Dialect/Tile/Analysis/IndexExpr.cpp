//===- IndexExpr.cpp - Integer expressions that know their range ----------===//

#include "ingot/Dialect/Tile/Analysis/IndexExpr.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace mlir;
using namespace ingot::tile;
using Kind = Atom::Kind;
using Term = IndexExpr::Term;

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

/// Ranges saturate here, which leaves room to add two of them.
static constexpr int64_t unbounded = INT64_MAX / 4;

static int64_t saturate(__int128 value) {
  return std::clamp<__int128>(value, -unbounded, unbounded);
}

static Interval multiply(Interval a, Interval b) {
  auto [least, greatest] =
      std::minmax({__int128(a.min) * b.min, __int128(a.min) * b.max,
                   __int128(a.max) * b.min, __int128(a.max) * b.max});
  return {saturate(least), saturate(greatest)};
}

static Interval getOperationRange(Kind kind, Interval lhs, Interval rhs) {
  int64_t leastDivisor = std::max<int64_t>(rhs.min, 1);
  int64_t greatestDivisor = std::max<int64_t>(rhs.max, 1);
  switch (kind) {
  case Kind::Mul:
    return multiply(lhs, rhs);
  case Kind::Div:
    return {llvm::divideFloorSigned(lhs.min, lhs.min < 0 ? leastDivisor
                                                         : greatestDivisor),
            llvm::divideFloorSigned(lhs.max, lhs.max < 0 ? greatestDivisor
                                                         : leastDivisor)};
  case Kind::Mod:
    return {0, greatestDivisor - 1};
  case Kind::Xor:
    return {0, int64_t(llvm::NextPowerOf2(std::max(lhs.max, rhs.max))) - 1};
  case Kind::Variable:
    break;
  }
  llvm_unreachable("a variable is not an operation");
}

Interval IndexExpr::getRange() const {
  Interval sum = {constant, constant};
  for (auto [atom, coefficient] : terms) {
    Interval term = multiply(atom->range, {coefficient, coefficient});
    sum = {saturate(__int128(sum.min) + term.min),
           saturate(__int128(sum.max) + term.max)};
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Atoms
//===----------------------------------------------------------------------===//

const Atom *IndexContext::createVariable(Interval range, unsigned loopDepth,
                                         bool variesByLane) {
  return &atoms.emplace_back(Atom{Kind::Variable, 0, 0, range, loopDepth,
                                  variesByLane, unsigned(atoms.size()), this});
}

const Atom *IndexContext::getOperation(Kind kind, const IndexExpr &lhs,
                                       const IndexExpr &rhs) {
  const Atom *&atom = operations[{kind, lhs, rhs}];
  if (!atom)
    atom = &atoms.emplace_back(Atom{
        kind, lhs, rhs, getOperationRange(kind, lhs.getRange(), rhs.getRange()),
        std::max(lhs.getLoopDepth(), rhs.getLoopDepth()),
        lhs.variesByLane() || rhs.variesByLane(), unsigned(atoms.size()),
        this});
  return atom;
}

/// Makes an atom of two operands that are not both constant.
static IndexExpr makeAtom(Kind kind, const IndexExpr &lhs,
                          const IndexExpr &rhs) {
  const Atom *any = (lhs.isConstant() ? rhs : lhs).getTerms().front().atom;
  return IndexExpr(any->context->getOperation(kind, lhs, rhs));
}

/// Returns the atom if `expr` is just one of `kind` with a constant divisor.
static const Atom *matchAtom(const IndexExpr &expr, Kind kind) {
  if (expr.getTerms().size() != 1)
    return nullptr;
  const Atom *atom = expr.getTerms().front().atom;
  bool matches =
      expr == IndexExpr(atom) && atom->kind == kind && atom->rhs.isConstant();
  return matches ? atom : nullptr;
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

unsigned IndexExpr::getLoopDepth() const {
  unsigned depth = 0;
  for (const Term &term : terms)
    depth = std::max(depth, term.atom->loopDepth);
  return depth;
}

bool IndexExpr::variesByLane() const {
  return llvm::any_of(terms, [](Term term) { return term.atom->variesByLane; });
}

bool IndexExpr::dependsOn(const Atom *variable) const {
  return llvm::any_of(terms, [&](Term term) {
    return term.atom == variable || term.atom->lhs.dependsOn(variable) ||
           term.atom->rhs.dependsOn(variable);
  });
}

bool IndexExpr::isMultipleOf(int64_t factor) const {
  return constant % factor == 0 && llvm::all_of(terms, [&](Term term) {
           return term.coefficient % factor == 0;
         });
}

IndexExpr IndexExpr::filter(function_ref<bool(const Term &)> keep) const {
  IndexExpr result;
  llvm::copy_if(terms, std::back_inserter(result.terms), keep);
  return result;
}

bool IndexExpr::operator<(const IndexExpr &rhs) const {
  if (constant != rhs.constant)
    return constant < rhs.constant;
  return std::ranges::lexicographical_compare(
      terms, rhs.terms, [](Term a, Term b) {
        return std::pair(a.atom->id, a.coefficient) <
               std::pair(b.atom->id, b.coefficient);
      });
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

IndexExpr &IndexExpr::operator+=(const IndexExpr &rhs) {
  constant += rhs.constant;
  for (Term term : llvm::to_vector(rhs.terms)) {
    auto *place = llvm::partition_point(
        terms, [&](Term other) { return other.atom->id < term.atom->id; });
    if (place == terms.end() || place->atom != term.atom)
      place = terms.insert(place, {term.atom, 0});
    place->coefficient += term.coefficient;
    if (place->coefficient == 0)
      terms.erase(place);
  }
  return *this;
}

namespace {
/// An expression written as divisor * quotient + rest.
struct Split {
  IndexExpr quotient, rest;
};
} // namespace

/// Moves all that `divisor` divides into the quotient, and leaves a rest whose
/// least value is in [0, divisor), so that it can be divided as unsigned.
static Split split(const IndexExpr &expr, int64_t divisor) {
  Split result = {0, expr.getConstant()};
  for (auto [atom, coefficient] : expr.getTerms()) {
    if (coefficient % divisor == 0)
      result.quotient += IndexExpr(atom) * (coefficient / divisor);
    else
      result.rest += IndexExpr(atom) * coefficient;
  }
  int64_t shift = llvm::divideFloorSigned(result.rest.getRange().min, divisor);
  return {result.quotient + shift, result.rest - shift * divisor};
}

/// Returns the quotient and the remainder of a division by a constant.
static Split divide(const IndexExpr &expr, int64_t divisor) {
  auto [quotient, rest] = split(expr, divisor);
  if (rest.getRange().max < divisor)
    return {quotient, rest};

  // Low digits that never carry take no part: (8 * q + r) / 64 is q / 8.
  for (const Term &term : rest.getTerms()) {
    int64_t factor = std::gcd(term.coefficient, divisor);
    auto [high, low] = split(rest, factor);
    if (factor == 1 || low.getRange().max >= factor)
      continue;
    Split inner = divide(high, divisor / factor);
    return {quotient + inner.quotient, inner.rest * factor + low};
  }

  // Only one spelling of each digit of x exists: x / a % b.
  IndexExpr remainder = makeAtom(Kind::Mod, rest, divisor);
  if (const Atom *div = matchAtom(rest, Kind::Div))
    return {quotient + div->lhs / (div->rhs * divisor), remainder};
  if (const Atom *mod = matchAtom(rest, Kind::Mod);
      mod && mod->rhs.isMultipleOf(divisor)) {
    Split inner = divide(mod->lhs, divisor);
    return {quotient + inner.quotient % (mod->rhs / divisor), inner.rest};
  }
  return {quotient + makeAtom(Kind::Div, rest, divisor), remainder};
}

namespace ingot::tile {

IndexExpr operator*(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (lhs.isConstant() && !rhs.isConstant())
    return rhs * lhs;
  IndexExpr product;
  if (rhs.constant != 0) {
    product = lhs;
    product.constant *= rhs.constant;
    for (Term &term : product.terms)
      term.coefficient *= rhs.constant;
  }
  // Multiplying out keeps the factors that prove alignment in sight.
  for (Term b : rhs.terms) {
    product += IndexExpr(b.atom) * (lhs.constant * b.coefficient);
    for (Term a : lhs.terms) {
      auto [first, second] =
          std::ranges::minmax({a.atom, b.atom}, {}, &Atom::id);
      product += makeAtom(Kind::Mul, IndexExpr(first), IndexExpr(second)) *
                 (a.coefficient * b.coefficient);
    }
  }
  return product;
}

/// Returns the greatest constant that divides `expr`, or 1 for zero.
static int64_t getContent(const IndexExpr &expr) {
  int64_t content = expr.getConstant();
  for (const Term &term : expr.getTerms())
    content = std::gcd(content, term.coefficient);
  return std::max<int64_t>(std::abs(content), 1);
}

IndexExpr operator/(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (int64_t factor = getContent(rhs); factor > 1 || rhs.isConstant()) {
    IndexExpr quotient = divide(lhs, factor).quotient;
    return rhs.isConstant() ? quotient : quotient / (rhs / factor);
  }
  if (lhs.getRange().isWithin(0, rhs.getRange().min - 1))
    return 0;
  return makeAtom(Kind::Div, lhs, rhs);
}

IndexExpr operator%(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (int64_t factor = getContent(rhs); factor > 1 || rhs.isConstant()) {
    auto [quotient, rest] = divide(lhs, factor);
    return rhs.isConstant() ? rest : quotient % (rhs / factor) * factor + rest;
  }
  if (lhs.getRange().isWithin(0, rhs.getRange().min - 1))
    return lhs;
  return makeAtom(Kind::Mod, lhs, rhs);
}

IndexExpr operator^(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return lhs.constant ^ rhs.constant;
  if (lhs == 0 || rhs == 0)
    return lhs + rhs;
  return makeAtom(Kind::Xor, lhs, rhs);
}

} // namespace ingot::tile

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

IndexExpr IndexExpr::evaluate(AffineExpr expr, ArrayRef<IndexExpr> dims,
                              ArrayRef<IndexExpr> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  IndexExpr lhs = evaluate(binary.getLHS(), dims, symbols);
  IndexExpr rhs = evaluate(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return lhs % rhs;
  case AffineExprKind::FloorDiv:
    return lhs / rhs;
  default:
    return (lhs + rhs - 1) / rhs;
  }
}

IndexExpr IndexExpr::substitute(ArrayRef<const Atom *> variables,
                                ArrayRef<IndexExpr> values) const {
  auto substituteAtom = [&](const Atom *atom) {
    if (atom->kind == Kind::Variable) {
      const auto *found = llvm::find(variables, atom);
      return found == variables.end() ? IndexExpr(atom)
                                      : values[found - variables.begin()];
    }
    IndexExpr lhs = atom->lhs.substitute(variables, values);
    IndexExpr rhs = atom->rhs.substitute(variables, values);
    return atom->kind == Kind::Mul   ? lhs * rhs
           : atom->kind == Kind::Div ? lhs / rhs
           : atom->kind == Kind::Mod ? lhs % rhs
                                     : lhs ^ rhs;
  };
  IndexExpr result = constant;
  for (auto [atom, coefficient] : terms)
    result += substituteAtom(atom) * coefficient;
  return result;
}

IndexExpr IndexExpr::recombine() const {
  for (auto [low, coefficient] : terms) {
    if (low->kind != Kind::Mod)
      continue;
    const IndexExpr &whole = low->lhs, &base = low->rhs;
    IndexExpr quotient = whole / base;
    // Each candidate is a zero that replaces two digits by one.
    SmallVector<IndexExpr> zeros = {whole - quotient * base - IndexExpr(low)};
    for (const Term &high : terms)
      if (high.atom->kind == Kind::Mod && high.atom->lhs == quotient)
        zeros.push_back(whole % (base * high.atom->rhs) -
                        IndexExpr(high.atom) * base - IndexExpr(low));
    for (const IndexExpr &zero : zeros) {
      IndexExpr merged = *this + zero * coefficient;
      auto isOperation = [](Term term) {
        return term.atom->kind != Kind::Variable;
      };
      if (llvm::count_if(merged.terms, isOperation) <
          llvm::count_if(terms, isOperation))
        return merged.recombine();
    }
  }
  return *this;
}
