// RUN: ingot-opt %s --ingot-decompose --ingot-fold-constants --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @quantize
// CHECK-NEXT: dense<[0, 2, 2, 127, -128, 0]> : tensor<6xi8>
func.func @quantize() -> tensor<6xi8> {
  %x = ingot.constant dense<[1.0, 3.0, 5.0, 300.0, -300.0, 0x7FC00000]> : tensor<6xf32>
  %s = ingot.constant dense<0.5> : tensor<f32>
  %0 = ingot.reorder %x shape [6] from a to a source_scale %s : (tensor<6xf32>, tensor<f32>) -> tensor<6xi8>
  return %0 : tensor<6xi8>
}

// CHECK-LABEL: @integers_stay_exact
// CHECK-NEXT: dense<[16777472, -2147483648]> : tensor<2xi32>
func.func @integers_stay_exact() -> tensor<2xi32> {
  %x = ingot.constant dense<[16777217, 2147483647]> : tensor<2xi32>
  %y = ingot.constant dense<[255, 1]> : tensor<2xui8>
  %0 = ingot.add %x, %y : (tensor<2xi32>, tensor<2xui8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @fp8_always_rounds
// CHECK-NEXT: dense<[1.600000e+01, 2.000000e+01]> : tensor<2xf32>
func.func @fp8_always_rounds() -> tensor<2xf32> {
  %x = ingot.constant dense<[17.0, 19.0]> : tensor<2xf32>
  %0 = ingot.cast %x : tensor<2xf32> to tensor<2xf8E4M3FN>
  %1 = ingot.cast %0 : tensor<2xf8E4M3FN> to tensor<2xf32>
  return %1 : tensor<2xf32>
}

// One value throughout is not one value once there is padding.
// CHECK-LABEL: @padding_stays_zero
// CHECK: ingot.constant dense<{{\[\[}}1.000000e+00, 1.000000e+00, 1.000000e+00, 0.000000e+00]]>
func.func @padding_stays_zero() -> tensor<1x4xf32> {
  %x = ingot.constant dense<1.0> : tensor<3xf32>
  %0 = ingot.reorder %x shape [3] from a to A4a : (tensor<3xf32>) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}
