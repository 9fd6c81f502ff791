//===- GraphCases.cpp - Cases of the ops between a model's layers ---------===//

#include "Cases.h"

#include "llvm/ADT/StringExtras.h"

namespace ingot::harness {

namespace {
/// A function without its `func.func @name`, in which `$T` is an element type.
struct Template {
  StringRef name;
  SmallVector<StringRef, 2> types;
  StringRef text;
  llvm::StringMap<int64_t> sizes = {};
};
} // namespace

static std::vector<Template> getMovementTemplates() {
  return {{"rearrange", {"f16", "i64"}, R"(
(%x: tensor<2x12x10x$T>) -> (tensor<3x2x5x4x$T>, tensor<2x6x12x$T>) {
  %0 = ingot.reshape %x : (tensor<2x12x10x$T>) -> tensor<4x3x2x10x$T>
  %1 = ingot.transpose %0 order [1, 2, 3, 0] : (tensor<4x3x2x10x$T>) -> tensor<3x2x10x4x$T>
  %2 = ingot.slice %1 dim 2 from -2 step -2 : (tensor<3x2x10x4x$T>) -> tensor<3x2x5x4x$T>
  %3 = ingot.slice %x dim 2 from 7 to 8 : (tensor<2x12x10x$T>) -> tensor<2x12x1x$T>
  %4 = ingot.reshape %3 : (tensor<2x12x1x$T>) -> tensor<2x1x12x$T>
  %5 = ingot.broadcast %4 : (tensor<2x1x12x$T>) -> tensor<2x6x12x$T>
  return %2, %5 : tensor<3x2x5x4x$T>, tensor<2x6x12x$T>
})"},
          {"rearrange-sizes",
           {"f32"},
           R"(
(%x: tensor<?x?x8x$T> {ingot.dims = ["n", "t"]}) -> (tensor<?x8x$T>, tensor<?x8x$T>, tensor<?x?x8x$T>) {
  %0 = ingot.slice %x dim 1 step -2 : (tensor<?x?x8x$T>) -> tensor<?x?x8x$T>
  %1 = ingot.transpose %0 order [1, 0, 2] : (tensor<?x?x8x$T>) -> tensor<?x?x8x$T>
  %2 = ingot.reshape %1 : (tensor<?x?x8x$T>) -> tensor<?x8x$T>
  %3 = ingot.slice %x dim 1 from -1 : (tensor<?x?x8x$T>) -> tensor<?x1x8x$T>
  %4 = ingot.reshape %3 : (tensor<?x1x8x$T>) -> tensor<?x8x$T>
  %5 = ingot.slice %x dim 1 to -2 : (tensor<?x?x8x$T>) -> tensor<?x?x8x$T>
  %6 = ingot.concat %5, %3, %0 dim 1
      : (tensor<?x?x8x$T>, tensor<?x1x8x$T>, tensor<?x?x8x$T>) -> tensor<?x?x8x$T>
  return %2, %4, %6 : tensor<?x8x$T>, tensor<?x8x$T>, tensor<?x?x8x$T>
})",
           {{"n", 3}, {"t", 7}}},
          {"pad",
           {"bf16", "ui8"},
           R"(
(%x: tensor<?x3x8x$T> {ingot.dims = ["n"]})
    -> (tensor<?x12x8x$T>, tensor<?x3x9x$T>, tensor<?x12x8x$T>, tensor<?x3x9x$T>) {
  %0 = ingot.pad reflect %x before [1, 5, 0] after [2, 4, 0] : (tensor<?x3x8x$T>) -> tensor<?x12x8x$T>
  %1 = ingot.pad edge %x before [2, 0, -2] after [0, 0, 3] : (tensor<?x3x8x$T>) -> tensor<?x3x9x$T>
  %2 = ingot.pad wrap %x before [1, 5, 0] after [2, 4, 0] : (tensor<?x3x8x$T>) -> tensor<?x12x8x$T>
  %3 = ingot.pad constant %x before [0, 0, 2] after [1, 0, -1] value 3.0
      : (tensor<?x3x8x$T>) -> tensor<?x3x9x$T>
  return %0, %1, %2, %3 : tensor<?x12x8x$T>, tensor<?x3x9x$T>, tensor<?x12x8x$T>, tensor<?x3x9x$T>
})",
           {{"n", 4}}},
          {"gather",
           {"f16"},
           R"(
(%table: tensor<900x24x$T>, %other: tensor<3x?x$T> {ingot.dims = ["size"]},
 %indices: tensor<?x5xi64> {ingot.dims = ["n"]}) -> (tensor<?x5x24x$T>, tensor<3x?x5x$T>) {
  %0 = ingot.gather %table, %indices dim 0 : (tensor<900x24x$T>, tensor<?x5xi64>) -> tensor<?x5x24x$T>
  %1 = ingot.activation abs %other : tensor<3x?x$T>
  %2 = ingot.gather %1, %indices dim 1 : (tensor<3x?x$T>, tensor<?x5xi64>) -> tensor<3x?x5x$T>
  return %0, %2 : tensor<?x5x24x$T>, tensor<3x?x5x$T>
})",
           {{"n", 13}, {"size", 777}}},
          {"resize",
           {"f32"},
           R"(
(%x: tensor<5x?x8x$T> {ingot.dims = ["w"]})
    -> (tensor<10x?x8x$T>, tensor<7x9x8x$T>, tensor<3x?x8x$T>, tensor<12x?x8x$T>, tensor<15x?x8x$T>) {
  %0 = ingot.resize linear %x grid half_pixel scales [2.0, 1.5, 1.0] : (tensor<5x?x8x$T>) -> tensor<10x?x8x$T>
  %1 = ingot.resize cubic %x grid align_corners : (tensor<5x?x8x$T>) -> tensor<7x9x8x$T>
  %2 = ingot.resize nearest_down %x grid half_pixel scales [0.6, 0.5, 1.0] : (tensor<5x?x8x$T>) -> tensor<3x?x8x$T>
  %3 = ingot.resize ceil %x grid asymmetric : (tensor<5x?x8x$T>) -> tensor<12x?x8x$T>
  %4 = ingot.resize floor %x grid asymmetric scales [3.0, 2.0, 1.0] : (tensor<5x?x8x$T>) -> tensor<15x?x8x$T>
  return %0, %1, %2, %3, %4
      : tensor<10x?x8x$T>, tensor<7x9x8x$T>, tensor<3x?x8x$T>, tensor<12x?x8x$T>, tensor<15x?x8x$T>
})",
           {{"w", 6}}}};
}

