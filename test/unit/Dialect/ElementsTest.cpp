//===- ElementsTest.cpp - Conversions of elements, against APFloat --------===//

#include "ingot/Dialect/Ingot/IR/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace mlir;
using namespace ingot;

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// Runs conversions by having upstream fold each of their ops.
class Elements : public testing::Test {
protected:
  Elements() { context.loadDialect<arith::ArithDialect, math::MathDialect>(); }

  Attribute run(decltype(widenElement) convert, TypedAttr input, Type element) {
    Block block;
    OpBuilder builder(&context);
    builder.setInsertionPointToEnd(&block);
    Location loc = builder.getUnknownLoc();
    Value argument = block.addArgument(input.getType(), loc);
    Value result = convert(builder, loc, argument, element);
    DenseMap<Value, Attribute> values = {{argument, input}};
    for (Operation &op : block) {
      Type type = op.getResult(0).getType();
      EXPECT_TRUE(type.isSignlessInteger() || !type.isFloat(8));
      EXPECT_FALSE(type.isUnsignedInteger());
      values[op.getResult(0)] = evaluate(op, values);
    }
    return values[result];
  }

  static Attribute evaluate(Operation &op, DenseMap<Value, Attribute> &values) {
    // Folding may swap the operands, and then has to be tried again.
    SmallVector<OpFoldResult> results;
    while (results.empty()) {
      auto operands = llvm::map_to_vector(op.getOperands(),
                                          [&](Value x) { return values[x]; });
      if (failed(op.fold(operands, results))) {
        ADD_FAILURE() << "cannot fold " << op.getName().getStringRef().str();
        return nullptr;
      }
    }
    if (auto value = dyn_cast<Value>(results.front()))
      return values[value];
    return cast<Attribute>(results.front());
  }

  Attribute widen(uint8_t code, Type element) {
    return run(widenElement, b.getI8IntegerAttr(int8_t(code)), element);
  }
  APInt narrow(TypedAttr wide, Type element) {
    return cast<IntegerAttr>(run(narrowElement, wide, element)).getValue();
  }
  APInt narrow(float wide, Type element) {
    return narrow(b.getF32FloatAttr(wide), element);
  }

  SmallVector<FloatType> getFloat8Types() {
    return {b.getType<Float8E4M3FNType>(), b.getType<Float8E5M2Type>(),
            b.getType<Float8E4M3FNUZType>(), b.getType<Float8E5M2FNUZType>()};
  }

  void expectNarrowsAsAPFloat(float value, FloatType type) {
    APFloat expected(value);
    bool losesInfo = false;
    expected.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                     &losesInfo);
    APFloat actual(type.getFloatSemantics(), narrow(value, type));
    EXPECT_TRUE(expected.isNaN() ? actual.isNaN()
                                 : actual.bitwiseIsEqual(expected))
        << value << " gave " << actual.convertToFloat();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Builder b{&context};
};

} // namespace

TEST_F(Elements, StorageIsSignless) {
  for (Type type : getFloat8Types())
    EXPECT_EQ(getStorageType(type), b.getI8Type());
  EXPECT_EQ(getStorageType(b.getIntegerType(8, false)), b.getI8Type());
  EXPECT_EQ(getStorageType(b.getBF16Type()), b.getBF16Type());
}

TEST_F(Elements, EveryFloat8CodeWidensExactly) {
  for (FloatType type : getFloat8Types()) {
    for (unsigned code : llvm::seq(256u)) {
      APFloat expected(
          APFloat(type.getFloatSemantics(), APInt(8, code)).convertToFloat());
      APFloat actual = cast<FloatAttr>(widen(code, type)).getValue();
      EXPECT_TRUE(expected.isNaN() ? actual.isNaN()
                                   : actual.bitwiseIsEqual(expected))
          << "code " << code;
    }
  }
}

TEST_F(Elements, Float8RoundsAtEveryCodeAndEveryTie) {
  for (FloatType type : getFloat8Types()) {
    float previous = 0, gap = 0;
    for (unsigned code : llvm::seq(1u, 129u)) {
      float value =
          APFloat(type.getFloatSemantics(), APInt(8, code)).convertToFloat();
      // Beyond the largest number, go on as if there were more.
      if (!std::isfinite(value) || value <= 0)
        value = previous + gap;
      gap = value - previous;
      float tie = std::exchange(previous, value) + gap / 2;
      for (float x : {value, tie, std::nextafter(tie, 0.0f),
                      std::nextafter(tie, infinity)}) {
        expectNarrowsAsAPFloat(x, type);
        expectNarrowsAsAPFloat(-x, type);
      }
    }
  }
}

TEST_F(Elements, Float8TakesTheExtremes) {
  for (FloatType type : getFloat8Types()) {
    for (float x : {0.0f, 1e-45f, 1e-30f, 3.4e38f, infinity, std::nanf(""),
                    std::bit_cast<float>(INT32_MAX)}) {
      expectNarrowsAsAPFloat(x, type);
      expectNarrowsAsAPFloat(-x, type);
    }
  }
}

TEST_F(Elements, IntegersWidenAndSaturate) {
  Type i8 = b.getI8Type(), ui8 = b.getIntegerType(8, false);
  for (int code : llvm::seq(256)) {
    EXPECT_EQ(widen(code, i8), b.getI32IntegerAttr(int8_t(code)));
    EXPECT_EQ(widen(code, ui8), b.getI32IntegerAttr(code));
  }
  for (int value : llvm::seq(-300, 300)) {
    IntegerAttr wide = b.getI32IntegerAttr(value);
    EXPECT_EQ(narrow(wide, i8).getSExtValue(), std::clamp(value, -128, 127));
    EXPECT_EQ(narrow(wide, ui8).getLimitedValue(),
              uint64_t(std::clamp(value, 0, 255)));
  }
}

TEST_F(Elements, FloatsRoundToEvenIntegers) {
  const std::pair<float, int64_t> cases[] = {{0.5f, 0},
                                             {1.5f, 2},
                                             {2.5f, 2},
                                             {-2.5f, -2},
                                             {-2.51f, -3},
                                             {std::nanf(""), 0},
                                             {0x1p31f, 2147483520},
                                             {infinity, 2147483520},
                                             {-infinity, INT32_MIN}};
  for (auto [value, expected] : cases)
    EXPECT_EQ(narrow(value, b.getI32Type()).getSExtValue(), expected) << value;
  EXPECT_EQ(narrow(127.5f, b.getI8Type()).getSExtValue(), 127);
}
