func.func @main(%image: tensor<?x3x16x16xf32>) -> tensor<?x3x1x1xf32> {
  %0 = ingot.pool average %image layout NCHW
      : (tensor<?x3x16x16xf32>) -> tensor<?x3x1x1xf32>
  return %0 : tensor<?x3x1x1xf32>
}
