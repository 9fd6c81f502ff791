//===- LaunchPlan.h - Turns host functions into a package's plans ---------===//

#ifndef INGOT_LIB_COMPILER_LAUNCHPLAN_H
#define INGOT_LIB_COMPILER_LAUNCHPLAN_H

#include "ingot/Package/Package.h"
#include "ingot/Target/Chip.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/DenseMap.h"

namespace ingot {

/// Distinct values, numbered in the order of their first mention.
template <typename T> class Numbering {
public:
  unsigned getIndex(T value) {
    auto [entry, isNew] = indices.try_emplace(value, values.size());
    if (isNew)
      values.push_back(value);
    return entry->second;
  }
  llvm::ArrayRef<T> getValues() const { return values; }

private:
  llvm::SmallVector<T> values;
  llvm::DenseMap<T, unsigned> indices;
};

/// Where one plan of a package came from.
struct PlanSource {
  /// The op of each of its launches: those that prepare, then the others.
  llvm::SmallVector<mlir::Operation *> launches;
  /// The sizes that it suits best, and the most bytes that are then live.
  llvm::SmallVector<int64_t> sizes;
  int64_t peakBytes;
};

/// What the host functions of a module do on one chip.
struct LaunchPlans {
  /// One of each for every entry point.
  std::vector<package::FunctionT> functions;
  std::vector<package::PlanT> plans;
  /// For each plan, its variants' sources and then its own.
  std::vector<std::vector<PlanSource>> sources;
  /// The kernels that the launches index.
  Numbering<mlir::FunctionOpInterface> kernels;
};

/// The constants that operands index. The plans of all targets share them.
using ConstantPool = Numbering<mlir::ElementsAttr>;

/// Plans the entry points of `module`, which is at the tile stage or later.
mlir::FailureOr<LaunchPlans>
planLaunches(mlir::ModuleOp module, const Chip &chip, ConstantPool &constants);

/// Describes `plans`, whose kernels have been serialised, to someone who will
/// launch them without the runtime.
std::string describe(const LaunchPlans &plans, const ConstantPool &constants);

} // namespace ingot

#endif // INGOT_LIB_COMPILER_LAUNCHPLAN_H
