// RUN: ingot-opt %s --ingot-decompose | ingot-opt --ingot-pack-weights --mlir-print-local-scope | FileCheck %s

!x = tensor<2x9x4xf32>
!y = tensor<2x7x8xf32>

// CHECK-LABEL: @reorders_the_reduction
// CHECK-NEXT: %[[W:.*]] = ingot.pointwise (%{{.*}} = %arg1) maps [affine_map<(d0, d1, d2) -> (d0, d2, d1)>]
// CHECK-SAME: -> tensor<8x3x4xf32>
// CHECK: ingot.contraction %arg0, %[[W]] {{.*}} rhs affine_map<(d0, d1, d2, d3, d4) -> (d2, d3, d4)>
func.func @reorders_the_reduction(%x: !x, %w: tensor<8x4x3xf32> {ingot.immutable}) -> !y {
  %0 = ingot.conv %x, %w layout NWC filter_layout NCW : (!x, tensor<8x4x3xf32>) -> !y
  return %0 : !y
}

// CHECK-LABEL: @puts_the_reduction_last
// CHECK: ingot.pointwise {{.*}} maps [affine_map<(d0, d1, d2) -> (d1, d2, d0)>] {{.*}} -> tensor<8x3x2xf32>
// CHECK: rhs affine_map<(d0, d1, d2, d3, d4, d5) -> (d2 * 4 + d3, d4, d5)>
func.func @puts_the_reduction_last(%x: !x) -> !y {
  %w = ingot.constant dense<1.0> : tensor<3x2x8xf32>
  %0 = ingot.conv %x, %w layout NWC filter_layout WCN groups 2 : (!x, tensor<3x2x8xf32>) -> !y
  return %0 : !y
}

// CHECK-LABEL: @leaves_alone
// CHECK-NOT: ingot.pointwise
// CHECK: return
func.func @leaves_alone(%x: !x, %mutable: tensor<8x4x3xf32>, %inOrder: tensor<8x3x4xf32> {ingot.immutable},
                        %oneTap: tensor<8x4x1xf32> {ingot.immutable}, %image: !x {ingot.immutable}) {
  %0 = ingot.conv %x, %mutable layout NWC filter_layout NCW : (!x, tensor<8x4x3xf32>) -> !y
  %1 = ingot.conv %x, %inOrder layout NWC : (!x, tensor<8x3x4xf32>) -> !y
  %2 = ingot.conv %x, %oneTap layout NWC filter_layout NCW : (!x, tensor<8x4x1xf32>) -> tensor<2x9x8xf32>
  %3 = ingot.conv %image, %mutable layout NWC filter_layout NCW : (!x, tensor<8x4x3xf32>) -> !y
  return
}
