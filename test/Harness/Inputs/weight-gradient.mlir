// Each weight sums 16 * 112 * 112 = 200,704 products.
!x = tensor<16x112x112x8xf16>
!w = tensor<8x1x1x8xf16>
func.func @gradient(%x: !x, %dy: !x) -> !w {
  %0 = ingot.conv_weight_grad %x, %dy layout NHWC : (!x, !x) -> !w
  return %0 : !w
}
