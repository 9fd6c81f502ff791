// RUN: ingot-compile %s --target gfx942 -o %t.ingot --report %t.json
// RUN: %python %S/Inputs/check_variants.py %t.json

// One package is right on both sides of a range's end, and takes that range's
// kernels.
// DEFINE: %{run} = ingot-run %t.ingot --reference %s --device sim:gfx942 --kernel-times --size
// RUN: %{run} batch=1 | FileCheck %s --check-prefix=SMALL
// RUN: %{run} batch=2 | FileCheck %s --check-prefix=MIDDLE
// RUN: %{run} batch=3 | FileCheck %s --check-prefix=LARGE

// SMALL: Verified
// SMALL: net_upto1_
// MIDDLE: Verified
// MIDDLE-NOT: net_upto1_
// LARGE: Verified
// LARGE-NOT: net_upto

!x = tensor<?x8x8x512xf16>
!w = tensor<64x1x1x512xf16>
!y = tensor<?x8x8x64xf16>

func.func @net(%x: !x {ingot.dims = ["batch"]}, %w: !w {ingot.immutable}) -> !y
    attributes {ingot.sizes = [#ingot.size<"batch", 1, 4>]} {
  %0 = ingot.activation relu %w : !w
  %1 = ingot.conv %x, %0 layout NHWC : (!x, !w) -> !y
  return %1 : !y
}
