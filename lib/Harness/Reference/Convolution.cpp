//===- Convolution.cpp - The reference convolution ------------------------===//

#include "Convolution.h"

#include "llvm/Support/Parallel.h"

#include <array>
#include <bit>
#include <mutex>

using namespace ingot::harness;

LogicalView::LogicalView(ArrayRef<int64_t> shape, ArrayRef<unsigned> order) {
  Shape memoryStrides = getStrides(shape);
  for (unsigned dim : order) {
    extents.push_back(shape[dim]);
    strides.push_back(memoryStrides[dim]);
  }
}

namespace {
/// The same convolution is taken of up to three planes of each operand.
enum Plane {
  /// The values, which give the result.
  Values,
  /// The largest magnitudes that the ranges admit, which bound the rounding.
  Largest,
  /// The values' own magnitudes. The difference from the last bounds what the
  /// operands' errors do to the result.
  Magnitudes,
  NumPlanes
};

/// An operand as the multiplications see it.
struct Operand {
  Operand(const BoundedTensor &tensor, ElementType type);

  double get(Plane plane, int64_t index) const {
    Bounded x = rounded[index];
    if (plane == Values)
      return x.value;
    // An infinity or a NaN decides the sum, with no error to bound.
    if (x.isExact() && !std::isfinite(x.value))
      return 0;
    if (plane == Magnitudes)
      return std::abs(x.value);
    return std::abs(x.value) + std::max(x.high - x.value, x.value - x.low);
  }

  BoundedTensor rounded;
  bool isExact = true;
  /// A power of two that divides every finite element.
  double quantum = INFINITY;
};

/// The work is cut into tiles of sums that fit a CPU's vector registers.
constexpr int64_t tilePixels = 6, tileChannels = 8;
constexpr int64_t blockPixels = 4 * tilePixels;
using Tile = std::array<std::array<double, tileChannels>, tilePixels>;

class Convolver {
public:
  Convolver(const ConvProblem &problem, const Operand &input,
            const Operand &filter);

  /// Returns whether every sum is exact.
  bool run(BoundedTensor &output) const;

private:
  void packFilter(Plane plane);
  void gatherWindow(int64_t group, ArrayRef<int64_t> pixel, Plane plane,
                    double *window) const;
  bool runBlock(int64_t group, int64_t firstPixel, BoundedTensor &output) const;
  Bounded bound(const std::array<double, NumPlanes> &sums, bool &isExact) const;

  const ConvProblem &problem;
  const Operand &input, &filter;
  SmallVector<Plane, NumPlanes> planes = {Values, Largest};
  /// The batch and the output's spatial extents.
  Shape pixelExtents;
  std::vector<Shape> taps;
  /// Channels of one group, and the number of products in one sum.
  int64_t inputChannels, outputChannels, depth;
  int64_t tilesPerGroup;
  /// Indexed by group, tile, tap, input channel, and channel within the tile.
  std::array<std::vector<double>, NumPlanes> packedFilter;
};
} // namespace

/// Returns the value of the lowest bit that is set in `value`.
static double getLowestBit(double value) {
  auto bits = std::bit_cast<uint64_t>(std::abs(value));
  bool isPowerOfTwo = bits << 12 == 0;
  return std::abs(value) -
         (isPowerOfTwo ? 0 : std::bit_cast<double>(bits & (bits - 1)));
}

/// The matrix units of gfx90a read a 16-bit denormal as zero.
static Bounded mayFlush(Bounded x, ElementType type) {
  if (type == ElementType::F32)
    return x;
  float leastNormal = type == ElementType::F16 ? 0x1p-14f : FLT_MIN;
  bool mayBeDenormal = x.low < leastNormal && x.high > -leastNormal;
  return mayBeDenormal ? join(x, Bounded::exact(0)) : x;
}

