// A 3x3 layer of ResNet-50's first stage. The convolution, the batchnorm and the
// ReLU become one kernel.
//
//   ingot-run examples/resnet50-layer.mlir --verify

!image = tensor<1x56x56x64xf16>
!filter = tensor<64x3x3x64xf16>
!channels = tensor<64xf32>

func.func @layer(%x: !image {ingot.name = "x"},
                 %w: !filter {ingot.name = "w", ingot.immutable},
                 %scale: !channels {ingot.name = "scale", ingot.immutable},
                 %bias: !channels {ingot.name = "bias", ingot.immutable},
                 %mean: !channels {ingot.name = "mean", ingot.immutable},
                 %variance: !channels {ingot.name = "variance", ingot.immutable})
    -> (!image {ingot.name = "y"}) {
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!image, !filter) -> !image
  %1 = ingot.batchnorm spatial %0, %scale, %bias, %mean, %variance
      layout NHWC epsilon 1.0e-5 : !image, !channels
  %2 = ingot.activation relu %1 : !image
  return %2 : !image
}
