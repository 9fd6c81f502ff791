// A convolution followed by maths of your own: GELU, times a gate for each
// channel. The region fuses into the convolution's kernel.
//
//   ingot-run examples/custom-pointwise.mlir --verify

!input = tensor<2x24x17x17xbf16>
!filter = tensor<40x24x3x3xbf16>
!gate = tensor<40x1x1xf32>
!output = tensor<2x40x9x9xbf16>

func.func @gated_gelu(%x: !input {ingot.name = "x"},
                      %w: !filter {ingot.name = "w"},
                      %gate: !gate {ingot.name = "gate"})
    -> (!output {ingot.name = "y"}) {
  %0 = ingot.conv %x, %w layout NCHW strides [2, 2] padding [1, 1]
      : (!input, !filter) -> !output
  %1 = ingot.pointwise (%a = %0, %g = %gate) : (!output, !gate) -> !output {
    %half = arith.constant 0.5 : f32
    %rsqrt2 = arith.constant 0.70710678 : f32
    %scaled = arith.mulf %a, %rsqrt2 : f32
    %erf = math.erf %scaled : f32
    %cdf = math.fma %erf, %half, %half : f32
    %gelu = arith.mulf %a, %cdf : f32
    %gated = arith.mulf %gelu, %g : f32
    ingot.yield %gated : f32
  }
  return %1 : !output
}
