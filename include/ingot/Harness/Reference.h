//===- Reference.h - The f64 reference evaluator --------------------------===//

#ifndef INGOT_HARNESS_REFERENCE_H
#define INGOT_HARNESS_REFERENCE_H

#include "ingot/Harness/Bounded.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

namespace ingot::harness {

/// Returns the public function of `module` called `name`, or else its only one,
/// with external constants loaded.
llvm::Expected<mlir::func::FuncOp> findReference(mlir::ModuleOp module,
                                                 StringRef name);

/// Checks that `function` takes and returns such tensors.
llvm::Error checkSignature(mlir::func::FuncOp function,
                           ArrayRef<TensorSpec> inputs,
                           ArrayRef<TensorSpec> outputs);

struct Evaluation {
  std::vector<BoundedTensor> results;
  /// No convolution needed an allowance for the order of its sums.
  bool hasExactSums = true;
};

/// Evaluates a function of the ops that users write. It reads their attributes
/// and nothing else of the compiler, so that the two do not share mistakes.
/// A large result is a formula, and reads `inputs` in place. `sizes` are the
/// run-time sizes, which only a result with a symbolic shape needs.
llvm::Expected<Evaluation> evaluate(mlir::func::FuncOp function,
                                    ArrayRef<HostTensor> inputs,
                                    ArrayRef<int64_t> sizes = {});

} // namespace ingot::harness

#endif // INGOT_HARNESS_REFERENCE_H
