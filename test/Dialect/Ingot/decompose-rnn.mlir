// RUN: ingot-opt %s --split-input-file | ingot-opt --split-input-file --ingot-fusion-pipeline \
// RUN:   | FileCheck %s --implicit-check-not=ingot.fused

!w = tensor<2x256x64xf16>
!b = tensor<2x256xf16>
!h = tensor<2x?x64xf16>

// Both directions share one contraction, which adds the biases, and one
// recurrence. Nothing is spent on absent or unused states.
// CHECK-LABEL: func.func @inference
// CHECK:       ingot.fused -> tensor<?x?x2x256xf32
// CHECK-NEXT:    ingot.contraction
// CHECK-NEXT:    ingot.pointwise (%{{.+}}, %{{.+}} = %arg3, %{{.+}} = %arg4)
// CHECK:       ingot.fused -> tensor<?x?x128xf16, #{{[a-z0-9]+}}> {
// CHECK-NEXT:    ingot.recurrence extents #{{.+}} reversed [false, true]
// CHECK:           states (%{{[a-z0-9]+}}, %{{[a-z0-9]+}})
// CHECK-NEXT:      outputs (0 at #{{[a-z0-9]+}}) schedule <tile_m = 8>
// CHECK-NEXT:      : (
func.func @inference(%x: tensor<?x?x64xf16>, %w: !w, %r: !w, %bw: !b, %br: !b)
    -> tensor<?x?x128xf16> {
  %y, %hy, %cy = ingot.rnn lstm %x weights [%w] recurrent [%r] biases [%bw] [%br]
      direction bidirectional schedule <tile_m = 8>
      : (tensor<?x?x64xf16>, !w, !w, !b, !b) -> (tensor<?x?x128xf16>, !h, !h)
  return %y : tensor<?x?x128xf16>
}

// -----

!x = tensor<5x4x32xf32>
!w = tensor<1x96x32xf32>
!h = tensor<1x4x32xf32>

// Without a projection the recurrence is all there is, and it need not store y.
// CHECK-LABEL: func.func @last_state
// CHECK-NEXT:  ingot.fused -> tensor<1x4x32xf32> {
// CHECK-NEXT:    ingot.recurrence extents #{{.+}} reversed [true]
// CHECK-NOT:       outputs
// CHECK:           ingot.mix {{.+}} : (f32) -> (f32, f32)
// CHECK:           ingot.mix {{.+}} : (f32) -> f32
func.func @last_state(%x: !x, %r: !w) -> !h {
  %y, %hy = ingot.rnn gru %x recurrent [%r] direction reverse skip_input reset_before
      : (!x, !w) -> (!x, !h)
  return %hy : !h
}

// -----

!x = tensor<?x32xf16>
!w = tensor<1x96x32xf16>
!h = tensor<1x4x32xf16>
!reserve = tensor<?x1x5x32xf16>
!gates = tensor<?x1x4x32xf16>

// The gradient runs the other way on transposed weights. Nothing uses dx.
// CHECK-LABEL: func.func @gradients
// CHECK:       ingot.fused prepare -> tensor<1x32x96xf16>
// CHECK:       ingot.fused
// CHECK-NEXT:    ingot.recurrence extents #{{.+}} reversed [true]
// CHECK:           offsets %arg5
// CHECK:           ingot.mix {{.+}} : (f32, f32, f32) -> f32
// CHECK:       ingot.fused
// CHECK-NEXT:    ingot.contraction %{{.+}}, %arg0
// CHECK:       ingot.fused
// CHECK-NEXT:    ingot.contraction %{{.+}}, %arg4
func.func @gradients(%x: !x, %dy: !x, %w: !w, %r: !w {ingot.immutable},
                     %reserve: !reserve, %offsets: tensor<?xi32>) -> (!w, !w) {
  %dx, %dhx, %gates = ingot.rnn_data_grad gru %dy weights [%w] recurrent [%r]
      reserve [%reserve] offsets %offsets
      : (!x, !w, !w, !reserve, tensor<?xi32>) -> (!x, !h, !gates)
  %dw, %dr = ingot.rnn_weight_grad gru %x reserve [%reserve] gate_grads [%gates]
      offsets %offsets : (!x, !reserve, !gates, tensor<?xi32>) -> (!w, !w)
  return %dw, %dr : !w, !w
}
