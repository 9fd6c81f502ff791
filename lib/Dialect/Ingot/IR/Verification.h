//===- Verification.h - Checks that several ops share ---------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_IR_VERIFICATION_H
#define INGOT_LIB_DIALECT_INGOT_IR_VERIFICATION_H

#include "ingot/Dialect/Ingot/IR/Ranges.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

namespace ingot {

using OptionalLoc = std::optional<mlir::Location>;
using OptionalList = std::optional<llvm::ArrayRef<int64_t>>;

mlir::LogicalResult verifyShape(mlir::Operation *op, const llvm::Twine &name,
                                mlir::Value tensor,
                                llvm::ArrayRef<int64_t> expected);

template <typename Op> mlir::LogicalResult verifyInferredShape(Op op) {
  llvm::SmallVector<mlir::Type, 1> inferred;
  if (failed(Op::inferReturnTypes(op.getContext(), op.getLoc(),
                                  typename Op::Adaptor(op), inferred)))
    return mlir::failure();
  return verifyShape(op, "result", op.getResult(),
                     cast<mlir::ShapedType>(inferred.front()).getShape());
}

/// Returns a tensor's shape with some symbol for each `?`, so that a formula
/// for symbolic shapes can give a static one.
llvm::SmallVector<mlir::AffineExpr> getPlaceholderShape(mlir::Value tensor);

/// Returns the shape that two broadcast to, if they do. Unlike upstream's rule,
/// a `?` matches only another `?` or a 1: a kernel is compiled for one way of
/// broadcasting.
std::optional<llvm::SmallVector<int64_t>>
broadcastShapes(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs);

mlir::LogicalResult verifyBroadcastsTo(mlir::Operation *op,
                                       const llvm::Twine &name,
                                       mlir::Value tensor,
                                       llvm::ArrayRef<int64_t> shape);

mlir::LogicalResult verifyDim(OptionalLoc loc, int64_t dim, int64_t rank);

/// Checks a map from `numLoops` loops to the coordinates of `tensor`.
mlir::LogicalResult verifyAccess(mlir::Operation *op, const llvm::Twine &name,
                                 mlir::AffineMap map, mlir::Value tensor,
                                 unsigned numLoops,
                                 const RangeAnalysis &ranges);

/// Checks the extents of a nest of loops, of which `resultMap` uses those that
/// are not summed.
mlir::LogicalResult verifyExtents(mlir::Operation *op, mlir::AffineMap extents,
                                  mlir::AffineMap resultMap);

mlir::LogicalResult verifyLayout(OptionalLoc loc, llvm::StringRef name,
                                 llvm::StringRef letters, size_t rank);

/// Checks a tensor that has one value for each channel or activation of
/// `input`.
mlir::LogicalResult verifyParameter(mlir::Operation *op, llvm::StringRef name,
                                    mlir::Value tensor, BatchNormMode mode,
                                    mlir::Value input, Layout layout);

/// Checks the element types of an op that sums products of its two operands.
mlir::LogicalResult verifyProductTypes(mlir::Operation *op,
                                       llvm::StringRef lhsName,
                                       llvm::StringRef rhsName);

/// Checks a clause that has a value for each spatial dimension.
mlir::LogicalResult verifySpatialList(OptionalLoc loc, llvm::StringRef name,
                                      OptionalList values, size_t numSpatial,
                                      int64_t least, int64_t most);

/// The clauses that move a window, in convolution and pooling alike.
struct WindowClauses {
  OptionalList strides, dilations, padding;

  template <typename Op> static WindowClauses of(Op op) {
    return {op.getStrides(), op.getDilations(), op.getPadding()};
  }

  mlir::LogicalResult verify(OptionalLoc loc, size_t numSpatial) const;
  llvm::SmallVector<Window, 3> getWindows(llvm::ArrayRef<int64_t> sizes) const;
};

/// Checks that each window, which messages call `name`, fits the padded input.
mlir::LogicalResult verifyWindowsFit(OptionalLoc loc, llvm::StringRef name,
                                     llvm::ArrayRef<Window> windows,
                                     Layout layout,
                                     llvm::ArrayRef<int64_t> input);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_IR_VERIFICATION_H
