// A function may ask for more or less fusion than the cost model would choose.

// RUN: ingot-compile %s --emit=tile --target gfx942 | grep tile.launch | count 1
// RUN: sed 's/"greedy"/"none"/' %s > %t.mlir
// RUN: ingot-compile %t.mlir --emit=fused | FileCheck %s
// RUN: ingot-run %t.mlir --verify
// CHECK-COUNT-6: ingot.fused {{.*}}
// CHECK-NOT:     ingot.fused
// CHECK:         return

// RUN: sed 's/"greedy"/"all"/' %s | not ingot-opt 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: ingot.fusion must be "none" or "greedy"

!x = tensor<1x8x8x32xf16>
!w = tensor<32x1x1x32xf16>
func.func @layers(%x: !x, %v: !w, %w: !w) -> !x attributes {ingot.fusion = "greedy"} {
  %0 = ingot.transpose %x order [0, 1, 2, 3] : (!x) -> !x
  %1 = ingot.conv %0, %v layout NHWC : (!x, !w) -> !x
  %2 = ingot.activation relu %1 : !x
  %3 = ingot.conv %2, %w layout NHWC : (!x, !w) -> !x
  return %3 : !x
}
