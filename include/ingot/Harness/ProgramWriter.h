//===- ProgramWriter.h - Writes small programs as text --------------------===//

#ifndef INGOT_HARNESS_PROGRAMWRITER_H
#define INGOT_HARNESS_PROGRAMWRITER_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/SeededData.h"

namespace ingot::harness {

struct ConvOptions {
  int64_t outputChannels;
  int64_t groups = 1;
  /// One for each spatial dimension, in the order D, H, W.
  SmallVector<Window, 3> windows;
  /// Empty for the input's layout.
  std::string filterLayout, outputLayout;
  bool isTransposed = false;
  /// Empty, or one for each window of a transposed convolution.
  Shape outputPadding;
  /// The types that the tensors are rounded to when an op reads them.
  std::optional<ElementType> inputCast, filterCast, outputCast;
  /// By default that of the operands, or i32 for i8.
  std::optional<ElementType> resultType;
  /// The fields of a schedule, as in "split_k = 4".
  std::string schedule;
};

struct BatchNormOptions {
  BatchNormMode mode = BatchNormMode::Spatial;
  float epsilon = 1e-5f;
  /// The type of the scale and the shift, and that of the statistics and of
  /// the parameters' gradients.
  ElementType parameterType = ElementType::F32,
              statisticsType = ElementType::F32;
};

struct ActivationOptions {
  ActivationMode mode;
  /// Alpha, beta and gamma, of which `mode` may use fewer.
  std::array<float, 3> coefficients = {1, 1, 1};
};

struct PoolOptions {
  PoolMode mode;
  /// Empty for global pooling.
  SmallVector<Window, 3> windows;
};

/// Writes a function of the ingot dialect as a person would, and gives each op
/// the parameters it needs. The dialect's verifier judges the outcome.
class ProgramWriter {
public:
  struct Tensor {
    std::string name;
    ElementType type;
    std::string layout;
    /// Batch, channels and the spatial dimensions, whatever the layout. Without
    /// a layout, they are in memory order.
    Shape extents;
    /// The channels are stored in blocks of this many, innermost.
    int64_t vectorLength = 1;

    Shape getShape() const;
    std::string getType() const;
    double getNumBytes() const;
    /// Returns a tensor like this one in all else.
    Tensor withType(ElementType other) const;
  };
  using Tensors = SmallVector<Tensor, 2>;

  /// Where the next ops' filters and other parameters come from.
  enum class Storage { Argument, Immutable, Constant };
  void setStorage(Storage value) { storage = value; }

  /// Declares a run-time size for the input's next `?`, in memory order.
  void addSize(StringRef name, int64_t min, int64_t max);
  Tensor input(ElementType type, StringRef layout, ArrayRef<int64_t> extents);
  /// Adds an argument. The first one names the run-time sizes.
  Tensor argument(StringRef name, const Tensor &like);

  // Tensors without names, which describe what goes with `x`.
  static Tensor describeFilter(const Tensor &x, const ConvOptions &options);
  static Tensor describeOutput(const Tensor &x, const ConvOptions &options);
  static Tensor describeOutput(const Tensor &x, const PoolOptions &options);

  // These take blocked tensors, and give plain ones.
  Tensor conv(const Tensor &x, const Tensor &filter,
              const ConvOptions &options);
  Tensor conv(const Tensor &x, const ConvOptions &options) {
    return conv(x, addFilter(x, options), options);
  }
  /// `x` only describes the input.
  Tensor convDataGrad(const Tensor &x, const Tensor &dy,
                      const ConvOptions &options);
  Tensor convWeightGrad(const Tensor &x, const Tensor &dy,
                        const ConvOptions &options);
  Tensor biasGrad(const Tensor &dy, ElementType type);
  /// Changes the length of the blocks of channels to or from 1.
  Tensor reblock(const Tensor &x, int64_t vectorLength);
  Tensor matmul(const Tensor &lhs, const Tensor &rhs, const Tensor &result,
                StringRef clauses);

