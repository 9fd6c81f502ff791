// Two heights of the result give each height of the gradient, so the reference
// takes the size from the result's type.

// RUN: ingot-run %s --verify --size height=9 | FileCheck %s -DHEIGHT=9
// RUN: ingot-run %s --verify --size height=10 | FileCheck %s -DHEIGHT=10
// CHECK: output 0: 1x[[HEIGHT]]x8xf16
// CHECK: Verified

!dx = tensor<1x?x8xf16, affine_map<()[s0] -> (1, s0, 8)>>
func.func @gradient(%x: tensor<1x?x8xf16> {ingot.dims = ["height"]},
                    %dy: tensor<1x?x8xf16>, %w: tensor<8x3x8xf16>) -> !dx
    attributes {ingot.sizes = [#ingot.size<"height", 1, 64>]} {
  %0 = ingot.conv_data_grad %dy, %w layout NWC strides [2] padding [1]
      : (tensor<1x?x8xf16>, tensor<8x3x8xf16>) -> !dx
  return %0 : !dx
}
