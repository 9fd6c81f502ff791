// RUN: ingot-opt %s --ingot-fusion-pipeline --mlir-print-local-scope | FileCheck %s --implicit-check-not=ingot.fused

!x = tensor<8x56x56x64xf16>
!small = tensor<1x8x8x64xf16>
!w = tensor<64x3x3x64xf16>

// CHECK-LABEL: @many_taps
// CHECK: ingot.fused
// CHECK: math.tanh
// CHECK: ingot.fused
// CHECK: arith.maximumf
// CHECK: ingot.contraction
func.func @many_taps(%x: !x, %w: !w) -> !x {
  %0 = ingot.activation tanh %x : !x
  %1 = ingot.activation relu %0 : !x
  %2 = ingot.conv %1, %w layout NHWC padding [1, 1] : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @one_tap
// CHECK: ingot.fused
func.func @one_tap(%x: !x, %w: tensor<64x1x1x64xf16>) -> !x {
  %0 = ingot.activation tanh %x : !x
  %1 = ingot.conv %0, %w layout NHWC : (!x, tensor<64x1x1x64xf16>) -> !x
  return %1 : !x
}

// CHECK-LABEL: @less_than_a_launch
// CHECK: ingot.fused
func.func @less_than_a_launch(%x: !small, %w: !w) -> !small {
  %0 = ingot.activation tanh %x : !small
  %1 = ingot.conv %0, %w layout NHWC padding [1, 1] : (!small, !w) -> !small
  return %1 : !small
}

// CHECK-LABEL: @once_for_each_channel
// CHECK: ingot.fused
func.func @once_for_each_channel(%x: !x, %p: tensor<64xf32>, %w: !w) -> !x {
  %0 = ingot.batchnorm spatial %x, %p, %p, %p, %p layout NHWC epsilon 1.0e-5 : !x, tensor<64xf32>
  %1 = ingot.conv %0, %w layout NHWC padding [1, 1] : (!x, !w) -> !x
  return %1 : !x
}
