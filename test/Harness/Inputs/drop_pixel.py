"""Alters weight-gradient.mlir so that its sums miss the last pixel of the batch."""

import sys

ones = "0000803F" * (16 * 112 * 112 - 1) + "00000000"
mask = "tensor<16x112x112x1xf32>"
altered = f"""\
%mask = ingot.constant dense<"0x{ones}"> : {mask}
  %masked = ingot.multiply %x, %mask : (!x, {mask}) -> !x
  %0 = ingot.conv_weight_grad %masked"""
print(sys.stdin.read().replace("%0 = ingot.conv_weight_grad %x", altered))
