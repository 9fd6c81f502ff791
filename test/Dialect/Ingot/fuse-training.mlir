// RUN: ingot-opt %s --ingot-fusion-pipeline --mlir-print-local-scope | FileCheck %s --implicit-check-not=ingot.fused

!x = tensor<2x9x4xf16>
!c = tensor<4xf32>

// The statistics read the convolution's stored result, and do nothing to it.
// CHECK-LABEL: @forward
// CHECK: %[[CONV:.*]] = ingot.fused -> tensor<2x9x4xf16>
// CHECK: ingot.fused -> tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32> {
// CHECK-NEXT: ingot.reduction [moments] (%[[X:.*]] = %[[CONV]])
// CHECK-SAME: maps [affine_map<(d0, d1, d2) -> (d0, d1, d2)>]
// CHECK-NEXT: ingot.yield %[[X]]
// CHECK: ingot.fused -> tensor<2x9x4xf16>
// CHECK: arith.maximumf
func.func @forward(%in: !x, %w: tensor<4x1x4xf16>, %z: !x, %scale: !c, %bias: !c, %m: !c, %v: !c, %a: tensor<f32>)
    -> (!x, !c, !c, !c, !c) {
  %x = ingot.conv %in, %w layout NWC : (!x, tensor<4x1x4xf16>) -> !x
  %n:5 = ingot.batchnorm_training spatial %x, %scale, %bias running(%m, %v, %a)
      layout NWC epsilon 1.0e-5 : (!x, !c, !c, !c, !c, tensor<f32>) -> (!x, !c, !c, !c, !c)
  %sum = ingot.add %n#0, %z : (!x, !x) -> !x
  %y = ingot.activation relu %sum : !x
  return %y, %n#1, %n#2, %n#3, %n#4 : !x, !c, !c, !c, !c
}

// Both kernels compute the activation's gradient; the second also stores it.
// CHECK-LABEL: @backward
// CHECK: ingot.fused -> tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32> {
// CHECK: arith.select
// CHECK: ingot.reduction [sum, sum]
// CHECK: ingot.fused -> tensor<2x9x4xf16>, tensor<2x9x4xf16> {
// CHECK: arith.select
func.func @backward(%x: !x, %y: !x, %dy: !x, %scale: !c, %mean: !c, %rho: !c) -> (!x, !x, !c, !c) {
  %dz = ingot.activation_grad relu %y, %dy : !x
  %d:3 = ingot.batchnorm_grad spatial %x, %dz, %scale saved(%mean, %rho) layout NWC
      : (!x, !x, !c, !c, !c) -> (!x, !c, !c)
  return %dz, %d#0, %d#1, %d#2 : !x, !x, !c, !c
}

// CHECK-LABEL: @backward_from_the_input
// CHECK: ingot.fused
// CHECK: ingot.reduction [sum, sum]
// CHECK: ingot.fused -> tensor<2x9x4xf16> {
func.func @backward_from_the_input(%x: !x, %dy: !x, %scale: !c, %bias: !c, %mean: !c, %rho: !c) -> !x {
  %n = ingot.batchnorm_apply spatial %x, %scale, %bias, %mean, %rho layout NWC : !x, !c
  %dn = ingot.activation_grad silu %n, %dy : !x
  %d:3 = ingot.batchnorm_grad spatial %x, %dn, %scale saved(%mean, %rho) layout NWC
      : (!x, !x, !c, !c, !c) -> (!x, !c, !c)
  return %d#0 : !x
}

// Reading four tensors again costs more than storing their sum.
// CHECK-LABEL: @cheaper_to_store
// CHECK: ingot.fused -> tensor<2x9x4xf16> {
// CHECK: ingot.fused
// CHECK-NEXT: ingot.reduction [moments]
// CHECK: ingot.fused
func.func @cheaper_to_store(%a: !x, %b: !x, %c: !x, %d: !x, %p: !c) -> !x {
  %0 = ingot.add %a, %b : (!x, !x) -> !x
  %1 = ingot.add %0, %c : (!x, !x) -> !x
  %2 = ingot.add %1, %d : (!x, !x) -> !x
  %n:3 = ingot.batchnorm_training spatial %2, %p, %p layout NWC epsilon 1.0e-5
      : (!x, !c, !c) -> (!x, !c, !c)
  return %n#0 : !x
}

// Run-time sizes make the reduction count its elements.
// CHECK-LABEL: @recomputed_statistics
// CHECK: ingot.fused
// CHECK-NEXT: ingot.reduction [moments] {{.*}} -> (0, d1, d2)>
// CHECK: ingot.fused
// CHECK-NEXT: ingot.reduction [sum, sum, sum]
// CHECK: ingot.fused
func.func @recomputed_statistics(%x: tensor<?x4x9xf32>, %dy: tensor<?x4x9xf32>, %scale: tensor<1x4x9xf32>) -> tensor<?x4x9xf32> {
  %d:3 = ingot.batchnorm_grad per_activation %x, %dy, %scale layout NCW epsilon 1.0e-5
      : (tensor<?x4x9xf32>, tensor<?x4x9xf32>, tensor<1x4x9xf32>) -> (tensor<?x4x9xf32>, tensor<1x4x9xf32>, tensor<1x4x9xf32>)
  return %d#0 : tensor<?x4x9xf32>
}

// CHECK-LABEL: @prelu_grad
// CHECK: ingot.fused -> tensor<2x9x4xf16>
// CHECK: ingot.fused -> tensor<4xf32>
// CHECK-NEXT: ingot.reduction [sum] {{.*}} result {{.*}} -> (d2)>
func.func @prelu_grad(%x: !x, %slope: !c, %dy: !x) -> (!x, !c) {
  %d:2 = ingot.prelu_grad %x, %slope, %dy : !x, !c
  return %d#0, %d#1 : !x, !c
}

// The summed dimensions of the weights go last, phases notwithstanding.
// CHECK-LABEL: @data_grad_weights
// CHECK: ingot.fused prepare -> tensor<4x3x6xf32>
// CHECK: ingot.fused -> tensor<2x9x4xf32>
func.func @data_grad_weights(%dy: tensor<2x5x6xf32>, %w: tensor<6x3x4xf32> {ingot.immutable}) -> tensor<2x9x4xf32> {
  %0 = ingot.conv_data_grad %dy, %w layout NWC strides [2] padding [1] : (tensor<2x5x6xf32>, tensor<6x3x4xf32>) -> tensor<2x9x4xf32>
  return %0 : tensor<2x9x4xf32>
}
