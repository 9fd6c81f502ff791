//===- FoldConstants.cpp - Computes pointwise ops at compile time ---------===//

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Support/Endian.h"

#include <numeric>

namespace ingot {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

/// A run of consecutive elements of a result.
struct Chunk {
  using Column = std::vector<int64_t>;

  Chunk(ArrayRef<int64_t> shape, int64_t first, int64_t size);

  /// Returns the value of `expr` at each element.
  Column evaluate(AffineExpr expr) const;

  int64_t first, size;
  /// One for each dimension.
  SmallVector<Column> coordinates;
};

/// Converts between the scalars of a body and the bytes of one element type.
struct Codec {
  explicit Codec(Type type);

  std::function<double(const char *)> load;
  std::function<void(char *, double)> store;

private:
  template <typename Stored, typename Wide> void useHostType();
};

/// Runs a pointwise body. Folding its ops as attributes would intern every
/// intermediate value of every element.
class Interpreter {
public:
  explicit Interpreter(PointwiseOp op);

  void setInput(unsigned index, double value) { slots[index] = value; }
  double run();

private:
  struct Step {
    ScalarFunction function;
    SmallVector<unsigned, 3> operands;
  };
  SmallVector<Step> steps;
  /// The inputs, then each step's result.
  SmallVector<double> slots;
  unsigned resultSlot;
};

} // namespace

static size_t getElementBytes(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

Chunk::Chunk(ArrayRef<int64_t> shape, int64_t first, int64_t size)
    : first(first), size(size), coordinates(shape.size(), Column(size)) {
  for (auto [column, extent, period] :
       llvm::zip(coordinates, shape, computeStrides(shape))) {
    int64_t value = first / period % extent, left = period - first % period;
    for (int64_t &coordinate : column) {
      coordinate = value;
      if (--left > 0)
        continue;
      left = period;
      value = value + 1 == extent ? 0 : value + 1;
    }
  }
}

Chunk::Column Chunk::evaluate(AffineExpr expr) const {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return coordinates[dim.getPosition()];
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return Column(size, getStaticSize(expr));
  Column values = evaluate(binary.getLHS());
  auto apply = [&](auto function) {
    std::ranges::transform(values, evaluate(binary.getRHS()), values.begin(),
                           function);
    return values;
  };
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return apply(std::plus());
  case AffineExprKind::Mul:
    return apply(std::multiplies());
  case AffineExprKind::Mod:
    return apply(llvm::mod<int64_t, int64_t>);
  case AffineExprKind::FloorDiv:
    return apply(llvm::divideFloorSigned<int64_t, int64_t>);
  default:
    return apply(llvm::divideCeilSigned<int64_t, int64_t>);
  }
}

template <typename Stored, typename Wide> void Codec::useHostType() {
  load = [](const char *at) {
    Stored value;
    std::memcpy(&value, at, sizeof(value));
    return static_cast<Wide>(value);
  };
  store = [](char *at, double x) {
    using Limits = std::numeric_limits<Stored>;
    auto value = static_cast<Stored>(
        Limits::is_integer
            ? std::clamp<double>(x, Limits::min(), double(Limits::max()))
            : x);
    std::memcpy(at, &value, sizeof(value));
  };
}

Codec::Codec(Type type) {
  using namespace llvm::support::endian;
  if (type.isF64()) {
    useHostType<double, float>();
  } else if (type.isF32()) {
    useHostType<float, float>();
  } else if (type.isUnsignedInteger(64)) {
    useHostType<int64_t, int32_t>();
    store = [](char *at, double x) { write64le(at, uint32_t(int64_t(x))); };
  } else if (type.isInteger(64)) {
    useHostType<int64_t, int32_t>();
  } else if (type.isInteger(32)) {
    useHostType<int32_t, int32_t>();
  } else if (type.isUnsignedInteger(16)) {
    useHostType<uint16_t, int32_t>();
  } else if (type.isInteger(16)) {
    useHostType<int16_t, int32_t>();
  } else if (type.isUnsignedInteger()) {
    useHostType<uint8_t, int32_t>();
  } else if (type.isInteger()) {
    useHostType<int8_t, int32_t>();
  } else if (type.isF16()) {
    load = [](const char *at) { return decodeF16(read16le(at)); };
    store = [](char *at, double x) { write16le(at, encodeF16(float(x))); };
  } else if (type.isBF16()) {
    load = [](const char *at) { return decodeBF16(read16le(at)); };
    store = [](char *at, double x) { write16le(at, encodeBF16(float(x))); };
  } else {
    const llvm::fltSemantics *fp8 = &cast<FloatType>(type).getFloatSemantics();
    load = [fp8](const char *at) {
      return APFloat(*fp8, APInt(8, uint8_t(*at))).convertToFloat();
    };
    store = [fp8](char *at, double x) {
      APFloat value(x);
      bool losesInfo = false;
      value.convert(*fp8, APFloat::rmNearestTiesToEven, &losesInfo);
      *at = static_cast<char>(value.bitcastToAPInt().getZExtValue());
    };
  }
}

