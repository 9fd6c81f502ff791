// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected attribute value}}
  %0 = ingot.activation elu %a alpha : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{hard_sigmoid needs beta}}
  %0 = ingot.activation hard_sigmoid %a alpha 0.2 : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{gelu takes no alpha}}
  %0 = ingot.activation_grad gelu %a, %a alpha 0.2 : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{slope has shape [2, 4], which does not broadcast to [4]}}
  %0 = ingot.prelu %a, %b : tensor<4xf32>, tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{slope has shape [3], which does not broadcast to [4]}}
  %0:2 = ingot.prelu_grad %a, %b, %a : tensor<4xf32>, tensor<3xf32>
  return
}
