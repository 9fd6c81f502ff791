// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<1x4x8xi8>, %b: tensor<6x4x3xi8>) {
  // expected-error @+1 {{result has element type 'f32', but 'i8' operands give i32}}
  %0 = ingot.conv %a, %b layout NCW
      : (tensor<1x4x8xi8>, tensor<6x4x3xi8>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{but 'f32' operands give a float}}
  %0 = ingot.conv %a, %b layout NCW
      : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xi32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xui8>, %b: tensor<6x4x3xui8>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of}}
  %0 = ingot.conv %a, %b layout NCW
      : (tensor<1x4x8xui8>, tensor<6x4x3xui8>) -> tensor<1x6x6xi32>
  return
}

// -----

func.func @f(%a: tensor<1x6x3xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{output_grad has shape [1, 6, 3], expected [1, 6, 4]}}
  %0 = ingot.conv_data_grad %a, %b layout NCW strides [2]
      : (tensor<1x6x3xf32>, tensor<6x4x3xf32>) -> tensor<1x4x9xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x3xf16>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{filter has element type 'f32', expected that of output_grad, 'f16'}}
  %0 = ingot.conv_data_grad %a, %b layout NCW
      : (tensor<1x6x3xf16>, tensor<6x4x3xf32>) -> tensor<1x4x5xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<1x6x6xf32>) {
  // expected-error @+1 {{filter has shape [6, 2, 3], expected [6, 4, 3]}}
  %0 = ingot.conv_weight_grad %a, %b layout NCW
      : (tensor<1x4x8xf32>, tensor<1x6x6xf32>) -> tensor<6x2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<2x6x6xf32>) {
  // expected-error @+1 {{output_grad has shape [2, 6, 6], expected [1, 6, 6]}}
  %0 = ingot.conv_weight_grad %a, %b layout NCW
      : (tensor<1x4x8xf32>, tensor<2x6x6xf32>) -> tensor<6x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{input must have 6 channels, the filter's N}}
  %0 = ingot.conv_transpose %a, %b layout NCW
      : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x4x10xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{groups is 4, expected a divisor of the 6 input channels}}
  %0 = ingot.conv_transpose %a, %b layout NCW groups 4
      : (tensor<1x6x8xf32>, tensor<6x4x3xf32>) -> tensor<1x16x10xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{output_padding has length 2, expected 1}}
  %0 = ingot.conv_transpose %a, %b layout NCW output_padding [0, 0]
      : (tensor<1x6x8xf32>, tensor<6x4x3xf32>) -> tensor<1x4x10xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{output_padding holds 2, expected less than the stride 2}}
  %0 = ingot.conv_transpose %a, %b layout NCW strides [2] output_padding [2]
      : (tensor<1x6x8xf32>, tensor<6x4x3xf32>) -> tensor<1x4x19xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{padding leaves nothing of the result along W}}
  %0 = ingot.conv_transpose %a, %b layout NCW padding [5]
      : (tensor<1x6x8xf32>, tensor<6x4x3xf32>) -> tensor<1x4x1xf32>
  return
}

// -----

func.func @f(%a: tensor<1x6x8xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @+1 {{result has shape [1, 4, 8], expected [1, 4, 10]}}
  %0 = ingot.conv_transpose %a, %b layout NCW
      : (tensor<1x6x8xf32>, tensor<6x4x3xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{a matrix has at least two dimensions}}
  %0 = ingot.matmul %a, %b
      : (tensor<4xf32>, tensor<4x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{cannot multiply [3, 4] by [4, 2]: the summed dimensions differ}}
  %0 = ingot.matmul %a, %b transpose_rhs
      : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3x4xf32>, %b: tensor<5x4x2xf32>) {
  // expected-error @+1 {{the batch dimensions do not broadcast}}
  %0 = ingot.matmul %a, %b
      : (tensor<2x3x4xf32>, tensor<5x4x2xf32>) -> tensor<2x3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{result has shape [2, 3], expected [3, 2]}}
  %0 = ingot.matmul %a, %b
      : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3x4xf32>) {
  // expected-error @+1 {{result has shape [3], expected [4] or [1, 1, 4]}}
  %0 = ingot.bias_grad %a layout NWC
      : (tensor<2x3x4xf32>) -> tensor<3xf32>
  return
}
