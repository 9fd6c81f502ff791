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
};

/// Writes a function of the ingot dialect as a person would, and gives each op
/// the parameters it needs. The dialect's verifier judges the outcome.
class ProgramWriter {
public:
  struct Tensor {
    std::string name;
    ElementType type;
    std::string layout;
    /// Batch, channels and the spatial dimensions, whatever the layout.
    Shape extents;
  };

  /// Where the next ops' filters and other parameters come from.
  enum class Storage { Argument, Immutable, Constant };
  void setStorage(Storage value) { storage = value; }

  /// Declares a run-time size for the input's next `?`, in memory order.
  void addSize(StringRef name, int64_t min, int64_t max);
  Tensor input(ElementType type, StringRef layout, ArrayRef<int64_t> extents);

  Tensor conv(const Tensor &x, const ConvOptions &options);
  Tensor bias(const Tensor &x, ElementType parameterType);
  Tensor batchNorm(const Tensor &x, BatchNormMode mode, float epsilon,
                   ElementType parameterType);
  /// `coefficients` are alpha, beta and gamma, of which `mode` may use fewer.
  Tensor activation(const Tensor &x, ActivationMode mode,
                    std::array<float, 3> coefficients = {1, 1, 1});
  /// Combines `x` with a new argument like it, by "add" or "multiply".
  Tensor combine(StringRef op, const Tensor &x);
  /// `body` computes %r from %a.
  Tensor pointwise(const Tensor &x, ArrayRef<StringRef> body);

  std::string finish(StringRef function, ArrayRef<Tensor> results) const;

private:
  Tensor addArgument(StringRef name, Tensor like, ArrayRef<std::string> notes);
  /// Constants have values from `low` to `high`.
  Tensor addParameter(StringRef name, const Tensor &like, double low,
                      double high);
  Tensor addOp(Tensor like, const llvm::Twine &text);
  std::string getUniqueName(StringRef name);

  Storage storage = Storage::Argument;
  std::vector<std::string> arguments, sizes, sizeNames;
  llvm::StringMap<int> nameCounts;
  std::string body;
  int numOps = 0;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_PROGRAMWRITER_H
