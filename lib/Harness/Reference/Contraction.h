//===- Contraction.h - Sums of products, for convolutions and matmul ------===//

#ifndef INGOT_HARNESS_REFERENCE_CONTRACTION_H
#define INGOT_HARNESS_REFERENCE_CONTRACTION_H

#include "ingot/Harness/Bounded.h"
#include "mlir/IR/Operation.h"

namespace ingot::harness {

/// Says which elements of two operands are multiplied for each element of a
/// result.
struct Contraction {
  /// A loop and its step in each tensor.
  struct Loop {
    int64_t extent, lhs, rhs, result;
  };

  /// A spatial dimension of the left operand, which is read at
  /// (position * positionStep + tap * tapStep + shift) / divisor. It gives zero
  /// if that is a fraction, or outside `extent`.
  struct Slide {
    Loop positions, taps;
    int64_t extent, stride;
    int64_t positionStep, tapStep, shift, divisor = 1;
  };

  SmallVector<Loop> batches;
  /// The rows and the slides' positions belong to the left operand, and the
  /// columns to the right one. The sums run over `depth` and the slides' taps.
  Loop rows, columns, depth;
  SmallVector<Slide, 3> slides;
  Shape resultShape;
  ElementType operandType;
};

bool isContraction(mlir::Operation *op);

/// Describes a convolution, one of its gradients, or a matmul. `sizes` are the
/// function's run-time sizes.
llvm::Expected<Contraction> describeContraction(mlir::Operation *op,
                                                const Shape &lhs,
                                                const Shape &rhs,
                                                ArrayRef<int64_t> sizes);

/// Rounds the operands to their type and sums their products. If the result
/// `maySample` and is large, it is a formula. Clears `hasExactSums` on meeting
/// a sum that depends on the order in which f32 takes it.
llvm::Expected<BoundedTensor> contract(const Contraction &contraction,
                                       const BoundedTensor &lhs,
                                       const BoundedTensor &rhs, bool maySample,
                                       bool &hasExactSums);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_CONTRACTION_H
