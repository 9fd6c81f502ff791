//===- Pooling.cpp - The reference for pooling and its gradient -----------===//

#include "Indexing.h"
#include "Ops.h"
#include "Scalars.h"
#include "Sum.h"

using llvm::Expected;

namespace ingot::harness {

namespace {
/// Relates the elements of an input to the windows that hold them.
class Windows {
public:
  template <typename Op>
  static Expected<Windows> create(Op op, const Shape &inputShape);

  const Shape &getOutputShape() const { return outputShape; }
  int64_t getNumTaps() const { return getNumElements(taps); }
  /// Returns about how many windows hold an element.
  int64_t getOverlap() const;

  /// Returns the indices of the input's elements in a window, in the order D,
  /// H, W.
  SmallVector<int64_t, 16> getElements(int64_t window) const;
  /// Returns the indices of the windows that hold an element.
  SmallVector<int64_t, 16> getWindows(int64_t element) const;

private:
  Windows(const Shape &inputShape, StringRef layout)
      : input(inputShape, layout), output(input) {}

  /// `follow(dim, coordinate, tap)` gives the coordinate in `to`, or a number
  /// outside it.
  template <typename Follow>
  SmallVector<int64_t, 16> relate(int64_t index, const LogicalView &from,
                                  const LogicalView &to, Follow follow) const;

  LogicalView input, output;
  Shape outputShape;
  /// These have an entry for N and C too, whose windows hold one element.
  Shape taps = {1, 1};
  SmallVector<WindowClauses, 5> clauses = {{}, {}};
};
} // namespace

template <typename Op>
Expected<Windows> Windows::create(Op op, const Shape &inputShape) {
  Windows windows(inputShape, op.getLayout());
  Shape extents = windows.input.extents;
  size_t numSpatial = extents.size() - 2;
  llvm::append_range(windows.taps,
                     op.getWindow().value_or(ArrayRef(extents).drop_front(2)));
  for (size_t dim = 2; dim < extents.size(); ++dim)
    if (llvm::Error error =
            windows.clauses.emplace_back(op, dim - 2, numSpatial)
                .getOutputSize(extents[dim], windows.taps[dim])
                .moveInto(extents[dim]))
      return error;
  windows.outputShape = getMemoryShape(extents, op.getLayout());
  windows.output = LogicalView(windows.outputShape, op.getLayout());
  return windows;
}

int64_t Windows::getOverlap() const {
  int64_t overlap = 1;
  for (auto [size, window, most] : llvm::zip(taps, clauses, output.extents))
    overlap *= std::min<int64_t>(llvm::divideCeil(size, window.stride), most);
  return overlap;
}

template <typename Follow>
SmallVector<int64_t, 16> Windows::relate(int64_t index, const LogicalView &from,
                                         const LogicalView &to,
                                         Follow follow) const {
  SmallVector<int64_t, 16> indices = {0}, longer;
  for (size_t dim = 0; dim < taps.size(); ++dim, indices.swap(longer)) {
    int64_t coordinate = index / from.strides[dim] % from.extents[dim];
    longer.clear();
    for (int64_t start : indices)
      for (int64_t tap = 0; tap < taps[dim]; ++tap)
        if (int64_t found = follow(clauses[dim], coordinate, tap);
            found >= 0 && found < to.extents[dim])
          longer.push_back(start + found * to.strides[dim]);
  }
  return indices;
}

SmallVector<int64_t, 16> Windows::getElements(int64_t window) const {
  return relate(window, output, input,
                [](WindowClauses along, int64_t position, int64_t tap) {
                  return position * along.stride + tap * along.dilation -
                         along.before;
                });
}

SmallVector<int64_t, 16> Windows::getWindows(int64_t element) const {
  return relate(element, input, output,
                [](WindowClauses along, int64_t coordinate, int64_t tap) {
                  int64_t start =
                      coordinate + along.before - tap * along.dilation;
                  return start % along.stride ? -1 : start / along.stride;
                });
}

/// Divides as an average of `window` does.
static Bounded average(Bounded total, PoolMode mode, const Windows &windows,
                       int64_t window) {
  int64_t count = mode == PoolMode::Average ? windows.getElements(window).size()
                                            : windows.getNumTaps();
  return divide(total, Bounded::exact(std::max<int64_t>(count, 1)));
}

Expected<Tensors> evaluate(PoolOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Expected<Windows> windows = Windows::create(op, x.getShape());
  if (!windows)
    return windows.takeError();
  auto pool = [x, windows = *windows, mode = op.getMode(),
               type = getElementType(op.getType())](int64_t window) {
    SmallVector<int64_t, 16> elements = windows.getElements(window);
    if (mode != PoolMode::Max) {
      Sum sum;
      for (int64_t element : elements)
        sum.add(x[element]);
      return average(sum.getTotal(), mode, windows, window);
    }
    Bounded greatest =
        Bounded::exact(elements.empty() ? getLowest(type) : -INFINITY);
    for (int64_t element : elements)
      greatest = maximum(greatest, x[element]);
    return greatest;
  };
  return Tensors{{windows->getOutputShape(), windows->getNumTaps(), pool}};
}

Expected<Tensors> evaluate(PoolArgmaxOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0];
  Expected<Windows> windows = Windows::create(op, x.getShape());
  if (!windows)
    return windows.takeError();
  auto find = [x, windows = *windows,
               view =
                   LogicalView(x.getShape(), op.getLayout())](int64_t window) {
    SmallVector<int64_t, 16> elements = windows.getElements(window);
    Bounded tap = findFirstMaximum(
        llvm::map_to_vector(elements, [&](int64_t index) { return x[index]; }));
    auto locate = [&](double tap) {
      int64_t position = 0;
      for (size_t dim = 2; dim < view.extents.size(); ++dim)
        position = position * view.extents[dim] + elements[size_t(tap)] /
                                                      view.strides[dim] %
                                                      view.extents[dim];
      return double(position);
    };
    return elements.empty()
               ? tap
               : Bounded{locate(tap.value), locate(tap.low), locate(tap.high)};
  };
  return Tensors{{windows->getOutputShape(), windows->getNumTaps(), find}};
}

