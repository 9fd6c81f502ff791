// RUN: ingot-compile %s --target gfx942 -o %t.ingot --report %t.json
// RUN: %python %S/Inputs/check_variants.py %t.json \
// RUN:   ingot-run %t.ingot --reference %s --device sim:gfx942

!x = tensor<?x8x8x256xf16>
!w = tensor<64x1x1x256xf16>
!y = tensor<?x8x8x64xf16>

func.func @net(%x: !x {ingot.dims = ["batch"]}, %w: !w {ingot.immutable}) -> !y
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 1024>]} {
  %0 = ingot.activation relu %w : !w
  %1 = ingot.conv %x, %0 layout NHWC : (!x, !w) -> !y
  return %1 : !y
}
