// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-insert-barriers)))' \
// RUN:   | FileCheck %s --implicit-check-not=tile.barrier

!tile = tensor<256xf32>
!shared = !tile.shared<256xf32>

gpu.module @kernels {
  // Two writes share one barrier, and reusing their bytes needs another.
  // CHECK-LABEL: gpu.func @straight
  // CHECK-COUNT-2: tile.stage
  // CHECK-NEXT:    tile.barrier
  // CHECK-COUNT-2: tile.load
  // CHECK-NEXT:    tile.barrier
  // CHECK-NEXT:    tile.ring
  gpu.func @straight(%i: index) kernel attributes {tile.waves = 4} {
    %zero = arith.constant 0.0 : f32
    %t = tile.splat %zero : !tile
    %a = tile.stage %t at 0 : !tile -> !shared
    %b = tile.stage %t at 1024 : !tile -> !shared
    %0 = tile.load %a[%i] : !shared -> !tile
    %1 = tile.load %b[%i] : !shared -> !tile
    %ring = tile.ring at 1024 : !tile.shared<2x256xf32>
    %slot = tile.slot %ring[%i] : !tile.shared<2x256xf32>
    tile.store %t, %slot[%i] : !tile, !shared
    gpu.return
  }

  // The write must also wait for the previous iteration's read.
  // CHECK-LABEL: gpu.func @loop
  // CHECK:      scf.for
  // CHECK-NEXT:   tile.barrier
  // CHECK-NEXT:   tile.stage
  // CHECK-NEXT:   tile.barrier
  // CHECK-NEXT:   tile.load
  gpu.func @loop(%n: index) kernel attributes {tile.waves = 4} {
    %zero = arith.constant 0.0 : f32
    %t = tile.splat %zero : !tile
    scf.for %i = %n to %n step %n {
      %a = tile.stage %t at 0 : !tile -> !shared
      %0 = tile.load %a[%i] : !shared -> !tile
    }
    gpu.return
  }
}
