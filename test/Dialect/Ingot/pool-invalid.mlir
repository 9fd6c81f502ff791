// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{input has rank 2, expected 3 to 5}}
  %0 = ingot.pool max %a layout NC
      : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>) {
  // expected-error @+1 {{strides, padding and dilations need a window}}
  %0 = ingot.pool max %a layout NCW strides [2]
      : (tensor<2x4x8xf32>) -> tensor<2x4x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>) {
  // expected-error @+1 {{window holds 0, expected 1 to 16777216}}
  %0 = ingot.pool max %a layout NCW window [0]
      : (tensor<2x4x8xf32>) -> tensor<2x4x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>) {
  // expected-error @+1 {{window spans 11 elements along W, but the padded input has only 10}}
  %0 = ingot.pool max %a layout NCW window [11] padding [1]
      : (tensor<2x4x8xf32>) -> tensor<2x4x1xf32>
  return
}

// -----

func.func @f(%a: tensor<1x1x5000x5000xf32>) {
  // expected-error @+1 {{window has more than 16777216 elements}}
  %0 = ingot.pool max %a layout NCHW window [5000, 5000]
      : (tensor<1x1x5000x5000xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>) {
  // expected-error @+1 {{result has shape [2, 4, 3], expected [2, 4, 4]}}
  %0 = ingot.pool max %a layout NCW window [3] strides [2] padding [0, 1]
      : (tensor<2x4x8xf32>) -> tensor<2x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x?xf32>, %b: tensor<2x4x1xf32>) {
  // expected-error @+1 {{the gradient of global max pooling needs static spatial sizes}}
  %0 = ingot.pool_grad max %a, %b layout NCW
      : (tensor<2x4x?xf32>, tensor<2x4x1xf32>) -> tensor<2x4x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>, %b: tensor<2x4x2xf32>) {
  // expected-error @+1 {{output_grad has shape [2, 4, 2], expected [2, 4, 1]}}
  %0 = ingot.pool_grad average %a, %b layout NCW
      : (tensor<2x4x8xf32>, tensor<2x4x2xf32>) -> tensor<2x4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<2x4x8xf32>, %b: tensor<2x4x1xf32>) {
  // expected-error @+1 {{result has shape [2, 4, 7], expected [2, 4, 8]}}
  %0 = ingot.pool_grad average %a, %b layout NCW
      : (tensor<2x4x8xf32>, tensor<2x4x1xf32>) -> tensor<2x4x7xf32>
  return
}

// -----

func.func @f(%x: tensor<1x1x5000x5000xf32>) {
  // expected-error @+1 {{input has 25000000 positions, but the limit is 16777216}}
  %0 = ingot.pool_argmax %x layout NCHW : (tensor<1x1x5000x5000xf32>) -> tensor<1x1x1x1xi64>
  return
}
