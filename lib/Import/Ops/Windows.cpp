//===- Windows.cpp - Convolutions and pooling -----------------------------===//

#include "../Node.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"

using namespace mlir;

namespace ingot::importer {

using Windows = SmallVector<Window, 3>;

namespace {
enum class AutoPad { NotSet, Valid, SameUpper, SameLower };
} // namespace

static AutoPad getAutoPad(Node &node) {
  return AutoPad(node.getChoice(
      "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

static StringAttr getLayout(Node &node) {
  return node.getStringAttr(Layout::getCanonicalLetters(node[0].getRank()));
}

/// Returns a clause of a window op, which is left out if it is all `fallback`.
static DenseI64ArrayAttr getClause(Node &node, ArrayRef<int64_t> values,
                                   int64_t fallback) {
  return llvm::count(values, fallback) == std::ssize(values)
             ? nullptr
             : node.getDenseI64ArrayAttr(values);
}

static Integers collect(const Windows &windows, int64_t Window::*field) {
  return llvm::map_to_vector(windows, std::mem_fn(field));
}

namespace {
struct Clauses {
  Clauses(Node &node, const Windows &windows)
      : layout(getLayout(node)),
        window(node.getDenseI64ArrayAttr(collect(windows, &Window::size))),
        strides(getClause(node, collect(windows, &Window::stride), 1)),
        dilations(getClause(node, collect(windows, &Window::dilation), 1)) {
    Integers amounts = collect(windows, &Window::padBefore);
    if (Integers after = collect(windows, &Window::padAfter); after != amounts)
      amounts.append(after);
    padding = getClause(node, amounts, 0);
  }

  StringAttr layout;
  DenseI64ArrayAttr window, strides, dilations, padding;
};
} // namespace

static FailureOr<Integers> getList(Node &node, StringRef name,
                                   const Integers &fallback, int64_t min,
                                   int64_t max = maxWindowStep) {
  Integers values = node.getInts(name, fallback);
  if (values.size() != fallback.size() ||
      llvm::any_of(values, [&](int64_t x) { return x < min || x > max; }))
    return node.error() << "'" << name << "' must have " << fallback.size()
                        << " values from " << min << " to " << max;
  return values;
}

/// Reads the attributes, but for `auto_pad`.
static FailureOr<Windows> getWindows(Node &node, const Integers &sizes) {
  size_t count = sizes.size();
  IMPORT_LET(taps, getList(node, "kernel_shape", sizes, 1, INT32_MAX));
  IMPORT_LET(strides, getList(node, "strides", Integers(count, 1), 1));
  IMPORT_LET(dilations, getList(node, "dilations", Integers(count, 1), 1));
  IMPORT_LET(pads, getList(node, "pads", Integers(2 * count, 0), 0));
  Windows windows;
  for (size_t i = 0; i < count; ++i)
    windows.push_back(
        {taps[i], strides[i], dilations[i], pads[i], pads[count + i]});
  return windows;
}

/// Divides padding between the two ends.
static void setPadding(Window &window, int64_t total, AutoPad mode) {
  total = std::max<int64_t>(total, 0);
  window.padBefore = mode == AutoPad::SameUpper ? total / 2 : total - total / 2;
  window.padAfter = total - window.padBefore;
}

static LogicalResult applyAutoPad(Node &node, Windows &windows) {
  AutoPad mode = getAutoPad(node);
  if (mode == AutoPad::NotSet)
    return success();
  Shape shape = node[0].shape;
  for (auto [window, size] : llvm::zip(windows, llvm::drop_begin(shape, 2))) {
    if (mode == AutoPad::Valid) {
      setPadding(window, 0, mode);
      continue;
    }
    AffineExpr whole = (size + window.stride - 1).floorDiv(window.stride);
    AffineExpr missing = simplifySize(whole * window.stride - size);
    // Padding is static, so a run-time size must be a multiple of the stride.
    if (!getConstant(missing))
      IMPORT_TRY(node.equate(missing, node.size(0), "the padding's two forms"));
    setPadding(window,
               getStaticSize(missing) + window.getSpan() - window.stride, mode);
  }
  return success();
}

static Shape getOutputShape(Shape shape, const Windows &windows) {
  for (auto [window, size] : llvm::zip(windows, llvm::drop_begin(shape, 2)))
    size = window.getOutputSize(size);
  return shape;
}

static LogicalResult checkWindowsFit(Node &node, const Shape &output) {
  if (llvm::any_of(llvm::drop_begin(output, 2), [](AffineExpr size) {
        return getConstant(size).value_or(1) < 1;
      }))
    return node.error() << "the window is larger than the padded input "
                        << node.getSizes().describe(node[0].shape);
  return success();
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {
struct Filter {
  Integers shape;
  int64_t groups;
  Windows windows;
};
} // namespace

static FailureOr<Filter> getFilter(Node &node) {
  IMPORT_TRY(node.requireSameTypes());
  IMPORT_TRY(node.requireRank(0, 3, 5));
  IMPORT_TRY(node.requireRank(1, node[0].getRank(), node[0].getRank()));
  IMPORT_LET(shape, node.requireStatic(node[1].shape, "the filter's shape"));
  int64_t groups = node.getInt("group", 1);
  if (node[1].isEmpty() || groups < 1 || shape[0] % groups != 0)
    return node.error() << "'group' is " << groups
                        << ", which does not divide the filter "
                        << formatShape(shape);
  Integers taps(llvm::drop_begin(shape, 2));
  IMPORT_LET(windows, getWindows(node, taps));
  if (collect(windows, &Window::size) != taps)
    return node.error() << "'kernel_shape' is not that of the filter "
                        << formatShape(shape);
  return Filter{shape, groups, windows};
}

static Result addBias(Node &node, const Tensor &sums) {
  if (!node[2])
    return sums;
  IMPORT_TRY(node.requireShape(2, sums.shape[1]));
  return node.create<BiasOp>(sums.element, sums.shape, sums.value,
                             node.getExactValue(node[2]), getLayout(node));
}

static Result convertConv(Node &node) {
  IMPORT_LET(filter, getFilter(node));
  Tensor input = node[0];
  IMPORT_TRY(node.equate(input.shape[1],
                         node.size(filter.shape[1] * filter.groups),
                         "the channels of the input and the filter"));
  IMPORT_TRY(applyAutoPad(node, filter.windows));
  Shape shape = getOutputShape(input.shape, filter.windows);
  shape[1] = node.size(filter.shape[0]);
  IMPORT_TRY(checkWindowsFit(node, shape));
  Clauses clauses(node, filter.windows);
  return addBias(node,
                 node.create<ConvOp>(
                     input.element, shape, node.getValue(input),
                     node.getValue(node[1]), clauses.layout, nullptr, nullptr,
                     clauses.strides, clauses.padding, clauses.dilations,
                     node.getI64IntegerAttr(filter.groups), nullptr));
}

static Result convertConvTranspose(Node &node) {
  IMPORT_LET(filter, getFilter(node));
  Tensor input = node[0];
  IMPORT_TRY(node.equate(input.shape[1], node.size(filter.shape[0]),
                         "the channels of the input and the filter"));
  size_t count = filter.windows.size();
  IMPORT_LET(extra, getList(node, "output_padding", Integers(count, 0), 0));
  Integers wanted = node.getInts("output_shape");
  if (!wanted.empty() && wanted.size() != count && wanted.size() != count + 2)
    return node.error() << "'output_shape' must have " << count << " sizes";
  AutoPad mode = getAutoPad(node);

  Shape shape = input.shape;
  shape[1] = node.size(filter.shape[1] * filter.groups);
  Shape reached = shape;
  for (auto [index, window] : llvm::enumerate(filter.windows)) {
    AffineExpr own = input.shape[2 + index], &size = shape[2 + index];
    if (mode != AutoPad::NotSet || !wanted.empty())
      setPadding(window, 0, mode);
    size = window.getInputSize(own) + extra[index];
    if (mode >= AutoPad::SameUpper || !wanted.empty()) {
      AffineExpr full = std::exchange(
          size, wanted.empty()
                    ? own * window.stride
                    : node.size(ArrayRef(wanted).take_back(count)[index]));
      IMPORT_LET(total,
                 node.requireStatic(simplifySize(full - size), "the padding"));
      setPadding(window, total, mode);
      extra[index] += std::max<int64_t>(-total, 0);
    }
    // The op adds less than a stride, so trailing padding gives way first.
    int64_t common = std::min(window.padAfter, extra[index]);
    window.padAfter -= common;
    extra[index] = std::min(extra[index] - common, window.stride - 1);
    reached[2 + index] = window.getInputSize(own) + extra[index];
  }
  IMPORT_TRY(node.checkShape(reached));

  Clauses clauses(node, filter.windows);
  Tensor sums = node.create<ConvTransposeOp>(
      input.element, reached, node.getValue(input), node.getValue(node[1]),
      clauses.layout, nullptr, nullptr, clauses.strides, clauses.padding,
      clauses.dilations, node.getI64IntegerAttr(filter.groups), nullptr,
      getClause(node, extra, 0));
  if (!llvm::equal(shape, reached, areEqual))
    sums = node.remap(sums, shape, node.getCoordinates(input.getRank()));
  return addBias(node, sums);
}

//===----------------------------------------------------------------------===//
// Pooling
//===----------------------------------------------------------------------===//

static FailureOr<Windows> getPoolWindows(Node &node) {
  IMPORT_TRY(node.requireRank(0, 3, 5));
  IMPORT_LET(windows, getWindows(node, Integers(node[0].getRank() - 2, 0)));
  IMPORT_TRY(applyAutoPad(node, windows));
  return windows;
}

/// Applies `ceil_mode` as more trailing padding, in which no window may start.
static Windows roundUp(Node &node, Windows windows) {
  if (!node.getInt("ceil_mode", 0) || getAutoPad(node) != AutoPad::NotSet)
    return windows;
  Shape shape = node[0].shape;
  for (auto [window, size] : llvm::zip(windows, llvm::drop_begin(shape, 2))) {
    Window wider = window;
    wider.padAfter = std::min(window.padAfter + window.stride - 1,
                              std::max(window.getSpan() - 1, window.padAfter));
    if (!areEqual(wider.getOutputSize(size), window.getOutputSize(size)))
      window = wider;
  }
  return windows;
}

static Result pool(Node &node, PoolMode mode, const Tensor &input,
                   const Windows &windows) {
  Shape shape = getOutputShape(input.shape, windows);
  IMPORT_TRY(checkWindowsFit(node, shape));
  Clauses clauses(node, windows);
  return node.create<PoolOp>(input.element, shape, mode, node.getValue(input),
                             clauses.layout, clauses.window, clauses.strides,
                             clauses.padding, clauses.dilations);
}

/// Averages `input` over windows whose explicit padding counts as zeros.
static Result averageWithPadding(Node &node, const Tensor &input,
                                 const Windows &given) {
  Windows windows = roundUp(node, given);
  if (collect(windows, &Window::padAfter) == collect(given, &Window::padAfter))
    return pool(node, PoolMode::AverageWithPadding, input, windows);
  // What rounding up adds does not count.
  Shape shape = input.shape, coordinates = node.getCoordinates(input.getRank());
  for (auto [index, window, original] : llvm::enumerate(windows, given)) {
    shape[2 + index] =
        shape[2 + index] + original.padBefore + original.padAfter;
    coordinates[2 + index] = coordinates[2 + index] - original.padBefore;
    window.padBefore = 0;
    window.padAfter -= original.padAfter;
  }
  return pool(node, PoolMode::Average, node.remap(input, shape, coordinates),
              windows);
}

static Result convertAveragePool(Node &node) {
  IMPORT_LET(windows, getPoolWindows(node));
  if (node.getInt("count_include_pad", 0))
    return averageWithPadding(node, node[0], windows);
  return pool(node, PoolMode::Average, node[0], roundUp(node, windows));
}

/// Returns where in the flat input each maximum is.
static Result findMaxima(Node &node, const Windows &windows,
                         const Shape &shape) {
  Tensor input = node[0];
  Clauses clauses(node, windows);
  Tensor planes =
      node.reshape(node.iota(shape[0] * shape[1]), {shape[0], shape[1]});
  SmallVector<Tensor> operands = {
      node.create<PoolArgmaxOp>(node.getI32Type(), shape, node.getValue(input),
                                clauses.layout, clauses.window, clauses.strides,
                                clauses.padding, clauses.dilations),
      node.alignWith(planes, 0, input.getRank())};
  for (AffineExpr size : llvm::drop_begin(input.shape, 2))
    operands.push_back(node.list(size));
  bool isColumnMajor = node.getInt("storage_order", 0);
  return node.map(node.getI64Type(), operands, [&](Numbers x) {
    Number rest = x[0], place = x[1];
    for (Number size : llvm::reverse(x.drop_front(2))) {
      place = place * size;
      if (isColumnMajor) {
        place = place + Number::combine<arith::RemSIOp>(rest, size);
        rest = rest / size;
      }
    }
    return place + rest;
  });
}

static Result convertMaxPool(Node &node) {
  IMPORT_LET(given, getPoolWindows(node));
  Windows windows = roundUp(node, given);
  IMPORT_LET(maxima, pool(node, PoolMode::Max, node[0], windows));
  if (node.wantsOutput(1)) {
    IMPORT_LET(indices, findMaxima(node, windows, maxima.shape));
    node.setOutput(1, indices);
  }
  return maxima;
}

template <PoolMode Mode> static Result convertGlobalPool(Node &node) {
  IMPORT_TRY(node.requireRank(0, 3, 5));
  Shape shape = node[0].shape;
  llvm::fill(llvm::drop_begin(shape, 2), node.size(1));
  return node.create<PoolOp>(node[0].element, shape, Mode,
                             node.getValue(node[0]), getLayout(node), nullptr,
                             nullptr, nullptr, nullptr);
}

static Result convertLRN(Node &node) {
  IMPORT_TRY(node.requireRank(0, 2, maxRank - 1));
  Tensor input = node[0];
  int64_t taps = node.getInt("size", 0), rank = input.getRank();
  if (taps < 1 || taps > maxWindowStep)
    return node.error() << "'size' must be 1 to " << maxWindowStep;
  Shape shape = input.shape, coordinates = node.getCoordinates(rank + 1);
  shape.push_back(node.size(taps));
  coordinates[1] = coordinates[1] + coordinates.back() - (taps - 1) / 2;
  coordinates.pop_back();
  IMPORT_LET(squares,
             node.accumulate(ReductionKind::Sum,
                             node.remap(input, shape, coordinates), rank,
                             [](Numbers x) { return x[0] * x[0]; }));
  double alpha = node.getFloat("alpha", 1e-4F) / double(taps);
  float beta = node.getFloat("beta", 0.75F), bias = node.getFloat("bias", 1);
  return node.map(
      input.element, {input, node.reshape(squares.front(), input.shape)},
      [&](Numbers x) { return x[0] * pow(bias + alpha * x[1], -beta); });
}

ArrayRef<Rule> getWindowRules() {
  using enum Rule::Takes;
  static constexpr Rule rules[] = {
      {"AveragePool", convertAveragePool, Floats, 1, 1,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads "
       "strides"},
      {"Conv", convertConv, Floats, 2, 3,
       "auto_pad dilations group kernel_shape pads strides"},
      {"ConvTranspose", convertConvTranspose, Floats, 2, 3,
       "auto_pad dilations group kernel_shape output_padding output_shape pads "
       "strides"},
      {"GlobalAveragePool", convertGlobalPool<PoolMode::Average>, Floats, 1, 1},
      {"GlobalMaxPool", convertGlobalPool<PoolMode::Max>, Floats, 1, 1},
      {"LRN", convertLRN, Floats, 1, 1, "alpha beta bias size"},
      {"MaxPool", convertMaxPool, Anything, 1, 1,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"}};
  return rules;
}

} // namespace ingot::importer