  /// With `isInverse`, takes the inverse deviation and not the variance.
  Tensor batchNorm(const Tensor &x, const BatchNormOptions &options,
                   bool isInverse = false);
  /// Returns the result, the mean and the inverse deviation, and then the
  /// running statistics if it `updates` them.
  Tensors batchNormTraining(const Tensor &x, const BatchNormOptions &options,
                            bool updates);
  /// Returns the gradients of the input, the scale and the shift. `dy` is that
  /// of the result after the `activation`, if any.
  Tensors batchNormGrad(const Tensor &x, Tensor dy,
                        const BatchNormOptions &options, bool isSaved,
                        std::optional<ActivationOptions> activation = {});
  Tensor pool(const Tensor &x, const PoolOptions &options);
  Tensor poolArgmax(const Tensor &x, const PoolOptions &options,
                    ElementType type);
  Tensor poolGrad(const Tensor &x, const Tensor &dy,
                  const PoolOptions &options);

  Tensor bias(const Tensor &x, ElementType parameterType);
  Tensor activation(const Tensor &x, const ActivationOptions &options);
  Tensor activationGrad(const Tensor &x, const Tensor &dy,
                        const ActivationOptions &options);
  Tensor prelu(const Tensor &x, const Tensor &slope);
  /// Returns the gradients of `x` and `slope`.
  Tensors preluGrad(const Tensor &x, const Tensor &slope, const Tensor &dy);
  Tensor cast(const Tensor &x, ElementType type);
  /// Combines `x` with a new argument like it, by "add" or "multiply".
  Tensor combine(StringRef op, const Tensor &x);
  /// `body` computes %r from %a.
  Tensor pointwise(const Tensor &x, ArrayRef<StringRef> body);

  /// Adds any op, whose results are `like` these.
  Tensors addOps(ArrayRef<Tensor> like, const llvm::Twine &text);
  Tensor addOp(const Tensor &like, const llvm::Twine &text) {
    return addOps(like, text).front();
  }
  /// Adds an argument or a constant, whose values are from `low` to `high`.
  Tensor addParameter(StringRef name, const Tensor &like, double low,
                      double high);
  Tensor addFilter(const Tensor &x, const ConvOptions &options);
  Tensor addIntegers(ElementType type, ArrayRef<int64_t> values);

  /// `attribute` is empty, or one more of the function's.
  std::string finish(StringRef function, ArrayRef<Tensor> results,
                     StringRef attribute = "") const;

  /// Returns the size of all the arguments.
  double getNumBytesRead() const { return numBytesRead; }

private:
  friend class RnnWriter;

  Tensor addArgument(StringRef name, Tensor like, ArrayRef<std::string> notes);
  /// Adds the scale and the shift, and then a mean and its `spread` if named.
  Tensors addNormParameters(const Tensor &x, const BatchNormOptions &options,
                            StringRef spread);
  /// Multiplies two operands, each after its cast.
  Tensor addProducts(StringRef op, Tensor lhs,
                     std::optional<ElementType> lhsCast, Tensor rhs,
                     std::optional<ElementType> rhsCast,
                     const std::string &clauses, Tensor result);
  /// Without `epsilon`, the last parameter is the inverse deviation.
  Tensor addInference(const Tensor &x, BatchNormMode mode,
                      ArrayRef<Tensor> parameters,
                      std::optional<float> epsilon);
  Tensors addTraining(const Tensor &x, const BatchNormOptions &options,
                      ArrayRef<Tensor> parameters);
  std::string getUniqueName(StringRef name);

  Storage storage = Storage::Argument;
  std::vector<std::string> arguments, sizes, sizeNames;
  llvm::StringMap<int> nameCounts;
  std::string body;
  int numOps = 0;
  double numBytesRead = 0;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_PROGRAMWRITER_H
