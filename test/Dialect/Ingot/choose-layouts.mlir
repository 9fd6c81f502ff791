// RUN: ingot-opt %s --ingot-decompose --ingot-choose-layouts --mlir-print-local-scope | FileCheck %s

// The argument and the result keep their layout, and the taps go outside the channels.
// CHECK-LABEL: @channels_go_last
// CHECK: ingot.contraction %arg0{{.*}} -> tensor<2x9x8xf32>
// CHECK: ingot.reduction [max] {{.*}} -> tensor<2x4x8xf32>
// CHECK: ingot.contraction {{.*}} lhs affine_map<(d0, d1, d2, d3, d4) -> (d0, d2 + d3, d4)>
// CHECK-SAME: -> tensor<2x5x2xf32>
func.func @channels_go_last(%x: tensor<2x3x9xf32>, %u: tensor<8x3x1xf32> {ingot.immutable},
                            %v: tensor<5x8x3xf32> {ingot.immutable}) -> tensor<2x5x2xf32> {
  %0 = ingot.conv %x, %u layout NCW : (tensor<2x3x9xf32>, tensor<8x3x1xf32>) -> tensor<2x8x9xf32>
  %1 = ingot.pool max %0 layout NCW window [2] strides [2] : (tensor<2x8x9xf32>) -> tensor<2x8x4xf32>
  %2 = ingot.conv %1, %v layout NCW : (tensor<2x8x4xf32>, tensor<5x8x3xf32>) -> tensor<2x5x2xf32>
  return %2 : tensor<2x5x2xf32>
}

// CHECK-LABEL: @weights_cannot_follow
// CHECK: ingot.contraction %arg0{{.*}} -> tensor<2x8x9xf32>
func.func @weights_cannot_follow(%x: tensor<2x3x9xf32>, %u: tensor<8x3x1xf32>,
                                 %v: tensor<5x8x3xf32>) -> tensor<2x5x7xf32> {
  %0 = ingot.conv %x, %u layout NCW : (tensor<2x3x9xf32>, tensor<8x3x1xf32>) -> tensor<2x8x9xf32>
  %1 = ingot.conv %0, %v layout NCW : (tensor<2x8x9xf32>, tensor<5x8x3xf32>) -> tensor<2x5x7xf32>
  return %1 : tensor<2x5x7xf32>
}
