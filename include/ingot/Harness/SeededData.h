//===- SeededData.h - Inputs made from a seed -----------------------------===//

#ifndef INGOT_HARNESS_SEEDEDDATA_H
#define INGOT_HARNESS_SEEDEDDATA_H

#include "ingot/Harness/HostTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot::harness {

/// Well-mixed bits that are the same on every host, and can be drawn in any
/// order.
class RandomBits {
public:
  explicit RandomBits(uint64_t seed) : seed(seed) {}

  uint64_t operator[](uint64_t index) const;
  /// Returns a number in [0, 1).
  double getUniform(uint64_t index) const {
    return ((*this)[index] >> 11) * 0x1p-53;
  }
  RandomBits fork(uint64_t index) const { return RandomBits((*this)[index]); }

private:
  uint64_t seed;
};

/// Random data that depends on nothing but the type: positive for a vector,
/// which may be a variance, and otherwise between -1 and 1.
HostTensor makeRandomTensor(const TensorSpec &spec, RandomBits bits);

enum class DataKind {
  /// Full-precision values, scaled so that convolutions give results near 1.
  Random,
  /// Small integers times a power of two, whose sums are exact and small.
  Integer,
  /// Random, with NaNs and infinities at the edges of the images.
  NonFinite,
  /// Random, with a mean 10,000 times the deviation in the images.
  Offset,
  /// Random, with one value in each channel of the images.
  Constant,
  /// Random, with images that reach the greatest f16, which saturates gates and
  /// overflows sums.
  Huge,
  /// Random, with images around the least normal value of their type.
  Tiny,
  /// Random, with images and what is combined with them spread over magnitudes
  /// from 2^-40 to 2^40, as far as their types go.
  Wide,
};

StringRef getName(DataKind kind);
llvm::Expected<DataKind> parseDataKind(StringRef name);

/// Makes data that suits the way in which `function` uses each argument.
std::vector<HostTensor> makeInputs(mlir::func::FuncOp function,
                                   ArrayRef<TensorSpec> specs, DataKind kind,
                                   uint64_t seed);

} // namespace ingot::harness

#endif // INGOT_HARNESS_SEEDEDDATA_H
