// Each op prints as it is written, also by way of the generic form.
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | ingot-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @convolutions
func.func @convolutions(%x: tensor<2x4x8xf32>, %w: tensor<6x2x3xf32>, %dy: tensor<2x4x6xf32>, %q: tensor<2x4x8xi8>, %e: tensor<2x4x8xf8E5M2FNUZ>) {
  // CHECK: ingot.conv_data_grad %{{.*}}, %{{.*}} layout NCW output_layout NWC strides [2] padding [1] groups 2 schedule <stages = 2> :
  %0 = ingot.conv_data_grad %dy, %w layout NCW output_layout NWC strides [2] padding [1] groups 2 schedule <stages = 2>
      : (tensor<2x4x6xf32>, tensor<6x2x3xf32>) -> tensor<2x4x8xf32>
  // CHECK: ingot.conv_weight_grad %{{.*}}, %{{.*}} layout NCW output_layout NWC strides [2] padding [1] groups 2 :
  %1 = ingot.conv_weight_grad %x, %dy layout NCW output_layout NWC strides [2] padding [1] groups 2
      : (tensor<2x4x8xf32>, tensor<2x4x6xf32>) -> tensor<6x2x3xf16>
  // CHECK: ingot.conv_transpose %{{.*}}, %{{.*}} layout NWC filter_layout NCW output_layout NCW strides [2] padding [1] output_padding [1] groups 2 :
  %2 = ingot.conv_transpose %dy, %w layout NWC filter_layout NCW output_layout NCW strides [2] padding [1] output_padding [1] groups 2
      : (tensor<2x4x6xf32>, tensor<6x2x3xf32>) -> tensor<2x4x8xf32>
  // CHECK: ingot.bias_grad %{{.*}} layout NWC :
  %3 = ingot.bias_grad %dy layout NWC
      : (tensor<2x4x6xf32>) -> tensor<1x1x6xf32>
  // CHECK: ingot.conv %{{.*}}, %{{.*}} layout NCW :
  %4 = ingot.conv %q, %q layout NCW
      : (tensor<2x4x8xi8>, tensor<2x4x8xi8>) -> tensor<2x2x1xi32>
  // CHECK: ingot.conv %{{.*}}, %{{.*}} layout NCW :
  %5 = ingot.conv %e, %e layout NCW
      : (tensor<2x4x8xf8E5M2FNUZ>, tensor<2x4x8xf8E5M2FNUZ>) -> tensor<2x2x1xf16>
  // CHECK: ingot.matmul %{{.*}}, %{{.*}} transpose_lhs :
  %6 = ingot.matmul %x, %dy transpose_lhs
      : (tensor<2x4x8xf32>, tensor<2x4x6xf32>) -> tensor<2x8x6xf32>
  return
}