Operand::Operand(const BoundedTensor &tensor, ElementType type)
    : rounded(tensor.getShape()) {
  std::mutex mutex;
  forEachRange(tensor.size(), [&](int64_t begin, int64_t end) {
    bool allExact = true;
    double lowestBit = INFINITY;
    for (int64_t index = begin; index < end; ++index) {
      Bounded x = mayFlush(tensor[index].round(type), type);
      if (x.isExact())
        x.value = x.low;
      rounded.set(index, x);
      allExact &= x.isExact();
      if (x.value != 0 && std::isfinite(x.value))
        lowestBit = std::min(lowestBit, getLowestBit(x.value));
    }
    std::scoped_lock lock(mutex);
    isExact &= allExact;
    quantum = std::min(quantum, lowestBit);
  });
}

#ifdef __x86_64__
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
static void multiplyTile(const double *windows, const double *weights,
                         int64_t depth, Tile &result) {
  Tile sums = {};
  for (int64_t i = 0; i < depth; ++i)
#pragma GCC unroll 8
    for (int64_t pixel = 0; pixel < tilePixels; ++pixel)
#pragma GCC unroll 8
      for (int64_t channel = 0; channel < tileChannels; ++channel)
        sums[pixel][channel] +=
            windows[pixel * depth + i] * weights[i * tileChannels + channel];
  result = sums;
}

Convolver::Convolver(const ConvProblem &problem, const Operand &input,
                     const Operand &filter)
    : problem(problem), input(input), filter(filter),
      pixelExtents(problem.output.extents),
      inputChannels(problem.filter.extents[1]),
      outputChannels(problem.filter.extents[0] / problem.groups),
      tilesPerGroup(llvm::divideCeil(outputChannels, tileChannels)) {
  pixelExtents.erase(pixelExtents.begin() + 1);
  ArrayRef<int64_t> window = problem.filter.getSpatialExtents();
  for (int64_t tap = 0; tap < getNumElements(window); ++tap)
    taps.push_back(getCoordinates(window, tap));
  depth = taps.size() * inputChannels;
  if (!input.isExact || !filter.isExact)
    planes.push_back(Magnitudes);
  for (Plane plane : planes)
    packFilter(plane);
}

void Convolver::packFilter(Plane plane) {
  const Shape &strides = problem.filter.strides;
  std::vector<double> &packed = packedFilter[plane];
  packed.resize(problem.groups * tilesPerGroup * depth * tileChannels);
  llvm::parallelFor(0, problem.groups * tilesPerGroup, [&](int64_t tile) {
    int64_t first = tile % tilesPerGroup * tileChannels;
    int64_t width = std::min(tileChannels, outputChannels - first);
    first += tile / tilesPerGroup * outputChannels;
    double *row = &packed[tile * depth * tileChannels];
    for (const Shape &tap : taps) {
      int64_t offset = first * strides[0];
      for (auto [dim, position] : llvm::enumerate(tap))
        offset += position * strides[2 + dim];
      for (int64_t c = 0; c < inputChannels; ++c, row += tileChannels)
        for (int64_t k = 0; k < width; ++k)
          row[k] = filter.get(plane, offset + k * strides[0] + c * strides[1]);
    }
  });
}

/// Copies the inputs of one output pixel into `window`, which holds zeros.
void Convolver::gatherWindow(int64_t group, ArrayRef<int64_t> pixel,
                             Plane plane, double *window) const {
  const auto &[extents, strides] = problem.input;
  for (const Shape &tap : taps) {
    int64_t offset = pixel[0] * strides[0] + group * inputChannels * strides[1];
    bool isInside = true;
    for (size_t dim = 0; dim < tap.size(); ++dim) {
      int64_t position = pixel[1 + dim] * problem.strides[dim] +
                         tap[dim] * problem.dilations[dim] -
                         problem.paddingBefore[dim];
      isInside &= position >= 0 && position < extents[2 + dim];
      offset += position * strides[2 + dim];
    }
    if (isInside)
      for (int64_t c = 0; c < inputChannels; ++c)
        window[c] = input.get(plane, offset + c * strides[1]);
    window += inputChannels;
  }
}

