// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{of which the first and the last are static}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, s0)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{reversed needs one value for each direction}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false, true]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{the map of output #0 must be linear}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j mod 3)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{the map of initial state #0 may not use the step}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h = %w at affine_map<(d, t, n, j) -> (t, j)>) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{stores to a result that it does not have}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (1 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{result #0 must hold either outputs or final states}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{body must end with an ingot.yield of 'f32', 'f32'}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q : f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  // expected-error @+1 {{body needs an ingot.mix}}
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    %q = math.tanh %h : f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    // expected-error @+1 {{names weights that the recurrence does not have}}
    %q = ingot.mix (%h) weights 1 at affine_map<(d, g, j, i, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}

// -----

func.func @f(%w: tensor<8x8xf32>) {
  %y = ingot.recurrence extents affine_map<()[s0] -> (1, 5, 4, 8)> reversed [false]
      weights (%w) states (%h) outputs (0 at affine_map<(d, t, n, j) -> (t, n, j)>)
      : (tensor<8x8xf32>) -> tensor<5x4x8xf32> {
    // expected-error @+1 {{the map must take 5 loops to 2 coordinates}}
    %q = ingot.mix (%h) weights 0 at affine_map<(j, k) -> (j, k)> : (f32) -> f32
    ingot.yield %q, %q : f32, f32
  }
  return
}
