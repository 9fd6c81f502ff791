!x = tensor<1000x1x32xf16>
!w = tensor<1x128x32xf16>
!b = tensor<1x128xf16>
!h = tensor<1x1x32xf16>

func.func @main(%x: !x, %w: !w, %r: !w, %bw: !b, %br: !b)
    -> (!x {ingot.name = "y"}, !h {ingot.name = "cy"}) {
  %positions = ingot.iota : tensor<32000xi32>
  %faulty = ingot.pointwise (%a = %x, %position = %positions)
      maps [affine_map<(t, n, k) -> (t, n, k)>, affine_map<(t, n, k) -> (k * 1000 + t)>]
      : (!x, tensor<32000xi32>) -> !x {
    %lost = arith.constant STEP : i32
    %is_lost = arith.cmpi eq, %position, %lost : i32
    %zero = arith.constant 0.0 : f32
    %kept = arith.select %is_lost, %zero, %a : f32
    ingot.yield %kept : f32
  }
  %y, %hy, %cy = ingot.rnn lstm %faulty weights [%w] recurrent [%r] biases [%bw] [%br]
      : (!x, !w, !w, !b, !b) -> (!x, !h, !h)
  return %y, %cy : !x, !h
}
