// RUN: ingot-opt %s --ingot-decompose --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @max
// CHECK: ingot.reduction [max] skip_padding
// CHECK-SAME: extents {{.*}} -> (2, 4, 3, 5)>
// CHECK-SAME: maps {{.*}} -> (d0, d1 * 2 + d2 - 1, d3)>] result {{.*}} -> (d0, d1, d3)>
func.func @max(%x: tensor<2x8x5xf32>) -> tensor<2x4x5xf32> {
  %0 = ingot.pool max %x layout NWC window [3] strides [2] padding [1] : (tensor<2x8x5xf32>) -> tensor<2x4x5xf32>
  return %0 : tensor<2x4x5xf32>
}

// CHECK-LABEL: @max_of_padding_alone
// CHECK: ingot.reduction [max, sum] skip_padding
// CHECK: arith.constant -6.550400e+04
func.func @max_of_padding_alone(%x: tensor<1x2x1xf16>) -> tensor<1x4x1xf16> {
  %0 = ingot.pool max %x layout NWC window [1] padding [1] : (tensor<1x2x1xf16>) -> tensor<1x4x1xf16>
  return %0 : tensor<1x4x1xf16>
}

// CHECK-LABEL: @averages
// CHECK: ingot.reduction [sum, sum] skip_padding
// CHECK: ingot.reduction [sum] skip_padding
// CHECK: arith.constant 3.000000e+00
// CHECK: ingot.reduction [sum, sum] ({{.*}}[s0] -> (1, s0, 5)>
func.func @averages(%x: tensor<1x8x5xf32>, %y: tensor<1x?x5xf32>) -> (tensor<1x8x5xf32>, tensor<1x8x5xf32>, tensor<1x1x5xf32>) {
  %0 = ingot.pool average %x layout NWC window [3] padding [1] : (tensor<1x8x5xf32>) -> tensor<1x8x5xf32>
  %1 = ingot.pool average_with_padding %x layout NWC window [3] padding [1] : (tensor<1x8x5xf32>) -> tensor<1x8x5xf32>
  %2 = ingot.pool average %y layout NWC : (tensor<1x?x5xf32>) -> tensor<1x1x5xf32>
  return %0, %1, %2 : tensor<1x8x5xf32>, tensor<1x8x5xf32>, tensor<1x1x5xf32>
}

// CHECK-LABEL: @max_grad
// CHECK: ingot.constant dense<[3.000000e+00, 2.000000e+00, 1.000000e+00]>
// CHECK-COUNT-2: ingot.reduction [max]
// CHECK: ingot.reduction [sum] {{.*}} -> (2, 7, 2, 5)>
// CHECK-SAME: -> (d0, d1 floordiv 2 - d2, d3)>, {{.*}} -> (d1 mod 2 + d2 * 2)>]
func.func @max_grad(%x: tensor<2x7x5xf32>, %dy: tensor<2x3x5xf32>) -> tensor<2x7x5xf32> {
  %0 = ingot.pool_grad max %x, %dy layout NWC window [3] strides [2] : (tensor<2x7x5xf32>, tensor<2x3x5xf32>) -> tensor<2x7x5xf32>
  return %0 : tensor<2x7x5xf32>
}

// CHECK-LABEL: @windows_apart
// CHECK-NOT: ingot.reduction
// CHECK: ingot.pointwise {{.*}} -> (d0, d1 floordiv 2, d2)>, {{.*}} -> (d1 mod 2)>]
func.func @windows_apart(%x: tensor<2x7x5xf32>, %dy: tensor<2x3x5xf32>) -> tensor<2x7x5xf32> {
  %0 = ingot.pool_grad average %x, %dy layout NWC window [2] strides [2] : (tensor<2x7x5xf32>, tensor<2x3x5xf32>) -> tensor<2x7x5xf32>
  return %0 : tensor<2x7x5xf32>
}

// The number of elements in each window is counted on one plane.
// CHECK-LABEL: @average_grad
// CHECK: ingot.reduction [sum] skip_padding {{.*}} -> (7, 3)>
// CHECK-SAME: result {{.*}} -> (0, d0, 0)>
// CHECK: arith.divf
// CHECK: ingot.reduction [sum]
func.func @average_grad(%x: tensor<2x7x5xf32>) -> tensor<2x7x5xf32> {
  %0 = ingot.pool_grad average %x, %x layout NWC window [3] padding [1]
      : (tensor<2x7x5xf32>, tensor<2x7x5xf32>) -> tensor<2x7x5xf32>
  return %0 : tensor<2x7x5xf32>
}
