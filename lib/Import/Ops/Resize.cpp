//===- Resize.cpp - Resize and Upsample -----------------------------------===//
//
// The common forms are `ingot.resize`. For the others, each axis in turn
// gathers and weighs its elements by tables that are computed here.
//
//===----------------------------------------------------------------------===//

#include "../Node.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

constexpr double maxScale = 1 << 14;
constexpr int64_t maxTableEntries = 1 << 20;

namespace {

enum class Grid {
  HalfPixel,
  HalfPixelSymmetric,
  PyTorchHalfPixel,
  AlignCorners,
  Asymmetric,
  HalfPixelForNearest,
  CropAndResize
};

struct Axis {
  AffineExpr from, to;
  /// Absent if it is the quotient of the sizes.
  std::optional<double> scale;
  /// The region of interest.
  double start = 0, end = 1;

  bool isResized() const {
    return !areEqual(from, to) || scale.value_or(1) != 1 || start != 0 ||
           end != 1;
  }
};

class Resizer {
public:
  explicit Resizer(Node &node);

  Result convert();

private:
  LogicalResult readScales(ArrayRef<int64_t> given, ArrayRef<double> scales);
  LogicalResult readSizes(ArrayRef<int64_t> given, ArrayRef<AffineExpr> sizes);
  LogicalResult readAxes();
  std::optional<ResizeGrid> matchGrid() const;
  double locate(const Axis &axis, double scale, double place) const;
  double weigh(double distance) const;
  Result resample(const Tensor &input, int64_t dim);

  Node &node;
  bool isLegacy, antialiases, excludesOutside;
  Grid grid;
  ResizeMode mode;
  float alpha;
  SmallVector<Axis> axes;
};

} // namespace

