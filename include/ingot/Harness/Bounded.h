//===- Bounded.h - A value and the results it allows ----------------------===//

#ifndef INGOT_HARNESS_BOUNDED_H
#define INGOT_HARNESS_BOUNDED_H

#include "ingot/Harness/HostTensor.h"

#include <cfloat>
#include <cmath>
#include <functional>
#include <memory>

namespace ingot::harness {

/// The spacing of f32 values relative to their size, at its widest.
constexpr double f32Ulp = 0x1p-23;

/// A value worked out in f64, and the range in which a correct implementation
/// that computes in f32 may find it.
///
/// The arithmetic below is interval arithmetic with the ends rounded outwards
/// to f32. That admits both a rounded result and the unrounded one inside a
/// fused multiply-add, and a range stays a single point for as long as results
/// are exact.
///
/// NaN ends mean that the result must be NaN. Where it may or may not be, the
/// range is the whole line, which admits everything.
struct Bounded {
  double value;
  double low, high;

  static Bounded exact(double value) { return {value, value, value}; }
  static Bounded unknown(double value) { return {value, -INFINITY, INFINITY}; }
  /// Rounds the ends outwards. A single NaN end gives an unknown.
  static Bounded between(double value, double low, double high);

  bool isNaN() const { return std::isnan(low); }
  bool isExact() const { return low == high || isNaN(); }
  bool isUnknown() const { return low == -INFINITY && high == INFINITY; }
  bool admits(double result) const {
    return isUnknown() ||
           (isNaN() ? std::isnan(result) : low <= result && result <= high);
  }

  /// Allows the error of a maths function that is good to `ulps` last places,
  /// and that may flush a denormal result to zero.
  Bounded withUlps(double ulps) const;
  /// The result of rounding to `type`.
  Bounded round(ElementType type) const;
  /// The result of an op of `type`: rounding to a 16-bit float is allowed, and
  /// to a narrower type or an integer it is demanded.
  Bounded mayRound(ElementType type) const;
};

Bounded operator-(Bounded x);
Bounded operator+(Bounded x, Bounded y);
Bounded operator-(Bounded x, Bounded y);
Bounded operator*(Bounded x, Bounded y);
Bounded operator/(Bounded x, Bounded y);
Bounded abs(Bounded x);
Bounded pow(Bounded x, Bounded y);
/// These two propagate NaN.
Bounded maximum(Bounded x, Bounded y);
Bounded minimum(Bounded x, Bounded y);

/// Applies an exact function that only rises or only falls.
Bounded applyMonotonic(double (*function)(double), Bounded x);

/// Has the value of `x` and admits whatever either does.
Bounded join(Bounded x, Bounded y);

/// A condition is 0 or 1; its range covers both where rounding could tip it.
Bounded isGreater(Bounded x, Bounded y);
Bounded isEqual(Bounded x, Bounded y);
Bounded isNaN(Bounded x);
Bounded select(Bounded condition, Bounded ifTrue, Bounded ifFalse);

/// A dense row-major tensor of bounded values, which are stored or else
/// computed whenever they are read. Copies share their elements.
class BoundedTensor {
public:
  /// Threads may share it.
  using Formula = std::function<Bounded(int64_t index)>;

  /// Stores elements, which start out unset so that the threads that fill them
  /// are the first to touch the memory.
  explicit BoundedTensor(Shape shape)
      : shape(std::move(shape)),
        elements(std::make_unique_for_overwrite<Bounded[]>(size())) {}
  /// Reads the elements of `tensor` in place.
  explicit BoundedTensor(const HostTensor &tensor)
      : shape(tensor.getSpec().shape), source(tensor) {}
  /// `cost` is the number of products or ops that `formula` takes.
  BoundedTensor(Shape shape, int64_t cost, Formula formula)
      : shape(std::move(shape)), cost(cost),
        formula(std::make_shared<Formula>(std::move(formula))) {}

  const Shape &getShape() const { return shape; }
  int64_t size() const { return getNumElements(shape); }
  /// Is zero unless there is a formula.
  int64_t getCost() const { return cost; }
  /// Returns the tensor that is read in place, or null.
  const HostTensor *getSource() const { return source ? &*source : nullptr; }

  Bounded operator[](int64_t index) const {
    if (source)
      return Bounded::exact(source->get(index));
    return formula ? (*formula)(index) : elements[index];
  }
  /// The elements must be stored.
  void set(int64_t index, Bounded element) { elements[index] = element; }

  /// Applies the formula, if any, to every element on all cores.
  BoundedTensor store() const;

private:
  Shape shape;
  int64_t cost = 0;
  std::shared_ptr<Bounded[]> elements;
  std::optional<HostTensor> source;
  std::shared_ptr<Formula> formula;
};

} // namespace ingot::harness

#endif // INGOT_HARNESS_BOUNDED_H
