//===- nvptx-math.cpp - Measures the error of the maths for NVPTX ---------===//
//
// The argument is the step between the bit patterns that are tried.
//
//===----------------------------------------------------------------------===//

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

/// Which way the modelled instructions err: -1, 0 or 1.
static int direction;

static double getUlp(double x) {
  return std::ldexp(1.0, std::max(std::ilogb(x), FLT_MIN_EXP - 1) - 23);
}

/// Returns the f32 that is furthest from `exact` within `ulps`, which is exact
/// only for the special values that PTX lists.
static float degrade(double exact, double ulps) {
  auto nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest) || nearest == 0 || direction == 0)
    return nearest;
  while (true) {
    float next = std::nextafter(nearest, direction * INFINITY);
    if (std::abs(next - exact) > ulps * getUlp(exact) || next * exact < 0)
      return nearest;
    nearest = next;
  }
}

static float flush(float x) {
  return std::abs(x) < FLT_MIN ? std::copysign(0.0F, x) : x;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
float model_ex2(float x) {
  return x == 0 ? 1 : degrade(std::exp2(double(x)), 2);
}
float model_ex2ftz(float x) { return flush(model_ex2(x)); }
float model_rsqrt(float x) { return degrade(1 / std::sqrt(double(x)), 2); }
float model_rcp(float x) { return flush(degrade(1.0 / flush(x), 1)); }

float expanded_erf(float), expanded_exp(float), expanded_exp2(float),
    expanded_expm1(float), expanded_log(float), expanded_log1p(float),
    expanded_log2(float), expanded_rsqrt(float), expanded_tanh(float),
    expanded_pow(float, float);
}
// NOLINTEND(readability-identifier-naming)

/// Returns the error in ulp. NaN, infinities, zeros and signs have to be
/// exactly right. Overflow counts as a step to 2^128.
static double getError(float actual, double exact) {
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : INFINITY;
  if (std::signbit(actual) != std::signbit(exact))
    return INFINITY;
  if (actual == static_cast<float>(exact))
    return 0;
  if (exact == 0 || std::isinf(exact))
    return INFINITY;
  double magnitude = std::min<double>(std::abs(actual), 0x1p128);
  return std::abs(magnitude - std::abs(exact)) / getUlp(exact);
}

namespace {
struct Worst {
  double error = 0;
  float x = 0, y = 0;

  void update(double candidate, float atX, float atY = 0) {
    if (candidate > error)
      *this = {candidate, atX, atY};
  }

  bool report(const char *name, double bound) const {
    std::printf("%-6s %.2f ulp of %.0f at (%a, %a)\n", name, error, bound, x,
                y);
    return error <= bound;
  }
};

struct Function {
  const char *name;
  float (*expanded)(float);
  double (*exact)(double);
  double bound;
};
} // namespace

static std::vector<float> getInputs(uint64_t step) {
  std::vector<float> inputs;
  for (float x :
       {0.0F,        FLT_TRUE_MIN, FLT_MIN,    1e-10F,   0.5F,   0.7F,
        0.99999994F, 1.0F,         1.0000001F, 2.0F,     2.5F,   3.0F,
        4.0F,        88.72283F,    88.72284F,  103.0F,   127.0F, 128.0F,
        149.0F,      16777215.0F,  FLT_MAX,    INFINITY, NAN})
    inputs.insert(inputs.end(), {x, -x});
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += step)
    inputs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return inputs;
}

static bool check(const Function &function, const std::vector<float> &inputs) {
  Worst worst;
  for (float x : inputs)
    for (direction = -1; direction <= 1; ++direction)
      worst.update(getError(function.expanded(x), function.exact(x)), x);
  return worst.report(function.name, function.bound);
}

static bool checkPow(const std::vector<float> &inputs) {
  Worst worst;
  auto measure = [&](float x, float y) {
    double exact = std::pow(double(x), double(y));
    for (direction = -1; direction <= 1; ++direction)
      worst.update(getError(expanded_pow(x, y), exact), x, y);
  };
  std::vector<float> few = getInputs(UINT32_MAX / 101);
  for (float x : few)
    for (float y : few)
      measure(x, y);
  // Powers that take each base close to overflow and underflow.
  for (float x : inputs)
    for (float log2OfResult : {-140.0F, -3.3F, 127.5F})
      measure(x, log2OfResult / std::log2(x));
  return worst.report("pow", 5);
}

int main(int, char **argv) {
  const Function functions[] = {
      {"erf", expanded_erf, std::erf, 2},
      {"exp", expanded_exp, std::exp, 4},
      {"exp2", expanded_exp2, std::exp2, 2},
      {"expm1", expanded_expm1, std::expm1, 6},
      {"log", expanded_log, std::log, 2},
      {"log1p", expanded_log1p, std::log1p, 3},
      {"log2", expanded_log2, std::log2, 2},
      {"rsqrt", expanded_rsqrt, [](double x) { return 1 / std::sqrt(x); }, 2},
      {"tanh", expanded_tanh, std::tanh, 3}};
  std::vector<float> inputs = getInputs(std::strtoull(argv[1], nullptr, 10));
  bool passed = checkPow(inputs);
  for (const Function &function : functions)
    passed &= check(function, inputs);
  return passed ? 0 : 1;
}
