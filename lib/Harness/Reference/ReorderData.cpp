//===- ReorderData.cpp - Inputs that put a reorder to the test ------------===//

#include "Reorder.h"
#include "Scalars.h"

using namespace mlir;

namespace ingot::harness {

/// Most values span the 8-bit integers. Some are ties for a narrower type, and
/// some are far too large or too small for one.
static double drawElement(ElementType type, RandomBits bits) {
  double unit = 2 * bits.getUniform(0) - 1;
  if (isInteger(type) && getByteWidth(type) == 1)
    return getLowest(type) + double(bits[0] % 256);
  double value = 160 * unit;
  uint64_t choice = bits[1] % 8;
  if (choice < 2) {
    value = std::round(2 * value) / 2;
  } else if (choice == 2) {
    value = std::ldexp(unit, int(bits[2] % 64) - 28);
  } else if (choice == 3) {
    // Three to twelve significant bits.
    int numBits = 3 + int(bits[2] % 10);
    value = std::ldexp(std::round(std::ldexp(unit, numBits)), 6 - numBits);
  }
  return std::clamp(value, getLowest(type), getHighest(type));
}

/// Powers of two keep the ties, and other scales show the order of roundings.
static double drawScale(RandomBits bits) {
  double fraction = bits[0] % 2 ? 1 + bits.getUniform(1) : 1;
  return std::ldexp(fraction, int(bits[2] % 4) - 2);
}

/// Returns what brings the sums of an int8 convolution, if `op` reads those,
/// back to the range of 8 bits.
static double getRequantization(ReorderOp op) {
  Operation *producer = op.getSource().getDefiningOp();
  while (isa_and_present<BiasOp, AddOp>(producer))
    producer = producer->getOperand(0).getDefiningOp();
  auto conv = dyn_cast_if_present<ConvOp>(producer);
  if (!conv || !isInteger(getElementType(conv.getType())))
    return 1;
  RankedTensorType filter = conv.getFilter().getType();
  size_t filters = conv.getFilterLayout().value_or(conv.getLayout()).find('N');
  double terms = double(filter.getNumElements()) / filter.getDimSize(filters);
  return 1 / (64 * std::sqrt(terms));
}

std::optional<HostTensor> makeReorderInput(BlockArgument argument,
                                           const TensorSpec &spec,
                                           RandomBits bits) {
  auto user = llvm::find_if(argument.getUsers(), llvm::IsaPred<ReorderOp>);
  if (user == argument.user_end())
    return std::nullopt;
  auto op = cast<ReorderOp>(*user);

  if (argument == op.getSourceScale() || argument == op.getResultScale()) {
    double factor = argument == op.getSourceScale() ? getRequantization(op) : 1;
    return HostTensor(
        spec, [&](int64_t i) { return factor * drawScale(bits.fork(i)); });
  }
  if (argument == op.getSourceZeroPoint() ||
      argument == op.getResultZeroPoint())
    return HostTensor(spec,
                      [&](int64_t i) { return double(bits[i] % 41) - 20.0; });
  if (!isInteger(getElementType(op.getOutput().getType())) &&
      !llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
    return std::nullopt;
  return HostTensor(
      spec, [&](int64_t i) { return drawElement(spec.type, bits.fork(i)); });
}

} // namespace ingot::harness
