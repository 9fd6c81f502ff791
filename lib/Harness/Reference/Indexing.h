//===- Indexing.h - Finds elements in the reference's tensors -------------===//

#ifndef INGOT_HARNESS_REFERENCE_INDEXING_H
#define INGOT_HARNESS_REFERENCE_INDEXING_H

#include "ingot/Harness/HostTensor.h"
#include "mlir/IR/AffineMap.h"
#include "mlir/IR/Value.h"

namespace ingot::harness {

/// Returns the shape of a value's type, which may have run-time sizes.
Shape getDeclaredShape(mlir::Value value);

/// The same, with the run-time sizes filled in that the type's encoding tells.
Shape getEncodedShape(mlir::Value value, ArrayRef<int64_t> sizes);

/// Returns what `map` gives for `coordinates` and the run-time `sizes`.
Shape applyMap(mlir::AffineMap map, ArrayRef<int64_t> coordinates,
               ArrayRef<int64_t> sizes);

/// Refuses operands of `op` whose run-time sizes should be equal, and are not.
llvm::Error checkAgreement(mlir::Operation *op, ArrayRef<int64_t> some,
                           ArrayRef<int64_t> others);

/// Returns the memory position of N, C and each spatial dimension.
SmallVector<unsigned> getLogicalOrder(StringRef layout);

/// A tensor's dimensions in logical order, whatever its layout: batch or output
/// channel, then channel, then the spatial ones.
struct LogicalView {
  LogicalView(ArrayRef<int64_t> shape, StringRef layout);

  Shape extents, strides;
};

/// The inverse of a view: puts logical extents in memory order.
Shape getMemoryShape(ArrayRef<int64_t> extents, StringRef layout);

/// The clauses that slide a window along one spatial dimension.
struct WindowClauses {
  WindowClauses() = default;
  /// Reads them from a convolution or a pooling op.
  WindowClauses(mlir::Operation *op, size_t dim, size_t numSpatial);

  llvm::Expected<int64_t> getOutputSize(int64_t input, int64_t taps) const;
  /// Returns the least size of an input that gives `output` positions.
  int64_t getInputSize(int64_t output, int64_t taps) const;

  int64_t stride = 1, dilation = 1, before = 0, after = 0;
};

/// Maps the index of an element to that of an operand's element.
class Broadcast {
public:
  Broadcast() = default;
  /// `strides` are the operand's steps along each dimension of `shape`.
  Broadcast(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);
  /// Follows NumPy's rule, but with a `layout` a vector lies along C.
  static Broadcast ofParameter(ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> parameter, StringRef layout);

  int64_t operator()(int64_t index) const {
    if (isIdentity)
      return index;
    int64_t result = 0;
    for (auto [period, extent, stride] : runs)
      result += index / period % extent * stride;
    return result;
  }

private:
  /// Adjacent dimensions that the operand follows as one.
  struct Run {
    int64_t period, extent, stride;
  };
  SmallVector<Run, 2> runs;
  bool isIdentity = false;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_INDEXING_H
