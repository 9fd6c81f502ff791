// RUN: ingot-opt %s | ingot-opt --mlir-print-local-scope | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @conv
func.func @conv(%x: tensor<8x224x224x3xf16>, %w: tensor<64x7x7x3xf16>) {
  // CHECK: ingot.conv %arg0, %arg1 layout NHWC : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x218x218x64xf32>
  %0 = ingot.conv %x, %w layout NHWC
      : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x218x218x64xf32>
  // CHECK: layout NHWC strides [2, 2] padding [3, 3] schedule <tile_m = 128, stages = 2> :
  %1 = ingot.conv %x, %w layout NHWC padding [3, 3] strides [2, 2] schedule <stages = 2, tile_m = 128>
      : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x112x112x64xf16>
  // CHECK: layout NHWC output_layout NCHW padding [0, 1, 2, 3] dilations [2, 1] :
  %2 = ingot.conv %x, %w layout NHWC output_layout NCHW padding [0, 1, 2, 3] dilations [2, 1]
      : (tensor<8x224x224x3xf16>, tensor<64x7x7x3xf16>) -> tensor<8x64x214x222xf16>
  return
}

// CHECK-LABEL: @conv_1d_and_3d
func.func @conv_1d_and_3d(%x: tensor<2x8x?xbf16>, %w: tensor<3x2x12xbf16>,
                          %y: tensor<1x4x5x6x7xf32>, %v: tensor<9x4x1x2x3xf32>) {
  // CHECK: layout NCW filter_layout WCN groups 4 : {{.*}} -> tensor<2x12x?xbf16>
  %0 = ingot.conv %x, %w layout NCW filter_layout WCN groups 4
      : (tensor<2x8x?xbf16>, tensor<3x2x12xbf16>) -> tensor<2x12x?xbf16>
  // CHECK: layout NCDHW : {{.*}} -> tensor<1x9x5x5x5xf32>
  %1 = ingot.conv %y, %v layout NCDHW
      : (tensor<1x4x5x6x7xf32>, tensor<9x4x1x2x3xf32>) -> tensor<1x9x5x5x5xf32>
  return
}

// CHECK-LABEL: @bias_and_batchnorm
func.func @bias_and_batchnorm(%x: tensor<2x4x5x6xf16>, %c: tensor<4xf32>,
                              %padded: tensor<1x4x1x1xf16>, %each: tensor<1x4x5x6xf32>) {
  // CHECK: ingot.bias %arg0, %arg1 layout NCHW : tensor<2x4x5x6xf16>, tensor<4xf32>
  %0 = ingot.bias %x, %c layout NCHW : tensor<2x4x5x6xf16>, tensor<4xf32>
  // CHECK: ingot.batchnorm spatial %arg0, %arg2, %arg2, %arg1, %arg1 layout NCHW epsilon 1.000000e-03 : tensor<2x4x5x6xf16>, tensor<1x4x1x1xf16>, tensor<1x4x1x1xf16>, tensor<4xf32>, tensor<4xf32>
  %1 = ingot.batchnorm spatial %x, %padded, %padded, %c, %c layout NCHW epsilon 0.001
      : tensor<2x4x5x6xf16>, tensor<1x4x1x1xf16>, tensor<1x4x1x1xf16>, tensor<4xf32>, tensor<4xf32>
  // CHECK: ingot.batchnorm per_activation {{.*}} : tensor<2x4x5x6xf16>, tensor<1x4x5x6xf32>{{$}}
  %2 = ingot.batchnorm per_activation %x, %each, %each, %each, %each layout NHWC epsilon 0.0
      : tensor<2x4x5x6xf16>, tensor<1x4x5x6xf32>
  return
}

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: tensor<?x1x4xf16>, %y: tensor<7x1xf32>) {
  // CHECK: ingot.activation relu %arg0 : tensor<?x1x4xf16>
  %0 = ingot.activation relu %x : tensor<?x1x4xf16>
  // CHECK: ingot.activation power %arg1 alpha 1.000000e+00 beta 5.000000e-01 gamma 2.000000e+00 : tensor<7x1xf32>
  %1 = ingot.activation power %y alpha 1.0 beta 0.5 gamma 2.0 : tensor<7x1xf32>
  // CHECK: ingot.add %arg0, %arg1 : (tensor<?x1x4xf16>, tensor<7x1xf32>) -> tensor<?x7x4xf16>
  %2 = ingot.add %x, %y : (tensor<?x1x4xf16>, tensor<7x1xf32>) -> tensor<?x7x4xf16>
  // CHECK: ingot.multiply %arg1, %arg0 : (tensor<7x1xf32>, tensor<?x1x4xf16>) -> tensor<?x7x4xf32>
  %3 = ingot.multiply %y, %x : (tensor<7x1xf32>, tensor<?x1x4xf16>) -> tensor<?x7x4xf32>
  // CHECK: ingot.cast %arg1 : tensor<7x1xf32> to tensor<7x1xbf16>
  %4 = ingot.cast %y : tensor<7x1xf32> to tensor<7x1xbf16>
  return
}