Resizer::Resizer(Node &node)
    : node(node),
      isLegacy(node.getOpset() < 11 || node.getOpType() == "Upsample"),
      antialiases(node.getInt("antialias", 0)),
      excludesOutside(node.getInt("exclude_outside", 0)),
      grid(Grid(
          node.getChoice("coordinate_transformation_mode",
                         {"half_pixel", "half_pixel_symmetric",
                          "pytorch_half_pixel", "align_corners", "asymmetric",
                          "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
      alpha(node.getFloat("cubic_coeff_a", -0.75F)) {
  using enum ResizeMode;
  ResizeMode nearest =
      std::array{NearestDown, NearestUp, Floor, Ceil}[node.getChoice(
          "nearest_mode",
          {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})];
  mode = std::array{isLegacy ? Floor : nearest, Linear, Linear,
                    Cubic}[node.getChoice(
      "mode", {"nearest", "linear", "bilinear", "cubic"})];
  if (isLegacy)
    grid = Grid::Asymmetric;
}

LogicalResult Resizer::readScales(ArrayRef<int64_t> given,
                                  ArrayRef<double> scales) {
  for (auto [dim, scale] : llvm::zip(given, scales)) {
    if (!(scale >= 1 / maxScale && scale <= maxScale))
      return node.error() << "a scale is " << scale << ", expected 1 / "
                          << int64_t(maxScale) << " to " << int64_t(maxScale);
    Axis &axis = axes[dim];
    axis.scale = scale;
    // In f32, as ONNX's shape inference does: 10 * 0.7 is not below 7.
    std::optional<int64_t> size = getConstant(axis.from);
    axis.to = size ? node.size(int64_t(float(*size) * float(scale)))
                   : ResizeOp::getScaledSize(axis.from, float(scale));
    if (isLegacy && scale < 1 && mode == ResizeMode::Floor)
      mode = ResizeMode::Ceil;
  }
  return success();
}

LogicalResult Resizer::readSizes(ArrayRef<int64_t> given,
                                 ArrayRef<AffineExpr> sizes) {
  size_t policy = node.getChoice("keep_aspect_ratio_policy",
                                 {"stretch", "not_larger", "not_smaller"});
  IMPORT_TRY(node.checkShape(sizes));
  SmallVector<double> scales;
  for (auto [dim, size] : llvm::zip(given, sizes)) {
    axes[dim].to = size;
    if (policy == 0)
      continue;
    IMPORT_LET(ends, node.requireStatic({axes[dim].from, size}, "a size"));
    scales.push_back(double(ends[1]) / double(ends[0]));
  }
  if (policy == 0)
    return success();
  double scale =
      *(policy == 1 ? llvm::min_element(scales) : llvm::max_element(scales));
  for (int64_t dim : given) {
    Axis &axis = axes[dim];
    axis.scale = scale;
    axis.to = node.size(std::llround(scale * double(getStaticSize(axis.from))));
  }
  return success();
}

LogicalResult Resizer::readAxes() {
  Tensor input = node[0];
  for (AffineExpr size : input.shape)
    axes.push_back({size, size});
  IMPORT_LET(given,
             node.resolveAxes(node.getInts("axes", llvm::to_vector(llvm::seq(
                                                       input.getRank()))),
                              input.getRank()));
  IMPORT_LET(scales, node.getKnownFloats(isLegacy ? 1 : 2, "scales"));
  IMPORT_LET(sizes, node.getKnownSizes(3, "sizes"));
  if (scales.empty() == sizes.empty() ||
      scales.size() + sizes.size() != given.size())
    return node.error() << "needs either 'scales' or 'sizes', with "
                        << given.size() << " values";
  if (grid == Grid::CropAndResize) {
    IMPORT_LET(region, node.getKnownFloats(1, "roi"));
    if (region.size() != 2 * given.size())
      return node.error() << "'roi' must have two values for each axis";
    for (auto [index, dim] : llvm::enumerate(given)) {
      axes[dim].start = region[index];
      axes[dim].end = region[index + given.size()];
    }
  }
  return scales.empty() ? readSizes(given, sizes) : readScales(given, scales);
}

/// Returns the grid with which `ingot.resize` does what the node asks, if any.
std::optional<ResizeGrid> Resizer::matchGrid() const {
  bool interpolates = mode == ResizeMode::Linear || mode == ResizeMode::Cubic;
  if (excludesOutside || (interpolates && !node[0].isFloat()) ||
      llvm::count_if(axes, std::mem_fn(&Axis::isResized)) > 3)
    return std::nullopt;
  for (const Axis &axis :
       llvm::make_filter_range(axes, std::mem_fn(&Axis::isResized)))
    if ((antialiases && !node.getSizes().isAtMost(axis.from, axis.to)) ||
        (grid == Grid::PyTorchHalfPixel &&
         !node.getSizes().assumeAtMost(node.size(2), axis.to)) ||
        (axis.scale &&
         axis.to != ResizeOp::getScaledSize(axis.from, float(*axis.scale))))
      return std::nullopt;
  switch (grid) {
  case Grid::HalfPixel:
  case Grid::PyTorchHalfPixel:
    return ResizeGrid::HalfPixel;
  case Grid::AlignCorners:
    return ResizeGrid::AlignCorners;
  case Grid::Asymmetric:
    return ResizeGrid::Asymmetric;
  default:
    return std::nullopt;
  }
}

/// Returns the position in the input that a place of the result samples.
double Resizer::locate(const Axis &axis, double scale, double place) const {
  auto from = double(getStaticSize(axis.from));
  auto to = double(getStaticSize(axis.to));
  double centred = (place + 0.5) / scale - 0.5;
  switch (grid) {
  case Grid::HalfPixel:
    return centred;
  case Grid::HalfPixelSymmetric:
    return centred + (from - to / scale) / 2;
  case Grid::PyTorchHalfPixel:
    return to > 1 ? centred : 0;
  case Grid::AlignCorners:
    return to > 1 ? place * (from - 1) / (to - 1) : 0;
  case Grid::Asymmetric:
    return place / scale;
  case Grid::HalfPixelForNearest:
    return centred + 0.5;
  case Grid::CropAndResize:
    return (from - 1) *
           std::lerp(axis.start, axis.end, to > 1 ? place / (to - 1) : 0.5);
  }
  llvm_unreachable("unknown grid");
}

/// Returns the weight of an element that lies `distance` after the position.
double Resizer::weigh(double distance) const {
  double x = std::abs(distance);
  switch (mode) {
  case ResizeMode::Floor:
    return distance > -1 && distance <= 0;
  case ResizeMode::Ceil:
    return distance >= 0 && distance < 1;
  case ResizeMode::NearestDown:
    return distance >= -0.5 && distance < 0.5;
  case ResizeMode::NearestUp:
    return distance > -0.5 && distance <= 0.5;
  case ResizeMode::Linear:
    return std::max(1 - x, 0.0);
  case ResizeMode::Cubic:
    if (x <= 1)
      return 1 + x * x * ((alpha + 2) * x - (alpha + 3));
    return x < 2 ? alpha * (x - 1) * (x - 2) * (x - 2) : 0;
  }
  llvm_unreachable("unknown mode");
}

/// Works in f64, which kernels compute as f32 whatever the model's precision.
Result Resizer::resample(const Tensor &input, int64_t dim) {
  const Axis &axis = axes[dim];
  IMPORT_LET(ends, node.requireStatic({axis.from, axis.to}, "a resized size"));
  int64_t from = ends[0], to = ends[1];
  double scale = axis.scale.value_or(double(to) / double(from));
  bool widens = antialiases && mode >= ResizeMode::Linear;
  double sharpness = widens ? std::min(scale, 1.0) : 1;
  auto reach =
      int64_t(std::ceil((mode == ResizeMode::Cubic ? 2 : 1) / sharpness));
  if (2 * reach > maxTableEntries / to)
    return node.error() << "needs more than " << maxTableEntries << " weights";

  Shape table = {axis.to, node.size(2 * reach)};
  Tensor indices{node.getI32Type(), table}, weights{node.getF32Type(), table};
  Tensor isOutside{node.getI1Type(), {axis.to}};
  for (int64_t place : llvm::seq(to)) {
    double position = locate(axis, scale, double(place)), total = 0;
    bool isCut = grid == Grid::CropAndResize &&
                 !(position >= 0 && position <= double(from - 1));
    isOutside.known.push_back({node.size(isCut)});
    position = isCut ? 0 : position;
    for (int64_t tap : llvm::seq(1 - reach, reach + 1)) {
      int64_t index = int64_t(std::floor(position)) + tap;
      int64_t inside = std::clamp<int64_t>(index, 0, from - 1);
      double weight = weigh((double(index) - position) * sharpness);
      weight = excludesOutside && index != inside ? 0 : weight;
      indices.known.push_back({node.size(inside)});
      weights.known.push_back({node.size(1), weight});
      total += weight;
    }
    for (Scalar &weight : MutableArrayRef(weights.known).take_back(2 * reach))
      weight.factor /= total == 0 ? 1 : total;
  }

  Shape shape = input.shape;
  shape[dim] = axis.to;
  Shape spread = shape;
  spread.insert(&spread[dim] + 1, table.back());
  Tensor taps = node.create<GatherOp>(
      input.element, spread, node.getValue(input), node.getValue(indices), dim);
  IMPORT_LET(sums, node.accumulate(
                       ReductionKind::Sum,
                       {taps, node.alignWith(weights, dim, taps.getRank())},
                       dim + 1, [](Numbers x) {
                         return select(x[1] == 0, 0, x[0].toFloat() * x[1]);
                       }));
  float fill = node.getFloat("extrapolation_value", 0);
  return node.map(node.getF64Type(),
                  {node.alignWith(isOutside, dim, input.getRank()),
                   node.reshape(sums.front(), shape)},
                  [&](Numbers x) { return select(x[0] != 0, fill, x[1]); });
}

Result Resizer::convert() {
  IMPORT_TRY(readAxes());
  Tensor input = node[0];
  Shape shape = llvm::map_to_vector(axes, std::mem_fn(&Axis::to));
  IMPORT_TRY(node.checkShape(shape));
  if (llvm::is_contained(shape, 0))
    return Tensor{input.element, shape};
  if (input.isEmpty())
    return node.error() << "has no elements to resize";

  if (std::optional<ResizeGrid> match = matchGrid()) {
    auto scales = llvm::map_to_vector(
        axes, [](const Axis &axis) { return float(axis.scale.value_or(1)); });
    return node.create<ResizeOp>(
        input.element, shape, mode, node.getValue(input), *match,
        llvm::count(scales, 1) < input.getRank()
            ? node.getDenseF32ArrayAttr(scales)
            : nullptr,
        mode == ResizeMode::Cubic ? node.getF32FloatAttr(alpha) : nullptr);
  }
  Result result = input;
  for (int64_t dim : llvm::seq(input.getRank()))
    if (succeeded(result) && axes[dim].isResized())
      result = resample(*result, dim);
  IMPORT_TRY(result);
  // Storing a float rounds and saturates it.
  return node.map(input.element, *result, [](Numbers x) { return x[0]; });
}

static Result convertResize(Node &node) { return Resizer(node).convert(); }

ArrayRef<Rule> getResizeRules() {
  static constexpr Rule rules[] = {
      {"Resize", convertResize, Rule::Anything, 1, 4,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside extrapolation_value keep_aspect_ratio_policy mode "
       "nearest_mode",
       1},
      {"Upsample", convertResize, Rule::Anything, 1, 2, "mode scales", 1}};
  return rules;
}

} // namespace ingot::importer
