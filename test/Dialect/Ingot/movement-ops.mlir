// RUN: ingot-opt %s | ingot-opt | FileCheck %s --check-prefix=PRINTED
// RUN: ingot-opt %s --ingot-decompose --mlir-print-local-scope \
// RUN:   | ingot-opt --ingot-decompose --mlir-print-local-scope | FileCheck %s

// PRINTED: ingot.reshape %arg0 : (tensor<?x8x?x?xf16>) -> tensor<?x2x4x?xf16>
// CHECK-LABEL: @reshape
// CHECK: maps [affine_map<(d0, d1, d2, d3)[s0, s1, s2] -> (d0, d1 * 4 + d2, d3 floordiv s2, d3 mod s2)>]
// CHECK-SAME: -> (s0, 2, 4, s1 * s2)
func.func @reshape(%x: tensor<?x8x?x?xf16>) -> tensor<?x2x4x?xf16> {
  %y = ingot.reshape %x : (tensor<?x8x?x?xf16>) -> tensor<?x2x4x?xf16>
  return %y : tensor<?x2x4x?xf16>
}

// PRINTED: ingot.transpose %arg0 order [2, 0, 1]
// CHECK-LABEL: @transpose
// CHECK: maps [affine_map<(d0, d1, d2) -> (d1, d2, d0)>]
func.func @transpose(%x: tensor<2x3x4xi8>) -> tensor<4x2x3xi8> {
  %y = ingot.transpose %x order [2, 0, 1] : (tensor<2x3x4xi8>) -> tensor<4x2x3xi8>
  return %y : tensor<4x2x3xi8>
}

// PRINTED: ingot.slice %arg0 dim 0 from -2 step -3
// CHECK-LABEL: @slice
// CHECK-SAME: #ingot.size<"arg0_dim0", 2, 4096>
// CHECK: maps [affine_map<(d0)[s0] -> (d0 * -3 + s0 - 2)>]
// CHECK-SAME: -> ((s0 + 1) floordiv 3)
func.func @slice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = ingot.slice %x dim 0 from -2 step -3 : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The map is the identity, but must stay, since the sizes differ.
// CHECK-LABEL: @prefix
// CHECK: maps [affine_map<(d0) -> (d0)>]
func.func @prefix(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = ingot.slice %x dim 0 to -1 : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// PRINTED: ingot.pad constant %arg0 before [2] after [-1]
// PRINTED: ingot.pad wrap
// CHECK-LABEL: @pad
// CHECK: maps [affine_map<(d0) -> (d0 - 2)>]
// CHECK: maps [affine_map<(d0) -> ((d0 - 1) mod 6)>]
// CHECK: lookup [0]
func.func @pad(%x: tensor<5xf32>) -> tensor<12xf32> {
  %0 = ingot.pad constant %x before [2] after [-1] : (tensor<5xf32>) -> tensor<6xf32>
  %1 = ingot.pad wrap %0 before [1] after [1] : (tensor<6xf32>) -> tensor<8xf32>
  %2 = ingot.pad reflect %1 before [2] after [2] : (tensor<8xf32>) -> tensor<12xf32>
  return %2 : tensor<12xf32>
}

// PRINTED: ingot.gather %arg0, %arg1 dim 1
// CHECK-LABEL: @gather
// CHECK: maps [affine_map<(d0, d1, d2) -> (d0, 0)>, affine_map<(d0, d1, d2) -> (d1, d2)>] lookup [1]
func.func @gather(%x: tensor<4x9xf16>, %i: tensor<?x2xi64>) -> tensor<4x?x2xf16> {
  %y = ingot.gather %x, %i dim 1 : (tensor<4x9xf16>, tensor<?x2xi64>) -> tensor<4x?x2xf16>
  return %y : tensor<4x?x2xf16>
}

// Repeating elements needs no look-up.
// PRINTED: ingot.resize floor %arg0 grid asymmetric scales [1.000000e+00, 2.000000e+00]
// CHECK-LABEL: @repeat
// CHECK-NEXT: maps [affine_map<(d0, d1) -> (d0, d1 floordiv 2)>]
func.func @repeat(%x: tensor<4x?xf16>) -> tensor<4x?xf16> {
  %y = ingot.resize floor %x grid asymmetric scales [1.0, 2.0]
      : (tensor<4x?xf16>) -> tensor<4x?xf16>
  return %y : tensor<4x?xf16>
}

// PRINTED: ingot.softmax log %arg0 dim 1
// PRINTED: ingot.reduce argmax %0 dims [1]
// CHECK-LABEL: @classify
// CHECK: ingot.reduction [max]
// CHECK: ingot.reduction [sum]
// CHECK: math.log
// CHECK: ingot.reduction [max]
// CHECK: ingot.iota : tensor<10xi32>
// CHECK: ingot.reduction [max]
func.func @classify(%x: tensor<?x10xf32>) -> tensor<?xi64> {
  %0 = ingot.softmax log %x dim 1 : tensor<?x10xf32>
  %1 = ingot.reduce argmax %0 dims [1] : (tensor<?x10xf32>) -> tensor<?xi64>
  return %1 : tensor<?xi64>
}
