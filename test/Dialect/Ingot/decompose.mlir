// RUN: ingot-opt %s --ingot-decompose --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @conv_nhwc
// CHECK-NEXT: %[[SUMS:.*]] = ingot.contraction %arg0, %arg1
// CHECK-SAME: extents affine_map<({{[d0-9, ]+}}) -> (2, 5, 8, 16, 3, 2, 4)>
// CHECK-SAME: lhs affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4 - 1, d2 + d5 * 3, d6)>
// CHECK-SAME: rhs affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d3, d4, d5, d6)>
// CHECK-SAME: result affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
// CHECK-SAME: schedule <tile_m = 64> {{.*}} -> tensor<2x5x8x16xf32>
// CHECK-NEXT: ingot.pointwise (%[[A:.*]] = %[[SUMS]]) {{.*}} -> tensor<2x5x8x16xf16>
// CHECK-NEXT: ingot.yield %[[A]]
func.func @conv_nhwc(%x: tensor<2x9x9x4xf16>, %w: tensor<16x3x2x4xf16>) -> tensor<2x5x8x16xf16> {
  %0 = ingot.conv %x, %w layout NHWC strides [2, 1] dilations [1, 3] padding [1, 0, 2, 2] schedule <tile_m = 64>
      : (tensor<2x9x9x4xf16>, tensor<16x3x2x4xf16>) -> tensor<2x5x8x16xf16>
  return %0 : tensor<2x5x8x16xf16>
}

// The result's loops follow the result's layout, the reduction the input's.
// CHECK-LABEL: @conv_grouped
// CHECK-NEXT: %[[SUMS:.*]] = ingot.contraction %arg0, %arg1
// CHECK-SAME: extents affine_map<({{[d0-9, ]+}}) -> (5, 7, 2, 6, 4, 3)>
// CHECK-SAME: lhs affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d2 * 4 + d4, d1 + d5)>
// CHECK-SAME: rhs affine_map<(d0, d1, d2, d3, d4, d5) -> (d5, d4, d2 * 6 + d3)>
// CHECK-SAME: result affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 6 + d3)>
// CHECK-NEXT: return %[[SUMS]]
func.func @conv_grouped(%x: tensor<5x8x9xf32>, %w: tensor<3x4x12xf32>) -> tensor<5x7x12xf32> {
  %0 = ingot.conv %x, %w layout NCW filter_layout WCN output_layout NWC groups 2
      : (tensor<5x8x9xf32>, tensor<3x4x12xf32>) -> tensor<5x7x12xf32>
  return %0 : tensor<5x7x12xf32>
}

// CHECK-LABEL: @bias
// CHECK-NEXT: maps [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1)>]
// CHECK-NEXT: arith.addf
func.func @bias(%x: tensor<2x4x4xf16>, %b: tensor<4xf32>) -> tensor<2x4x4xf16> {
  %0 = ingot.bias %x, %b layout NCW : tensor<2x4x4xf16>, tensor<4xf32>
  return %0 : tensor<2x4x4xf16>
}

// CHECK-LABEL: @batchnorm_spatial
// CHECK-NEXT: %[[FACTOR:.*]] = ingot.pointwise (%[[SCALE:.*]] = %arg1, %[[VARIANCE:.*]] = %arg4)
// CHECK-SAME: -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1)>] {{.*}} -> tensor<1x4x1xf32>
// CHECK-NEXT: %[[EPSILON:.*]] = arith.constant 1.250000e-01
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[VARIANCE]], %[[EPSILON]]
// CHECK-NEXT: %[[ROOT:.*]] = math.rsqrt %[[SUM]]
// CHECK-NEXT: arith.mulf %[[SCALE]], %[[ROOT]]
// CHECK: ingot.pointwise (%[[X:.*]] = %arg0, %[[MEAN:.*]] = %arg3, %[[F:.*]] = %[[FACTOR]], %[[BIAS:.*]] = %arg2)
// CHECK-SAME: -> (d0, d1, d2)>, {{.*}} -> (d1)>, {{.*}} -> (0, d1, 0)>, {{.*}} -> (0, d1, 0)>]
// CHECK-NEXT: %[[CENTERED:.*]] = arith.subf %[[X]], %[[MEAN]]
// CHECK-NEXT: %[[SCALED:.*]] = arith.mulf %[[CENTERED]], %[[F]]
// CHECK-NEXT: arith.addf %[[SCALED]], %[[BIAS]]
func.func @batchnorm_spatial(%x: tensor<2x4x5xf16>, %scale: tensor<1x4x1xf16>, %bias: tensor<1x4x1xf16>,
                             %mean: tensor<4xf32>, %variance: tensor<4xf32>) -> tensor<2x4x5xf16> {
  %0 = ingot.batchnorm spatial %x, %scale, %bias, %mean, %variance layout NCW epsilon 0.125
      : tensor<2x4x5xf16>, tensor<1x4x1xf16>, tensor<1x4x1xf16>, tensor<4xf32>, tensor<4xf32>
  return %0 : tensor<2x4x5xf16>
}

