//===- SeededData.cpp - Inputs made from a seed ---------------------------===//

#include "ingot/Harness/SeededData.h"

#include "CancellingData.h"
#include "Reference/Contraction.h"
#include "Reference/Reorder.h"
#include "Reference/RnnData.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/Errors.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace ingot::harness {

uint64_t RandomBits::operator[](uint64_t index) const {
  // SplitMix64.
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// In the order of DataKind.
constexpr StringRef dataNames[] = {"random", "integer",  "non-finite",
                                   "offset", "constant", "huge",
                                   "tiny",   "wide"};

StringRef getName(DataKind kind) { return dataNames[size_t(kind)]; }

llvm::Expected<DataKind> parseDataKind(StringRef name) {
  const StringRef *found = llvm::find(dataNames, name);
  if (found == std::end(dataNames))
    return badInput("unknown kind of data '{0}'; the kinds are {1}", name,
                    llvm::join(ArrayRef(dataNames), ", "));
  return DataKind(found - dataNames);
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
enum class Role {
  /// The two operands of a sum of products.
  Image,
  Weights,
  /// What is normalised, pooled or activated, and the gradient of that.
  Signal,
  Gradient,
  /// A variance or its like.
  Positive,
  Fraction,
  Factor,
  Mean,
  Other
};

/// How a function uses an argument.
struct Usage {
  Role role = Role::Other;
  /// Where the argument enters a sum of products, perhaps through other ops.
  OpOperand *factor = nullptr;
};
} // namespace

static Role getRole(OpOperand &use) {
  using enum Role;
  using Roles = SmallVector<Role>;
  Roles roles =
      TypeSwitch<Operation *, Roles>(use.getOwner())
          .Case<BatchNormOp, BatchNormApplyOp>([](Operation *) {
            return Roles{Signal, Factor, Other, Mean, Positive};
          })
          .Case([](BatchNormTrainingOp) {
            return Roles{Signal, Factor, Other, Other, Positive, Fraction};
          })
          .Case([](BatchNormGradOp) {
            return Roles{Signal, Gradient, Factor, Mean, Positive};
          })
          .Case<ActivationOp, ActivationGradOp, PoolOp, PoolArgmaxOp,
                PoolGradOp, ReduceOp, SoftmaxOp>(
              [](Operation *) { return Roles{Signal, Gradient}; })
          .Case<PreluOp, PreluGradOp>(
              [](Operation *) { return Roles{Signal, Other, Gradient}; })
          .Case<BiasGradOp, ReorderOp>(
              [](Operation *) { return Roles{Gradient}; })
          .Case([](MultiplyOp) { return Roles{Factor, Factor}; })
          .Default(Roles());
  unsigned index = use.getOperandNumber();
  return index < roles.size() ? roles[index] : Other;
}

static Usage getUsage(BlockArgument argument) {
  Usage usage;
  for (OpOperand &use : argument.getUses()) {
    Role role = getRole(use);
    // Other values would not be valid.
    if (role == Role::Positive || role == Role::Fraction)
      return {role};
    usage.role = std::min(usage.role, role);
  }

  auto getShape = [](Value value) {
    return cast<ShapedType>(value.getType()).getShape();
  };
  SetVector<Value> reached;
  reached.insert(argument);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    for (OpOperand &use : value.getUses()) {
      if (!isContraction(use.getOwner())) {
        reached.insert_range(use.getOwner()->getResults());
        continue;
      }
      usage.factor = &use;
      if (getShape(value) == getShape(argument))
        usage.role = use.getOperandNumber() == 0 ? Role::Image : Role::Weights;
      return usage;
    }
  }
  return usage;
}

static HostTensor makeInteger(const TensorSpec &spec, Usage usage,
                              RandomBits bits, uint64_t seed) {
  if (usage.role == Role::Image)
    return CancellingData(*usage.factor, spec, seed).makeImage(bits);
  if (usage.role == Role::Weights)
    return CancellingData(*usage.factor, spec, seed).makeWeights(bits);
  double unit = isInteger(spec.type) ? 1 : 1.0 / 16;
  return HostTensor(spec, [&](int64_t index) -> double {
    switch (usage.role) {
    case Role::Signal:
      // These meet the kinks of the activations, and tie in a maximum.
      return bits[index] % 17 / 2.0 - 4;
    case Role::Gradient:
      return std::array{-2, -1, 1, 2}[bits[index] % 4] * unit;
    case Role::Positive:
    case Role::Factor:
      return 1;
    case Role::Fraction:
      return 0.25;
    case Role::Mean:
      return 0;
    default:
      // Ahead of a convolution, offsets that differed would break up the pairs.
      return usage.factor ? 0 : bits[index] % 4 * unit;
    }
  });
}

