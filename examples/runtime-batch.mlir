// One package serves every batch from 1 to 256.
//
//   ingot-run examples/runtime-batch.mlir --size batch=7 --verify

!input = tensor<?x14x14x32xf16>
!filter = tensor<64x3x3x32xf16>
!output = tensor<?x14x14x64xf16>

func.func @layer(%x: !input {ingot.name = "x", ingot.dims = ["batch"]},
                 %w: !filter {ingot.name = "w", ingot.immutable},
                 %b: tensor<64xf32> {ingot.name = "b", ingot.immutable})
    -> (!output {ingot.name = "y"})
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 256>]} {
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!input, !filter) -> !output
  %1 = ingot.bias %0, %b layout NHWC : !output, tensor<64xf32>
  %2 = ingot.activation leaky_relu %1 alpha 0.1 : !output
  return %2 : !output
}
