// A GRU that resets before its product, and so exchanges twice in a step.
!x = tensor<3x13x330xTYPE>
!r = tensor<1x990x330xTYPE>
!h = tensor<1x13x330xTYPE>
func.func @gru(%x: !x, %r: !r, %hx: !h) -> (!x, !h) {
  %y, %hy = ingot.rnn gru %x recurrent [%r] hx %hx reset_before skip_input
      schedule <SCHEDULE> : (!x, !r, !h) -> (!x, !h)
  return %y, %hy : !x, !h
}
