//===- IndexExpr.h - Integer expressions that know their range ------------===//
//
// Addresses and bounds checks are built as IndexExprs, which simplify as they
// are built. Knowing that 0 <= r < 8, (8 * q + r) / 64 becomes q / 8. That one
// rule proves accesses contiguous, drops bounds checks, and splits an address
// into a part for the thread, a part for the iteration and a constant.
// AffineExpr has no ranges, so it can do none of these.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_DIALECT_TILE_ANALYSIS_INDEXEXPR_H
#define INGOT_DIALECT_TILE_ANALYSIS_INDEXEXPR_H

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include <deque>
#include <map>

namespace ingot::tile {

struct Atom;
class IndexContext;

/// An inclusive range of integers.
struct Interval {
  int64_t min, max;

  bool isWithin(int64_t least, int64_t greatest) const {
    return least <= min && max <= greatest;
  }
  bool fits32Bits() const { return isWithin(INT32_MIN, INT32_MAX); }
};

/// A constant plus a sum of atoms with integer coefficients. Division rounds
/// down and takes a positive divisor.
class IndexExpr {
public:
  struct Term {
    const Atom *atom;
    int64_t coefficient;
    bool operator==(const Term &) const = default;
  };

  IndexExpr(int64_t constant = 0) : constant(constant) {}
  explicit IndexExpr(const Atom *atom) : terms{{atom, 1}} {}

  /// Evaluates `expr` on the given dimensions and symbols.
  static IndexExpr evaluate(mlir::AffineExpr expr,
                            llvm::ArrayRef<IndexExpr> dims,
                            llvm::ArrayRef<IndexExpr> symbols);

  llvm::ArrayRef<Term> getTerms() const { return terms; }
  int64_t getConstant() const { return constant; }
  bool isConstant() const { return terms.empty(); }
  Interval getRange() const;

  /// Returns the deepest loop in which the value changes; 0 if in none.
  unsigned getLoopDepth() const;

  /// Returns whether the value differs between the lanes of a wave.
  bool variesByLane() const;

  bool dependsOn(const Atom *variable) const;
  bool isMultipleOf(int64_t factor) const;

  /// Returns the sum of the terms that `keep` accepts, without the constant.
  IndexExpr filter(llvm::function_ref<bool(const Term &)> keep) const;

  /// Replaces `variables` by `values`.
  IndexExpr substitute(llvm::ArrayRef<const Atom *> variables,
                       llvm::ArrayRef<IndexExpr> values) const;

  /// Puts back together what division and remainder took apart, as in
  /// a * (x / a) + x % a.
  IndexExpr recombine() const;

  IndexExpr &operator+=(const IndexExpr &rhs);
  friend IndexExpr operator+(IndexExpr lhs, const IndexExpr &rhs) {
    return lhs += rhs;
  }
  friend IndexExpr operator-(const IndexExpr &lhs, const IndexExpr &rhs) {
    return lhs + rhs * -1;
  }
  friend IndexExpr operator*(const IndexExpr &lhs, const IndexExpr &rhs);
  friend IndexExpr operator/(const IndexExpr &lhs, const IndexExpr &rhs);
  friend IndexExpr operator%(const IndexExpr &lhs, const IndexExpr &rhs);
  friend IndexExpr operator^(const IndexExpr &lhs, const IndexExpr &rhs);

  bool operator==(const IndexExpr &) const = default;

  /// An arbitrary order that is the same on every run.
  bool operator<(const IndexExpr &rhs) const;

private:
  /// In the order in which the atoms were made.
  llvm::SmallVector<Term, 4> terms;
  int64_t constant = 0;
};

/// A variable, or an operation that is not linear. Equal atoms are identical.
struct Atom {
  enum class Kind { Variable, Mul, Div, Mod, Xor };

  Kind kind;
  IndexExpr lhs, rhs;
  Interval range;
  unsigned loopDepth;
  bool variesByLane;
  unsigned id;
  IndexContext *context;
};

/// Owns the atoms of a family of expressions.
class IndexContext {
public:
  IndexContext() = default;
  IndexContext(const IndexContext &) = delete;

  const Atom *createVariable(Interval range, unsigned loopDepth = 0,
                             bool variesByLane = false);

  const Atom *getOperation(Atom::Kind kind, const IndexExpr &lhs,
                           const IndexExpr &rhs);

private:
  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, IndexExpr, IndexExpr>, const Atom *>
      operations;
};

} // namespace ingot::tile

#endif // INGOT_DIALECT_TILE_ANALYSIS_INDEXEXPR_H
