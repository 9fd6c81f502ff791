// RUN: ingot-opt %s --ingot-fusion-pipeline --mlir-print-local-scope | FileCheck %s

// A second run changes nothing.
// RUN: ingot-opt %s --ingot-fusion-pipeline -o %t
// RUN: ingot-opt %t --ingot-fusion-pipeline | diff %t -

!image = tensor<2x14x14x64xf16>
!filter = tensor<64x3x3x64xf16>
!channels = tensor<64xf32>

// CHECK-LABEL: @one_kernel
// CHECK-NEXT: %[[Y:.*]] = ingot.fused -> tensor<2x14x14x64xf16> {
// CHECK-NEXT: ingot.contraction %arg0, %arg1
// CHECK-NOT: ingot.fused
// CHECK: math.rsqrt
// CHECK-NOT: ingot.fused
// CHECK: math.expm1
// CHECK-NOT: ingot.fused
// CHECK: return %[[Y]]
func.func @one_kernel(%x: !image, %w: !filter {ingot.immutable},
                      %p: !channels {ingot.immutable}, %residual: !image) -> !image {
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!image, !filter) -> !image
  %1 = ingot.bias %0, %p layout NHWC : !image, !channels
  %2 = ingot.batchnorm spatial %1, %p, %p, %p, %p layout NHWC epsilon 1.0e-5 : !image, !channels
  %3 = ingot.add %2, %residual : (!image, !image) -> !image
  %4 = ingot.activation elu %3 : !image
  return %4 : !image
}

// The filter is packed and the batchnorm's factor computed at compile time.
// CHECK-LABEL: @constants
// CHECK-DAG: %[[W:.*]] = ingot.constant dense<{{\[\[\[}}1.0{{.*}}, 3.0{{.*}}], [2.0{{.*}}, 4.0{{.*}}]], {{\[\[}}5.0{{.*}}, 7.0{{.*}}], [6.0{{.*}}, 8.0{{.*}}]]]> : tensor<2x2x2xf16>
// CHECK-DAG: %[[FACTOR:.*]] = ingot.constant dense<[2.000000e+00, 4.000000e+00]> : tensor<2xf32>
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %arg0, %[[W]]
// CHECK-NEXT: ingot.pointwise ({{.*}} = %[[FACTOR]],
// CHECK-NOT: ingot.fused
func.func @constants(%x: tensor<1x5x2xf16>) -> tensor<1x4x2xf16> {
  %w = ingot.constant dense<[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]> : tensor<2x2x2xf16>
  %p = ingot.constant dense<[4.0, 16.0]> : tensor<2xf32>
  %0 = ingot.conv %x, %w layout NWC filter_layout NCW
      : (tensor<1x5x2xf16>, tensor<2x2x2xf16>) -> tensor<1x4x2xf16>
  %1 = ingot.batchnorm spatial %0, %p, %p, %p, %p layout NWC epsilon 0.0
      : tensor<1x4x2xf16>, tensor<2xf32>
  return %1 : tensor<1x4x2xf16>
}

// Two convolutions share one prepared copy of an immutable filter.
// CHECK-LABEL: @prepared
// CHECK-NEXT: %[[W:.*]] = ingot.fused prepare -> tensor<64x3x3x64xf16> {
// CHECK: arith.truncf
// CHECK-NOT: prepare
// CHECK: ingot.contraction %arg0, %[[W]]
// CHECK-NOT: prepare
// CHECK: ingot.contraction %{{.*}}, %[[W]]
func.func @prepared(%x: !image, %w: tensor<64x64x3x3xf32> {ingot.immutable}) -> !image {
  %half = ingot.cast %w : tensor<64x64x3x3xf32> to tensor<64x64x3x3xf16>
  %0 = ingot.conv %x, %half layout NHWC filter_layout NCHW padding [1, 1]
      : (!image, tensor<64x64x3x3xf16>) -> !image
  %1 = ingot.conv %0, %half layout NHWC filter_layout NCHW padding [1, 1]
      : (!image, tensor<64x64x3x3xf16>) -> !image
  return %1 : !image
}

// CHECK-LABEL: @cast_rounds_inside_a_kernel
// CHECK-NEXT: ingot.fused
// CHECK-NEXT: ingot.pointwise {{.*}} -> tensor<?xf32, affine_map<()[s0] -> (s0)>> {
// CHECK-NEXT: arith.truncf %{{.*}} : f32 to bf16
// CHECK-NEXT: arith.extf
// CHECK-NOT: ingot.fused
func.func @cast_rounds_inside_a_kernel(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = ingot.cast %x : tensor<?xf32> to tensor<?xbf16>
  %1 = ingot.add %0, %x : (tensor<?xbf16>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
