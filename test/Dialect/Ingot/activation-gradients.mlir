// RUN: ingot-opt %s --ingot-decompose --ingot-fold-constants --mlir-print-local-scope | FileCheck %s

// Folding evaluates each gradient at -4, 0, 1 and 4, for a dy of 2.

// CHECK-LABEL: @relu
// CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 2.000000e+00, 2.000000e+00]>
func.func @relu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad relu %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @abs
// CHECK-NEXT: dense<[-2.000000e+00, -2.000000e+00, 2.000000e+00, 2.000000e+00]>
func.func @abs() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad abs %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @clipped_relu
// CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 2.000000e+00, 0.000000e+00]>
func.func @clipped_relu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad clipped_relu %x, %dy alpha 1.0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @leaky_relu
// CHECK-NEXT: dense<[5.000000e-01, 5.000000e-01, 2.000000e+00, 2.000000e+00]>
func.func @leaky_relu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad leaky_relu %x, %dy alpha 0.25 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @clamp
// CHECK-NEXT: dense<[0.000000e+00, 2.000000e+00, 2.000000e+00, 0.000000e+00]>
func.func @clamp() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad clamp %x, %dy alpha -4.0 beta 1.0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @power
// CHECK-NEXT: dense<[0.000000e+00, 8.000000e+00, 2.400000e+01, 7.200000e+01]>
func.func @power() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad power %x, %dy alpha 1.0 beta 2.0 gamma 2.0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @hard_sigmoid
// CHECK-NEXT: dense<[0.000000e+00, 5.000000e-01, 5.000000e-01, 0.000000e+00]>
func.func @hard_sigmoid() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad hard_sigmoid %x, %dy alpha 0.25 beta 0.5 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @logistic
// CHECK-NEXT: dense<[0.0353{{[0-9]*}}, 5.000000e-01, 0.3932{{[0-9]*}}, 0.0353{{[0-9]*}}]>
func.func @logistic() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad logistic %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @tanh
// CHECK-NEXT: dense<[0.2119{{[0-9]*}}, 3.000000e+00, 2.3593{{[0-9]*}}, 0.2119{{[0-9]*}}]>
func.func @tanh() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad tanh %x, %dy alpha 0.5 beta 3.0 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @softplus
// CHECK-NEXT: dense<[0.0359{{[0-9]*}}, 1.000000e+00, 1.4621{{[0-9]*}}, 1.9640{{[0-9]*}}]>
func.func @softplus() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad softplus %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @elu
// CHECK-NEXT: dense<[0.0183{{[0-9]*}}, 1.000000e+00, 2.000000e+00, 2.000000e+00]>
func.func @elu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad elu %x, %dy alpha 0.5 : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @gelu
// CHECK-NEXT: dense<[-0.0010{{[0-9]*}}, 1.000000e+00, 2.1666{{[0-9]*}}, 2.0010{{[0-9]*}}]>
func.func @gelu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad gelu %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @silu
// CHECK-NEXT: dense<[-0.1053{{[0-9]*}}, 1.000000e+00, 1.8553{{[0-9]*}}, 2.1053{{[0-9]*}}]>
func.func @silu() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad silu %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @hard_swish
// CHECK-NEXT: dense<[0.000000e+00, 1.000000e+00, 1.6666{{[0-9]*}}, 2.000000e+00]>
func.func @hard_swish() -> tensor<4xf32> {
  %x = ingot.constant dense<[-4.0, 0.0, 1.0, 4.0]> : tensor<4xf32>
  %dy = ingot.constant dense<2.0> : tensor<4xf32>
  %0 = ingot.activation_grad hard_swish %x, %dy : tensor<4xf32>
  return %0 : tensor<4xf32>
}
