//===- Elements.cpp - Element types, and conversions between them ---------===//

#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace ingot;
using enum arith::CmpIPredicate;

static bool isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType,
             Float8E5M2FNUZType>(type);
}

bool ingot::isElementType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return !integer.isSigned() &&
           llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth());
  return isa<Float64Type, Float32Type, Float16Type, BFloat16Type>(type) ||
         isFloat8(type);
}

Type ingot::getStorageType(Type element) {
  if (isFloat8(element) || element.isUnsignedInteger())
    return IntegerType::get(element.getContext(),
                            element.getIntOrFloatBitWidth());
  return element;
}

Type ingot::getWideType(Type element) {
  if (element.isInteger())
    return IntegerType::get(element.getContext(), 32);
  return Float32Type::get(element.getContext());
}

namespace {

/// Builds operations on the bits of an f32, which it holds in an i32.
struct BitBuilder : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value integer(int32_t value) {
    return arith::ConstantOp::create(*this, getI32IntegerAttr(value));
  }
  Value real(float value) {
    return arith::ConstantOp::create(*this, getF32FloatAttr(value));
  }
  template <typename Op> Value apply(Value x, int32_t constant) {
    return Op::create(*this, x, integer(constant));
  }
  Value compare(Value x, arith::CmpIPredicate predicate, int32_t constant) {
    return arith::CmpIOp::create(*this, predicate, x, integer(constant));
  }
  Value select(Value condition, Value chosen, Value otherwise) {
    return arith::SelectOp::create(*this, condition, chosen, otherwise);
  }
  Value toBits(Value x) {
    return arith::BitcastOp::create(*this, getI32Type(), x);
  }
  Value fromBits(Value x) {
    return arith::BitcastOp::create(*this, getF32Type(), x);
  }
};

constexpr int f32MantissaBits = 23;
constexpr int32_t f32Infinity = 0x7f800000, f32NaN = 0x7fc00000;
constexpr int32_t signCode = 0x80;

/// What the conversions need to know of an fp8 type.
struct Float8 {
  explicit Float8(Type type) {
    const llvm::fltSemantics &semantics =
        cast<FloatType>(type).getFloatSemantics();
    auto getCode = [](const APFloat &value) {
      return static_cast<int32_t>(value.bitcastToAPInt().getZExtValue());
    };
    int minExponent = APFloat::semanticsMinExponent(semantics);
    int mantissaBits = int(APFloat::semanticsPrecision(semantics)) - 1;
    shift = f32MantissaBits - mantissaBits;
    leastNormalCode = 1 << mantissaBits;
    leastNormalBits = std::bit_cast<int32_t>(std::ldexp(1.0f, minExponent));
    rebias = leastNormalBits - (1 << f32MantissaBits);
    step = std::ldexp(1.0f, minExponent - mantissaBits);
    largestCode = getCode(APFloat::getLargest(semantics));
    nanCode = getCode(APFloat::getQNaN(semantics));
    hasInfinity = APFloat::semanticsHasInf(semantics);
  }

  /// The FNUZ types spend the code of -0 on their one NaN.
  bool hasNegativeZero() const { return nanCode != signCode; }

  /// A normal number's bits as an f32 are `(code << shift) + rebias`.
  int32_t shift, rebias;
  int32_t leastNormalCode, leastNormalBits, largestCode, nanCode;
  /// The distance between subnormal numbers.
  float step;
  /// If so, its code follows the largest number's.
  bool hasInfinity;
};

} // namespace

static Value widenFloat8(BitBuilder &b, Value stored, Float8 type) {
  Value code = arith::ExtUIOp::create(b, b.getI32Type(), stored);
  Value magnitude = b.apply<arith::AndIOp>(code, signCode - 1);
  Value normal = b.apply<arith::AddIOp>(
      b.apply<arith::ShLIOp>(magnitude, type.shift), type.rebias);
  Value steps = arith::SIToFPOp::create(b, b.getF32Type(), magnitude);
  Value subnormal =
      b.toBits(arith::MulFOp::create(b, steps, b.real(type.step)));
  Value bits = b.select(b.compare(magnitude, ult, type.leastNormalCode),
                        subnormal, normal);

  Value isNaN = type.hasNegativeZero()
                    ? b.compare(magnitude, ugt, type.largestCode)
                    : b.compare(code, eq, type.nanCode);
  bits = b.select(isNaN, b.integer(f32NaN), bits);
  if (type.hasInfinity)
    bits = b.select(b.compare(magnitude, eq, type.largestCode + 1),
                    b.integer(f32Infinity), bits);
  Value sign =
      b.apply<arith::ShLIOp>(b.apply<arith::AndIOp>(code, signCode), 24);
  return b.fromBits(arith::OrIOp::create(b, bits, sign));
}

