// What two-contractions.mlir computes, written with the ingot dialect.

func.func @block(%x: tensor<1x1000x192xf16>, %w1: tensor<64x1x192xf16>,
                 %w2: tensor<128x1x64xf16>) -> (tensor<1x1000x128xf16> {ingot.name = "y"}) {
  %hidden = ingot.conv %x, %w1 layout NWC
      : (tensor<1x1000x192xf16>, tensor<64x1x192xf16>) -> tensor<1x1000x64xf16>
  %activated = ingot.activation relu %hidden : tensor<1x1000x64xf16>
  %y = ingot.conv %activated, %w2 layout NWC
      : (tensor<1x1000x64xf16>, tensor<128x1x64xf16>) -> tensor<1x1000x128xf16>
  return %y : tensor<1x1000x128xf16>
}
