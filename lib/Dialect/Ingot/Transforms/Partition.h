//===- Partition.h - Decides which ops share a kernel ---------------------===//

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PARTITION_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PARTITION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

struct Kernel {
  enum class Kind {
    /// One contraction or reduction, and pointwise ops before and after it.
    Anchored,
    /// Pointwise ops alone.
    Pointwise,
    /// One op that nothing joins: a recurrence, or a kernel that is built.
    Opaque
  };

  Kind kind;
  /// Whether it computes the same in every call.
  bool isInvariant;
  /// In program order.
  llvm::SmallVector<mlir::Operation *> ops;
  /// Why it is a kernel of its own; empty if there was none to join.
  std::string boundary;
};

/// Assigns every op of a decomposed function without dead code, other than its
/// constants and its return, to one kernel. Each kernel depends only on those
/// before it. A pointwise op that two kernels should both compute is cloned.
llvm::SmallVector<Kernel> partitionIntoKernels(mlir::func::FuncOp function);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PARTITION_H
