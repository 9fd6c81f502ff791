//===- Ops.h - The reference for each family of ops -----------------------===//

#ifndef INGOT_HARNESS_REFERENCE_OPS_H
#define INGOT_HARNESS_REFERENCE_OPS_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/Bounded.h"

namespace ingot::harness {

/// The operands or the results of an op. Results are not yet rounded to their
/// types, and are mostly formulas, which the evaluator may store.
using Tensors = SmallVector<BoundedTensor, 1>;

/// Whether each element of the result depends on one of each operand.
bool isElementwise(mlir::Operation *op);
llvm::Expected<Tensors> evaluateElementwise(mlir::Operation *op,
                                            Tensors operands);

llvm::Expected<Tensors> evaluate(BatchNormTrainingOp op,
                                 const Tensors &operands);
llvm::Expected<Tensors> evaluate(BatchNormGradOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(BiasGradOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(PreluGradOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(PoolOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(PoolGradOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(PoolArgmaxOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(ConcatOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(GatherOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(PadOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(SliceOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(TransposeOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(ReduceOp op, const Tensors &operands);
llvm::Expected<Tensors> evaluate(SoftmaxOp op, const Tensors &operands);

// The result types of these may state shapes in terms of the run-time sizes.
llvm::Expected<Tensors> evaluate(BroadcastOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(IotaOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(ReshapeOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(ResizeOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
/// For an op that has `maps`.
llvm::Expected<Tensors> evaluate(PointwiseOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);

/// Returns the position of the first maximum or NaN, or -1 without elements.
Bounded findFirstMaximum(ArrayRef<Bounded> elements);

/// `sizes` are the function's run-time sizes.
llvm::Expected<Tensors> evaluate(RecurrenceOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(RnnOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(RnnDataGradOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);
llvm::Expected<Tensors> evaluate(RnnWeightGradOp op, const Tensors &operands,
                                 ArrayRef<int64_t> sizes);

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_OPS_H
