// ResNet-50's longest reduction, of 3 * 3 * 512 = 4608 products.
!x = tensor<1x7x7x512xf16>
!w = tensor<16x3x3x512xf16>
!y = tensor<1x7x7x16xf16>
!c = tensor<16xf32>
func.func @layer(%x: !x, %w: !w, %scale: !c, %bias: !c, %mean: !c, %variance: !c) -> !y {
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!x, !w) -> !y
  %1 = ingot.batchnorm spatial %0, %scale, %bias, %mean, %variance
      layout NHWC epsilon 1.0e-5 : !y, !c
  %2 = ingot.activation relu %1 : !y
  return %2 : !y
}
