// RUN: ingot-opt %s --split-input-file | ingot-opt --split-input-file --mlir-print-op-generic \
// RUN:   | ingot-opt --split-input-file --ingot-fusion-pipeline | FileCheck %s

#i = affine_map<(d, t, n, j) -> (t, n, d, j)>
#f = affine_map<(d, t, n, j) -> (t, n, d, 64 + j)>
#g = affine_map<(d, t, n, j) -> (t, n, d, 128 + j)>
#o = affine_map<(d, t, n, j) -> (t, n, d, 192 + j)>
#y = affine_map<(d, t, n, j) -> (t, n, d * 64 + j)>
#state = affine_map<(d, t, n, j) -> (d, n, j)>
!sums = tensor<?x8x2x256xf32, affine_map<()[s0] -> (s0, 8, 2, 256)>>
!y = tensor<?x8x128xf16, affine_map<()[s0] -> (s0, 8, 128)>>
!state = tensor<2x8x64xf16>

// Neither the transposition before it nor the ReLU after it joins the
// recurrence, and its region yields even the result that nothing uses.
// CHECK-LABEL: func.func @lstm
// CHECK:       %[[R:.+]] = ingot.fused prepare
// CHECK:       %[[RESULTS:.+]]:3 = ingot.fused
// CHECK-NEXT:    ingot.recurrence extents #{{.+}} reversed [false, true]
// CHECK-NEXT:      inputs (%{{.+}} = %arg0 at #{{.+}})
// CHECK-NEXT:      weights (%[[R]])
// CHECK-NEXT:      states (%[[H:.+]] = %arg2 at #{{.+}}, %[[C:[^ ]+]]) lengths %arg3
// CHECK-NEXT:      outputs (0 at #{{.+}})
// CHECK-NEXT:      finals (%[[H]] to 1 at #{{.+}}, %[[C]] to 2 at #{{.+}}) schedule <tile_m = 8>
// CHECK:           ingot.mix (%[[H]]) weights 0 at #{{.+}} : (f32) -> (f32, f32, f32, f32)
// CHECK:       ingot.fused
// CHECK-NEXT:    ingot.pointwise (%{{.+}} = %[[RESULTS]]#0)
func.func @lstm(%sums: !sums, %columns: tensor<2x64x256xf16> {ingot.immutable},
                %hx: !state, %lengths: tensor<8xi32>) -> (!y, !state)
    attributes {ingot.sizes = [#ingot.size<"steps", 1, 100>]} {
  %r = ingot.pointwise (%w = %columns) maps [affine_map<(d, j, k) -> (d, k, j)>]
      : (tensor<2x64x256xf16>) -> tensor<2x256x64xf16> {
    ingot.yield %w : f32
  }
  %y, %hy, %cy = ingot.recurrence
      extents affine_map<()[s0] -> (2, s0, 8, 64)> reversed [false, true]
      inputs (%pi = %sums at #i, %pf = %sums at #f, %pg = %sums at #g, %po = %sums at #o)
      weights (%r) states (%h = %hx at #state, %c) lengths %lengths
      outputs (0 at #y) finals (%h to 1 at #state, %c to 2 at #state)
      schedule <tile_m = 8>
      : (!sums, !sums, !sums, !sums, tensor<2x256x64xf16>, !state, tensor<8xi32>)
      -> (!y, !state, !state) {
    %q:4 = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (d, g * 64 + j, k)>
        : (f32) -> (f32, f32, f32, f32)
    %ai = arith.addf %pi, %q#0 : f32
    %af = arith.addf %pf, %q#1 : f32
    %ag = arith.addf %pg, %q#2 : f32
    %ao = arith.addf %po, %q#3 : f32
    // The logistic function is (1 + tanh(x / 2)) / 2.
    %half = arith.constant 0.5 : f32
    %hi = arith.mulf %ai, %half : f32
    %hf = arith.mulf %af, %half : f32
    %ho = arith.mulf %ao, %half : f32
    %ti = math.tanh %hi : f32
    %tf = math.tanh %hf : f32
    %to = math.tanh %ho : f32
    %i = math.fma %ti, %half, %half : f32
    %f = math.fma %tf, %half, %half : f32
    %o = math.fma %to, %half, %half : f32
    %g = math.tanh %ag : f32
    %added = arith.mulf %i, %g : f32
    %c1 = math.fma %f, %c, %added : f32
    %tc = math.tanh %c1 : f32
    %h1 = arith.mulf %o, %tc : f32
    ingot.yield %h1, %c1, %h1 : f32, f32, f32
  }
  %positive = ingot.activation relu %y : !y
  return %positive, %hy : !y, !state
}

// -----

#r = affine_map<(d, t, n, j) -> (t + n, j)>
#z = affine_map<(d, t, n, j) -> (t + n, 32 + j)>
#n = affine_map<(d, t, n, j) -> (t + n, 64 + j)>
!sums = tensor<14x96xf32>

// A packed batch, and a GRU that resets before its second product.
// CHECK-LABEL: func.func @gru
// CHECK-NEXT:  ingot.fused
// CHECK-NEXT:    ingot.recurrence extents #{{.+}} reversed [false]
// CHECK:           states (%[[H:[^ ]+]]) offsets %arg2
// CHECK:           ingot.mix (%[[H]]) weights 0 at #{{.+}} : (f32) -> (f32, f32)
// CHECK:           ingot.mix (%{{.+}}) weights 0 at #{{.+}} : (f32) -> f32
func.func @gru(%sums: !sums, %weights: tensor<96x32xf32>, %offsets: tensor<6xi32>)
    -> tensor<14x32xf32> {
  %y = ingot.recurrence extents affine_map<() -> (1, 5, 4, 32)> reversed [false]
      inputs (%pr = %sums at #r, %pz = %sums at #z, %pn = %sums at #n)
      weights (%weights) states (%h) offsets %offsets outputs (0 at #r)
      : (!sums, !sums, !sums, tensor<96x32xf32>, tensor<6xi32>) -> tensor<14x32xf32> {
    %q:2 = ingot.mix (%h) weights 0 at affine_map<(d, g, j, i, k) -> (g * 32 + j, k)>
        : (f32) -> (f32, f32)
    %ar = arith.addf %pr, %q#0 : f32
    %az = arith.addf %pz, %q#1 : f32
    %half = arith.constant 0.5 : f32
    %hr = arith.mulf %ar, %half : f32
    %hz = arith.mulf %az, %half : f32
    %tr = math.tanh %hr : f32
    %tz = math.tanh %hz : f32
    %r = math.fma %tr, %half, %half : f32
    %z = math.fma %tz, %half, %half : f32
    %reset = arith.mulf %r, %h : f32
    %qn = ingot.mix (%reset) weights 0 at affine_map<(d, g, j, i, k) -> (64 + j, k)>
        : (f32) -> f32
    %an = arith.addf %pn, %qn : f32
    %n = math.tanh %an : f32
    %change = arith.subf %h, %n : f32
    %h1 = math.fma %z, %change, %n : f32
    ingot.yield %h1, %h1 : f32, f32
  }
  return %y : tensor<14x32xf32>
}
