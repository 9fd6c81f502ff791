// This chain fits shared memory only if its largest buffer is placed first.

// RUN: ingot-run %s --verify --device sim:gfx942
!wide = tensor<20x25x25x40xf32>
!small = tensor<20x13x13x40xf32>
func.func @block(%x: tensor<20x25x25x32xf32>, %expand: tensor<40x1x1x32xf32>,
                 %window: tensor<40x3x3x1xf32>, %project: tensor<8x1x1x40xf32>)
    -> tensor<20x13x13x8xf32> attributes {ingot.fusion = "greedy"} {
  %0 = ingot.conv %x, %expand layout NHWC
      : (tensor<20x25x25x32xf32>, tensor<40x1x1x32xf32>) -> !wide
  %1 = ingot.conv %0, %window layout NHWC strides [2, 2] padding [1, 1] groups 40
      : (!wide, tensor<40x3x3x1xf32>) -> !small
  %2 = ingot.conv %1, %project layout NHWC
      : (!small, tensor<8x1x1x40xf32>) -> tensor<20x13x13x8xf32>
  return %2 : tensor<20x13x13x8xf32>
}
