// The bound on the batch puts these tensors beyond any buffer descriptor, so the
// kernels use 64-bit addresses at every size.

// RUN: ingot-compile %s --target gfx942 --emit=asm | FileCheck %s --check-prefix=ASM
// ASM: global_load_dwordx4

// RUN: ingot-run %s --function convolution --size batch=3 --verify | FileCheck %s
// RUN: ingot-run %s --function batchnorm --size batch=3 --verify | FileCheck %s

// This one reads 48 pixels that are spread over 4.3 GB.
// RUN: %if full %{ ingot-run %s --function far_apart --verify | FileCheck %s %}
// CHECK: Verified against the f64 reference

!x = tensor<?x14x14x64xf16>
!c = tensor<64xf32>
#batch = #ingot.size<"batch", 1, 1000000>

func.func @convolution(%x: !x {ingot.dims = ["batch"]}, %w: tensor<64x3x3x64xf16>) -> (!x, tensor<64x3x3x64xf16>)
    attributes {ingot.sizes = [#batch]} {
  %y = ingot.conv %x, %w layout NHWC padding [1, 1] : (!x, tensor<64x3x3x64xf16>) -> !x
  %dw = ingot.conv_weight_grad %x, %x layout NHWC padding [1, 1] : (!x, !x) -> tensor<64x3x3x64xf16>
  return %y, %dw : !x, tensor<64x3x3x64xf16>
}

func.func @batchnorm(%x: !x {ingot.dims = ["batch"]}, %scale: !c, %bias: !c) -> (!x, !c, !c)
    attributes {ingot.sizes = [#batch]} {
  %y:3 = ingot.batchnorm_training spatial %x, %scale, %bias layout NHWC epsilon 1.0e-5
      : (!x, !c, !c) -> (!x, !c, !c)
  return %y#0, %y#1, %y#2 : !x, !c, !c
}

func.func @far_apart(%x: tensor<1x8193x4100x64xf16>, %w: tensor<16x1x1x64xf16>) -> tensor<1x3x16x16xf16> {
  %y = ingot.conv %x, %w layout NHWC strides [4096, 273]
      : (tensor<1x8193x4100x64xf16>, tensor<16x1x1x64xf16>) -> tensor<1x3x16x16xf16>
  return %y : tensor<1x3x16x16xf16>
}