static Value narrowFloat8(BitBuilder &b, Value wide, Float8 type) {
  Value bits = b.toBits(wide);
  Value magnitude = b.apply<arith::AndIOp>(bits, INT32_MAX);

  // Adding just under a half, and the bit that stays last, rounds ties to even.
  Value isOdd =
      b.apply<arith::AndIOp>(b.apply<arith::ShRUIOp>(magnitude, type.shift), 1);
  Value biased = b.apply<arith::AddIOp>(magnitude, (1 << (type.shift - 1)) - 1 -
                                                       type.rebias);
  Value normal = b.apply<arith::ShRUIOp>(
      arith::AddIOp::create(b, biased, isOdd), type.shift);
  // Near this number an f32 has the spacing of the subnormals, so a sum with it
  // does their rounding.
  float anchor = std::ldexp(type.step, f32MantissaBits);
  Value sum = arith::AddFOp::create(b, b.fromBits(magnitude), b.real(anchor));
  Value subnormal =
      b.apply<arith::SubIOp>(b.toBits(sum), std::bit_cast<int32_t>(anchor));
  Value code = b.select(b.compare(magnitude, ult, type.leastNormalBits),
                        subnormal, normal);

  // In every type, the code after the largest number's is what overflow gives.
  code = b.apply<arith::MinUIOp>(code, type.largestCode + 1);
  if (type.hasInfinity)
    code = b.select(b.compare(magnitude, ugt, f32Infinity),
                    b.integer(type.nanCode), code);
  Value sign =
      b.apply<arith::AndIOp>(b.apply<arith::ShRUIOp>(bits, 24), signCode);
  Value withSign = arith::OrIOp::create(b, code, sign);
  if (!type.hasNegativeZero())
    withSign = b.select(b.compare(code, eq, 0), code, withSign);
  return arith::TruncIOp::create(b, b.getI8Type(), withSign);
}

Value ingot::widenElement(OpBuilder &builder, Location loc, Value stored,
                          Type element) {
  if (!isFloat8(element))
    return convertScalarToDtype(builder, loc, stored, getWideType(element),
                                element.isUnsignedInteger());
  BitBuilder b(loc, builder);
  return widenFloat8(b, stored, Float8(element));
}

Value ingot::narrowElement(OpBuilder &builder, Location loc, Value wide,
                           Type element) {
  BitBuilder b(loc, builder);
  wide = convertWide(b, loc, wide, element);
  if (isFloat8(element))
    return narrowFloat8(b, wide, Float8(element));
  if (element.isInteger(8) || element.isInteger(16)) {
    int32_t count = 1 << element.getIntOrFloatBitWidth();
    int32_t least = element.isUnsignedInteger() ? 0 : -count / 2;
    wide = b.apply<arith::MinSIOp>(b.apply<arith::MaxSIOp>(wide, least),
                                   least + count - 1);
  }
  return convertScalarToDtype(b, loc, wide, getStorageType(element),
                              element.isUnsignedInteger());
}

Value ingot::convertWide(OpBuilder &builder, Location loc, Value wide,
                         Type element) {
  BitBuilder b(loc, builder);
  Type type = getWideType(element);
  if (wide.getType() == type)
    return wide;
  if (type.isF32())
    return arith::SIToFPOp::create(b, type, wide);

  constexpr float limit = 0x1p31f;
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, wide, wide);
  Value number = b.select(isNaN, b.real(0), wide);
  number = arith::MaxNumFOp::create(b, number, b.real(-limit));
  number =
      arith::MinNumFOp::create(b, number, b.real(std::nextafterf(limit, 0)));
  return arith::FPToSIOp::create(b, type, math::RoundEvenOp::create(b, number));
}
