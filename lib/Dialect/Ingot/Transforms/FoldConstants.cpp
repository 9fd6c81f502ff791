//===- FoldConstants.cpp - Computes pointwise ops at compile time ---------===//

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/Support/Endian.h"

namespace ingot {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "ingot/Dialect/Ingot/Transforms/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

/// Walks a constant in the order of the result of the op that reads it.
class Cursor {
public:
  Cursor(DenseElementsAttr value, AffineMap map, ArrayRef<int64_t> resultShape);

  /// Returns the current element's bytes, and moves on.
  const char *next() {
    const char *current = data + offset;
    for (Loop &loop : loops) {
      offset += loop.stride;
      if (++loop.index < loop.extent)
        break;
      offset -= loop.stride * loop.extent;
      loop.index = 0;
    }
    return current;
  }

private:
  struct Loop {
    int64_t extent, stride = 0, index = 0;
  };
  const char *data;
  int64_t offset = 0;
  /// Innermost first.
  SmallVector<Loop> loops;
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

Cursor::Cursor(DenseElementsAttr value, AffineMap map,
               ArrayRef<int64_t> resultShape)
    : data(value.getRawData().data()) {
  if (value.isSplat())
    return;
  for (int64_t extent : resultShape)
    loops.push_back({extent});
  for (auto [coordinate, stride] :
       llvm::zip(map.getResults(), computeStrides(value.getType().getShape())))
    if (auto dim = dyn_cast<AffineDimExpr>(coordinate))
      loops[dim.getPosition()].stride +=
          stride * getElementBytes(value.getType());
  std::ranges::reverse(loops);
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
        Limits::is_integer ? std::clamp<double>(x, Limits::min(), Limits::max())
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
  } else if (type.isInteger(32)) {
    useHostType<int32_t, int32_t>();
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

/// Computes the first `count` elements of `op` as a constant of `type`: all of
/// them, or one that stands for all.
static DenseElementsAttr evaluate(PointwiseOp op,
                                  ArrayRef<DenseElementsAttr> inputs,
                                  RankedTensorType type, int64_t count) {
  SmallVector<Cursor> cursors;
  SmallVector<Codec> codecs;
  for (auto [input, map] : llvm::zip(inputs, op.getIndexingMaps())) {
    cursors.emplace_back(input, map, type.getShape());
    codecs.emplace_back(input.getElementType());
  }
  size_t width = getElementBytes(type);
  std::vector<char> bytes(count * width);

  if (isCopy(op) && inputs.front().getElementType() == type.getElementType()) {
    for (size_t at = 0; at < bytes.size(); at += width)
      std::memcpy(&bytes[at], cursors.front().next(), width);
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  }

  Interpreter interpreter(op);
  Codec result(type.getElementType());
  for (size_t at = 0; at < bytes.size(); at += width) {
    for (auto [index, cursor] : llvm::enumerate(cursors))
      interpreter.setInput(index, codecs[index].load(cursor.next()));
    result.store(&bytes[at], interpreter.run());
  }
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

static DenseElementsAttr getConstantValue(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? cast<DenseElementsAttr>(constant.getValue()) : nullptr;
}

static LogicalResult fold(PointwiseOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(), getConstantValue);
  auto mayReadOutside = [&](unsigned index) {
    return op.mayReadOutside(index);
  };
  if (llvm::is_contained(inputs, nullptr) || !op.getType().hasStaticShape() ||
      llvm::any_of(llvm::seq(op.getNumOperands()), mayReadOutside))
    return failure();
  int64_t count = 1;
  for (DenseElementsAttr input : inputs)
    if (!input.isSplat())
      count = std::max(count, input.getNumElements());
  RankedTensorType type = op.getType();
  if (count != 1 && count != type.getNumElements())
    return failure();

  IRRewriter rewriter(op);
  // A kernel would keep this value in f32. Narrowing it could overflow.
  if (mayStayWide(type.getElementType()) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<PointwiseOp, ReductionOp>))
    type = withElementType(type, rewriter.getF32Type());
  rewriter.replaceOpWithNewOp<ConstantOp>(op,
                                          evaluate(op, inputs, type, count));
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
    if (!value || !value.isSplat() || isPadded[index] || maps.size() == 1)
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
