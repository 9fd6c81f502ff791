// RUN: ingot-opt %s --ingot-fold-constants --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @transposes_and_broadcasts
// CHECK-NEXT: ingot.constant
// CHECK-SAME{LITERAL}: dense<[[1.100000e+01, 2.400000e+01], [1.200000e+01, 2.500000e+01], [1.300000e+01, 2.600000e+01]]> : tensor<3x2xbf16>
// CHECK-NEXT: return
func.func @transposes_and_broadcasts() -> tensor<3x2xbf16> {
  %x = ingot.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf16>
  %y = ingot.constant dense<[[10.0, 20.0]]> : tensor<1x2xbf16>
  %0 = ingot.pointwise (%a = %x, %b = %y) maps [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (0, j)>]
      : (tensor<2x3xf16>, tensor<1x2xbf16>) -> tensor<3x2xbf16> {
    %sum = arith.addf %a, %b : f32
    ingot.yield %sum : f32
  }
  return %0 : tensor<3x2xbf16>
}

// 300 * 300 is infinite in f16, but not inside a kernel.
// CHECK-LABEL: @adds_no_overflow
// CHECK-NEXT: ingot.constant dense<[4.000000e+00, 9.000000e+04]> : tensor<2xf32>
func.func @adds_no_overflow(%x: tensor<2xf16>) -> tensor<2xf16> {
  %c = ingot.constant dense<[2.0, 300.0]> : tensor<2xf16>
  %0 = ingot.pointwise (%a = %c) : (tensor<2xf16>) -> tensor<2xf16> {
    %square = arith.mulf %a, %a : f32
    ingot.yield %square : f32
  }
  %1 = ingot.pointwise (%a = %x, %b = %0) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16> {
    %quotient = arith.divf %a, %b : f32
    ingot.yield %quotient : f32
  }
  return %1 : tensor<2xf16>
}

// CHECK-LABEL: @rounds_to_even
// CHECK-NEXT: dense<[2.560000e+02, 2.600000e+02, 2.048000e+03, 2.048000e+03, 0x7FFF0000]>
// CHECK-NEXT: dense<[2.570000e+02, 2.590000e+02, 2.048000e+03, 2.052000e+03, 0x7FFF]>
func.func @rounds_to_even() -> (tensor<5xf32>, tensor<5xf16>) {
  %c = ingot.constant dense<[257.0, 259.0, 2049.0, 2051.0, 0x7FFFFFFF]> : tensor<5xf32>
  %0 = ingot.pointwise (%a = %c) : (tensor<5xf32>) -> tensor<5xf32> {
    %narrow = arith.truncf %a : f32 to bf16
    %wide = arith.extf %narrow : bf16 to f32
    ingot.yield %wide : f32
  }
  %1 = ingot.pointwise (%a = %c) : (tensor<5xf32>) -> tensor<5xf16> {
    ingot.yield %a : f32
  }
  return %0, %1 : tensor<5xf32>, tensor<5xf16>
}

// CHECK-LABEL: @does_not_grow
// CHECK-NEXT: ingot.constant {{.*}} : tensor<2xf32>
// CHECK-NEXT: ingot.pointwise {{.*}} -> tensor<1000000x2xf32>
func.func @does_not_grow() -> tensor<1000000x2xf32> {
  %c = ingot.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = ingot.pointwise (%a = %c) : (tensor<2xf32>) -> tensor<1000000x2xf32> {
    ingot.yield %a : f32
  }
  return %0 : tensor<1000000x2xf32>
}

// CHECK-LABEL: @splats
// CHECK-NEXT: ingot.pointwise (%[[X:.*]] = %arg0) : (tensor<1000000000000xf16>)
// CHECK-NEXT: %[[C:.*]] = arith.constant -3.000000e+00 : f32
// CHECK-NEXT: arith.subf %[[C]], %[[X]]
func.func @splats(%x: tensor<1000000000000xf16>) -> tensor<1000000000000xf16> {
  %c = ingot.constant dense<3.0> : tensor<f16>
  %0 = ingot.pointwise (%a = %c) : (tensor<f16>) -> tensor<1000000000000xf16> {
    %negated = arith.negf %a : f32
    ingot.yield %negated : f32
  }
  %1 = ingot.pointwise (%a = %0, %b = %x)
      : (tensor<1000000000000xf16>, tensor<1000000000000xf16>) -> tensor<1000000000000xf16> {
    %difference = arith.subf %a, %b : f32
    ingot.yield %difference : f32
  }
  return %1 : tensor<1000000000000xf16>
}

// CHECK-LABEL: @keeps_other_maps
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %arg0) maps [affine_map<(d0, d1) -> (d1, d0)>] :
func.func @keeps_other_maps(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = ingot.constant dense<3.0> : tensor<2xf32>
  %0 = ingot.pointwise (%a = %c, %b = %x) maps [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j, i)>]
      : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> {
    %sum = arith.addf %a, %b : f32
    ingot.yield %sum : f32
  }
  return %0 : tensor<2x2xf32>
}
