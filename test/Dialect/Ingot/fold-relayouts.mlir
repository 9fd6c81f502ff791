// RUN: ingot-opt %s --ingot-fusion-pipeline --mlir-print-local-scope | FileCheck %s --implicit-check-not=ingot.fused

// Quantising, convolving and requantising into blocks are one kernel.
// CHECK-LABEL: @requantize
// CHECK: ingot.fused -> tensor<2x2x9x4xi8> {
// CHECK: ingot.pointwise {{.*}} -> tensor<2x9x4xi8>
// CHECK: ingot.contraction {{.*}} result {{.*}} -> (d0, d2 floordiv 4, d1, d2 mod 4)>
// CHECK-SAME: -> tensor<2x2x9x4xi32>
// CHECK-NEXT: ingot.pointwise {{.*}} -> (d1 * 4 + d3)>]
// CHECK-NEXT: arith.addi
func.func @requantize(%x: tensor<2x4x9xf32>, %w: tensor<8x1x4xi8>, %bias: tensor<8xi32>, %s: tensor<f32>, %t: tensor<8x1xf32>) -> tensor<2x2x9x4xi8> {
  %q = ingot.reorder %x shape [2, 4, 9] from ncw to nwc source_scale %s : (tensor<2x4x9xf32>, tensor<f32>) -> tensor<2x9x4xi8>
  %0 = ingot.conv %q, %w layout NWC : (tensor<2x9x4xi8>, tensor<8x1x4xi8>) -> tensor<2x9x8xi32>
  %1 = ingot.bias %0, %bias layout NWC : tensor<2x9x8xi32>, tensor<8xi32>
  %2 = ingot.reorder %1 shape [2, 8, 9] from nwc to nCw4c source_scale %t
      : (tensor<2x9x8xi32>, tensor<8x1xf32>) -> tensor<2x2x9x4xi8>
  return %2 : tensor<2x2x9x4xi8>
}

// The contraction would not write the padding.
// CHECK-LABEL: @padded
// CHECK: ingot.fused -> tensor<9x6xf16>
// CHECK: ingot.fused -> tensor<9x2x4xf16>
func.func @padded(%x: tensor<9x4xf32>, %w: tensor<4x6xf32>) -> tensor<9x2x4xf16> {
  %0 = ingot.matmul %x, %w : (tensor<9x4xf32>, tensor<4x6xf32>) -> tensor<9x6xf32>
  %1 = ingot.reorder %0 shape [9, 6] from ab to aB4b : (tensor<9x6xf32>) -> tensor<9x2x4xf16>
  return %1 : tensor<9x2x4xf16>
}

// CHECK-LABEL: @both_layouts_are_used
// CHECK: ingot.fused -> tensor<9x6xf32>
// CHECK: ingot.fused -> tensor<6x9xf32>
func.func @both_layouts_are_used(%x: tensor<9x4xf32>, %w: tensor<4x6xf32>) -> (tensor<9x6xf32>, tensor<6x9xf32>) {
  %0 = ingot.matmul %x, %w : (tensor<9x4xf32>, tensor<4x6xf32>) -> tensor<9x6xf32>
  %1 = ingot.reorder %0 shape [9, 6] from ab to ba : (tensor<9x6xf32>) -> tensor<6x9xf32>
  return %0, %1 : tensor<9x6xf32>, tensor<6x9xf32>
}

// CHECK-LABEL: @twice
// CHECK: ingot.fused -> tensor<3x6x3xf32>
// CHECK: result {{.*}} -> (d0 floordiv 3, d1, d0 mod 3)>
func.func @twice(%x: tensor<9x4xf32>, %w: tensor<4x6xf32>) -> tensor<3x6x3xf32> {
  %0 = ingot.matmul %x, %w : (tensor<9x4xf32>, tensor<4x6xf32>) -> tensor<9x6xf32>
  %1 = ingot.reorder %0 shape [9, 6] from ab to ba : (tensor<9x6xf32>) -> tensor<6x9xf32>
  %2 = ingot.reorder %1 shape [9, 6] from ba to Ab3a : (tensor<6x9xf32>) -> tensor<3x6x3xf32>
  return %2 : tensor<3x6x3xf32>
}
