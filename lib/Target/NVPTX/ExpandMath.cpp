//===- ExpandMath.cpp - Maths functions without libdevice -----------------===//
//
// Polynomials are minimax fits of the relative error, on the range where they
// are used. Both sides of a choice are computed, since a warp would diverge.
//
//===----------------------------------------------------------------------===//

#include "ExpandMath.h"
#include "../Real.h"
#include "ingot/Target/Passes.h"
#include "ingot/Target/VendorLowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cfloat>
#include <numbers>

namespace ingot {
#define GEN_PASS_DEF_EXPANDNVPTXMATHPASS
#include "ingot/Target/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using std::numbers::ln2;
using std::numbers::log2e;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

//===----------------------------------------------------------------------===//
// The hardware's approximations
//===----------------------------------------------------------------------===//

static Real callIntrinsic(StringRef name, Real x) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  return {b, LLVM::CallIntrinsicOp::create(b, b.getF32Type(),
                                           b.getStringAttr(name), x.getValue())
                 .getResult(0)};
}

/// Within 2 ulp.
static Real exp2(Real x) {
  return callIntrinsic("llvm.nvvm.ex2.approx.f32", x);
}

/// The same, with denormal results flushed to zero.
static Real flushedExp2(Real x) {
  return callIntrinsic("llvm.nvvm.ex2.approx.ftz.f32", x);
}

/// Within 2 ulp.
static Real rsqrt(Real x) {
  return callIntrinsic("llvm.nvvm.rsqrt.approx.f", x);
}

/// Within 1 ulp, with denormals flushed to zero.
static Real reciprocal(Real x) {
  return callIntrinsic("llvm.nvvm.rcp.approx.ftz.f", x);
}

//===----------------------------------------------------------------------===//
// Exponentials and logarithms
//===----------------------------------------------------------------------===//

static Real exp(Real x) {
  x = minimum(maximum(x, -105.0), 90.0);
  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23;
  Real rounded = x * log2e + rounder;
  Real fraction =
      fma(x, lowPart(log2e), fma(x, log2e, (rounded - rounder) * -1.0));

  // Two factors reach the powers of two that are denormal or overflow.
  ImplicitLocOpBuilder &b = x.getBuilder();
  auto powerOfTwo = [&](Value exponent) {
    Value biased = arith::AddIOp::create(b, exponent, createInteger(b, 127));
    Value bits = arith::ShLIOp::create(b, biased, createInteger(b, 23));
    return Real(b, arith::BitcastOp::create(b, b.getF32Type(), bits));
  };
  Value bits = arith::BitcastOp::create(b, b.getI32Type(), rounded.getValue());
  Value whole = arith::SubIOp::create(
      b, bits, createInteger(b, llvm::bit_cast<int32_t>(rounder)));
  Value half = arith::ShRSIOp::create(b, whole, createInteger(b, 1));
  Real scaled = exp2(fraction) * powerOfTwo(half);
  return scaled * powerOfTwo(arith::SubIOp::create(b, whole, half));
}

static Real expm1(Real x) {
  Real tail = polynomial(x, {2.7519693e-06, 2.53560902e-05, 0.000198476337,
                             0.00138854922, 0.00833329279, 0.0416667275,
                             0.166666672, 0.5});
  return copysign((exp(x) - 1.0).unless(abs(x) < 1.0, fma(tail * x, x, x)), x);
}

namespace {
/// A positive finite number as mantissa * 2^exponent, where the mantissa is
/// between sqrt(1/2) and sqrt(2).
struct Factors {
  Real mantissa, exponent;
};
} // namespace

static Factors factorize(Real x) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  constexpr int32_t mantissaBits = 23, sqrtHalfBits = 0x3f3504f3;
  Value isDenormal = x < 0x1p-126;
  Value bits = arith::BitcastOp::create(
      b, b.getI32Type(), x.unless(isDenormal, x * 0x1p23).getValue());
  Value shift = createInteger(b, mantissaBits);
  Value exponent = arith::ShRSIOp::create(
      b, arith::SubIOp::create(b, bits, createInteger(b, sqrtHalfBits)), shift);
  Value mantissa =
      arith::SubIOp::create(b, bits, arith::ShLIOp::create(b, exponent, shift));
  Real scaled(b, arith::SIToFPOp::create(b, b.getF32Type(), exponent));
  return {x.with(arith::BitcastOp::create(b, b.getF32Type(), mantissa)),
          scaled.unless(isDenormal, scaled - 23.0)};
}

/// Returns `logarithm` where `x` is positive and finite, and the limit or NaN
/// elsewhere.
static Real extendLogarithm(Real logarithm, Real x) {
  return x.unless(x < infinity, logarithm)
      .unless(x < 0.0, notANumber)
      .unless(x.equals(0.0), -infinity);
}

/// Returns `scale` times the natural logarithm. The hardware's has a large
/// relative error near 1.
static Real scaledLog(Real x, double scale) {
  auto [mantissa, exponent] = factorize(x);
  Real f = mantissa - 1.0;
  Real tail =
      polynomial(f, {0.0874053761, -0.143098682, 0.149167627, -0.165700302,
                     0.199621573, -0.250017852, 0.333339483, -0.499999911});
  // The leading term is added last, so that only the small ones are rounded
  // twice.
  Real scaled = fma(f, scale, f * fma(tail * f, scale, lowPart(scale)));
  return extendLogarithm(fma(exponent, ln2 * scale, scaled), x);
}

static Real log(Real x) { return scaledLog(x, 1); }
static Real log2(Real x) { return scaledLog(x, log2e); }

static Real log1p(Real x) {
  Real sum = x + 1.0;
  Real logarithm = log(sum);
  Real corrected = fma(x - (sum - 1.0), reciprocal(sum), logarithm);
  return copysign(logarithm.unless(abs(logarithm) < infinity, corrected), x);
}