Interpreter::Interpreter(PointwiseOp op) {
  DenseMap<Value, unsigned> slotOf;
  auto addSlot = [&](Value value) {
    slotOf[value] = slots.size();
    slots.push_back(0);
  };
  llvm::for_each(op.getBody().getArguments(), addSlot);
  for (Operation &scalarOp : op.getBody().front().without_terminator()) {
    Step &step = steps.emplace_back(Step{getScalarFunction(&scalarOp)});
    for (Value operand : scalarOp.getOperands())
      step.operands.push_back(slotOf[operand]);
    addSlot(scalarOp.getResult(0));
  }
  resultSlot = slotOf[op.getYieldedValue()];
}

double Interpreter::run() {
  double *result = slots.end() - steps.size();
  for (const Step &step : steps) {
    double operands[3];
    llvm::transform(step.operands, operands,
                    [&](unsigned slot) { return slots[slot]; });
    *result++ = step.function(operands);
  }
  return slots[resultSlot];
}

static DenseElementsAttr getConstantValue(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? cast<DenseElementsAttr>(constant.getValue()) : nullptr;
}

namespace {

/// An input of an op that is being folded: a constant or an iota.
struct Source {
  Source(PointwiseOp op, unsigned index)
      : value(getConstantValue(op.getOperand(index))),
        shape(getStaticShape(op.getOperand(index))),
        map(op.getIndexingMaps()[index]), isInPlace(op.readsInPlace(index)),
        codec(getElementTypeOrSelf(op.getOperand(index))) {}

  /// Returns the position of each element that `chunk` reads, or a negative
  /// number if it is outside. `indices` give the coordinates `lookup`.
  Chunk::Column locate(const Chunk &chunk, ArrayRef<int64_t> lookup = {},
                       ArrayRef<std::vector<double>> indices = {}) const;
  std::vector<double> load(const Chunk::Column &positions) const;
  void copy(const Chunk::Column &positions, char *to) const;

  /// Null for an iota.
  DenseElementsAttr value;
  ArrayRef<int64_t> shape;
  AffineMap map;
  bool isInPlace;
  Codec codec;
};

} // namespace

Chunk::Column Source::locate(const Chunk &chunk, ArrayRef<int64_t> lookup,
                             ArrayRef<std::vector<double>> indices) const {
  Chunk::Column positions(chunk.size);
  if (isInPlace) {
    std::iota(positions.begin(), positions.end(), chunk.first);
    return positions;
  }
  for (auto [dim, size] : llvm::enumerate(shape)) {
    Chunk::Column column = chunk.evaluate(map.getResult(dim));
    for (auto [lookedUp, index] : llvm::zip(lookup, indices))
      if (size_t(lookedUp) == dim)
        llvm::copy(index, column.begin());
    for (auto [position, coordinate] : llvm::zip(positions, column))
      position = coordinate >= 0 && coordinate < size
                     ? position * size + coordinate
                     : -1;
  }
  return positions;
}

std::vector<double> Source::load(const Chunk::Column &positions) const {
  std::vector<double> values(positions.size());
  const char *data = value ? value.getRawData().data() : nullptr;
  size_t stride =
      !value || value.isSplat() ? 0 : getElementBytes(value.getType());
  for (auto [element, position] : llvm::zip(values, positions))
    if (position >= 0)
      element = data ? codec.load(data + position * stride) : double(position);
  return values;
}

void Source::copy(const Chunk::Column &positions, char *to) const {
  const char *data = value.getRawData().data();
  size_t width = getElementBytes(value.getType());
  size_t stride = value.isSplat() ? 0 : width;
  for (auto [index, position] : llvm::enumerate(positions))
    if (position >= 0)
      std::memcpy(to + index * width, data + position * stride, width);
}

