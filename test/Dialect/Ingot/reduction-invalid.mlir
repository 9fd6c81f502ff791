// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{expected sum, max or moments}}
  %0 = ingot.reduction [min] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{needs at least one kind}}
  %0 = ingot.reduction [] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{result map must take 2 loops to distinct ones of them, or to 0}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i + 1)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{extents must take its 2 loops}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{only the extent of a summed loop may depend on loops, and only on those of the result}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i, j) -> (2, j)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{the extent of loop 1 may be negative}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i, j) -> (2, i - 1)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{extents must have positive divisors, and every term below 2^62}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i, j)[s] -> (2, s * s * s * s * s * s)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{cannot skip padding with moments}}
  %0:2 = ingot.reduction [moments] skip_padding (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{has 1 results, expected 2}}
  %0 = ingot.reduction [moments] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{result #0 has shape [5], expected [2]}}
  %0 = ingot.reduction [sum] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<5xf32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{max gives f32}}
  %0 = ingot.reduction [max] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> tensor<2xi32> {
    ingot.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x5xf32>) {
  // expected-error @+1 {{body must end with an ingot.yield of 'f32', 'i32'}}
  %0:2 = ingot.reduction [sum, sum] (%x = %a) extents affine_map<(i, j) -> (2, 5)>
      maps [affine_map<(i, j) -> (i, j)>] result affine_map<(i, j) -> (i)>
      : (tensor<2x5xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
    ingot.yield %x : f32
  }
  return
}
