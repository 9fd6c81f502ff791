// RUN: ingot-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-assign-layouts{chip=gfx942})))' | FileCheck %s

gpu.module @kernels {
  // Each thread gets 16 bytes of a row, and eight neighbouring columns of the
  // result, because the right-hand side's rows are stored in another order.
  // CHECK-LABEL: gpu.func @product
  // CHECK: tile.load {{.*}} #tile.layout<registers [d1:8*1, d0:2*32], lanes [d1:8*8, d0:8*1], waves [d0:4*8]>
  // CHECK: tile.stage {{.*}} #tile.swizzle<rows [d0:64*1], panel 64>
  // CHECK: tile.stage {{.*}} #tile.swizzle<rows [d0:4*1, d0:4*8, d0:2*4, d0:2*32], panel 64>
  // CHECK: tile.store {{.*}} #tile.layout<registers [d1:4*1, d1:2*4, d0:2*16], lanes [d0:16*1, d1:4*8], waves [d0:2*32, d1:2*32]>
  gpu.func @product(%x: !tile.view<64x64xf16>, %y: !tile.view<64x64xf16>) kernel attributes {tile.waves = 4} {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %t = tile.load %x[%c0, %c0] : !tile.view<64x64xf16> -> tensor<64x64xf16>
    %lhs = tile.stage %t : tensor<64x64xf16> -> !tile.shared<64x64xf16>
    %rhs = tile.stage %t : tensor<64x64xf16> -> !tile.shared<64x64xf16>
    %empty = tile.splat %zero : tensor<64x64xf32>
    %sum = tile.contract %lhs, %rhs, %empty : !tile.shared<64x64xf16>, !tile.shared<64x64xf16>, tensor<64x64xf32>
    %half = tile.map %sum : (tensor<64x64xf32>) -> tensor<64x64xf16> {
    ^bb0(%value: f32):
      %rounded = arith.truncf %value : f32 to f16
      tile.yield %rounded : f16
    }
    tile.store %half, %y[%c0, %c0] : tensor<64x64xf16>, !tile.view<64x64xf16>
    gpu.return
  }

  // Lanes follow memory, not the tile's last dimension. An odd row length rules
  // out vectors.
  // CHECK-LABEL: gpu.func @transposed
  // CHECK: tile.load {{.*}} #tile.layout<registers [d1:2*4], lanes [d0:64*1], waves [d1:4*1]>
  gpu.func @transposed(%x: !tile.view<8x65xf32>) kernel attributes {tile.waves = 4} {
    %c0 = arith.constant 0 : index
    %v = tile.view %x by affine_map<(i, j) -> (j, i)> : !tile.view<8x65xf32> -> !tile.view<65x8xf32>
    %t = tile.load %v[%c0, %c0] : !tile.view<65x8xf32> -> tensor<64x8xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @too_small() kernel attributes {tile.waves = 4} {
    %zero = arith.constant 0.0 : f32
    %t = tile.splat %zero : tensor<16x16xf32>
    %s = tile.stage %t : tensor<16x16xf32> -> !tile.shared<16x16xf32>
    // expected-error @below {{does not fit gfx942: the tile's m is 16, expected a multiple of 64}}
    %sum = tile.contract %s, %s, %t : !tile.shared<16x16xf32>, !tile.shared<16x16xf32>, tensor<16x16xf32>
    gpu.return
  }
}