Bounded Convolver::bound(const std::array<double, NumPlanes> &sums,
                         bool &isExact) const {
  double value = sums[Values], largest = sums[Largest];
  bool hasExactOperands = planes.size() < NumPlanes;
  // Every partial sum is a multiple of the quantum that f32 can hold.
  double quantum = input.quantum * filter.quantum;
  if (hasExactOperands && quantum >= FLT_MIN &&
      largest <= std::min<double>(quantum / f32Ulp, FLT_MAX))
    return Bounded::exact(value);

  isExact = false;
  // A partial sum may overflow in one order and not in another.
  if (!(largest <= FLT_MAX))
    return Bounded::unknown(value);
  // Each step loses at most a last place (matrix units may truncate), or a
  // denormal. This holds for any order of summation.
  double error = depth * (f32Ulp * largest + (largest > 0 ? FLT_MIN : 0));
  if (!hasExactOperands)
    error += largest - sums[Magnitudes];
  return Bounded::between(value, value - error, value + error);
}

bool Convolver::runBlock(int64_t group, int64_t firstPixel,
                         BoundedTensor &output) const {
  const Shape &strides = problem.output.strides;
  int64_t numPixels =
      std::min(blockPixels, getNumElements(pixelExtents) - firstPixel);
  std::array<std::vector<double>, NumPlanes> windows;
  for (Plane plane : planes)
    windows[plane].resize(blockPixels * depth);
  std::array<int64_t, blockPixels> offsets;
  for (int64_t p = 0; p < numPixels; ++p) {
    Shape pixel = getCoordinates(pixelExtents, firstPixel + p);
    for (Plane plane : planes)
      gatherWindow(group, pixel, plane, &windows[plane][p * depth]);
    offsets[p] = pixel[0] * strides[0] + group * outputChannels * strides[1];
    for (size_t dim = 1; dim < pixel.size(); ++dim)
      offsets[p] += pixel[dim] * strides[1 + dim];
  }

  bool isExact = true;
  std::array<Tile, NumPlanes> sums = {};
  for (int64_t tile = 0; tile < tilesPerGroup; ++tile) {
    int64_t k0 = tile * tileChannels;
    int64_t weights = (group * tilesPerGroup + tile) * depth * tileChannels;
    for (int64_t p0 = 0; p0 < numPixels; p0 += tilePixels) {
      for (Plane plane : planes)
        multiplyTile(&windows[plane][p0 * depth], &packedFilter[plane][weights],
                     depth, sums[plane]);
      for (int64_t p = 0; p < std::min(tilePixels, numPixels - p0); ++p)
        for (int64_t k = 0; k < std::min(tileChannels, outputChannels - k0);
             ++k)
          output.set(offsets[p0 + p] + (k0 + k) * strides[1],
                     bound({sums[Values][p][k], sums[Largest][p][k],
                            sums[Magnitudes][p][k]},
                           isExact)
                         .mayRound(problem.resultType));
    }
  }
  return isExact;
}

bool Convolver::run(BoundedTensor &output) const {
  int64_t numBlocks =
      llvm::divideCeil(getNumElements(pixelExtents), blockPixels);
  std::atomic<bool> isExact = true;
  llvm::parallelFor(0, numBlocks * problem.groups, [&](int64_t task) {
    if (!runBlock(task % problem.groups, task / problem.groups * blockPixels,
                  output))
      isExact = false;
  });
  return isExact;
}

bool ingot::harness::convolve(const ConvProblem &problem,
                              const BoundedTensor &input,
                              const BoundedTensor &filter,
                              BoundedTensor &output) {
  Operand roundedInput(input, problem.operandType);
  Operand roundedFilter(filter, problem.operandType);
  return Convolver(problem, roundedInput, roundedFilter).run(output);
}
