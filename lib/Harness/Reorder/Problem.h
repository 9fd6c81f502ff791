//===- Problem.h - One reorder, as benchdnn describes it ------------------===//

#ifndef INGOT_LIB_HARNESS_REORDER_PROBLEM_H
#define INGOT_LIB_HARNESS_REORDER_PROBLEM_H

#include "ingot/Harness/Batch.h"

namespace ingot::harness::reorder {

enum class Status {
  Passed,
  Skipped,
  Mistrusted,
  Unimplemented,
  InvalidArguments,
  Failed,
  Listed,
};

/// Why a problem has no program.
struct Refusal {
  Status status;
  std::string reason;
};

/// A type's name for benchdnn, and in the IR if Ingot has it.
struct DataType {
  StringRef name, element;
};

ArrayRef<DataType> getDataTypes();

/// A scale or a zero point. In every mask, bit d stands for dimension d.
struct Parameter {
  /// The dimensions along which it varies.
  unsigned mask = 0;
  /// Without one, the values are seeded.
  std::optional<double> value;
  bool isGivenAtRunTime = false;

  bool isConstant() const { return value && !mask && !isGivenAtRunTime; }
};

enum class Transfer { None, HostToDevice, DeviceToHost };

struct Problem {
  struct Side {
    DataType type = getDataTypes().front();
    std::string tag = "abx";
    /// Unless empty, these take the tag's place.
    Shape strides;
    std::optional<Parameter> scale, zeroPoint;
  };

  Shape shape;
  Side source, result;
  /// The factor of the sum post-op.
  std::optional<float> beta;
  std::optional<unsigned> s8s8Mask, zeroPointMask;
  unsigned runTimeMask = 0;
  Transfer transfer = Transfer::None;

  std::optional<Refusal> check() const;

  /// Writes the program of a problem that passes `check`. Its arguments are the
  /// source, the parameters that are not constant, and the sum's operand.
  Job makeJob(std::string name) const;

  /// Gives the arguments of that program the values that the problem states.
  void setParameters(llvm::MutableArrayRef<HostTensor> inputs) const;
};

} // namespace ingot::harness::reorder

#endif // INGOT_LIB_HARNESS_REORDER_PROBLEM_H
