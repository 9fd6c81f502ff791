//===- FoldConstants.cpp - Computes pointwise ops at compile time ---------===//

#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/ScalarOps.h"
#include "ingot/Dialect/Ingot/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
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

/// Converts between f32 and the bytes of one element type.
struct Codec {
  explicit Codec(Type type);

  float (*load)(const char *);
  void (*store)(char *, float);
};

/// Runs a pointwise body. Folding its ops as attributes would intern every
/// intermediate value of every element.
class Interpreter {
public:
  explicit Interpreter(PointwiseOp op);

  void setInput(unsigned index, float value) { slots[index] = value; }
  float run();

private:
  struct Step {
    ScalarFunction function;
    SmallVector<unsigned, 3> operands;
  };
  SmallVector<Step> steps;
  /// The inputs, then each step's result.
  SmallVector<float> slots;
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
      loops[dim.getPosition()].stride =
          stride * getElementBytes(value.getType());
  std::ranges::reverse(loops);
}

Codec::Codec(Type type) {
  using namespace llvm::support::endian;
  if (type.isF16()) {
    load = [](const char *at) { return decodeF16(read16le(at)); };
    store = [](char *at, float x) { write16le(at, encodeF16(x)); };
  } else if (type.isBF16()) {
    load = [](const char *at) { return decodeBF16(read16le(at)); };
    store = [](char *at, float x) { write16le(at, encodeBF16(x)); };
  } else {
    load = [](const char *at) { return llvm::bit_cast<float>(read32le(at)); };
    store = [](char *at, float x) {
      write32le(at, llvm::bit_cast<uint32_t>(x));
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

float Interpreter::run() {
  float *result = slots.end() - steps.size();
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
  if (llvm::is_contained(inputs, nullptr))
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
  if (llvm::all_of(op->getUsers(), llvm::IsaPred<PointwiseOp>))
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
  for (unsigned index : llvm::reverse(llvm::seq(body.getNumArguments()))) {
    DenseElementsAttr value = getConstantValue(op.getInputs()[index]);
    if (!value || !value.isSplat())
      continue;
    float scalar = value.getSplatValue<APFloat>().convertToFloat();
    body.getArgument(index).replaceAllUsesWith(arith::ConstantOp::create(
        builder, op.getLoc(), builder.getF32FloatAttr(scalar)));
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
