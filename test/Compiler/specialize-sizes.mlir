// RUN: ingot-opt %s --ingot-fusion-pipeline --ingot-specialize-sizes | FileCheck %s

!rows = tensor<?x4096xf32>

// Below two rows the tensors are too small for a schedule to matter.
// CHECK-LABEL: func.func @doublings(
// CHECK-SAME: #ingot.size<"n", 1, 6>], tile.typical_sizes = array<i64: 6>}
// CHECK: func.func private @doublings_upto4(
// CHECK-SAME: #ingot.size<"n", 1, 6>], tile.typical_sizes = array<i64: 4>, tile.variant_of = "doublings"}
// CHECK: func.func private @doublings_upto2(
// CHECK-NOT: func.func private
func.func @doublings(%x: !rows {ingot.dims = ["n"]}) -> !rows
    attributes {ingot.sizes = [#ingot.size<"n", 1, 6>]} {
  %y = ingot.activation relu %x : !rows
  return %y : !rows
}

!planes = tensor<?x16777216xf32>

// Only the function itself needs 64-bit addresses.
// CHECK-LABEL: func.func @huge(
// CHECK-SAME: #ingot.size<"n", 1, 4096>], tile.typical_sizes = array<i64: 4>}
// CHECK: func.func private @huge_upto2({{.*}}#ingot.size<"n", 1, 2>]
// CHECK: func.func private @huge_upto1({{.*}}#ingot.size<"n", 1, 2>]
func.func @huge(%x: !planes {ingot.dims = ["n"]}) -> !planes {
  %y = ingot.activation relu %x : !planes
  return %y : !planes
}

!images = tensor<?x?x8192xf32>

// CHECK-LABEL: func.func @two_sizes(
// CHECK-SAME: tile.typical_sizes = array<i64: 4, 16>}
// CHECK: func.func private @two_sizes_upto2x8(
// CHECK: func.func private @two_sizes_upto1x4(
func.func @two_sizes(%x: !images {ingot.dims = ["n", "w"]}) -> !images
    attributes {ingot.sizes = [#ingot.size<"n", 1, 4>, #ingot.size<"w", 4, 16>]} {
  %y = ingot.activation relu %x : !images
  return %y : !images
}

!tiny = tensor<?x4xf32>

// CHECK-LABEL: func.func @tiny(
// CHECK-NOT: tile.
func.func @tiny(%x: !tiny {ingot.dims = ["n"]}) -> !tiny
    attributes {ingot.sizes = [#ingot.size<"n", 1, 64>]} {
  %y = ingot.activation relu %x : !tiny
  return %y : !tiny
}
