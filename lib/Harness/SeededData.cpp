//===- SeededData.cpp - Inputs made from a seed ---------------------------===//

#include "ingot/Harness/SeededData.h"

#include "Reference/Reorder.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace ingot::harness {

uint64_t RandomBits::operator[](uint64_t index) const {
  // SplitMix64.
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

StringRef getName(DataKind kind) {
  switch (kind) {
  case DataKind::Random:
    return "random";
  case DataKind::Integer:
    return "integer";
  case DataKind::NonFinite:
    return "non-finite";
  }
  llvm_unreachable("unknown kind of data");
}

static HostTensor makeSigned(const TensorSpec &spec, RandomBits bits,
                             double limit = 1) {
  if (isInteger(spec.type)) {
    // Sums of i32 values like these do not wrap around.
    double lowest = std::max(getLowest(spec.type), -1024.0);
    double count = std::min(getHighest(spec.type), 1024.0) - lowest + 1;
    return HostTensor(spec, [&](int64_t index) {
      return lowest + std::floor(count * bits.getUniform(index));
    });
  }
  return HostTensor(spec, [&](int64_t index) {
    // Some matrix units flush f16 denormals.
    double value = limit * (2 * bits.getUniform(index) - 1);
    return std::copysign(std::max(std::abs(value), 0x1p-14), value);
  });
}

static HostTensor makePositive(const TensorSpec &spec, RandomBits bits) {
  return HostTensor(
      spec, [&](int64_t index) { return 0.25 + bits.getUniform(index); });
}

HostTensor makeRandomTensor(const TensorSpec &spec, RandomBits bits) {
  bool isVector = llvm::is_contained(spec.shape, spec.getNumElements());
  return isVector && !isInteger(spec.type) ? makePositive(spec, bits)
                                           : makeSigned(spec, bits);
}

namespace {
/// How a function uses an argument.
struct Usage {
  enum Role { Image, Filter, Variance, Factor, Mean, Other };
  Role role = Other;
  /// The convolution that the argument reaches through pointwise ops, if any.
  ConvOp conv;
};
} // namespace

static Usage getUsage(BlockArgument argument) {
  Usage usage;
  for (Operation *user : argument.getUsers()) {
    if (isa<MultiplyOp>(user) && usage.role == Usage::Other)
      usage.role = Usage::Factor;
    if (auto norm = dyn_cast<BatchNormOp>(user)) {
      if (norm.getVariance() == argument)
        return {Usage::Variance};
      if (norm.getScale() == argument)
        return {Usage::Factor};
      if (norm.getMean() == argument)
        return {Usage::Mean};
    }
  }

  auto getShape = [](Value value) {
    return cast<ShapedType>(value.getType()).getShape();
  };
  SetVector<Value> reached;
  reached.insert(argument);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    for (Operation *user : value.getUsers()) {
      usage.conv = dyn_cast<ConvOp>(user);
      if (!usage.conv) {
        reached.insert_range(user->getResults());
        continue;
      }
      if (getShape(value) == getShape(argument))
        usage.role =
            value == usage.conv.getInput() ? Usage::Image : Usage::Filter;
      return usage;
    }
  }
  return usage;
}

namespace {
/// The lengths that make up a convolution's reduction.
struct Reduction {
  explicit Reduction(ConvOp conv) {
    ConvGeometry geometry = conv.getGeometry();
    channels =
        conv.getFilter().getType().getDimSize(geometry.filter.getChannelDim());
    for (const Window &window : geometry.windows)
      taps *= window.size;
  }

  int64_t channels, taps = 1;
};

/// Integer data in which no product is zero, and yet the sums stay small
/// however long the reduction is.
///
/// All but two or three channels of a group are paired at random. A pair has
/// equal inputs and opposite weights, so it cancels unless one of its products
/// is lost. The free channels show faults that hit both halves of every pair,
/// such as a wrong border. Their weights lean to the positive side and are
/// scaled so that most sums lie between 0 and 1, where no activation is flat
/// and bf16 resolves a single product.
class CancellingData {
public:
  CancellingData(ConvOp conv, uint64_t seed);

  HostTensor makeImage(const TensorSpec &spec, RandomBits bits) const;
  HostTensor makeFilter(const TensorSpec &spec, RandomBits bits) const;

private:
  ConvGeometry geometry;
  Reduction reduction;
  int64_t numFree;
  /// For each channel of a group, the other of its pair, or itself.
  std::vector<int64_t> partners;
};
} // namespace

