// Written schedules whose tiles are not powers of two.

// The threads share a transposed tile of 48 x 96, and none holds a copy.
// RUN: ingot-run %s --function transposed --verify --size batch=3 --device sim:gfx1100
func.func @transposed(%a: tensor<?x2x2x8xbf16> {ingot.dims = ["batch"]}, %b: tensor<?x2x9x2xbf16>)
    -> tensor<?x2x8x9xbf16> attributes {ingot.fusion = "none", ingot.sizes = [#ingot.size<"batch", 3, 8>]} {
  %0 = ingot.matmul %a, %b transpose_lhs transpose_rhs
      schedule <tile_m = 48, tile_k = 96, stages = 3, split_k = 1>
      : (tensor<?x2x2x8xbf16>, tensor<?x2x9x2xbf16>) -> tensor<?x2x8x9xbf16>
  return %0 : tensor<?x2x8x9xbf16>
}
