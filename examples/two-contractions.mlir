// A hand-written tile program: y = relu(x * w1) * w2 in one persistent kernel.
// Three workgroups walk over the 16 row tiles. The second filter stays in shared
// memory throughout, and the hidden tile never leaves the chip.
//
//   ingot-run two-contractions.mlir --verify --reference two-convolutions.mlir

!x = !tile.view<1x1000x192xf16>
!w1 = !tile.view<64x1x192xf16>
!w2 = !tile.view<128x1x64xf16>
!y = !tile.view<1x1000x128xf16>
#pixels = affine_map<(row, column) -> (0, row, column)>
#filters = affine_map<(row, column) -> (row, 0, column)>

func.func @block(%x: tensor<1x1000x192xf16>, %w1: tensor<64x1x192xf16>,
                 %w2: tensor<128x1x64xf16>) -> (tensor<1x1000x128xf16> {ingot.name = "y"}) {
  %y = tile.launch @kernels::@block(%x, %w1, %w2) grid affine_map<() -> (3, 1, 1)>
      : (tensor<1x1000x192xf16>, tensor<64x1x192xf16>, tensor<128x1x64xf16>)
      -> tensor<1x1000x128xf16>
  return %y : tensor<1x1000x128xf16>
}

gpu.module @kernels {
  gpu.func @block(%x: !x, %w1: !w1, %w2: !w2, %y: !y) kernel attributes {tile.waves = 4} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %c192 = arith.constant 192 : index
    %zero = arith.constant 0.0 : f32
    %input = tile.view %x by #pixels : !x -> !tile.view<1000x192xf16>
    %first = tile.view %w1 by #filters : !w1 -> !tile.view<64x192xf16>
    %second = tile.view %w2 by #filters : !w2 -> !tile.view<128x64xf16>
    %output = tile.view %y by #pixels : !y -> !tile.view<1000x128xf16>

    %second_tile = tile.load %second[%c0, %c0] : !tile.view<128x64xf16> -> tensor<128x64xf16>
    %resident = tile.stage %second_tile : tensor<128x64xf16> -> !tile.shared<128x64xf16>

    %workgroup = gpu.block_id x
    %workgroups = gpu.grid_dim x
    scf.for %index = %workgroup to %c16 step %workgroups {
      %row = arith.muli %index, %c64 : index
      %empty = tile.splat %zero : tensor<64x64xf32>
      %hidden = scf.for %k = %c0 to %c192 step %c64 iter_args(%sum = %empty) -> tensor<64x64xf32> {
        %a = tile.load %input[%row, %k] : !tile.view<1000x192xf16> -> tensor<64x64xf16>
        %b = tile.load %first[%c0, %k] : !tile.view<64x192xf16> -> tensor<64x64xf16>
        %lhs = tile.stage %a : tensor<64x64xf16> -> !tile.shared<64x64xf16>
        %rhs = tile.stage %b : tensor<64x64xf16> -> !tile.shared<64x64xf16>
        %next = tile.contract %lhs, %rhs, %sum
            : !tile.shared<64x64xf16>, !tile.shared<64x64xf16>, tensor<64x64xf32>
        scf.yield %next : tensor<64x64xf32>
      } {tile.stages = 2}

      %activated = tile.map %hidden : (tensor<64x64xf32>) -> tensor<64x64xf16> {
      ^bb0(%value: f32):
        %positive = arith.maximumf %value, %zero : f32
        %rounded = arith.truncf %positive : f32 to f16
        tile.yield %rounded : f16
      }
      %passed = tile.stage %activated : tensor<64x64xf16> -> !tile.shared<64x64xf16>

      %wide = tile.splat %zero : tensor<64x128xf32>
      %product = tile.contract %passed, %resident, %wide
          : !tile.shared<64x64xf16>, !tile.shared<128x64xf16>, tensor<64x128xf32>
      %result = tile.map %product : (tensor<64x128xf32>) -> tensor<64x128xf16> {
      ^bb0(%value: f32):
        %rounded = arith.truncf %value : f32 to f16
        tile.yield %rounded : f16
      }
      tile.store %result, %output[%row, %c0] : tensor<64x128xf16>, !tile.view<1000x128xf16>
    }
    gpu.return
  }
}
