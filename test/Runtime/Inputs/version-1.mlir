// The source of version-1.ingot, which Ingot 0.1.0 compiled for gfx90a, gfx942,
// gfx950, gfx1100, gfx1201 and sm_90a. Never compile that file again.
// It has a run-time size, a constant, prepared storage and a workspace.

!x = tensor<?x6x6x8xf16>
!w = tensor<8x8x3x3xf16>
!y = tensor<?x3x3x8xf16>

func.func @main(%x: !x {ingot.name = "x", ingot.dims = ["batch"]},
                %w: !w {ingot.name = "w", ingot.immutable})
    -> (!y {ingot.name = "y"})
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 8>]} {
  %b = ingot.constant dense<[0.5, -1.0, 2.0, 0.0, 1.5, -0.25, 3.0, -2.0]> : tensor<8xf32>
  %0 = ingot.conv %x, %w layout NHWC filter_layout NCHW padding [1, 1]
      : (!x, !w) -> !x
  %1 = ingot.bias %0, %b layout NHWC : !x, tensor<8xf32>
  %2 = ingot.pool max %1 layout NHWC window [2, 2] strides [2, 2] : (!x) -> !y
  return %2 : !y
}
