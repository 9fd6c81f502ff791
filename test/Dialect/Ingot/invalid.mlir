// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{operand #0 has rank 17, but the limit is 16}}
  %0 = ingot.activation relu %x : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4x0xf32>) {
  // expected-error @+1 {{operand #0 has the empty shape [4, 0]}}
  %0 = ingot.activation relu %x : tensor<4x0xf32>
  return
}

// -----

func.func @f(%x: tensor<4294967296x4294967296xf32>) {
  // expected-error @+1 {{exceeds the limit of 2^48 elements}}
  %0 = ingot.activation relu %x : tensor<4294967296x4294967296xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of f32, f16, bf16 or fp8 values}}
  %0 = ingot.activation relu %x : tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<?x4xf32, affine_map<()[s0] -> (s0, 5)>>) {
  // expected-error @+1 {{which is not a symbolic form of its shape [?, 4]}}
  %0 = ingot.activation relu %x : tensor<?x4xf32, affine_map<()[s0] -> (s0, 5)>>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{relu takes no alpha}}
  %0 = ingot.activation relu %x alpha 0.5 : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{clamp needs beta}}
  %0 = ingot.activation clamp %x alpha 0.5 : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected string or keyword containing one of the following enum values}}
  %0 = ingot.activation swish %x : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{has no attribute "stride"}}
  %0 = ingot.conv %x, %w layout NCW {stride = [2]} : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf16>) {
  // expected-error @+1 {{filter has element type 'f16', expected that of input, 'f32'}}
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x4x8xf32>, tensor<6x4x3xf16>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4xf32>, %w: tensor<6x4xf32>) {
  // expected-error @+1 {{input has rank 2, expected 3 to 5}}
  %0 = ingot.conv %x, %w layout NC : (tensor<1x4xf32>, tensor<6x4xf32>) -> tensor<1x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3x3xf32>) {
  // expected-error @+1 {{filter has shape [6, 4, 3, 3], expected a static shape of rank 3}}
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x4x8xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<?x4x3xf32>) {
  // expected-error @+1 {{filter has shape [?, 4, 3], expected a static shape of rank 3}}
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x4x8xf32>, tensor<?x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{layout is 'NCHW', expected a permutation of NCW for rank 3}}
  %0 = ingot.conv %x, %w layout NCHW : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{filter_layout is 'NNW', expected a permutation of NCW}}
  %0 = ingot.conv %x, %w layout NCW filter_layout NNW : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{output_layout is 'ncw', expected a permutation of NCW}}
  %0 = ingot.conv %x, %w layout NCW output_layout ncw : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{strides has length 2, expected 1}}
  %0 = ingot.conv %x, %w layout NCW strides [1, 1] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{padding has length 0, expected 1 or 2}}
  %0 = ingot.conv %x, %w layout NCW padding [] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{strides holds 0, expected 1 to 16384}}
  %0 = ingot.conv %x, %w layout NCW strides [0] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{padding holds -1, expected 0 to 16384}}
  %0 = ingot.conv %x, %w layout NCW padding [-1] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{dilations holds 9223372036854775807, expected 1 to 16384}}
  %0 = ingot.conv %x, %w layout NCW dilations [9223372036854775807] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x?x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{input must have a static channel count}}
  %0 = ingot.conv %x, %w layout NCW : (tensor<1x?x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{groups is 4, expected a divisor of the 4 input and 6 output channels}}
  %0 = ingot.conv %x, %w layout NCW groups 4 : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{groups is 0}}
  %0 = ingot.conv %x, %w layout NCW groups 0 : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{filter has shape [6, 4, 3], expected [6, 2, 3] for an input with 4 channels}}
  %0 = ingot.conv %x, %w layout NCW groups 2 : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{filter spans 11 elements along W, but the padded input has only 10}}
  %0 = ingot.conv %x, %w layout NCW dilations [5] padding [1] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{result has shape [1, 6, 6], expected [1, 6, 3]}}
  %0 = ingot.conv %x, %w layout NCW strides [2] : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @+1 {{tile_m is 0, expected 1 to 4096}}
  %0 = ingot.conv %x, %w layout NCW schedule <tile_m = 0> : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{input has rank 1, but a layout names 2 to 5 dimensions}}
  %0 = ingot.bias %x, %x layout C : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x5xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{bias has shape [4], expected [5] or [1, 1, 5]}}
  %0 = ingot.bias %x, %b layout NWC : tensor<2x4x5xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x5xf16>, %p: tensor<1x4x5xf32>) {
  // expected-error @+1 {{scale has shape [1, 4, 5], expected [4] or [1, 4, 1]}}
  %0 = ingot.batchnorm spatial %x, %p, %p, %p, %p layout NCW epsilon 0.1 : tensor<2x4x5xf16>, tensor<1x4x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x5xf16>, %p: tensor<4xf32>) {
  // expected-error @+1 {{scale has shape [4], expected [1, 4, 5]}}
  %0 = ingot.batchnorm per_activation %x, %p, %p, %p, %p layout NCW epsilon 0.1 : tensor<2x4x5xf16>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x5xf16>, %p: tensor<4xf32>) {
  // expected-error @+1 {{epsilon must be finite and not negative}}
  %0 = ingot.batchnorm spatial %x, %p, %p, %p, %p layout NCW epsilon -0.1 : tensor<2x4x5xf16>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x5xf16>, %p: tensor<4xf32>) {
  // expected-error @+1 {{layout is 'NCHW', expected a permutation of NCW}}
  %0 = ingot.batchnorm spatial %x, %p, %p, %p, %p layout NCHW epsilon 0.1 : tensor<2x4x5xf16>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<2x3xf32>) {
  // expected-error @+1 {{rhs has shape [2, 3], which does not broadcast with the shape [4] of lhs}}
  %0 = ingot.add %x, %y : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<?xf32>) {
  // expected-error @+1 {{rhs has shape [?], which does not broadcast}}
  %0 = ingot.add %x, %y : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<2x1xf32>) {
  // expected-error @+1 {{result has shape [4], expected [2, 4]}}
  %0 = ingot.multiply %x, %y : (tensor<4xf32>, tensor<2x1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{result has shape [2, 2], expected [4]}}
  %0 = ingot.cast %x : tensor<4xf32> to tensor<2x2xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{value must be written as dense<...>}}
  %0 = ingot.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs at least one input}}
  %0 = ingot.pointwise () : () -> tensor<4xf32> {
    %a = arith.constant 0.0 : f32
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  // expected-error @+1 {{needs one map for each input}}
  %0 = ingot.pointwise (%a = %x0) maps [] : (tensor<4xf32>) -> tensor<4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<2x4xf32>) {
  // expected-error @+1 {{input #0 has shape [2, 4], which does not broadcast to [4]}}
  %0 = ingot.pointwise (%a = %x0) : (tensor<2x4xf32>) -> tensor<4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<2x4xf32>, %x1: tensor<3xf32>) {
  // expected-error @+1 {{input #1 has shape [3], which does not broadcast to [2, 4]}}
  %0 = ingot.pointwise (%a = %x0, %b = %x1) : (tensor<2x4xf32>, tensor<3xf32>) -> tensor<2x4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4x4xf32>) {
  // expected-error @+1 {{map #0 must take 2 loops to 2 coordinates}}
  %0 = ingot.pointwise (%a = %x0) maps [affine_map<(i) -> (i, i)>] : (tensor<4x4xf32>) -> tensor<4x4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  // expected-error @+1 {{map #0 must have positive divisors, and every term below 2^62}}
  %0 = ingot.pointwise (%a = %x0) maps [affine_map<(i) -> (i * 4000000000000000000)>] : (tensor<4xf32>) -> tensor<4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  // expected-error @+1 {{no input gives the size of result dimension 0}}
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<?x4xf32> {
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  // expected-error @+1 {{body must end with an ingot.yield of 'f32'}}
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf16> {
    %h = arith.truncf %a : f32 to f16
    ingot.yield %h : f16
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{body must take one f32 for each input}}
  %0 = "ingot.pointwise"(%x) ({
  ^bb0(%a: f32, %b: f32):
    ingot.yield %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf32> {
    // expected-error @+1 {{'arith.fptoui' op is not supported in a pointwise body}}
    %i = arith.fptoui %a : f32 to i32
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf32> {
    // expected-error @+1 {{must work on scalar f32, i32 or i1}}
    %d = arith.extf %a : f32 to f64
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf32> {
    // expected-error @+1 {{must work on scalar f32, i32 or i1}}
    %v = arith.constant dense<1.0> : vector<4xf32>
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf32> {
    %h = arith.truncf %a : f32 to f16
    // expected-error @+1 {{must work on scalar f32, i32 or i1}}
    %c = arith.cmpf olt, %h, %h : f16
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x0: tensor<4xf32>) {
  %0 = ingot.pointwise (%a = %x0) : (tensor<4xf32>) -> tensor<4xf32> {
    // expected-error @+1 {{cannot have a rounding mode}}
    %h = arith.truncf %a upward : f32 to f16
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf16>) {
  // expected-error @+1 {{rhs has element type 'f16', expected that of lhs, 'f32'}}
  %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{only the extent of a summed loop may depend on loops}}
  %0 = ingot.contraction %x, %w extents affine_map<(i) -> (i)> lhs affine_map<(i) -> (i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{has the extent 0, expected 1 to 2^48}}
  %0 = ingot.contraction %x, %w extents affine_map<() -> (0)> lhs affine_map<(i) -> (i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{lhs map must take 1 loops to 1 coordinates}}
  %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i, i)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{lhs map must have positive divisors}}
  %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i mod -2)>
      rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{body must end with an ingot.yield of the result types}}
  %y = ingot.fused -> tensor<4xf16> {
    %0 = ingot.pointwise (%a = %x) : (tensor<4xf32>) -> tensor<4xf32> { ingot.yield %a : f32 }
    ingot.yield %0 : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  %y = ingot.fused -> tensor<4xf32> {
    // expected-error @+1 {{is not supported in a fused region}}
    %0 = ingot.activation relu %x : tensor<4xf32>
    ingot.yield %0 : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  %y = ingot.fused -> tensor<4xf32> {
    %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
        rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    // expected-error @+1 {{is the second contraction or reduction of a fused region}}
    %1 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
        rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    ingot.yield %1 : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  %y = ingot.fused -> tensor<2x4xf32> {
    %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
        rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    // expected-error @+1 {{must read the anchor's values at its own coordinates}}
    %1 = ingot.pointwise (%a = %0) : (tensor<4xf32>) -> tensor<2x4xf32> { ingot.yield %a : f32 }
    ingot.yield %1 : tensor<2x4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{result #1 has shape [2, 4], expected [4]}}
  %y:2 = ingot.fused -> tensor<4xf32>, tensor<2x4xf32> {
    %0 = ingot.pointwise (%a = %x) : (tensor<4xf32>) -> tensor<4xf32> { ingot.yield %a : f32 }
    %1 = ingot.pointwise (%a = %x) : (tensor<4xf32>) -> tensor<2x4xf32> { ingot.yield %a : f32 }
    ingot.yield %0, %1 : tensor<4xf32>, tensor<2x4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{result #0 must be computed inside}}
  %y = ingot.fused -> tensor<4xf32> {
    ingot.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %w: tensor<4xf32>) {
  // expected-error @+1 {{result #0 must depend on the anchor}}
  %y = ingot.fused -> tensor<4xf32> {
    %0 = ingot.contraction %x, %w extents affine_map<() -> (4)> lhs affine_map<(i) -> (i)>
        rhs affine_map<(i) -> (i)> result affine_map<(i) -> (i)>
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %1 = ingot.pointwise (%a = %x) : (tensor<4xf32>) -> tensor<4xf32> { ingot.yield %a : f32 }
    ingot.yield %1 : tensor<4xf32>
  }
  return
}

// -----

// expected-error @+1 {{a size needs a name}}
func.func private @f() attributes {ingot.sizes = [#ingot.size<"", 1, 2>]}

// -----

// expected-error @+1 {{size "n" has the bounds 4 and 2, expected 1 <= min <= max <= 2^48}}
func.func private @f() attributes {ingot.sizes = [#ingot.size<"n", 4, 2>]}

// -----

// expected-error @+1 {{ingot.sizes must be an array of #ingot.size}}
func.func private @f() attributes {ingot.sizes = ["n"]}

// -----

// expected-error @+1 {{declares the size "n" twice}}
func.func private @f() attributes {ingot.sizes = [#ingot.size<"n", 1, 2>, #ingot.size<"n", 1, 3>]}

// -----

// expected-error @+1 {{cannot have the attribute "ingot.immutable"}}
func.func private @f() attributes {ingot.immutable}

// -----

// expected-error @+1 {{argument #0 must be a ranked tensor to have "ingot.immutable"}}
func.func private @f(f32 {ingot.immutable})

// -----

// expected-error @+1 {{argument #0 gives a value to ingot.immutable, which takes none}}
func.func private @f(tensor<4xf32> {ingot.immutable = false})

// -----

// expected-error @+1 {{argument #0 is immutable, so its shape must be static}}
func.func private @f(tensor<?xf32> {ingot.immutable})

// -----

// expected-error @+1 {{argument #0 needs one name in ingot.dims for each '?' of [?, ?]}}
func.func private @f(tensor<?x?xf32> {ingot.dims = ["n"]})

// -----

// expected-error @+1 {{argument #0 cannot have the attribute "ingot.constant"}}
func.func private @f(tensor<4xf32> {ingot.constant})

// -----

// expected-error @+1 {{result #0 needs a non-empty string as its ingot.name}}
func.func private @f() -> (tensor<4xf32> {ingot.name = 1})