static HostTensor makeRandom(const TensorSpec &spec, Usage usage,
                             RandomBits bits) {
  switch (usage.role) {
  case Role::Weights: {
    double length = CancellingData(*usage.factor, spec, 0).getLength();
    // Small values would be lost in an 8-bit type.
    return makeSigned(
        spec, bits,
        std::max(3 / std::sqrt(length), 8 * getLeastNormal(spec.type)));
  }
  case Role::Signal:
    return makeSigned(spec, bits, 4);
  case Role::Positive:
    return makePositive(spec, bits);
  case Role::Fraction:
    return HostTensor(spec,
                      [&](int64_t index) { return bits.getUniform(index); });
  default:
    return makeSigned(spec, bits);
  }
}

/// The deviation is 1, and the mean 10,000.
static HostTensor makeOffset(const TensorSpec &spec, RandomBits bits) {
  return HostTensor(spec, [&](int64_t index) {
    return 1e4 + std::sqrt(12) * (bits.getUniform(index) - 0.5);
  });
}

/// The magnitudes are spread evenly over the `octaves` below `limit`.
static HostTensor makeSpread(const TensorSpec &spec, RandomBits bits,
                             double limit, double octaves) {
  return HostTensor(spec, [&](int64_t index) {
    return (bits[index] & 1 ? limit : -limit) *
           std::exp2(-octaves * bits.getUniform(index));
  });
}

static HostTensor makeWide(const TensorSpec &spec, RandomBits bits) {
  // Integers are computed in 32 bits.
  double limit =
      std::min(getHighest(spec.type), isInteger(spec.type) ? 0x1p30 : 0x1p40);
  double least = std::max(getLeastNormal(spec.type) / 16, 0x1p-40);
  return makeSpread(spec, bits, limit, std::log2(limit / least));
}

static HostTensor makeConstant(BlockArgument argument, const TensorSpec &spec,
                               RandomBits bits) {
  int64_t stride = 1, channels = 1;
  for (Operation *user : argument.getUsers())
    if (auto layout = user->getAttrOfType<StringAttr>("layout");
        layout && layout.size() == spec.shape.size()) {
      unsigned dim = Layout(layout).getChannelDim();
      stride = getStrides(spec.shape)[dim];
      channels = spec.shape[dim];
    }
  return HostTensor(spec, [&](int64_t index) {
    return 8 * bits.getUniform(index / stride % channels) - 4;
  });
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
    BlockArgument argument = function.getArgument(index);
    Usage usage = getUsage(argument);
    RandomBits bits = RandomBits(seed).fork(index);
    bool isImage = usage.role == Role::Image || usage.role == Role::Signal;
    // Whether an infinite weight times padding gives NaN is left open.
    bool isData = isImage || (index == 0 && usage.role != Role::Weights);
    if (auto input = makeReorderInput(argument, spec, bits))
      inputs.push_back(*input);
    else if (kind == DataKind::Integer)
      inputs.push_back(makeInteger(spec, usage, bits, seed));
    else if (kind == DataKind::Offset && isImage)
      inputs.push_back(makeOffset(spec, bits));
    else if (kind == DataKind::Constant && isImage)
      inputs.push_back(makeConstant(argument, spec, bits));
    else if (kind == DataKind::Huge && isData)
      inputs.push_back(makeSpread(
          spec, bits,
          std::min(getHighest(spec.type), getHighest(ElementType::F16)), 12));
    else if (kind == DataKind::Tiny && isData)
      inputs.push_back(
          makeSpread(spec, bits, 16 * getLeastNormal(spec.type), 12));
    else if (kind == DataKind::Wide &&
             (isData || (!usage.factor && spec.shape == specs.front().shape)))
      inputs.push_back(makeWide(spec, bits));
    else
      inputs.push_back(makeRandom(spec, usage, bits));
    if (kind == DataKind::NonFinite && isData && !isInteger(spec.type))
      addNonFinite(inputs.back(), bits.fork(0));
  }
  adaptToRnns(function, inputs, kind,
              RandomBits(seed).fork(specs.size() + size_t(kind)));
  return inputs;
}

} // namespace ingot::harness
