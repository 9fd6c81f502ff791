// RUN: ingot-opt %s --split-input-file --ingot-decompose --verify-diagnostics

func.func @f(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{result has shape [5, 5], which does not hold the elements of [4, 6]}}
  %0 = ingot.reshape %x : (tensor<4x6xf32>) -> tensor<5x5xf32>
  return
}

// -----

func.func @f(%x: tensor<?x6xf32>) {
  // expected-error @+1 {{needs its symbolic shape as its encoding here}}
  %0 = ingot.reshape %x : (tensor<?x6xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @f(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{order must list each of the 2 dimensions once}}
  %0 = ingot.transpose %x order [1, 1] : (tensor<4x6xf32>) -> tensor<6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the slice takes element 5 of 4}}
  %0 = ingot.slice %x dim 0 from 1 to 6 step 2 : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the slice is empty}}
  %0 = ingot.slice %x dim 0 from 1 to 3 step -1 : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{step must not be 0}}
  %0 = ingot.slice %x dim 0 step 0 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x6xf32>, %y: tensor<5x6xf32>) {
  // expected-error @+1 {{input #1 has shape [5, 6], expected [4, 6]}}
  %0 = ingot.concat %x, %y dim 1 : (tensor<4x6xf32>, tensor<5x6xf32>) -> tensor<4x12xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the result is empty}}
  %0 = ingot.pad edge %x before [-3] after [-1] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{a tensor of rank 1 has no dimension -1}}
  %0 = ingot.gather %x, %i dim -1 : (tensor<4xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<3000000000xi8>, %i: tensor<2xi32>) {
  // expected-error @+1 {{positions beyond 2^31 are needed here}}
  %0 = ingot.gather %x, %i dim 0 : (tensor<3000000000xi8>, tensor<2xi32>) -> tensor<2xi8>
  return
}

// -----

func.func @f(%x: tensor<2x2x2x2xf32>) {
  // expected-error @+1 {{weighs 256 elements for each result, but the limit is 64}}
  %0 = ingot.resize cubic %x grid half_pixel : (tensor<2x2x2x2xf32>) -> tensor<3x3x3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{result has shape [7], expected [6]}}
  %0 = ingot.resize floor %x grid asymmetric scales [1.7] : (tensor<4xf32>) -> tensor<7xf32>
  return
}

// -----

func.func @f(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{dims must be in ascending order}}
  %0 = ingot.reduce sum %x dims [1, 0] : (tensor<4x6xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<4x6xf32>) {
  // expected-error @+1 {{argmax takes one dimension}}
  %0 = ingot.reduce argmax %x dims [0, 1] : (tensor<4x6xf32>) -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<8xf32>) {
  // expected-error @+1 {{whole must come from an insert that no other continues}}
  %0 = ingot.insert %x into %y at affine_map<() -> (0)> : tensor<4xf32> into tensor<8xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{must look up by integers}}
  %0 = ingot.pointwise (%a = %x, %b = %x) maps [affine_map<(i) -> (0)>, affine_map<(i) -> (i)>] lookup [0]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
    ingot.yield %a : f32
  }
  return
}
