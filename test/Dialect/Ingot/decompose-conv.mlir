// RUN: ingot-opt %s --ingot-decompose --mlir-print-local-scope | FileCheck %s

// The loops are phase, n, u, c, step, k. Phase 0 has tap 1, and phase 1 taps 0 and 2.
// CHECK-LABEL: @strided_data_grad
// CHECK: ingot.contraction %arg0, %arg1
// CHECK-SAME: extents {{.*}} -> (2, 2, 5, 4, (-((d0 + 1) mod 2)) floordiv 2 + 2, 6)>
// CHECK-SAME: lhs {{.*}} -> (d1, d2 + (d0 + 1) floordiv 2 - d4, d5)>
// CHECK-SAME: rhs {{.*}} -> (d5, (d0 + 1) mod 2 + d4 * 2, d3)>
// CHECK-SAME: result {{.*}} -> (d1, d2 * 2 + d0, d3)> schedule <stages = 2>
func.func @strided_data_grad(%dy: tensor<2x5x6xf32>, %w: tensor<6x3x4xf32>) -> tensor<2x9x4xf32> {
  %0 = ingot.conv_data_grad %dy, %w layout NWC strides [2] padding [1] schedule <stages = 2>
      : (tensor<2x5x6xf32>, tensor<6x3x4xf32>) -> tensor<2x9x4xf32>
  return %0 : tensor<2x9x4xf32>
}

// No tap reaches the odd phase, so a summed loop has the extent 0 there.
// CHECK-LABEL: @phase_without_taps
// CHECK: extents {{.*}} -> (2, 1, 5, 4, (-(d0 mod 2)) floordiv 2 + 1, 3, 6)>
// CHECK-SAME: rhs {{.*}} -> (d6, d0 mod 2 + d5, d3)>
func.func @phase_without_taps(%dy: tensor<1x3x6xf32>, %w: tensor<6x3x4xf32>) -> tensor<1x9x4xf32> {
  %0 = ingot.conv_data_grad %dy, %w layout NWC strides [2] dilations [2]
      : (tensor<1x3x6xf32>, tensor<6x3x4xf32>) -> tensor<1x9x4xf32>
  return %0 : tensor<1x9x4xf32>
}

// CHECK-LABEL: @grouped_weight_grad
// CHECK: ingot.contraction %arg1, %arg0
// CHECK-SAME: extents {{.*}}[s0] -> (2, 3, 3, 2, s0, 7)>
// CHECK-SAME: lhs {{.*}} -> (d4, d5, d0 * 3 + d1)>
// CHECK-SAME: rhs {{.*}} -> (d4, d2 + d5, d0 * 2 + d3)>
// CHECK-SAME: result {{.*}} -> (d0 * 3 + d1, d2, d3)>
func.func @grouped_weight_grad(%x: tensor<?x9x4xf16>, %dy: tensor<?x7x6xf16>) -> tensor<6x3x2xf32> {
  %0 = ingot.conv_weight_grad %x, %dy layout NWC groups 2
      : (tensor<?x9x4xf16>, tensor<?x7x6xf16>) -> tensor<6x3x2xf32>
  return %0 : tensor<6x3x2xf32>
}

// CHECK-LABEL: @transposed
// CHECK-SAME: -> tensor<1x4x?xi32, affine_map<()[s0] -> (1, 4, {{.*}})>>
// CHECK: result {{.*}} -> (d1, d2, d3 * 2 + d0)>
// CHECK-NEXT: return
func.func @transposed(%x: tensor<1x6x?xi8>, %w: tensor<6x4x2xi8>) -> tensor<1x4x?xi32> {
  %0 = ingot.conv_transpose %x, %w layout NCW strides [2] output_padding [1]
      : (tensor<1x6x?xi8>, tensor<6x4x2xi8>) -> tensor<1x4x?xi32>
  return %0 : tensor<1x4x?xi32>
}

// CHECK-LABEL: @matmul
// CHECK: extents {{.*}} -> (2, 3, 5, 4)>
// CHECK-SAME: lhs {{.*}} -> (d0, d1, d3)> rhs {{.*}} -> (0, d2, d3)> result {{.*}} -> (d0, d1, d2)>
func.func @matmul(%a: tensor<2x3x4xf32>, %b: tensor<1x5x4xf32>) -> tensor<2x3x5xf32> {
  %0 = ingot.matmul %a, %b transpose_rhs : (tensor<2x3x4xf32>, tensor<1x5x4xf32>) -> tensor<2x3x5xf32>
  return %0 : tensor<2x3x5xf32>
}

// CHECK-LABEL: @bias_grad
// CHECK: ingot.reduction [sum] {{.*}} -> (2, 6, 7)> maps {{.*}} result {{.*}} -> (d1)>
func.func @bias_grad(%dy: tensor<2x6x7xf16>) -> tensor<6xf32> {
  %0 = ingot.bias_grad %dy layout NCW : (tensor<2x6x7xf16>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