static std::vector<Template> getMathsTemplates() {
  return {{"reduce",
           {"f16", "i8"},
           R"(
(%x: tensor<6x?x40x$T> {ingot.dims = ["n"]})
    -> (tensor<?xi32>, tensor<6x1x1xf32>, tensor<?x40x$T>, tensor<6x40xi64>, tensor<6x?x1xi32>) {
  %0 = ingot.reduce sum %x dims [0, 2] : (tensor<6x?x40x$T>) -> tensor<?xi32>
  %1 = ingot.reduce mean %x dims [1, 2] : (tensor<6x?x40x$T>) -> tensor<6x1x1xf32>
  %2 = ingot.reduce min %x dims [0] : (tensor<6x?x40x$T>) -> tensor<?x40x$T>
  %3 = ingot.reduce argmax %x dims [1] : (tensor<6x?x40x$T>) -> tensor<6x40xi64>
  %4 = ingot.reduce argmin %x dims [2] : (tensor<6x?x40x$T>) -> tensor<6x?x1xi32>
  return %0, %1, %2, %3, %4
      : tensor<?xi32>, tensor<6x1x1xf32>, tensor<?x40x$T>, tensor<6x40xi64>, tensor<6x?x1xi32>
})",
           {{"n", 11}}},
          {"softmax",
           {"f32"},
           R"(
(%x: tensor<?x9x100x$T> {ingot.dims = ["n"]}) -> (tensor<?x9x100x$T>, tensor<?x9x100x$T>) {
  %0 = ingot.softmax %x dim 2 : tensor<?x9x100x$T>
  %1 = ingot.softmax log %x dim 1 : tensor<?x9x100x$T>
  return %0, %1 : tensor<?x9x100x$T>, tensor<?x9x100x$T>
})",
           {{"n", 3}}},
          {"pool-argmax", {"f16"}, R"(
(%x: tensor<2x7x6x3x$T>) -> tensor<2x5x3x3xi64> {
  %0 = ingot.pool_argmax %x layout NHWC window [2, 3] strides [2, 2] padding [2, 1, 1, 0]
      : (tensor<2x7x6x3x$T>) -> tensor<2x5x3x3xi64>
  return %0 : tensor<2x5x3x3xi64>
})"},
          {"quantize", {"ui8", "f8E4M3FN"}, R"(
(%x: tensor<4x64xf32>) -> (tensor<4x64x$T>, tensor<4x64xf16>) {
  %scale = ingot.constant dense<[[0.5], [0.001], [0.03], [0.125]]> : tensor<4x1xf32>
  %zero = ingot.constant dense<3> : tensor<i32>
  %0 = ingot.quantize %x, %scale zero_point %zero
      : (tensor<4x64xf32>, tensor<4x1xf32>, tensor<i32>) -> tensor<4x64x$T>
  %1 = ingot.dequantize %0, %scale zero_point %zero
      : (tensor<4x64x$T>, tensor<4x1xf32>, tensor<i32>) -> tensor<4x64xf16>
  return %0, %1 : tensor<4x64x$T>, tensor<4x64xf16>
})"},
          {"divide", {"i32"}, R"(
(%x: tensor<300x$T>, %y: tensor<300x$T>) -> tensor<300x$T> {
  %positions = ingot.iota : tensor<300xi32>
  %0 = ingot.pointwise (%a = %x, %b = %y, %i = %positions)
      : (tensor<300x$T>, tensor<300x$T>, tensor<300xi32>) -> tensor<300x$T> {
    %one = arith.constant 1 : i32
    %mask = arith.constant 15 : i32
    %odd = arith.ori %b, %one : i32
    %places = arith.andi %i, %mask : i32
    %large = arith.shli %a, %places : i32
    %quotient = arith.divsi %large, %odd : i32
    %rest = arith.remsi %large, %odd : i32
    %signed = arith.shrsi %quotient, %one : i32
    %unsigned = arith.shrui %rest, %places : i32
    %r = arith.xori %signed, %unsigned : i32
    ingot.yield %r : i32
  }
  return %0 : tensor<300x$T>
})"}};
}