// CHECK-LABEL: @constants
func.func @constants() {
  // CHECK: ingot.constant dense<[5.000000e-01, -1.000000e+00]> : tensor<2xf32>
  %0 = ingot.constant dense<[0.5, -1.0]> : tensor<2xf32>
  // CHECK: ingot.external_constant "conv1.weight" from "my model.safetensors" : tensor<2x3xbf16>
  %1 = ingot.external_constant "conv1.weight" from "my model.safetensors" : tensor<2x3xbf16>
  return
}

// CHECK-LABEL: @pointwise
func.func @pointwise(%x: tensor<8x64xf16>, %gate: tensor<64xf32>) {
  // CHECK: ingot.pointwise (%[[A:.*]] = %arg0, %[[B:.*]] = %arg1) : (tensor<8x64xf16>, tensor<64xf32>) -> tensor<8x64xf16> {
  // CHECK-NEXT: %[[T:.*]] = math.tanh %[[B]]
  // CHECK-NEXT: arith.mulf %[[A]], %[[T]]
  %0 = ingot.pointwise (%a = %x, %b = %gate) : (tensor<8x64xf16>, tensor<64xf32>) -> tensor<8x64xf16> {
    %t = math.tanh %b : f32
    %p = arith.mulf %a, %t : f32
    ingot.yield %p : f32
  }
  // CHECK: = %arg0) maps [affine_map<(d0, d1) -> (d1, d0)>] : (tensor<8x64xf16>) -> tensor<64x8xf16>
  %1 = ingot.pointwise (%a = %x) maps [affine_map<(i, j) -> (j, i)>] : (tensor<8x64xf16>) -> tensor<64x8xf16> {
    ingot.yield %a : f32
  }
  return
}

!rows = tensor<?x64xf16, affine_map<()[s0] -> (s0, 64)>>
!sums = tensor<?x32xf32, affine_map<()[s0] -> (s0, 32)>>

// CHECK-LABEL: @fused
// CHECK-SAME: {ingot.dims = ["batch"], ingot.name = "x"}
// CHECK-SAME: {ingot.immutable}
// CHECK-SAME: {ingot.name = "y"}
// CHECK-SAME: ingot.sizes = [#ingot.size<"batch", 1, 256>]
func.func @fused(%x: !rows {ingot.name = "x", ingot.dims = ["batch"]},
                 %w: tensor<32x64xf32> {ingot.immutable}) -> (!sums {ingot.name = "y"})
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 256>]} {
  // CHECK: %[[HALF:.*]] = ingot.fused prepare -> tensor<32x64xf16> {
  %half = ingot.fused prepare -> tensor<32x64xf16> {
    %0 = ingot.pointwise (%a = %w) : (tensor<32x64xf32>) -> tensor<32x64xf16> {
      ingot.yield %a : f32
    }
    ingot.yield %0 : tensor<32x64xf16>
  }
  // CHECK: ingot.fused -> tensor<?x32xf32, affine_map<()[s0] -> (s0, 32)>> {
  // CHECK-NEXT: ingot.contraction %arg0, %[[HALF]] extents affine_map<()[s0] -> (s0, 32, 64)>
  // CHECK-SAME: lhs affine_map<(d0, d1, d2) -> (d0, d2)> rhs affine_map<(d0, d1, d2) -> (d1, d2)>
  // CHECK-SAME: result affine_map<(d0, d1, d2) -> (d0, d1)> schedule <tile_k = 32> :
  %y = ingot.fused -> !sums {
    %0 = ingot.contraction %x, %half extents affine_map<()[s0] -> (s0, 32, 64)>
        lhs affine_map<(m, n, k) -> (m, k)> rhs affine_map<(m, n, k) -> (n, k)>
        result affine_map<(m, n, k) -> (m, n)> schedule <tile_k = 32>
        : (!rows, tensor<32x64xf16>) -> !sums
    ingot.yield %0 : !sums
  }
  return %y : !sums
}