/// Whether `later` takes the place of `earlier` as a window's maximum.
static Bounded displaces(Bounded later, Bounded earlier) {
  return maximum(isGreater(later, earlier),
                 minimum(isNaN(later), negate(isNaN(earlier))));
}

/// Where rounding could tip a comparison, the condition admits both outcomes.
static Bounded isFirstMaximum(const BoundedTensor &x, int64_t element,
                              ArrayRef<int64_t> elements) {
  Bounded result = Bounded::exact(1), candidate = x[element];
  bool isBefore = true;
  for (int64_t other : elements) {
    if (other == element)
      isBefore = false;
    else
      result =
          minimum(result, isBefore ? displaces(candidate, x[other])
                                   : negate(displaces(x[other], candidate)));
    if (result.high == 0)
      break;
  }
  return result;
}

Expected<Tensors> evaluate(PoolGradOp op, const Tensors &operands) {
  const BoundedTensor &x = operands[0], &dy = operands[1];
  Expected<Windows> windows = Windows::create(op, x.getShape());
  if (!windows)
    return windows.takeError();
  if (llvm::Error error =
          checkAgreement(op, windows->getOutputShape(), dy.getShape()))
    return error;
  auto gather = [x, dy, windows = *windows,
                 mode = op.getMode()](int64_t element) {
    Sum sum;
    for (int64_t window : windows.getWindows(element))
      sum.add(
          mode == PoolMode::Max
              ? select(isFirstMaximum(x, element, windows.getElements(window)),
                       dy[window], Bounded::exact(0))
              : average(dy[window], mode, windows, window));
    return sum.getTotal();
  };
  return Tensors{
      {x.getShape(), windows->getOverlap() * windows->getNumTaps(), gather}};
}

} // namespace ingot::harness
