//===- Reductions.cpp - Batch statistics and gradients of parameters ------===//

#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "Sum.h"
#include "llvm/Support/Parallel.h"

using llvm::Expected;

namespace ingot::harness {

namespace {
/// Splits a tensor into one group of elements for each element of a parameter.
struct Groups {
  Groups(const BoundedTensor &tensor, const Shape &parameter, StringRef layout)
      : shape(tensor.getShape()), parameter(parameter),
        find(Broadcast::ofParameter(shape, parameter, layout)) {}

  /// Returns for each group the `Total` of its `term(index, group)`.
  template <typename Total, typename Term>
  std::vector<Total> reduce(Term term) const;

  /// Returns a tensor like the parameter, of `element(group)`.
  BoundedTensor forEachGroup(BoundedTensor::Formula element) const {
    return BoundedTensor(parameter, 1, std::move(element)).store();
  }

  /// Returns a formula like the tensor, of `element(index, group)`.
  template <typename Element>
  BoundedTensor forEachElement(int64_t cost, const Element &element) const {
    return {shape, cost, [find = find, element](int64_t index) {
              return element(index, find(index));
            }};
  }

  /// Returns for each group the sum of its `term(index, group)`.
  template <typename Term> BoundedTensor sum(Term term) const {
    std::vector<Sum> sums = reduce<Sum>(term);
    return forEachGroup([&](int64_t group) { return sums[group].getTotal(); });
  }

  double getSize() const {
    return double(getNumElements(shape)) / getNumElements(parameter);
  }

  Shape shape, parameter;
  Broadcast find;
};

/// Sums of squares: of distances from the mean, and of the elements' own
/// errors.
struct Spread {
  void add(const Spread &other) {
    distances += other.distances;
    errors += other.errors;
  }

  double distances = 0, errors = 0;
};

struct Statistics {
  Statistics(const BoundedTensor &x, const Groups &groups, float epsilon);

  BoundedTensor mean, variance, inverseDeviation;
};
} // namespace

template <typename Total, typename Term>
std::vector<Total> Groups::reduce(Term term) const {
  // The parts do not depend on the number of cores, so neither do the totals.
  int64_t size = getNumElements(shape), numGroups = getNumElements(parameter);
  int64_t numParts = std::clamp<int64_t>(size / numGroups / 64, 1, 64);
  std::vector<std::vector<Total>> parts(numParts);
  llvm::parallelFor(0, numParts, [&](int64_t part) {
    std::vector<Total> totals(numGroups);
    for (int64_t index = size * part / numParts,
                 end = size * (part + 1) / numParts;
         index < end; ++index) {
      int64_t group = find(index);
      totals[group].add(term(index, group));
    }
    parts[part] = std::move(totals);
  });
  for (const std::vector<Total> &part : llvm::drop_begin(parts))
    for (auto [total, more] : llvm::zip_equal(parts.front(), part))
      total.add(more);
  return std::move(parts.front());
}

/// The error is that of the updating algorithms (Chan, Golub and LeVeque,
/// 1983): it grows with mean / deviation, and not with the square of that as in
/// mean(x^2) - mean(x)^2.
static Bounded getVariance(const Sum &sum, const Spread &spread) {
  Bounded mean = sum.getMean();
  double variance = spread.distances / sum.getCount();
  if (mean.isNaN())
    return mean;
  if (mean.isUnknown())
    return Bounded::unknown(variance);
  double deviation = std::sqrt(variance);
  double shift = std::sqrt(spread.errors / sum.getCount());
  double least = std::max(deviation - shift, 0.0), most = deviation + shift;
  double drift = sum.getAccuracy() * std::hypot(abs(mean).high, most);
  double error = drift * (2 * most + drift) + FLT_MIN;
  if (!((most * most + error) * sum.getCount() <= FLT_MAX))
    return Bounded::unknown(variance);
  return Bounded::between(variance, std::max(least * least - error, 0.0),
                          most * most + error);
}

Statistics::Statistics(const BoundedTensor &x, const Groups &groups,
                       float epsilon)
    : mean(groups.parameter), variance(groups.parameter),
      inverseDeviation(groups.parameter) {
  std::vector<Sum> sums =
      groups.reduce<Sum>([&](int64_t index, int64_t) { return x[index]; });
  for (auto [group, sum] : llvm::enumerate(sums))
    mean.set(group, sum.getMean());
  std::vector<Spread> spreads =
      groups.reduce<Spread>([&](int64_t index, int64_t group) {
        Bounded element = x[index];
        double distance = element.value - mean[group].value;
        double error =
            std::max(element.high - element.value, element.value - element.low);
        return Spread{distance * distance, error * error};
      });
  for (auto [group, sum, spread] : llvm::enumerate(sums, spreads)) {
    variance.set(group, getVariance(sum, spread));
    inverseDeviation.set(
        group, getBatchNormFactor(Bounded::exact(1), variance[group], epsilon));
  }
}

/// Allows the factors of a term to be multiplied in any order, and a division
/// by a count to be a multiplication.
static Bounded inAnyOrder(Bounded term) { return term.withUlps(4); }

Expected<Tensors> evaluate(BatchNormTrainingOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0], &scale = operands[1],
                      &bias = operands[2];
  Groups groups(x, scale.getShape(), op.getLayout());
  Statistics batch(x, groups, op.getEpsilon().convertToFloat());
  BoundedTensor factor = groups.forEachGroup([&](int64_t group) {
    return batch.inverseDeviation[group] * scale[group];
  });
  Tensors results = {
      groups.forEachElement(
          3,
          [x, mean = batch.mean, factor, bias](int64_t index, int64_t group) {
            return (x[index] - mean[group]) * factor[group] + bias[group];
          }),
      batch.mean, batch.inverseDeviation};
  if (op.getRunning().empty())
    return results;

