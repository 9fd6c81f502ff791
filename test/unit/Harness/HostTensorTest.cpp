//===- HostTensorTest.cpp - Conversions and .npy files --------------------===//

#include "ingot/Harness/Npy.h"
#include "ingot/Harness/SeededData.h"
#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

using namespace ingot::harness;
using llvm::APFloat;

TEST(HostTensor, RoundsAndEncodesAsAPFloatDoes) {
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    const llvm::fltSemantics &semantics =
        type == ElementType::F16 ? APFloat::IEEEhalf() : APFloat::BFloat();
    auto decode = [&](unsigned bits) {
      return APFloat(semantics, llvm::APInt(16, bits)).convertToDouble();
    };
    HostTensor tensor({type, {}});
    // Each finite value, and the tie above it with its neighbours.
    for (unsigned bits = 0; std::isfinite(decode(bits)); ++bits) {
      double value = decode(bits), step = decode(bits + 1) - value;
      double tie =
          value + (std::isinf(step) ? value - decode(bits - 1) : step) / 2;
      for (double x : {value, -value, tie, -tie, std::nextafter(tie, 0.0),
                       std::nextafter(tie, INFINITY)}) {
        APFloat expected(x);
        bool losesInfo;
        expected.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
        tensor.set(0, x);
        uint16_t stored;
        std::memcpy(&stored, tensor.getBytes().data(), sizeof(stored));
        ASSERT_EQ(stored, expected.bitcastToAPInt().getZExtValue()) << x;
        ASSERT_EQ(tensor.get(0), expected.convertToFloat()) << x;
      }
    }
    tensor.set(0, NAN);
    EXPECT_TRUE(std::isnan(tensor.get(0)));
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
       {ElementType::F32, ElementType::F16, ElementType::BF16}) {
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
            "its shape is too large");
  EXPECT_EQ(getError("'<f4'", "(-1,)"),
            "its shape (-1,) is not a list of sizes");
  EXPECT_TRUE(
      getError("'<c8'", "()").starts_with("its elements have type '<c8'"));
  EXPECT_EQ(getError("[('a', '<f4')]", "()"),
            "its header does not describe an array of plain numbers");
}