/// Computes the first `count` elements of `op` as a constant of `type`: all of
/// them, or one that stands for all.
static DenseElementsAttr evaluate(PointwiseOp op, RankedTensorType type,
                                  int64_t count) {
  SmallVector<Source, 4> sources;
  for (unsigned index : llvm::seq(op.getNumOperands()))
    sources.emplace_back(op, index);
  DenseElementsAttr first = sources.front().value;
  bool keepsBits =
      isCopy(op) && first && first.getElementType() == type.getElementType();
  size_t width = getElementBytes(type);
  std::vector<char> bytes(count * width);

  constexpr int64_t chunkSize = 2048;
  Codec result(type.getElementType());
  parallelFor(op.getContext(), 0, llvm::divideCeil(count, chunkSize),
              [&](int64_t index) {
                Chunk chunk(type.getShape(), index * chunkSize,
                            std::min(chunkSize, count - index * chunkSize));
                char *to = &bytes[chunk.first * width];
                if (keepsBits)
                  return sources.front().copy(sources.front().locate(chunk),
                                              to);

                SmallVector<std::vector<double>> inputs(1);
                for (const Source &source : llvm::drop_begin(sources))
                  inputs.push_back(source.load(source.locate(chunk)));
                inputs.front() = sources.front().load(sources.front().locate(
                    chunk, op.getLookup().value_or(ArrayRef<int64_t>()),
                    ArrayRef(inputs).drop_front()));
                Interpreter interpreter(op);
                for (int64_t element : llvm::seq(chunk.size)) {
                  for (auto [input, values] : llvm::enumerate(inputs))
                    interpreter.setInput(input, values[element]);
                  result.store(to + element * width, interpreter.run());
                }
              });
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

static LogicalResult fold(PointwiseOp op) {
  // Padding may make a result somewhat larger than its inputs.
  constexpr int64_t maxPaddingGrowth = 8;
  RankedTensorType type = op.getType();
  int64_t budget = 0;
  bool isSplat = true;
  for (auto [index, input, map] :
       llvm::enumerate(op.getInputs(), op.getIndexingMaps())) {
    auto inputType = cast<RankedTensorType>(input.getType());
    if (!isa_and_present<ConstantOp, IotaOp>(input.getDefiningOp()) ||
        !inputType.hasStaticShape() || !getUnusedSymbolsBitVector(map).all())
      return failure();
    DenseElementsAttr value = getConstantValue(input);
    bool isPadded = op.mayReadOutside(index);
    isSplat &= value && value.isSplat() && !isPadded;
    // What takes no memory yet must not come to take much.
    constexpr int64_t maxImplicitElements = 1 << 16;
    int64_t elements = inputType.getNumElements();
    if (!value || value.isSplat())
      elements = std::min(elements, maxImplicitElements);
    budget += elements * (isPadded ? maxPaddingGrowth : 1);
  }
  if (!type.hasStaticShape() || (!isSplat && type.getNumElements() > budget))
    return failure();
  int64_t count = isSplat ? 1 : type.getNumElements();

  IRRewriter rewriter(op);
  // A kernel would keep this value in f32. Narrowing it could overflow.
  if (mayStayWide(type.getElementType()) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<PointwiseOp, ReductionOp>))
    type = withElementType(type, rewriter.getF32Type());
  rewriter.replaceOpWithNewOp<ConstantOp>(op, evaluate(op, type, count));
  return success();
}

/// Replaces the inputs that have one value throughout with scalar constants.
static void inlineSplats(PointwiseOp op) {
  Block &body = op.getBody().front();
  auto builder = OpBuilder::atBlockBegin(&body);
  SmallVector<AffineMap> maps = op.getIndexingMaps();
  llvm::SmallBitVector isPadded(maps.size());
  for (unsigned index : llvm::seq(body.getNumArguments()))
    isPadded[index] = op.mayReadOutside(index);
  for (unsigned index : llvm::reverse(llvm::seq(body.getNumArguments()))) {
    DenseElementsAttr value = getConstantValue(op.getInputs()[index]);
    bool givesCoordinate = op.getLookup() && index <= op.getLookup()->size();
    if (!value || !value.isSplat() || isPadded[index] || givesCoordinate ||
        maps.size() == 1)
      continue;
    double scalar =
        Codec(value.getElementType()).load(value.getRawData().data());
    BlockArgument argument = body.getArgument(index);
    argument.replaceAllUsesWith(arith::ConstantOp::create(
        builder, op.getLoc(),
        argument.getType().isF32()
            ? TypedAttr(builder.getF32FloatAttr(float(scalar)))
            : builder.getI32IntegerAttr(int32_t(scalar))));
    body.eraseArgument(index);
    op.getInputsMutable().erase(index);
    maps.erase(maps.begin() + index);
  }
  if (op.getMaps())
    op.setMapsAttr(builder.getAffineMapArrayAttr(maps));
}

namespace {
struct FoldConstantsPass
    : ingot::impl::FoldConstantsPassBase<FoldConstantsPass> {
  void runOnOperation() override {
    for (PointwiseOp op :
         llvm::make_early_inc_range(getOperation().getOps<PointwiseOp>()))
      if (failed(fold(op)))
        inlineSplats(op);
    eraseDeadOps(getOperation());
  }
};
} // namespace
