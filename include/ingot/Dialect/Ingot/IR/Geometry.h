//===- Geometry.h - Layouts and convolution windows -----------------------===//

#ifndef INGOT_DIALECT_INGOT_IR_GEOMETRY_H
#define INGOT_DIALECT_INGOT_IR_GEOMETRY_H

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace ingot {

/// Says where a layout such as "NHWC" keeps each dimension of a tensor.
class Layout {
public:
  explicit Layout(llvm::StringRef letters) : letters(letters) {}

  /// Returns the letters of a valid layout of rank 2 to 5, channels first.
  static std::string getCanonicalLetters(unsigned rank) {
    return "NC" + llvm::StringRef("DHW").take_back(rank - 2).str();
  }

  llvm::StringRef getLetters() const { return letters; }
  unsigned getRank() const { return letters.size(); }
  unsigned getBatchDim() const { return letters.find('N'); }
  unsigned getChannelDim() const { return letters.find('C'); }
  /// Returns the position of a spatial dimension, counted in the order D, H, W.
  unsigned getSpatialDim(unsigned index) const {
    return letters.find(getCanonicalLetters(getRank())[2 + index]);
  }
  /// The inverse of `getSpatialDim`.
  unsigned getSpatialIndex(unsigned dim) const {
    return getCanonicalLetters(getRank()).find(letters[dim]) - 2;
  }
  bool isSpatial(unsigned dim) const {
    return dim != getBatchDim() && dim != getChannelDim();
  }

private:
  llvm::StringRef letters;
};

/// How a filter slides along one spatial dimension.
struct Window {
  int64_t size, stride, dilation, padBefore, padAfter;

  /// Returns the distance from the first tap to the last, inclusive.
  int64_t getSpan() const { return dilation * (size - 1) + 1; }

  /// Returns the number of positions that the window takes on an input.
  mlir::AffineExpr getOutputSize(mlir::AffineExpr inputSize) const {
    return (inputSize + (padBefore + padAfter - getSpan() + stride))
        .floorDiv(stride);
  }

  /// Returns the least size of an input that gives `outputSize` positions.
  mlir::AffineExpr getInputSize(mlir::AffineExpr outputSize) const {
    return (outputSize - 1) * stride + (getSpan() - padBefore - padAfter);
  }

  /// Returns the place in the input of one tap of the window at `position`.
  mlir::AffineExpr locate(mlir::AffineExpr position,
                          mlir::AffineExpr tap) const {
    return position * stride + tap * dilation - padBefore;
  }
};

/// The clauses of a convolution.
struct ConvGeometry {
  Layout input, filter, output;
  /// One for each spatial dimension, in the order D, H, W.
  llvm::SmallVector<Window, 3> windows;
  int64_t groups;

  /// Returns the result's shape. Both shapes are in memory order.
  llvm::SmallVector<mlir::AffineExpr>
  getOutputShape(llvm::ArrayRef<mlir::AffineExpr> inputShape,
                 int64_t outputChannels) const;

  /// Returns the least shape of an input that gives `outputShape`, grown by
  /// `outputPadding`, which has a value for each window or is empty.
  llvm::SmallVector<mlir::AffineExpr>
  getInputShape(llvm::ArrayRef<mlir::AffineExpr> outputShape,
                llvm::ArrayRef<int64_t> filterShape,
                llvm::ArrayRef<int64_t> outputPadding) const;
};

/// The clauses of a pooling op.
struct PoolGeometry {
  Layout layout;
  /// One for each spatial dimension, in the order D, H, W. In global pooling
  /// the size and the stride are the input's size, which may be dynamic.
  llvm::SmallVector<Window, 3> windows;
  bool isGlobal;

  /// Returns the result's shape. Both shapes are in memory order.
  llvm::SmallVector<mlir::AffineExpr>
  getOutputShape(llvm::ArrayRef<mlir::AffineExpr> inputShape) const;
};

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_GEOMETRY_H