// CHECK-LABEL: @batchnorms
func.func @batchnorms(%x: tensor<2x4x8xf32>, %c: tensor<4xf32>, %p: tensor<1x4x8xf32>, %a: tensor<f32>) {
  // CHECK: ingot.batchnorm_apply spatial %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}} layout NCW :
  %0 = ingot.batchnorm_apply spatial %x, %c, %c, %c, %c layout NCW
      : tensor<2x4x8xf32>, tensor<4xf32>
  // CHECK: ingot.batchnorm_training per_activation %{{.*}}, %{{.*}}, %{{.*}} layout NCW epsilon 5.000000e-01 :
  %1:3 = ingot.batchnorm_training per_activation %x, %p, %p layout NCW epsilon 5.000000e-01
      : (tensor<2x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<2x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  // CHECK: ingot.batchnorm_training spatial %{{.*}}, %{{.*}}, %{{.*}} running(%{{.*}}, %{{.*}}, %{{.*}}) layout NCW epsilon 5.000000e-01 :
  %2:5 = ingot.batchnorm_training spatial %x, %c, %c running(%c, %c, %a) layout NCW epsilon 5.000000e-01
      : (tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> (tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK: ingot.batchnorm_grad spatial %{{.*}}, %{{.*}}, %{{.*}} saved(%{{.*}}, %{{.*}}) layout NCW :
  %3:3 = ingot.batchnorm_grad spatial %x, %x, %c saved(%c, %c) layout NCW
      : (tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK: ingot.batchnorm_grad spatial %{{.*}}, %{{.*}}, %{{.*}} layout NCW epsilon 5.000000e-01 :
  %4:3 = ingot.batchnorm_grad spatial %x, %x, %c layout NCW epsilon 5.000000e-01
      : (tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<4xf32>) -> (tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// CHECK-LABEL: @activations
func.func @activations(%x: tensor<2x4x8xf32>, %s: tensor<4x1xf32>) {
  // CHECK: ingot.activation hard_sigmoid %{{.*}} alpha 2.500000e-01 beta 5.000000e-01 :
  %0 = ingot.activation hard_sigmoid %x alpha 2.500000e-01 beta 5.000000e-01
      : tensor<2x4x8xf32>
  // CHECK: ingot.activation_grad elu %{{.*}}, %{{.*}} alpha 5.000000e-01 :
  %1 = ingot.activation_grad elu %x, %x alpha 5.000000e-01
      : tensor<2x4x8xf32>
  // CHECK: ingot.prelu %{{.*}}, %{{.*}} :
  %2 = ingot.prelu %x, %s
      : tensor<2x4x8xf32>, tensor<4x1xf32>
  // CHECK: ingot.prelu_grad %{{.*}}, %{{.*}}, %{{.*}} :
  %3:2 = ingot.prelu_grad %x, %s, %x
      : tensor<2x4x8xf32>, tensor<4x1xf32>
  return
}

// CHECK-LABEL: @pooling
func.func @pooling(%x: tensor<2x4x8xf32>, %dy: tensor<2x4x1xf32>) {
  // CHECK: ingot.pool max %{{.*}} layout NCW window [2] strides [2] padding [0, 1] dilations [2] :
  %0 = ingot.pool max %x layout NCW window [2] strides [2] padding [0, 1] dilations [2]
      : (tensor<2x4x8xf32>) -> tensor<2x4x4xf32>
  // CHECK: ingot.pool_grad average_with_padding %{{.*}}, %{{.*}} layout NCW :
  %1 = ingot.pool_grad average_with_padding %x, %dy layout NCW
      : (tensor<2x4x8xf32>, tensor<2x4x1xf32>) -> tensor<2x4x8xf32>
  return
}

// CHECK-LABEL: @reorders
func.func @reorders(%x: tensor<?x5xf64>, %w: tensor<2x5xf32>, %s: tensor<5xf32>, %z: tensor<1xi32>, %old: tensor<2x?x4xui8>) {
  // CHECK: ingot.reorder %{{.*}} shape [?, 5] from nc to Ba4b source_scale %{{.*}} result_scale %{{.*}} source_zero_point %{{.*}} result_zero_point %{{.*}} sum %{{.*}} beta 5.000000e-01 :
  %0 = ingot.reorder %x shape [?, 5] from nc to Ba4b source_scale %s result_scale %s source_zero_point %z result_zero_point %z sum %old beta 5.000000e-01
      : (tensor<?x5xf64>, tensor<5xf32>, tensor<5xf32>, tensor<1xi32>, tensor<1xi32>, tensor<2x?x4xui8>) -> tensor<2x?x4xui8>
  // CHECK: ingot.reorder %{{.*}} shape [2, 5] from ab to Ab4a s8s8_compensation [0] zero_point_compensation [0, 1] :
  %1:3 = ingot.reorder %w shape [2, 5] from ab to Ab4a s8s8_compensation [0] zero_point_compensation [0, 1]
      : (tensor<2x5xf32>) -> (tensor<1x5x4xi8>, tensor<4xi32>, tensor<4x5xi32>)
  return
}

// CHECK-LABEL: @reduction
func.func @reduction(%x: tensor<2x5xf32>, %q: tensor<5xi8>) {
  // CHECK: ingot.reduction [max, sum] skip_padding (%[[A:.*]] = %arg0, %[[B:.*]] = %arg1)
  // CHECK-SAME: extents affine_map<(d0, d1) -> (2, d0 + 3)>
  // CHECK-SAME: maps [affine_map<(d0, d1) -> (d0, d1 - 1)>, affine_map<(d0, d1) -> (d1 floordiv 2)>]
  // CHECK-SAME: result affine_map<(d0, d1) -> (0, d0)>
  // CHECK-NEXT: ingot.yield %[[A]], %[[B]] : f32, i32
  %0:2 = ingot.reduction [max, sum] skip_padding (%a = %x, %b = %q)
      extents affine_map<(i, j) -> (2, i + 3)>
      maps [affine_map<(i, j) -> (i, j - 1)>, affine_map<(i, j) -> (j floordiv 2)>]
      result affine_map<(i, j) -> (0, i)>
      : (tensor<2x5xf32>, tensor<5xi8>) -> (tensor<1x2xf32>, tensor<1x2xi32>) {
    ingot.yield %a, %b : f32, i32
  }
  return
}