  Bounded share = operands[5][0];
  auto update = [&](const BoundedTensor &old, const BoundedTensor &current,
                    double correction) {
    return groups.forEachGroup([&](int64_t group) {
      return inAnyOrder((Bounded::exact(1) - share) * old[group]) +
             inAnyOrder(share * current[group] * Bounded::exact(correction));
    });
  };
  double size = groups.getSize();
  results.push_back(update(operands[3], batch.mean, 1));
  results.push_back(
      update(operands[4], batch.variance, size / std::max(size - 1, 1.0)));
  return results;
}

Expected<Tensors> evaluate(BatchNormGradOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0], &dy = operands[1], &scale = operands[2];
  if (llvm::Error error = checkAgreement(op, x.getShape(), dy.getShape()))
    return error;
  Groups groups(x, scale.getShape(), op.getLayout());
  Tensors saved(llvm::drop_begin(operands, 3));
  if (saved.empty()) {
    Statistics batch(x, groups, op.getEpsilon()->convertToFloat());
    saved = {batch.mean, batch.inverseDeviation};
  }
  const BoundedTensor &mean = saved[0], &inverseDeviation = saved[1];
  auto normalize = [=](int64_t index, int64_t group) {
    return (x[index] - mean[group]) * inverseDeviation[group];
  };
  BoundedTensor biasGrad =
      groups.sum([&](int64_t index, int64_t) { return dy[index]; });
  BoundedTensor scaleGrad = groups.sum([&](int64_t index, int64_t group) {
    return dy[index] * normalize(index, group);
  });

  Bounded size = Bounded::exact(groups.getSize());
  auto getInputGrad = [=](int64_t index, int64_t group) {
    return scale[group] * inverseDeviation[group] *
           (inAnyOrder(dy[index]) - inAnyOrder(biasGrad[group] / size) -
            inAnyOrder(normalize(index, group) * scaleGrad[group] / size));
  };
  return Tensors{groups.forEachElement(10, getInputGrad), scaleGrad, biasGrad};
}

Expected<Tensors> evaluate(BiasGradOp op, const Tensors &operands) {
  const BoundedTensor &dy = operands[0];
  size_t channelDim = op.getLayout().find('C');
  Shape shape(op.getType().getRank(), 1);
  shape[shape.size() == 1 ? 0 : channelDim] = dy.getShape()[channelDim];
  return Tensors{
      Groups(dy, shape, op.getLayout()).sum([&](int64_t index, int64_t) {
        return dy[index];
      })};
}

Expected<Tensors> evaluate(PreluGradOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0], &slope = operands[1], &dy = operands[2];
  if (llvm::Error error = checkAgreement(op, x.getShape(), dy.getShape()))
    return error;
  Groups groups(x, slope.getShape(), "");
  Bounded zero = Bounded::exact(0);
  auto getInputGrad = [=](int64_t index, int64_t group) {
    return select(isGreater(x[index], zero), dy[index],
                  slope[group] * dy[index]);
  };
  return Tensors{groups.forEachElement(2, getInputGrad),
                 groups.sum([&](int64_t index, int64_t) {
                   return select(isGreater(x[index], zero), zero,
                                 x[index] * dy[index]);
                 })};
}

} // namespace ingot::harness