// CHECK-LABEL: @batchnorm_per_activation
// CHECK-NEXT: ingot.pointwise {{.*}} -> tensor<1x4x5xf32>
// CHECK-NEXT: math.rsqrt
// CHECK: ingot.pointwise {{.*}}) : (tensor<2x4x5xf16>, tensor<1x4x5xf16>, tensor<1x4x5xf32>, tensor<1x4x5xf16>)
func.func @batchnorm_per_activation(%x: tensor<2x4x5xf16>, %p: tensor<1x4x5xf16>) -> tensor<2x4x5xf16> {
  %0 = ingot.batchnorm per_activation %x, %p, %p, %p, %p layout NCW epsilon 0.0
      : tensor<2x4x5xf16>, tensor<1x4x5xf16>
  return %0 : tensor<2x4x5xf16>
}

// CHECK-LABEL: @no_needless_maths
// CHECK-NEXT: ingot.pointwise (%[[A:.*]] = %arg0)
// CHECK-NEXT: %[[T:.*]] = math.tanh %[[A]]
// CHECK-NEXT: ingot.yield %[[T]]
// CHECK: ingot.pointwise
// CHECK-NEXT: arith.constant 0.0
// CHECK-NEXT: %[[V:.*]] = arith.maximumf
// CHECK-NEXT: ingot.yield %[[V]]
func.func @no_needless_maths(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = ingot.activation identity %x : tensor<4xf32>
  %1 = ingot.activation tanh %0 alpha 1.0 : tensor<4xf32>
  %2 = ingot.activation power %1 alpha 0.0 beta 1.0 gamma 1.0 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// An unnamed size takes the value that the ops require. The lower bound of
// "width" rises to the least that the filter fits.
// CHECK-LABEL: @run_time_sizes
// CHECK-SAME: %arg0: tensor<?x?x4xf32, affine_map<()[s0, s1] -> (s0, s1, 4)>>,
// CHECK-SAME: %arg2: tensor<?x?x8xf32, affine_map<()[s0, s1] -> (s0, (s1 - 1) floordiv 2, 8)>>)
// CHECK-SAME: -> tensor<?x?x8xf32, affine_map<()[s0, s1] -> (s0, (s1 - 1) floordiv 2, 8)>>
// CHECK-SAME: ingot.sizes = [#ingot.size<"batch", 2, 64>, #ingot.size<"width", 3, 4096>]
// CHECK-NEXT: extents affine_map<({{[d0-9, ]+}})[s0, s1] -> (s0, (s1 - 1) floordiv 2, 8, 3, 4)>
func.func @run_time_sizes(%x: tensor<?x?x4xf32> {ingot.dims = ["batch", "width"]},
                          %w: tensor<8x3x4xf32>, %residual: tensor<?x?x8xf32>) -> tensor<?x?x8xf32>
    attributes {ingot.sizes = [#ingot.size<"batch", 2, 64>]} {
  %0 = ingot.conv %x, %w layout NWC strides [2] : (tensor<?x?x4xf32>, tensor<8x3x4xf32>) -> tensor<?x?x8xf32>
  %1 = ingot.add %residual, %0 : (tensor<?x?x8xf32>, tensor<?x?x8xf32>) -> tensor<?x?x8xf32>
  return %1 : tensor<?x?x8xf32>
}

// CHECK-LABEL: @unnamed_sizes
// CHECK-SAME: %arg0: tensor<?xf32, affine_map<()[s0, s1] -> (s0)>>,
// CHECK-SAME: %arg1: tensor<?xf32, affine_map<()[s0, s1] -> (s0)>>,
// CHECK-SAME: %arg2: tensor<?xf32, affine_map<()[s0, s1] -> (s1)>>)
// CHECK-SAME: [#ingot.size<"arg0_dim0", 1, 4096>, #ingot.size<"arg2_dim0", 1, 4096>]
func.func @unnamed_sizes(%x: tensor<?xf32>, %y: tensor<?xf32>, %z: tensor<?xf32>) -> tensor<?xf32> {
  %0 = ingot.multiply %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
