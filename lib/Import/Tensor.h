//===- Tensor.h - What the importer knows of a tensor ---------------------===//

#ifndef INGOT_LIB_IMPORT_TENSOR_H
#define INGOT_LIB_IMPORT_TENSOR_H

#include "Sizes.h"
#include "mlir/IR/Value.h"

namespace ingot::importer {

/// The importer computes with constants of up to this many elements.
constexpr int64_t maxKnownElements = 1024;

/// An element that is known in terms of the run-time sizes: `size * factor`.
/// An integer has the factor 1, and a float constant the size 1.
struct Scalar {
  mlir::AffineExpr size;
  double factor = 1;

  static Scalar get(double number, mlir::Type element);

  std::optional<double> getNumber() const {
    std::optional<int64_t> whole = getConstant(size);
    return whole ? std::optional(double(*whole) * factor) : std::nullopt;
  }
};

/// One of `value`, `known` and `bytes` is set, unless the tensor is empty.
struct Tensor {
  /// The type that the model gives the elements. That of `value` may differ.
  mlir::Type element;
  Shape shape;
  /// The tensor as the device computes it.
  mlir::Value value;
  /// Every element in row-major order, or one that stands for all.
  llvm::SmallVector<Scalar, 1> known;
  /// The elements of a large constant, in the model's memory.
  llvm::StringRef bytes;

  /// Is false for an optional input or output that is left out.
  explicit operator bool() const { return bool(element); }

  int64_t getRank() const { return std::ssize(shape); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(element); }
  bool isEmpty() const { return llvm::is_contained(shape, 0); }
  bool isKnown() const { return !known.empty() || isEmpty(); }
  bool isSplat() const { return known.size() == 1; }
  /// Returns the number that every element is known to be, if any.
  std::optional<double> getSplat() const {
    return isSplat() ? known.front().getNumber() : std::nullopt;
  }
  Scalar at(int64_t index) const { return known[isSplat() ? 0 : index]; }
};

/// Returns the number of elements of a static shape of `maxKnownElements` at
/// most, and nothing for any other.
std::optional<int64_t> countIfSmall(llvm::ArrayRef<mlir::AffineExpr> shape);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_TENSOR_H