//===----------------------------------------------------------------------===//
// Powers
//===----------------------------------------------------------------------===//

/// Returns log2(x) as an f64 that is good to about 36 bits.
static Real preciseLog2(Real x) {
  auto [mantissa, exponent] = factorize(x);
  // ln(m) = 2 atanh(s) with s = (m - 1) / (m + 1).
  Real sum = widen(mantissa) + 1.0;
  Real inverse = widen(reciprocal(mantissa + 1.0));
  Real s = (sum - 2.0) * fma(fma(-sum, inverse, 1.0), inverse, inverse);
  Real series = s * polynomial(s * s, {1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7,
                                       1.0 / 5, 1.0 / 3, 1.0});
  return extendLogarithm(fma(series, 2 * log2e, widen(exponent)), widen(x));
}

/// Returns 2 to the power of the f64 `x`, as an f32.
static Real preciseExp2(Real x) {
  // Whether the result overflows is left to the correction.
  Real power = minimum(maximum(narrow(x), -200.0), 127.99999);
  Real lost = maximum(narrow(x - widen(power)), -1.0);
  return exp2(power) * fma(lost, ln2, 1.0);
}

static Value isInteger(Real x) { return rint(x).equals(x); }

static Real pow(Real x, Real y) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Real magnitude = preciseExp2(preciseLog2(abs(x)) * widen(y))
                       .unless(abs(x).equals(1.0), 1.0);
  // The cases of a negative base, and of NaN, are C's.
  Real integral = copysign(magnitude, x).unless(isInteger(y * 0.5), magnitude);
  Real fractional = magnitude.unless(
      arith::AndIOp::create(b, x<0.0, x> - infinity), notANumber);
  return fractional.unless(isInteger(y), integral).unless(y.equals(0.0), 1.0);
}

//===----------------------------------------------------------------------===//
// Sigmoid-shaped functions
//===----------------------------------------------------------------------===//

static Real tanh(Real x) {
  Real a = abs(x);
  Real square = a * a;
  Real small = polynomial(square, {-0.0051404899, 0.0200943556, -0.0535599664,
                                   0.133291319, -0.333331913});
  Real large = fma(reciprocal(flushedExp2(a * (2 * log2e)) + 1.0), -2.0, 1.0);
  return copysign(large.unless(a < 0.7, fma(small * square, a, a)), x);
}

static Real erf(Real x) {
  Real a = minimum(abs(x), 4.0);
  Real small =
      polynomial(a * a, {7.80690316e-05, -0.00079978531, 0.0051871622,
                         -0.0268533472, 0.112835787, -0.37612626, 0.128379166});
  // This one is fitted to log2(1 - erf(a)).
  Real large =
      polynomial(a, {0.000236151478, -0.00394131336, 0.0302986447, -0.146306157,
                     -0.923380792, -1.62444806, -0.000875191006});
  return copysign((-exp2(large) + 1.0).unless(a < 1.0, fma(small, a, a)), x);
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Returns the expansion of `op`, if there is one.
static std::optional<Real> expand(Operation *op, ImplicitLocOpBuilder &b) {
  auto operand = [&](unsigned index) { return Real(b, op->getOperand(index)); };
  return llvm::TypeSwitch<Operation *, std::optional<Real>>(op)
      .Case([&](math::ErfOp) { return erf(operand(0)); })
      .Case([&](math::ExpOp op) {
        return isQuick(op) ? quickExp(operand(0), flushedExp2)
                           : exp(operand(0));
      })
      .Case([&](arith::DivFOp) { return reciprocal(operand(1)); })
      .Case([&](math::Exp2Op) { return exp2(operand(0)); })
      .Case([&](math::ExpM1Op) { return expm1(operand(0)); })
      .Case([&](math::LogOp) { return log(operand(0)); })
      .Case([&](math::Log1pOp) { return log1p(operand(0)); })
      .Case([&](math::Log2Op) { return log2(operand(0)); })
      .Case([&](math::RsqrtOp) { return rsqrt(operand(0)); })
      .Case([&](math::TanhOp) { return tanh(operand(0)); })
      .Case([&](math::PowFOp) { return pow(operand(0), operand(1)); })
      .Default([](Operation *) { return std::nullopt; });
}

/// Whether LLVM would call a library for `op`, or compute it inexactly.
static bool needsExpansion(Operation *op) {
  if (isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
          math::FmaOp, math::RoundEvenOp, math::SqrtOp>(op))
    return false;
  // LLVM's reciprocal would first scale denormals, which takes as long again.
  if (auto division = dyn_cast<arith::DivFOp>(op))
    return isQuick(division) && division.getType().isF32() &&
           matchPattern(division.getLhs(), m_OneFloat());
  return isa<arith::RemFOp>(op) ||
         isa_and_present<math::MathDialect>(op->getDialect());
}

LogicalResult ingot::expandNVPTXMath(Operation *root) {
  WalkResult walk = root->walk([](Operation *op) -> WalkResult {
    if (!needsExpansion(op))
      return WalkResult::advance();
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value result = op->getResult(0);
    std::optional<Real> expansion =
        result.getType().isF32() ? expand(op, b) : std::nullopt;
    if (!expansion)
      return op->emitOpError("has no expansion for NVIDIA on ")
             << result.getType();
    result.replaceAllUsesWith(expansion->getValue());
    op->erase();
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

namespace {
struct ExpandNVPTXMath : ingot::impl::ExpandNVPTXMathPassBase<ExpandNVPTXMath> {
  void runOnOperation() override {
    if (failed(expandNVPTXMath(getOperation())))
      signalPassFailure();
  }
};
} // namespace
