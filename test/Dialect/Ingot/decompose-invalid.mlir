// RUN: ingot-opt %s --ingot-decompose --split-input-file --verify-diagnostics

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{'arith.addf' op is not supported in a graph; put scalar maths in an ingot.pointwise}}
  %0 = arith.addf %x, %x : tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is not supported in a graph; use ingot.constant}}
  %0 = arith.constant dense<1.0> : tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'func.call' op is not supported in a graph}}
  func.call @f() : () -> ()
  return
}

// -----

// expected-error @+1 {{a function must have a single block}}
func.func @f() {
  return
^unreachable:
  return
}

// -----

// expected-error @+1 {{argument #0 has type 'memref<4xf32>', expected a ranked tensor of f64, f32, f16, bf16, fp8, or integers of 8 to 64 bits}}
func.func @f(%x: memref<4xf32>) { return }

// -----

// expected-error @+1 {{argument #0 has the empty shape [?, 0]}}
func.func @f(%x: tensor<?x0xf32>) { return }

// -----

func.func @f(%x: tensor<?xf32> {ingot.dims = ["m"]}, %y: tensor<?xf32> {ingot.dims = ["n"]}) {
  // expected-error @+1 {{the run-time sizes "m" and "n" must be equal here, but may differ}}
  %0 = ingot.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x?xf32>, %w: tensor<4x4x3xf32>) {
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x4x?xf32>, tensor<4x4x3xf32>) -> tensor<1x4x?xf32>
  // expected-error @+1 {{s0 - 2 (s0 is "arg0_dim2") and "arg0_dim2" must be equal}}
  %1 = ingot.add %0, %x : (tensor<1x4x?xf32>, tensor<1x4x?xf32>) -> tensor<1x4x?xf32>
  return
}

// -----

// expected-error @+1 {{the size "n" is not a dimension of any argument}}
func.func @f(%x: tensor<?xf32>) attributes {ingot.sizes = [#ingot.size<"n", 1, 8>]} { return }

// -----

// expected-error @+1 {{uses the symbol s0, which ingot.sizes does not list}}
func.func @f(%x: tensor<?xf32, affine_map<()[s0] -> (s0)>>) { return }

// -----

// expected-error @+1 {{at the upper bounds of ingot.sizes, a tensor has the shape [4096, 4096, 4096, 4096, 2], which exceeds the limit}}
func.func @f(%x: tensor<?x?x?x?x2xf32>) { return }

// -----

func.func @f(%x: tensor<1x4x?xf32> {ingot.dims = ["n"]}, %w: tensor<4x4x3xf32>)
    attributes {ingot.sizes = [#ingot.size<"n", 2, 8>]} {
  // expected-error @+1 {{dimension 2 has the size s0 - 2 (s0 is "n"), which is empty at the lower bound}}
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x4x?xf32>, tensor<4x4x3xf32>) -> tensor<1x4x?xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{needs its symbolic shape as its encoding here}}
  %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{uses the symbol s0, which ingot.sizes does not list}}
  %0 = ingot.contraction %x, %x extents affine_map<()[s0] -> (s0)> lhs affine_map<(i) -> (i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> ()>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%dy: tensor<1x6x?xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{needs its symbolic shape as its encoding here}}
  %0 = ingot.conv_data_grad %dy, %w layout NCW strides [2] : (tensor<1x6x?xf32>, tensor<6x4x3xf32>) -> tensor<1x4x?xf32>
  return
}

// -----

func.func @f(%x: tensor<?x4x5xf32> {ingot.dims = ["n"]}, %dy: tensor<?x6x3xf32> {ingot.dims = ["m"]}) {
  // expected-error @+1 {{the run-time sizes "n" and "m" must be equal here}}
  %0 = ingot.conv_weight_grad %x, %dy layout NCW : (tensor<?x4x5xf32>, tensor<?x6x3xf32>) -> tensor<6x4x3xf32>
  return
}
