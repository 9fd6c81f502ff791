// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{scale has shape [4], expected [1, 4]}}
  %0 = ingot.batchnorm_apply per_activation %a, %b, %b, %b, %b layout NC : tensor<8x4xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>, %c: tensor<1x4xf32>) {
  // expected-error @+1 {{bias has shape [1, 4], expected [4]}}
  %0:3 = ingot.batchnorm_training spatial %a, %b, %c layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<4xf32>, tensor<1x4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{result has shape [4, 8], expected [8, 4]}}
  %0:3 = ingot.batchnorm_training spatial %a, %b, %c layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4x8xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{has 4 results, expected 3, or 5 with running}}
  %0:4 = ingot.batchnorm_training spatial %a, %b, %c layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>, %d: tensor<4xf32>) {
  // expected-error @+1 {{running needs a mean, a variance and a factor}}
  %0:3 = ingot.batchnorm_training spatial %a, %b, %c running(%d) layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>, %d: tensor<4xf32>, %e: tensor<4xf32>, %f: tensor<1xf32>) {
  // expected-error @+1 {{factor has shape [1], expected []}}
  %0:5 = ingot.batchnorm_training spatial %a, %b, %c running(%d, %e, %f) layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<1xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<8x4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{needs either a saved mean and inverse deviation, or an epsilon}}
  %0:3 = ingot.batchnorm_grad spatial %a, %b, %c layout NC
      : (tensor<8x4xf32>, tensor<8x4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<8x4xf32>, %c: tensor<4xf32>, %d: tensor<4xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{needs either a saved mean and inverse deviation, or an epsilon}}
  %0:3 = ingot.batchnorm_grad spatial %a, %b, %c saved(%d, %e) layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<8x4xf32>, %c: tensor<4xf32>, %d: tensor<4xf32>, %e: tensor<8xf32>) {
  // expected-error @+1 {{saved inverse deviation has shape [8], expected [4]}}
  %0:3 = ingot.batchnorm_grad spatial %a, %b, %c saved(%d, %e) layout NC
      : (tensor<8x4xf32>, tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<8xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<8x4xf32>, %b: tensor<2x4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{output_grad has shape [2, 4], expected [8, 4]}}
  %0:3 = ingot.batchnorm_grad spatial %a, %b, %c layout NC epsilon 1.0e-3
      : (tensor<8x4xf32>, tensor<2x4xf32>, tensor<4xf32>) -> (tensor<8x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}
