//===- Generator.h - Draws a graph, one op after another ------------------===//

#ifndef INGOT_LIB_HARNESS_DIFFERENTIAL_GENERATOR_H
#define INGOT_LIB_HARNESS_DIFFERENTIAL_GENERATOR_H

#include "../Conformance/Draws.h"
#include "../Writer/Syntax.h"
#include "ingot/Harness/Differential.h"
#include "llvm/ADT/StringSet.h"

namespace ingot::harness {

/// A dimension, which may follow from the run-time sizes.
struct Extent {
  Extent(int64_t size) : least(size), actual(size) {}
  Extent(int64_t least, int64_t actual, unsigned symbol)
      : least(least), actual(actual), symbol(symbol) {}

  bool isStatic() const { return symbol == 0; }
  bool operator==(const Extent &) const = default;

  /// Its size at the lower bounds, where each op must be valid too, and in the
  /// run.
  int64_t least, actual;
  /// Tells apart the dimensions that a type shows as `?`.
  unsigned symbol = 0;
};
using Extents = SmallVector<Extent, 5>;

/// Returns a shape with `?`, and the number of elements in the run.
Shape getDeclared(ArrayRef<Extent> extents);
int64_t countElements(ArrayRef<Extent> extents);

/// Returns the fields of a schedule that `chip` can run for any product of
/// `type`.
std::string drawSchedule(Draws &draws, const Chip &chip, ElementType type);

/// Returns the ops of a pointwise body that reads %x0, %x1, ... of `inputs`,
/// and its yield for a result of `type`.
std::string drawBody(Draws &draws, ArrayRef<Tensor> inputs, ElementType type);

class GraphGenerator : Draws {
public:
  GraphGenerator(RandomBits bits, const Chip &chip) : Draws(bits), chip(chip) {}

  std::array<Job, 2> generate(const std::string &name);

private:
  enum class Theme {
    Any,
    /// Blocks of layers, which can chain.
    Network,
    /// Moving elements loosens no bound, so these graphs can be deep.
    Movement,
    /// Wide graphs of scalar maths, since LLVM's rewrites depend on which types
    /// and ops meet.
    Scalars
  };

  /// A tensor that later ops may read.
  struct Node {
    bool isStatic() const {
      return llvm::all_of(extents, std::mem_fn(&Extent::isStatic));
    }
    int64_t getRank() const { return std::ssize(extents); }

    std::string name;
    ElementType type;
    /// In memory order.
    Extents extents;
    /// What its dimensions meant to the op that gave it, if anything.
    std::string layout;
  };

  /// A node as an op with a layout sees it.
  struct Image {
    Tensor tensor;
    /// Batch, channels and the spatial dimensions.
    Extents extents;
  };

  static constexpr int64_t maxRank = 6;

  // Generator.cpp
  using Draw = void (GraphGenerator::*)(const Node &);
  bool isNetwork() const { return theme == Theme::Network; }
  /// Returns the kinds of op of the theme; the common ones several times.
  SmallVector<Draw> getKinds() const;
  void drawInput();
  void drawOps();
  /// Returns the node that the next op reads: mostly the newest.
  Node pick();
  /// Returns another node that meets `condition`, if there is one.
  std::optional<Node> find(llvm::function_ref<bool(const Node &)> condition);
  ElementType drawFloat();
  ElementType drawAnyType();
  /// Returns what `function` makes of `extent`, which is a new run-time size
  /// unless that is static.
  Extent derive(const Extent &extent,
                llvm::function_ref<int64_t(int64_t)> function);

  /// Returns the tensor of `node`, which then need not be a result.
  Tensor use(const Node &node);
  std::optional<Image> useAsImage(const Node &node, int64_t minRank);
  /// Makes `tensor` a node. Its `extents` are in the order of its own.
  Node record(const Tensor &tensor, ArrayRef<Extent> extents);
  /// Adds an op whose `text` is followed by a function type.
  Node addOp(ArrayRef<Tensor> operands, ElementType type,
             ArrayRef<Extent> extents, const llvm::Twine &text);
  Node cast(const Node &node, ElementType type);
  Node castToFloat(const Node &node);
  /// Adds a parameter that broadcasts to `node`.
  Tensor addBroadcast(const Node &node, ElementType type, double low,
                      double high);

  /// Sends a parameter through a few ops, as exporters do with weights.
  Tensor transform(const Tensor &parameter);

  // Each of these adds ops that read `x`, or nothing if `x` does not suit them.

  // Elementwise.cpp
  void drawActivationOp(const Node &x);
  void drawBinary(const Node &x);
  void drawCast(const Node &x);
  void drawParameter(const Node &x);
  void drawPointwise(const Node &x);
  void drawPrelu(const Node &x);
  void drawQuantization(const Node &x);
  void drawReduce(const Node &x);
  void drawSoftmax(const Node &x);
  Node quantize(const Node &x, ElementType type);
  /// The scale is common to all elements, or else varies along `dim`.
  Tensor dequantize(const Tensor &x, ElementType type,
                    std::optional<size_t> dim = {});

  // Layers.cpp
  void drawBatchNorm(const Node &x);
  void drawBias(const Node &x);
  void drawBlock(const Node &x);
  void drawConv(const Node &x);
  void drawDenseBlock(const Node &x);
  void drawMatmul(const Node &x);
  void drawPool(const Node &x);
  void drawRnn(const Node &x);
  Window drawWindow(const Extent &extent, int64_t maxFilter);
  Extents slide(const Extents &extents, ArrayRef<Window> windows,
                bool isTransposed = false);
  /// Adds a convolution with what usually follows one.
  Node addLayer(const Node &x, int64_t channels, int64_t filter, int64_t stride,
                int64_t groups);

  // Movement.cpp
  void drawBroadcast(const Node &x);
  void drawConcat(const Node &x);
  void drawGather(const Node &x);
  void drawPad(const Node &x);
  void drawReorder(const Node &x);
  void drawReshape(const Node &x);
  void drawResize(const Node &x);
  void drawSlice(const Node &x);
  void drawTranspose(const Node &x);

  const Chip &chip;
  ProgramWriter writer;
  std::vector<Node> nodes;
  llvm::StringSet<> used;
  llvm::StringMap<int64_t> sizes;
  unsigned numSymbols = 0;
  Theme theme = Theme::Any;
  /// Keep the reference and the simulator quick.
  int64_t maxElements = 60'000, maxProducts = 12'000'000;
  ElementType usualType = ElementType::F32;
};

} // namespace ingot::harness

#endif // INGOT_LIB_HARNESS_DIFFERENTIAL_GENERATOR_H
