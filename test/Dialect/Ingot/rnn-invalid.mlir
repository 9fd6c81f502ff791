// RUN: ingot-opt %s --split-input-file --verify-diagnostics

!x = tensor<5x4x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x) {
  // expected-error @+1 {{recurrent must list a tensor for each layer}}
  %0:2 = ingot.rnn tanh %x recurrent []
      : (!x) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %r: tensor<1x8x?xf32>) {
  // expected-error @+1 {{must be a static number of units}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%r]
      : (!x, !w, tensor<1x8x?xf32>) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %o: tensor<6xi32>) {
  // expected-error @+1 {{a sequence must have rank 3, or rank 2 with offsets}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] offsets %o
      : (!x, !w, !w, tensor<6xi32>) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{has 2 results, expected 3, or 4 with a reserve}}
  %0:2 = ingot.rnn lstm %x weights [%w] recurrent [%w]
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{recurrent #0 has shape [1, 8, 8], expected [1, 24, 8]}}
  %0:2 = ingot.rnn gru %x weights [%w] recurrent [%w]
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{recurrent #0 has shape [1, 8, 8], expected [2, 8, 8]}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] direction bidirectional
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{weights lists 1 tensors, expected 0}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] skip_input
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %v: tensor<1x8x8xf16>, %w: !w) {
  // expected-error @+1 {{weights has the element type 'f16', expected 'f32'}}
  %0:2 = ingot.rnn tanh %x weights [%v] recurrent [%w]
      : (!x, tensor<1x8x8xf16>, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %b: tensor<1x8xf32>) {
  // expected-error @+1 {{the two lists of biases must have one length}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] biases [%b] []
      : (!x, !w, !w, tensor<1x8xf32>) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %h: !h) {
  // expected-error @+1 {{only an LSTM takes cx}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] cx %h
      : (!x, !w, !w, !h) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{hy has shape [1, 4, 8], expected [1, 5, 8]}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] batch_major
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %l: tensor<5xi32>) {
  // expected-error @+1 {{lengths has shape [5], expected [4]}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] lengths %l
      : (!x, !w, !w, tensor<5xi32>) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{the gates of a GRU must be rzn or zrn}}
  %0:2 = ingot.rnn gru %x weights [%w] recurrent [%w] gates nrz
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{only a GRU can reset_before}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] reset_before
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{dropout and seed need each other}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] dropout 0.5
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w, %s: tensor<2xi32>) {
  // expected-error @+1 {{dropout must be at least 0 and below 1}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] seed %s dropout 1.0
      : (!x, !w, !w, tensor<2xi32>) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{activations must list 1 functions}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] activations []
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{leaky_relu takes 1 coefficients}}
  %0:2 = ingot.rnn tanh %x weights [%w] recurrent [%w] activations [#ingot.activation<leaky_relu>]
      : (!x, !w, !w) -> (!x, !h)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
!reserve = tensor<5x4x1x2x8xf32>
func.func @f(%x: !x, %w: !w) {
  // expected-error @+1 {{has no gradients, and so no reserve}}
  %0:3 = ingot.rnn tanh %x weights [%w] recurrent [%w] clip 1.0
      : (!x, !w, !w) -> (!x, !h, !reserve)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!h = tensor<1x4x8xf32>
!gates = tensor<5x4x1x1x8xf32>
func.func @f(%x: !x, %w: !w, %gates: !gates) {
  // expected-error @+1 {{reserve #0 has shape [5, 4, 1, 1, 8], expected [5, 4, 1, 2, 8]}}
  %0:3 = ingot.rnn_data_grad tanh %x weights [%w] recurrent [%w] reserve [%gates]
      : (!x, !w, !w, !gates) -> (!x, !h, !gates)
  return
}

// -----

!x = tensor<5x4x8xf32>
!w = tensor<1x8x8xf32>
!reserve = tensor<5x4x1x2x8xf32>
!gates = tensor<5x4x1x1x8xf32>
func.func @f(%x: !x, %reserve: !reserve, %gates: !gates) {
  // expected-error @+1 {{has 3 results, expected 2, or 4 with biases}}
  %0:3 = ingot.rnn_weight_grad tanh %x reserve [%reserve] gate_grads [%gates]
      : (!x, !reserve, !gates) -> (!w, !w, !w)
  return
}
