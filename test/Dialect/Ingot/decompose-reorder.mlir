// RUN: ingot-opt %s --ingot-decompose --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @between_blocks
// CHECK: ingot.pointwise (%[[X:.*]] = %arg0)
// CHECK-SAME: -> (d0, (d1 * 4 + d2) floordiv 8, (d1 * 4 + d2) mod 8)>]
// CHECK-NEXT: ingot.yield %[[X]] : i32
func.func @between_blocks(%x: tensor<2x2x8xi32>) -> tensor<2x4x4xi32> {
  %0 = ingot.reorder %x shape [2, 16] from aB8b to aB4b : (tensor<2x2x8xi32>) -> tensor<2x4x4xi32>
  return %0 : tensor<2x4x4xi32>
}

// The padding is read outside the elements, so the zero point does not reach it.
// CHECK-LABEL: @padded
// CHECK: %[[Q:.*]] = ingot.pointwise {{.*}} -> tensor<2x?xui8, affine_map<()[s0] -> (2, s0)>>
// CHECK: math.roundeven
// CHECK: ingot.pointwise (%{{.*}} = %[[Q]]) maps {{.*}} -> (d0, d1 * 4 + d2)>]
// CHECK-SAME: -> tensor<2x?x4xui8, affine_map<()[s0] -> (2, (s0 + 3) floordiv 4, 4)>>
func.func @padded(%x: tensor<2x?xf32>, %zero: tensor<1xi32>) -> tensor<2x?x4xui8> {
  %0 = ingot.reorder %x shape [2, ?] from ab to aB4b result_zero_point %zero
      : (tensor<2x?xf32>, tensor<1xi32>) -> tensor<2x?x4xui8>
  return %0 : tensor<2x?x4xui8>
}

// No product may be contracted with the sum.
// CHECK-LABEL: @rounds_each_step
// CHECK-NOT: arith.mulf
// CHECK: %[[ZERO:.*]] = arith.constant -0.000000e+00
// CHECK: %[[NEW:.*]] = math.fma %{{.*}}, %{{.*}}, %[[ZERO]]
// CHECK: %[[OLD:.*]] = math.fma
// CHECK: %[[SUM:.*]] = arith.addf %[[NEW]], %[[OLD]]
// CHECK: arith.divf %[[SUM]]
// CHECK: arith.truncf
func.func @rounds_each_step(%x: tensor<2x5xf32>, %s: tensor<5xf32>, %old: tensor<5x2xf16>) -> tensor<5x2xf16> {
  %0 = ingot.reorder %x shape [2, 5] from ab to ba source_scale %s result_scale %s sum %old beta 0.5
      : (tensor<2x5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5x2xf16>) -> tensor<5x2xf16>
  return %0 : tensor<5x2xf16>
}

// CHECK-LABEL: @compensation
// CHECK: ingot.reduction [sum] {{.*}} -> (4, 5)>
// CHECK-SAME: maps {{.*}} -> (d0 floordiv 4, d1, d0 mod 4)>] result {{.*}} -> (d0)>
// CHECK: arith.constant -128 : i32
func.func @compensation(%w: tensor<2x5xf32>) -> tensor<4xi32> {
  %0:2 = ingot.reorder %w shape [2, 5] from ab to Ab4a s8s8_compensation [0]
      : (tensor<2x5xf32>) -> (tensor<1x5x4xi8>, tensor<4xi32>)
  return %0#1 : tensor<4xi32>
}
