// RUN: ingot-opt %s --ingot-decompose --ingot-fold-views --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @padding_joins_the_window
// CHECK-NEXT: ingot.contraction %arg0, %arg1 {{.*}} lhs affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 + d3 - 3, d4)>
func.func @padding_joins_the_window(%x: tensor<2x?x4xf32>, %w: tensor<8x3x4xf32>) -> tensor<2x?x8xf32> {
  %0 = ingot.pad constant %x before [0, 2, 0] after [0, 1, 0] : (tensor<2x?x4xf32>) -> tensor<2x?x4xf32>
  %1 = ingot.conv %0, %w layout NWC padding [1] : (tensor<2x?x4xf32>, tensor<8x3x4xf32>) -> tensor<2x?x8xf32>
  return %1 : tensor<2x?x8xf32>
}

// CHECK-LABEL: @crop_would_show_in_padding
// CHECK-NEXT: %[[CROP:.*]] = ingot.pointwise
// CHECK: ingot.contraction %[[CROP]]
func.func @crop_would_show_in_padding(%x: tensor<2x9x4xf32>, %w: tensor<8x3x4xf32>) -> tensor<2x8x8xf32> {
  %0 = ingot.slice %x dim 1 to -1 : (tensor<2x9x4xf32>) -> tensor<2x8x4xf32>
  %1 = ingot.conv %0, %w layout NWC padding [1] : (tensor<2x8x4xf32>, tensor<8x3x4xf32>) -> tensor<2x8x8xf32>
  return %1 : tensor<2x8x8xf32>
}

// CHECK-LABEL: @zeros_would_be_skipped
// CHECK-NEXT: %[[PADDED:.*]] = ingot.pointwise
// CHECK: ingot.reduction [max] skip_padding (%{{.*}} = %[[PADDED]])
func.func @zeros_would_be_skipped(%x: tensor<2x9x4xf32>) -> tensor<2x10x4xf32> {
  %0 = ingot.pad constant %x before [0, 1, 0] after [0, 0, 0] : (tensor<2x9x4xf32>) -> tensor<2x10x4xf32>
  %1 = ingot.pool max %0 layout NWC window [3] padding [1] : (tensor<2x10x4xf32>) -> tensor<2x10x4xf32>
  return %1 : tensor<2x10x4xf32>
}

// CHECK-LABEL: @merge_and_split
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %arg0) maps [affine_map<(d0, d1, d2) -> (d1, d0, d2)>]
// CHECK-NOT: ingot.pointwise
func.func @merge_and_split(%x: tensor<3x4x5xf32>) -> tensor<4x3x5xf32> {
  %0 = ingot.reshape %x : (tensor<3x4x5xf32>) -> tensor<12x5xf32>
  %1 = ingot.reshape %0 : (tensor<12x5xf32>) -> tensor<3x4x5xf32>
  %2 = ingot.transpose %1 order [1, 0, 2] : (tensor<3x4x5xf32>) -> tensor<4x3x5xf32>
  return %2 : tensor<4x3x5xf32>
}
