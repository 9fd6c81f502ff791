// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{has the empty shape [2, -5]}}
  %0 = ingot.reorder %a shape [2, -5] from ab to ab
      : (tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{result has shape [2, 1, 4], expected [2, 2, 4]}}
  %0 = ingot.reorder %a shape [2, 5] from ab to aB4b
      : (tensor<2x5xf32>) -> tensor<2x1x4xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{source has shape [2, 5], expected [5, 2]}}
  %0 = ingot.reorder %a shape [2, 5] from ba to ab
      : (tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{the format tag 'nchw' names 4 dimensions, but the shape has 2}}
  %0 = ingot.reorder %a shape [2, 5] from ab to nchw
      : (tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x?x4xf32>) {
  // expected-error @+1 {{dimension 1 must be static: the source's blocks hide its size}}
  %0 = ingot.reorder %a shape [2, ?] from aB4b to ab
      : (tensor<2x?x4xf32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{source_scale has shape [2], which does not broadcast to [2, 5]}}
  %0 = ingot.reorder %a shape [2, 5] from ab to ab source_scale %b
      : (tensor<2x5xf32>, tensor<2xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{beta needs a sum}}
  %0 = ingot.reorder %a shape [2, 5] from ab to ab beta 0.5
      : (tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<2x5xf32>) {
  // expected-error @+1 {{sum must have the result's element type}}
  %0 = ingot.reorder %a shape [2, 5] from ab to ab sum %b
      : (tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>, %b: tensor<2x5xf32>) {
  // expected-error @+1 {{sum has shape [2, 5], expected [5, 2]}}
  %0 = ingot.reorder %a shape [2, 5] from ab to ba sum %b
      : (tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{has 1 results, expected 2}}
  %0 = ingot.reorder %a shape [2, 5] from ab to ab s8s8_compensation [0]
      : (tensor<2x5xf32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{compensation needs an i8 result, a static shape, no zero point and no sum}}
  %0:2 = ingot.reorder %a shape [2, 5] from ab to ab s8s8_compensation [0]
      : (tensor<2x5xf32>) -> (tensor<2x5xui8>, tensor<2xi32>)
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{compensation must list ascending dimensions from 0 to 1}}
  %0:2 = ingot.reorder %a shape [2, 5] from ab to ab s8s8_compensation [1, 0]
      : (tensor<2x5xf32>) -> (tensor<2x5xi8>, tensor<5x2xi32>)
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{compensation has shape [5], expected [8]}}
  %0:2 = ingot.reorder %a shape [2, 5] from ab to aB4b zero_point_compensation [1]
      : (tensor<2x5xf32>) -> (tensor<2x2x4xi8>, tensor<5xi32>)
  return
}
