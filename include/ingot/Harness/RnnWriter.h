//===- RnnWriter.h - Writes recurrent networks as text --------------------===//

#ifndef INGOT_HARNESS_RNNWRITER_H
#define INGOT_HARNESS_RNNWRITER_H

#include "ingot/Dialect/Ingot/IR/Rnn.h"
#include "ingot/Harness/ProgramWriter.h"
#include "llvm/ADT/StringSet.h"

namespace ingot::harness {

struct RnnOptions {
  RnnCell cell = RnnCell::Lstm;
  ElementType type = ElementType::F32;
  int64_t steps = 1, samples = 1, inputWidth = 1, units = 1, layers = 1;
  RnnDirection direction = RnnDirection::Forward;
  /// Empty for the op's default.
  std::string gates;
  bool hasBiases = false, skipsInput = false, resetsBefore = false;

  enum class Batch { Full, Padded, Packed };
  Batch batch = Batch::Full;
  bool isBatchMajor = false;
  /// The steps of each sample, which are written as a constant. Without them,
  /// they are an argument, and a packed batch needs its number of `rows`.
  std::vector<int64_t> lengths;
  int64_t rows = 0;
  /// Leaves the sizes of the batch to run time.
  bool isDynamic = false;

  float dropout = 0;
  /// Without it, the seed is an argument.
  std::optional<std::array<int32_t, 2>> seed;

  /// Takes all weights and biases, and gives their gradients, as one tensor in
  /// MIOpen's order.
  bool isFlat = false;
  /// Any of hx, cx, hy, cy, dhy, dcy, dhx and dcx.
  llvm::StringSet<> absent;
  /// What only inference takes.
  bool hasPeepholes = false;
  std::string otherClauses;
};

/// Writes the ops of one network. What an op needs, and no op before it gave,
/// becomes an argument.
class RnnWriter {
public:
  using Tensor = ProgramWriter::Tensor;
  using Tensors = ProgramWriter::Tensors;

  RnnWriter(ProgramWriter &writer, RnnOptions options);

  void setInput(const Tensor &input) { x = input; }

  /// Returns y and the final states.
  Tensors forward(bool saves);
  /// Returns dx and the gradients of the initial states.
  Tensors dataGrad();
  Tensors weightGrad();

  /// These return what an op would have passed on to the next.
  Tensors takeReserve() { return std::exchange(reserve, {}); }
  Tensors takeGateGrads() { return std::exchange(gateGrads, {}); }

  /// Returns the values of the run-time sizes.
  const llvm::StringMap<int64_t> &getSizes() const { return sizes; }
  /// Returns the operations of the forward op's products.
  double getNumOperations() const;

private:
  /// A dimension that may be a run-time size.
  struct Size {
    StringRef name;
    int64_t value;
  };
  /// One of the op's lists of tensors.
  enum Kind { Weights, Recurrent, InputBiases, RecurrentBiases };
  struct Parameter {
    Kind kind;
    Tensor tensor;
  };
  /// An op's operands, and the clauses that name them.
  struct Operands {
    void add(StringRef keyword, const std::optional<Tensor> &tensor);
    void addList(StringRef keyword, ArrayRef<Tensor> list);

    std::string text;
    Tensors tensors;
  };

  Tensor describe(ArrayRef<Size> dims, ElementType type) const;
  Tensor addArgument(StringRef name, ArrayRef<Size> dims, ElementType type);
  SmallVector<Size> getRows(ArrayRef<int64_t> row) const;
  SmallVector<Size> getStateSizes() const;
  SmallVector<Size> getReserveSizes(int64_t layer) const;
  SmallVector<Size> getGateGradSizes() const;

  /// Returns the parameters in MIOpen's order.
  std::vector<Parameter> describeParameters() const;
  Tensors getParameters(Kind kind);
  void requireInput();
  void requireReserve();
  /// Adds hx and cx, or their like, unless they are absent.
  void addStates(Operands &operands, std::array<StringRef, 2> names);
  Tensors addOp(StringRef name, Operands operands, ArrayRef<Tensor> results,
                StringRef clauses = "");
  /// Adds an op whose results are `first`, the states called `names`, and
  /// `passed`. Returns all but the last and those that are absent.
  Tensors addOpWithStates(StringRef name, Operands operands,
                          const Tensor &first, std::array<StringRef, 2> names,
                          Tensors &passed, StringRef clauses = "");

  ProgramWriter &writer;
  RnnOptions options;
  RnnGeometry geometry;
  llvm::StringMap<int64_t> sizes;
  std::optional<Tensor> x, counts, seed;
  std::vector<Parameter> parameters;
  Tensors reserve, gateGrads;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_RNNWRITER_H
