//===- HostTensorTest.cpp - Conversions and .npy files --------------------===//

#include "ingot/Harness/Npy.h"
#include "ingot/Harness/SeededData.h"
#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

using namespace ingot::harness;
using llvm::APFloat;

TEST(HostTensor, RoundsAndEncodesAsAPFloatDoes) {
  const std::pair<ElementType, const llvm::fltSemantics &> formats[] = {
      {ElementType::F16, APFloat::IEEEhalf()},
      {ElementType::BF16, APFloat::BFloat()},
      {ElementType::F8E4M3FN, APFloat::Float8E4M3FN()},
      {ElementType::F8E5M2, APFloat::Float8E5M2()},
      {ElementType::F8E4M3FNUZ, APFloat::Float8E4M3FNUZ()},
      {ElementType::F8E5M2FNUZ, APFloat::Float8E5M2FNUZ()}};
  for (const auto &[type, semantics] : formats) {
    auto decode = [&](unsigned bits) {
      return APFloat(semantics, llvm::APInt(8 * getByteWidth(type), bits))
          .convertToDouble();
    };
    HostTensor tensor({type, {}});
    // Each finite value, and the tie above it with its neighbours.
    for (unsigned bits = 0; std::isfinite(decode(bits)); ++bits) {
      double value = decode(bits), step = decode(bits + 1) - value;
      double tie =
          value + (std::isfinite(step) ? step : value - decode(bits - 1)) / 2;
      for (double x : {value, -value, tie, -tie, std::nextafter(tie, 0.0),
                       std::nextafter(tie, INFINITY), -HUGE_VAL, double(NAN)}) {
        APFloat expected(x);
        bool losesInfo;
        expected.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
        tensor.set(0, x);
        ASSERT_EQ(std::isnan(tensor.get(0)), expected.isNaN()) << x;
        if (expected.isNaN())
          continue;
        ASSERT_EQ(tensor.getBits(0), expected.bitcastToAPInt().getZExtValue())
            << x;
        ASSERT_EQ(tensor.get(0), expected.convertToDouble()) << x;
      }
    }
  }
}

TEST(HostTensor, IntegersRoundToEvenAndSaturate) {
  const double values[] = {2.5, -3.5, 1e10, -1e10, NAN};
  const std::pair<ElementType, std::array<double, 5>> rows[] = {
      {ElementType::I8, {2, -4, 127, -128, 0}},
      {ElementType::U8, {2, 0, 255, 0, 0}},
      {ElementType::I32, {2, -4, INT32_MAX, INT32_MIN, 0}}};
  for (const auto &[type, expected] : rows) {
    HostTensor tensor({type, {5}}, [&](int64_t i) { return values[i]; });
    for (auto [index, value] : llvm::enumerate(expected))
      EXPECT_EQ(tensor.get(index), value);
  }
}

static std::string makeNpy(const std::string &header, StringRef data) {
  return std::string("\x93NUMPY\1") + '\0' + char(header.size()) + '\0' +
         header + data.str();
}

TEST(Npy, ReadsBigEndianIntegersInColumnMajorOrder) {
  const char data[] = {0, 1, 0, 4, 0, 2, 0, 5, -1, -3, 1, 0};
  HostTensor tensor = llvm::cantFail(parseNpy(
      makeNpy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
              {data, sizeof(data)}),
      ElementType::F16));
  EXPECT_EQ(tensor.getSpec().str(), "2x3xf16");
  const float expected[] = {1, 2, -3, 4, 5, 256};
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(tensor.get(i), expected[i]);
}

TEST(Npy, RoundTripsAndRefusesEveryTruncation) {
  for (ElementType type :
       {ElementType::F32, ElementType::F16, ElementType::BF16, ElementType::F64,
        ElementType::I8, ElementType::U8, ElementType::I32,
        ElementType::F8E4M3FNUZ}) {
    HostTensor tensor = makeRandomTensor({type, {3, 2, 5}}, RandomBits(1));
    std::string bytes = encodeNpy(tensor);
    HostTensor copy = llvm::cantFail(parseNpy(bytes, type));
    EXPECT_EQ(copy.getSpec(), tensor.getSpec());
    EXPECT_EQ(copy.getBytes(), tensor.getBytes());
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_TRUE(
          llvm::errorToBool(parseNpy(bytes.substr(0, size), type).takeError()));
  }
}

TEST(Npy, NamesWhatIsWrong) {
  auto getError = [](const std::string &type, const std::string &shape) {
    std::string header = "{'descr': " + type +
                         ", 'fortran_order': False, 'shape': " + shape + "}";
    return llvm::toString(
        parseNpy(makeNpy(header, "1234"), ElementType::F32).takeError());
  };
  EXPECT_EQ(getError("'<f4'", "()"), "");
  EXPECT_EQ(getError("'<f4'", "(2,)"),
            "its shape needs 8 bytes of data, but it has 4");
  EXPECT_EQ(getError("'<f4'", "(4294967296, 4294967296)"),
            "it has the shape [4294967296, 4294967296], which exceeds the "
            "limit of 2^48 elements");
  EXPECT_TRUE(StringRef(getError("'<f4'", "(0, 4294967296, 4294967296)"))
                  .ends_with("2^48 elements"));
  EXPECT_EQ(getError("'<f4'", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
            "it has rank 17, but the limit is 16");
  EXPECT_EQ(getError("'<f4'", "(-1,)"),
            "its shape (-1,) is not a list of sizes");
  EXPECT_TRUE(
      getError("'<c8'", "()").starts_with("its elements have type '<c8'"));
  EXPECT_EQ(getError("[('a', '<f4')]", "()"),
            "its header does not describe an array of plain numbers");
}
