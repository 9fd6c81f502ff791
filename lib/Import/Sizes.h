//===- Sizes.h - The run-time sizes of a model ----------------------------===//
//
// Every dimension is an affine expression of the symbols here. A model says
// nothing of the sizes that it can take, so they are narrowed to those that its
// nodes need: the runtime then refuses any other.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_LIB_IMPORT_SIZES_H
#define INGOT_LIB_IMPORT_SIZES_H

#include "ingot/Import/Onnx.h"
#include "mlir/IR/AffineExpr.h"

namespace ingot::importer {

using Shape = llvm::SmallVector<mlir::AffineExpr>;

class Sizes {
public:
  explicit Sizes(mlir::MLIRContext *context) : context(context) {}

  /// Returns the size called `name`, which at first is a new symbol.
  mlir::AffineExpr get(llvm::StringRef name);
  bool contains(llvm::StringRef name) const { return byName.contains(name); }
  /// Sets bounds that nothing may narrow, before any size is equated.
  void declare(llvm::StringRef name, ImportOptions::Bounds bounds);

  unsigned getNumSymbols() const { return symbols.size(); }
  /// Returns the value of `ingot.sizes`.
  mlir::ArrayAttr getAttribute() const;
  /// Returns a size in terms of the names of its symbols.
  std::string describe(mlir::AffineExpr size) const;
  std::string describe(llvm::ArrayRef<mlir::AffineExpr> shape) const;

  /// Returns a number that `size` is never below.
  double getLeast(mlir::AffineExpr size) const;
  bool isAtMost(mlir::AffineExpr lhs, mlir::AffineExpr rhs) const;
  /// Makes that so if it can, by narrowing the bounds of a symbol.
  bool assumeAtMost(mlir::AffineExpr lhs, mlir::AffineExpr rhs);

  /// Makes two sizes that may differ equal if it can, by replacing a symbol
  /// with the other size or with a multiple of itself. That outdates every
  /// expression in use.
  bool unify(mlir::AffineExpr lhs, mlir::AffineExpr rhs);
  /// Counts the times that this has happened.
  unsigned getGeneration() const { return generation; }

private:
  struct Symbol {
    std::string name;
    int64_t min, max;
    bool isDeclared = false;
    /// The symbol is the named size over this.
    int64_t divisor = 1;

    std::string getFullName() const;
  };
  struct Line;

  Line approximate(mlir::AffineExpr size) const;
  std::pair<double, double> getRange(const Line &line) const;
  bool bind(unsigned position, mlir::AffineExpr size);
  bool makeMultiple(unsigned position, mlir::AffineExpr difference);

  mlir::MLIRContext *context;
  llvm::SmallVector<Symbol> symbols;
  llvm::StringMap<mlir::AffineExpr> byName;
  unsigned generation = 0;
};

inline std::optional<int64_t> getConstant(mlir::AffineExpr size) {
  auto constant = mlir::dyn_cast<mlir::AffineConstantExpr>(size);
  return constant ? std::optional(constant.getValue()) : std::nullopt;
}

bool areEqual(mlir::AffineExpr lhs, mlir::AffineExpr rhs);

/// Returns the numbers of elements of two shapes, less their common factors.
std::pair<mlir::AffineExpr, mlir::AffineExpr>
cancelFactors(llvm::ArrayRef<mlir::AffineExpr> lhs,
              llvm::ArrayRef<mlir::AffineExpr> rhs, mlir::MLIRContext *context);

/// Returns a name from a model as messages show it: quoted, and without the
/// characters that would steer a terminal.
std::string quote(llvm::StringRef name);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_SIZES_H
