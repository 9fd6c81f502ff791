!input = tensor<?x9x9x8xf32>
!filter = tensor<16x3x3x8xf32>
!output = tensor<?x9x9x16xf32>

func.func @conv(%x: !input {ingot.dims = ["batch"]}, %w: !filter) -> !output
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 8>]} {
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!input, !filter) -> !output
  %1 = ingot.activation relu %0 : !output
  return %1 : !output
}