CancellingData::CancellingData(ConvOp conv, uint64_t seed)
    : geometry(conv.getGeometry()), reduction(conv),
      numFree(std::min(reduction.channels, 2 + reduction.channels % 2)),
      partners(reduction.channels) {
  std::iota(partners.begin(), partners.end(), 0);
  std::vector<int64_t> order = partners;
  RandomBits bits(~seed);
  llvm::sort(order, [&](int64_t a, int64_t b) { return bits[a] < bits[b]; });
  for (int64_t i = numFree; i < reduction.channels; i += 2)
    std::swap(partners[order[i]], partners[order[i + 1]]);
}

HostTensor CancellingData::makeImage(const TensorSpec &spec,
                                     RandomBits bits) const {
  int64_t stride = getStrides(spec.shape)[geometry.input.getChannelDim()];
  return HostTensor(spec, [&](int64_t index) {
    int64_t channel = index / stride % reduction.channels;
    int64_t twin = index + (partners[channel] - channel) * stride;
    return 1 + bits[std::min(index, twin)] % 3;
  });
}

HostTensor CancellingData::makeFilter(const TensorSpec &spec,
                                      RandomBits bits) const {
  int64_t stride = getStrides(spec.shape)[geometry.filter.getChannelDim()];
  // This puts the mean of a sum about two deviations above zero.
  double deviation = std::sqrt(numFree * reduction.taps);
  double positiveShare = std::min(0.5 + 1 / deviation, 0.9);
  double weight = 1.0 / llvm::PowerOf2Ceil(8 * deviation);
  return HostTensor(spec, [&](int64_t index) {
    int64_t channel = index / stride % reduction.channels;
    int64_t twin = index + (partners[channel] - channel) * stride;
    bool isPositive = twin == index
                          ? bits.getUniform(index) < positiveShare
                          : bits[std::min(index, twin)] % 2 == (index < twin);
    return isPositive ? weight : -weight;
  });
}

static HostTensor makeInteger(const TensorSpec &spec, Usage usage,
                              RandomBits bits, uint64_t seed) {
  if (usage.role == Usage::Image)
    return CancellingData(usage.conv, seed).makeImage(spec, bits);
  if (usage.role == Usage::Filter)
    return CancellingData(usage.conv, seed).makeFilter(spec, bits);
  return HostTensor(spec, [&](int64_t index) -> double {
    if (usage.role == Usage::Variance || usage.role == Usage::Factor)
      return 1;
    // Ahead of a convolution, offsets that differed would break up the pairs.
    if (usage.role == Usage::Mean || usage.conv)
      return 0;
    return bits[index] % 4 / 16.0;
  });
}

static HostTensor makeRandom(const TensorSpec &spec, Usage usage,
                             RandomBits bits) {
  if (usage.role == Usage::Variance)
    return makePositive(spec, bits);
  if (usage.role != Usage::Filter)
    return makeSigned(spec, bits);
  Reduction reduction(usage.conv);
  return makeSigned(spec, bits,
                    3 / std::sqrt(reduction.channels * reduction.taps));
}

/// Spoils the first and last elements, and three more on random edges.
static void addNonFinite(HostTensor &tensor, RandomBits bits) {
  tensor.set(0, INFINITY);
  tensor.set(tensor.size() - 1, -INFINITY);
  uint64_t draw = 0;
  for (float value : {NAN, INFINITY, -INFINITY}) {
    int64_t index = 0;
    for (int64_t extent : tensor.getSpec().shape) {
      int64_t choices[] = {0, extent - 1, int64_t(bits[draw++] % extent)};
      index = index * extent + choices[bits[draw++] % 3];
    }
    tensor.set(index, value);
  }
}

std::vector<HostTensor> makeInputs(func::FuncOp function,
                                   ArrayRef<TensorSpec> specs, DataKind kind,
                                   uint64_t seed) {
  std::vector<HostTensor> inputs;
  for (auto [index, spec] : llvm::enumerate(specs)) {
    Usage usage = getUsage(function.getArgument(index));
    RandomBits bits = RandomBits(seed).fork(index);
    if (auto input = makeReorderInput(function.getArgument(index), spec, bits))
      inputs.push_back(*input);
    else
      inputs.push_back(kind == DataKind::Integer
                           ? makeInteger(spec, usage, bits, seed)
                           : makeRandom(spec, usage, bits));
    if (kind == DataKind::NonFinite &&
        (index == 0 || usage.role == Usage::Image))
      addNonFinite(inputs.back(), bits.fork(0));
  }
  return inputs;
}

} // namespace ingot::harness
