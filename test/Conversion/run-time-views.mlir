// A product may read a reshape whose indices divide by a run-time size.

// RUN: ingot-run %s --verify --size w=3
func.func @flat(%x: tensor<8x?x16xf16> {ingot.dims = ["w"]}, %w: tensor<48x?xf16>)
    -> tensor<1x48xf16> {
  %0 = ingot.reshape %x : (tensor<8x?x16xf16>) -> tensor<?x1xf16>
  %1 = ingot.matmul %0, %w transpose_lhs transpose_rhs
      : (tensor<?x1xf16>, tensor<48x?xf16>) -> tensor<1x48xf16>
  return %1 : tensor<1x48xf16>
}