/// Blocks of NCHW networks, whose inner tensors take other layouts.
static std::vector<Template> getBlockTemplates() {
  return {{"dense-block",
           {"f16"},
           R"(
(%x: tensor<?x3x6x5x$T> {ingot.dims = ["n"]}, %u: tensor<16x3x3x3x$T> {ingot.immutable},
 %v: tensor<8x16x3x3x$T> {ingot.immutable}, %w: tensor<8x24x1x1x$T> {ingot.immutable})
    -> tensor<?x32x6x5x$T> {
  %0 = ingot.conv %x, %u layout NCHW padding [1, 1]
      : (tensor<?x3x6x5x$T>, tensor<16x3x3x3x$T>) -> tensor<?x16x6x5x$T>
  %1 = ingot.conv %0, %v layout NCHW padding [1, 1]
      : (tensor<?x16x6x5x$T>, tensor<8x16x3x3x$T>) -> tensor<?x8x6x5x$T>
  %2 = ingot.concat %1, %0 dim 1 : (tensor<?x8x6x5x$T>, tensor<?x16x6x5x$T>) -> tensor<?x24x6x5x$T>
  %3 = ingot.activation relu %2 : tensor<?x24x6x5x$T>
  %4 = ingot.conv %3, %w layout NCHW : (tensor<?x24x6x5x$T>, tensor<8x24x1x1x$T>) -> tensor<?x8x6x5x$T>
  %5 = ingot.concat %2, %4 dim 1 : (tensor<?x24x6x5x$T>, tensor<?x8x6x5x$T>) -> tensor<?x32x6x5x$T>
  return %5 : tensor<?x32x6x5x$T>
})",
           {{"n", 2}}},
          {"skip-connection", {"f32"}, R"(
(%x: tensor<2x3x8x6x$T>, %u: tensor<8x3x3x3x$T> {ingot.immutable},
 %v: tensor<8x4x2x2x$T> {ingot.immutable}, %w: tensor<5x20x3x3x$T> {ingot.immutable})
    -> tensor<2x5x8x6x$T> {
  %0 = ingot.conv %x, %u layout NCHW padding [1, 1]
      : (tensor<2x3x8x6x$T>, tensor<8x3x3x3x$T>) -> tensor<2x8x8x6x$T>
  %1 = ingot.pool max %0 layout NCHW window [3, 3] strides [2, 2] padding [1, 1]
      : (tensor<2x8x8x6x$T>) -> tensor<2x8x4x3x$T>
  %2 = ingot.conv_transpose %1, %v layout NCHW strides [2, 2]
      : (tensor<2x8x4x3x$T>, tensor<8x4x2x2x$T>) -> tensor<2x4x8x6x$T>
  %3 = ingot.resize linear %1 grid align_corners : (tensor<2x8x4x3x$T>) -> tensor<2x8x8x6x$T>
  %4 = ingot.concat %2, %0, %3 dim 1
      : (tensor<2x4x8x6x$T>, tensor<2x8x8x6x$T>, tensor<2x8x8x6x$T>) -> tensor<2x20x8x6x$T>
  %5 = ingot.conv %4, %w layout NCHW padding [1, 1]
      : (tensor<2x20x8x6x$T>, tensor<5x20x3x3x$T>) -> tensor<2x5x8x6x$T>
  return %5 : tensor<2x5x8x6x$T>
})"},
          {"excitation",
           {"f16"},
           R"(
(%x: tensor<2x4x?x7x$T> {ingot.dims = ["h"]}, %u: tensor<16x4x1x1x$T> {ingot.immutable},
 %d: tensor<16x1x3x3x$T> {ingot.immutable}, %v: tensor<16x16x1x1x$T> {ingot.immutable},
 %w: tensor<8x16x1x1x$T> {ingot.immutable}) -> (tensor<2x8x?x4x$T>, tensor<2x16x?x7x$T>) {
  %0 = ingot.conv %x, %u layout NCHW : (tensor<2x4x?x7x$T>, tensor<16x4x1x1x$T>) -> tensor<2x16x?x7x$T>
  %1 = ingot.pad constant %0 before [0, 0, 0, 1] after [0, 0, 1, 1]
      : (tensor<2x16x?x7x$T>) -> tensor<2x16x?x9x$T>
  %2 = ingot.conv %1, %d layout NCHW strides [2, 2] groups 16
      : (tensor<2x16x?x9x$T>, tensor<16x1x3x3x$T>) -> tensor<2x16x?x4x$T>
  %3 = ingot.reduce mean %2 dims [2, 3] : (tensor<2x16x?x4x$T>) -> tensor<2x16x1x1x$T>
  %4 = ingot.conv %3, %v layout NCHW : (tensor<2x16x1x1x$T>, tensor<16x16x1x1x$T>) -> tensor<2x16x1x1x$T>
  %5 = ingot.multiply %2, %4 : (tensor<2x16x?x4x$T>, tensor<2x16x1x1x$T>) -> tensor<2x16x?x4x$T>
  %6 = ingot.conv %5, %w layout NCHW : (tensor<2x16x?x4x$T>, tensor<8x16x1x1x$T>) -> tensor<2x8x?x4x$T>
  return %6, %0 : tensor<2x8x?x4x$T>, tensor<2x16x?x7x$T>
})",
           {{"h", 6}}},
          // A kernel reads one part, with padding, while it writes the next.
          {"neighbouring-part", {"f32"}, R"(
(%x: tensor<4x4x9x15x$T>, %u: tensor<4x4x1x1x$T>, %d: tensor<4x1x3x3x$T>) -> tensor<4x4x18x15x$T> {
  %0 = ingot.conv %x, %u layout NCHW : (tensor<4x4x9x15x$T>, tensor<4x4x1x1x$T>) -> tensor<4x4x9x15x$T>
  %1 = ingot.conv %0, %d layout NCHW padding [1, 1] groups 4
      : (tensor<4x4x9x15x$T>, tensor<4x1x3x3x$T>) -> tensor<4x4x9x15x$T>
  %2 = ingot.concat %1, %0 dim 2 : (tensor<4x4x9x15x$T>, tensor<4x4x9x15x$T>) -> tensor<4x4x18x15x$T>
  return %2 : tensor<4x4x18x15x$T>
})"},
          // A crop must not show in a convolution's padding, nor zeros be
          // skipped as a pool's.
          {"views",
           {"f16"},
           R"(
(%x: tensor<2x8x7x?x$T> {ingot.dims = ["t"]}, %u: tensor<8x8x3x3x$T> {ingot.immutable},
 %w: tensor<40x9x$T> {ingot.immutable}) -> (tensor<?x9x$T>, tensor<2x8x9x?x$T>) {
  %0 = ingot.slice %x dim 2 from 1 to -1 : (tensor<2x8x7x?x$T>) -> tensor<2x8x5x?x$T>
  %1 = ingot.resize floor %0 grid asymmetric scales [1.0, 1.0, 1.0, 2.0]
      : (tensor<2x8x5x?x$T>) -> tensor<2x8x5x?x$T>
  %2 = ingot.conv %1, %u layout NCHW padding [1, 1]
      : (tensor<2x8x5x?x$T>, tensor<8x8x3x3x$T>) -> tensor<2x8x5x?x$T>
  %3 = ingot.transpose %2 order [3, 0, 1, 2] : (tensor<2x8x5x?x$T>) -> tensor<?x2x8x5x$T>
  %4 = ingot.reshape %3 : (tensor<?x2x8x5x$T>) -> tensor<?x40x$T>
  %5 = ingot.matmul %4, %w : (tensor<?x40x$T>, tensor<40x9x$T>) -> tensor<?x9x$T>
  %6 = ingot.pad constant %x before [0, 0, 1, 0] after [0, 0, 1, 0]
      : (tensor<2x8x7x?x$T>) -> tensor<2x8x9x?x$T>
  %7 = ingot.pool average %6 layout NCHW window [3, 1] padding [1, 0]
      : (tensor<2x8x9x?x$T>) -> tensor<2x8x9x?x$T>
  return %5, %7 : tensor<?x9x$T>, tensor<2x8x9x?x$T>
})",
           {{"t", 5}}},
          {"dequantized",
           {"i8", "ui8"},
           R"(
(%x: tensor<?x16x5x6x$T> {ingot.dims = ["n"]}, %zero: tensor<$T> {ingot.immutable},
 %u: tensor<8x16x3x1xi8> {ingot.immutable}, %scales: tensor<8x1x1x1xf32> {ingot.immutable},
 %v: tensor<6x10xi8> {ingot.immutable}) -> (tensor<?x8x5x3xf32>, tensor<?x16x5x10xf32>) {
  %scale = ingot.constant dense<0.03125> : tensor<f32>
  %0 = ingot.dequantize %x, %scale zero_point %zero
      : (tensor<?x16x5x6x$T>, tensor<f32>, tensor<$T>) -> tensor<?x16x5x6xf32>
  %1 = ingot.dequantize %u, %scales : (tensor<8x16x3x1xi8>, tensor<8x1x1x1xf32>) -> tensor<8x16x3x1xf32>
  %2 = ingot.conv %0, %1 layout NCHW strides [1, 2] padding [1, 0]
      : (tensor<?x16x5x6xf32>, tensor<8x16x3x1xf32>) -> tensor<?x8x5x3xf32>
  %3 = ingot.dequantize %v, %scale : (tensor<6x10xi8>, tensor<f32>) -> tensor<6x10xf32>
  %4 = ingot.matmul %0, %3 : (tensor<?x16x5x6xf32>, tensor<6x10xf32>) -> tensor<?x16x5x10xf32>
  return %2, %4 : tensor<?x8x5x3xf32>, tensor<?x16x5x10xf32>
})",
           {{"n", 3}}}};
}

std::vector<Job> getGraphCases() {
  std::vector<Job> cases;
  for (const Template &entry : llvm::concat<const Template>(
           getMovementTemplates(), getMathsTemplates(), getBlockTemplates()))
    for (StringRef type : entry.types)
      cases.push_back(
          {("graph-" + entry.name + "-" + type).str(),
           "func.func @graph" +
               llvm::join(llvm::split(entry.text.ltrim(), "$T"), type) + "\n",
           entry.sizes,
           {DataKind::Random, DataKind::Integer, DataKind::NonFinite}});
  return cases;
}

} // namespace ingot::harness
