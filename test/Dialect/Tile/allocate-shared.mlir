// RUN: ingot-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-allocate-shared{chip=gfx942})))' | FileCheck %s

!tile = tensor<256xf32>
!shared = !tile.shared<256xf32>

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @reuse
  // CHECK-SAME: tile.shared_bytes = 2048
  gpu.func @reuse(%n: index) kernel attributes {tile.waves = 4} {
    %zero = arith.constant 0.0 : f32
    %t = tile.splat %zero : !tile
    // CHECK: tile.stage %{{.*}} at 0
    %outer = tile.stage %t : !tile -> !shared
    %view = tile.view %outer by affine_map<(i) -> (i)> : !shared -> !tile.view<256xf32>
    scf.for %i = %n to %n step %n {
      %a = tile.load %view[%i] : !tile.view<256xf32> -> !tile
      // The next iteration still needs %outer.
      // CHECK: tile.stage %{{.*}} at 1024
      %inner = tile.stage %a : !tile -> !shared
    }
    // CHECK: tile.ring at 0
    %ring = tile.ring : !tile.shared<2x256xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{the kernel needs 131072 bytes of shared memory, but gfx942 has 65536}}
  gpu.func @too_large() kernel attributes {tile.waves = 4} {
    %ring = tile.ring : !tile.shared<4x128x128xf16>
    gpu.return
  }
}
