//===- CancellingData.cpp - Integer data for sums of products -------------===//

#include "CancellingData.h"

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace ingot::harness {

/// How many pairs of a weight gradient's sum do not cancel.
constexpr double numScattered = 64;

CancellingData::CancellingData(OpOperand &operand, TensorSpec spec,
                               uint64_t seed)
    : spec(std::move(spec)),
      isWeightGradient(isa<ConvWeightGradOp>(operand.getOwner())) {
  Operation *op = operand.getOwner();
  const Shape &shape = this->spec.shape;
  bool isImage = operand.getOperandNumber() == 0;
  size_t dim = 0;
  int64_t groups = 1;
  auto pair = [&](Layout layout, bool alongChannels, int64_t numGroups) {
    dim = alongChannels ? layout.getChannelDim() : layout.getBatchDim();
    groups = numGroups;
    taps = getNumElements(shape) / shape[layout.getChannelDim()] /
           shape[layout.getBatchDim()];
  };
  TypeSwitch<Operation *>(op)
      .Case([&](ConvOp op) {
        ConvGeometry conv = op.getGeometry();
        pair(isImage ? conv.input : conv.filter, true,
             isImage ? conv.groups : 1);
      })
      .Case<ConvDataGradOp, ConvTransposeOp>([&](auto op) {
        ConvGeometry conv = op.getGeometry();
        pair(isImage ? conv.output : conv.filter, isImage, conv.groups);
      })
      .Case([&](ConvWeightGradOp op) {
        ConvGeometry conv = op.getGeometry();
        pair(isImage ? conv.input : conv.output, false, 1);
        for (const Window &window : conv.windows)
          taps = llvm::divideCeil(taps, isImage ? window.stride : 1);
      })
      .Case([&](MatmulOp op) {
        bool isLast = isImage ? !op.getTransposeLhs() : op.getTransposeRhs();
        dim = shape.size() - (isLast ? 1 : 2);
      });
  steps = shape[dim] / groups;
  stride = getStrides(shape)[dim];
  numFree = std::min(steps, (isWeightGradient ? 0 : 2) + steps % 2);

  partners.resize(steps);
  std::iota(partners.begin(), partners.end(), 0);
  std::vector<int64_t> order = partners;
  RandomBits bits(~seed);
  llvm::sort(order, [&](int64_t a, int64_t b) { return bits[a] < bits[b]; });
  for (int64_t i = numFree; i < steps; i += 2)
    std::swap(partners[order[i]], partners[order[i + 1]]);
}

HostTensor CancellingData::makeImage(RandomBits bits) const {
  // The magnitudes of the products must add up to less than 2^23 weights.
  bool isLong = isWeightGradient && getLength() > 4'000'000;
  return HostTensor(spec, [&](int64_t index) {
    return isLong ? 1 : 1 + bits[std::min(index, getTwin(index))] % 3;
  });
}

HostTensor CancellingData::makeWeights(RandomBits bits) const {
  double deviation =
      std::sqrt(numFree * taps + 4 * numScattered * isWeightGradient);
  // This puts the mean of a sum about two deviations above zero.
  double positiveShare =
      isWeightGradient ? 0.5 : std::min(0.5 + 1 / deviation, 0.9);
  double scatteredShare =
      isWeightGradient ? std::min(2 * numScattered / getLength(), 0.5) : 0;
  double weight = std::max(1.0 / llvm::PowerOf2Ceil(8 * deviation),
                           getLeastNormal(spec.type));
  return HostTensor(spec, [&](int64_t index) {
    int64_t twin = getTwin(index), first = std::min(index, twin);
    double draw = bits.getUniform(first);
    bool isPositive =
        twin == index
            ? draw < positiveShare
            : bits[first] % 2 == (index == first || draw < scatteredShare);
    return isPositive ? weight : -weight;
  });
}

} // namespace ingot::harness
