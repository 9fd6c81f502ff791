// RUN: ingot-opt %s --ingot-use-integer-products | FileCheck %s
// RUN: ingot-opt %s --ingot-fusion-pipeline | FileCheck %s --check-prefix=FUSED

// The sums of the weights differ only along the padded dimension.
// CHECK-LABEL: @zero_point
// CHECK: ingot.conv {{.*}}(tensor<?x4x5x?xi8>, tensor<8x4x3x2xi8>) -> tensor<?x8x5x?xi32>
// CHECK: ingot.conv {{.*}}(tensor<1x4x5x2xi8>, tensor<8x4x3x2xi8>) -> tensor<1x8x5x1xi32>
// CHECK-NOT: ingot.conv
func.func @zero_point(%x: tensor<?x4x5x?xui8>, %scale: tensor<f32>, %zero: tensor<ui8>,
                      %w: tensor<8x4x3x2xi8>, %scales: tensor<8x1x1x1xf32>) -> tensor<?x8x5x?xf32> {
  %0 = ingot.dequantize %x, %scale zero_point %zero
      : (tensor<?x4x5x?xui8>, tensor<f32>, tensor<ui8>) -> tensor<?x4x5x?xf32>
  %1 = ingot.dequantize %w, %scales : (tensor<8x4x3x2xi8>, tensor<8x1x1x1xf32>) -> tensor<8x4x3x2xf32>
  %2 = ingot.conv %0, %1 layout NCHW padding [1, 0]
      : (tensor<?x4x5x?xf32>, tensor<8x4x3x2xf32>) -> tensor<?x8x5x?xf32>
  return %2 : tensor<?x8x5x?xf32>
}

// A scale that differs along the sum cannot be taken out of it.
// CHECK-LABEL: @scales_along_the_sum
// CHECK: ingot.matmul {{.*}} -> tensor<2x8xi32>
// CHECK: ingot.matmul {{.*}} -> tensor<2x8xf32>
func.func @scales_along_the_sum(%x: tensor<2x8xi8>, %scale: tensor<f32>, %w: tensor<8x8xi8>,
                                %scales: tensor<8xf32>) -> (tensor<2x8xf32>, tensor<2x8xf32>) {
  %0 = ingot.dequantize %x, %scale : (tensor<2x8xi8>, tensor<f32>) -> tensor<2x8xf32>
  %1 = ingot.dequantize %w, %scales : (tensor<8x8xi8>, tensor<8xf32>) -> tensor<8x8xf32>
  %2 = ingot.matmul %0, %1 : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32>
  %3 = ingot.matmul %0, %1 transpose_rhs : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32>
  return %2, %3 : tensor<2x8xf32>, tensor<2x8xf32>
}

// The shortcut of a quantised block is stored as bytes.
// FUSED-LABEL: @shortcut
// FUSED: %[[BYTES:.*]] = ingot.fused -> tensor<2x8xi8> {
// FUSED: ingot.fused -> tensor<2x8xf32> {
// FUSED: ingot.contraction %[[BYTES]]
// FUSED-NOT: ingot.fused
func.func @shortcut(%x: tensor<2x8xf32>, %v: tensor<8x8xf32>, %w: tensor<8x8xi8>,
                    %scale: tensor<f32>) -> tensor<2x8xf32> {
  %0 = ingot.matmul %x, %v : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32>
  %1 = ingot.quantize %0, %scale : (tensor<2x8xf32>, tensor<f32>) -> tensor<2x8xi8>
  %2 = ingot.dequantize %1, %scale : (tensor<2x8xi8>, tensor<f32>) -> tensor<2x8xf32>
  %3 = ingot.dequantize %w, %scale : (tensor<8x8xi8>, tensor<f32>) -> tensor<8x8xf32>
  %4 = ingot.matmul %2, %3 : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32>
  %5 = ingot.add %2, %4 : (tensor<2x8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  return %5 : tensor<2x8xf32>
}

// The sums that correct the zero point do not part the product from its epilogue.
// FUSED-LABEL: @correction
// FUSED: ingot.fused prepare -> tensor<1x8xi32> {
// FUSED: ingot.fused -> tensor<2x8xf32> {
// FUSED: ingot.contraction
// FUSED-NOT: ingot.fused
func.func @correction(%x: tensor<2x8xui8>, %w: tensor<8x8xi8> {ingot.immutable},
                      %scale: tensor<f32>) -> tensor<2x8xf32> {
  %0 = ingot.dequantize %x, %scale : (tensor<2x8xui8>, tensor<f32>) -> tensor<2x8xf32>
  %1 = ingot.dequantize %w, %scale : (tensor<8x8xi8>, tensor<f32>) -> tensor<8x8xf32>
  %2 = ingot.matmul %0, %1 : (tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32>
  return %2 : tensor<2x8xf32>
}
