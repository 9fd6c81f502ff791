// RUN: ingot-opt %s --ingot-fuse --split-input-file --verify-diagnostics

func.func @user_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{must go through ingot-decompose before fusion}}
  %0 = ingot.activation relu %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @no_symbolic_shape(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{must go through ingot-decompose before fusion}}
  return %x : tensor<?xf32>
}
