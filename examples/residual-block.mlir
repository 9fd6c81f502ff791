// A bottleneck block with its batchnorms folded into biases. Each convolution is
// one kernel, and the last one also adds the shortcut.
//
//   ingot-run examples/residual-block.mlir --verify

!wide = tensor<1x14x14x128xf16>
!narrow = tensor<1x14x14x32xf16>

func.func @block(%x: !wide {ingot.name = "x"},
                 %w1: tensor<32x1x1x128xf16> {ingot.immutable},
                 %b1: tensor<32xf32> {ingot.immutable},
                 %w2: tensor<32x3x3x32xf16> {ingot.immutable},
                 %b2: tensor<32xf32> {ingot.immutable},
                 %w3: tensor<128x1x1x32xf16> {ingot.immutable},
                 %b3: tensor<128xf32> {ingot.immutable})
    -> (!wide {ingot.name = "y"}) {
  %0 = ingot.conv %x, %w1 layout NHWC : (!wide, tensor<32x1x1x128xf16>) -> !narrow
  %1 = ingot.bias %0, %b1 layout NHWC : !narrow, tensor<32xf32>
  %2 = ingot.activation relu %1 : !narrow

  %3 = ingot.conv %2, %w2 layout NHWC padding [1, 1]
      : (!narrow, tensor<32x3x3x32xf16>) -> !narrow
  %4 = ingot.bias %3, %b2 layout NHWC : !narrow, tensor<32xf32>
  %5 = ingot.activation relu %4 : !narrow

  %6 = ingot.conv %5, %w3 layout NHWC : (!narrow, tensor<128x1x1x32xf16>) -> !wide
  %7 = ingot.bias %6, %b3 layout NHWC : !wide, tensor<128xf32>
  %8 = ingot.add %7, %x : (!wide, !wide) -> !wide
  %9 = ingot.activation relu %8 : !wide
  return %9 : !wide
}
