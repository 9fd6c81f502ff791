// A product may read a reshape whose indices divide by a run-time size.

// RUN: ingot-run %s --verify --size w=3
func.func @flat(%x: tensor<8x?x16xf16> {ingot.dims = ["w"]}, %w: tensor<120x1xf16>)
    -> tensor<?x120xf16> {
  %0 = ingot.reshape %x : (tensor<8x?x16xf16>) -> tensor<?xf16>
  %1 = ingot.reshape %0 : (tensor<?xf16>) -> tensor<?x1xf16>
  %2 = ingot.matmul %1, %w transpose_rhs
      : (tensor<?x1xf16>, tensor<120x1xf16>) -> tensor<?x120xf16>
  return %2 : tensor<?x120xf16>
}
