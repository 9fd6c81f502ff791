// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-pipeline{chip=gfx942})))' | FileCheck %s --check-prefixes=CHECK,REGS
// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-pipeline{chip=gfx950})))' | FileCheck %s --check-prefixes=CHECK,COPY
// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(gpu.func(tile-pipeline{chip=sm_90a})))' | FileCheck %s --check-prefixes=CHECK,ASYNC

!view = !tile.view<64x640xf16>
!tile = tensor<64x64xf16>
!shared = !tile.shared<64x64xf16>
!sum = tensor<64x64xf32>

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @product

  // Through registers: loaded one iteration ahead.
  // REGS:      tile.ring : !tile.shared<2x64x64xf16>
  // REGS:      %[[FIRST:.*]] = tile.load
  // REGS:      scf.for {{.*}} iter_args(%{{.*}} = %{{.*}}, %[[CARRIED:.*]] = %[[FIRST]])
  // REGS-NOT:    tile.barrier
  // REGS:        tile.store %[[CARRIED]]
  // REGS-NEXT:   tile.barrier
  // REGS:        %[[NEXT:.*]] = scf.if
  // REGS:          tile.load
  // REGS:        tile.contract %
  // REGS-NEXT:   scf.yield %{{.*}}, %[[NEXT]]

  // Copies start before a contraction that occupies its waves.
  // COPY:         tile.ring : !tile.shared<4x64x64xf16>
  // COPY-COUNT-3: tile.commit_copies
  // COPY:         scf.for
  // COPY:           scf.if
  // COPY-NEXT:        tile.await_copies pending 2
  // COPY-NEXT:      else
  // COPY-NEXT:        tile.await_copies pending 0
  // COPY:           tile.barrier
  // COPY:           scf.if
  // COPY:             tile.copy_async
  // COPY:           tile.contract %
  // COPY:         tile.await_copies pending 0

  // One slot goes to the contraction that runs on into the next iteration.
  // ASYNC-COUNT-2: tile.commit_copies
  // ASYNC-NEXT:    scf.for
  // ASYNC-NEXT:      tile.await_copies pending 1
  // ASYNC:           %[[SUM:.*]] = tile.contract async
  // ASYNC:           tile.copy_async
  // ASYNC:           tile.await_contract %[[SUM]] pending 1
  // ASYNC:         tile.await_contract %{{.*}} pending 0
  gpu.func @product(%x: !view, %y: !tile.view<64x64xf32>) kernel attributes {tile.waves = 4} {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c640 = arith.constant 640 : index
    %zero = arith.constant 0.0 : f32
    %empty = tile.splat %zero : !sum
    %result = scf.for %k = %c0 to %c640 step %c64 iter_args(%sum = %empty) -> !sum {
      %t = tile.load %x[%c0, %k] : !view -> !tile
      %s = tile.stage %t : !tile -> !shared
      %next = tile.contract %s, %s, %sum : !shared, !shared, !sum
      scf.yield %next : !sum
    } {tile.stages = 4}
    tile.store %result, %y[%c0, %c0] : !sum, !tile.view<64x64xf32>
    gpu.return
  }

  // What the kernel writes, or an iteration hands on, cannot be fetched ahead.
  // CHECK-LABEL: gpu.func @recurrence
  // CHECK-NOT:     tile.ring
  // CHECK-COUNT-2: tile.stage
  gpu.func @recurrence(%x: !view) kernel attributes {tile.waves = 4} {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %c640 = arith.constant 640 : index
    %zero = arith.constant 0.0 : f32
    %empty = tile.splat %zero : !sum
    %result = scf.for %k = %c0 to %c640 step %c64 iter_args(%sum = %empty) -> !sum {
      %written = tile.load %x[%c0, %k] : !view -> !tile
      %state = tile.map %sum : (!sum) -> !tile {
      ^bb0(%value: f32):
        %rounded = arith.truncf %value : f32 to f16
        tile.yield %rounded : f16
      }
      %lhs = tile.stage %written : !tile -> !shared
      %rhs = tile.stage %state : !tile -> !shared
      %next = tile.contract %lhs, %rhs, %sum : !shared, !shared, !sum
      tile.store %state, %x[%c0, %k] : !tile, !view
      scf.yield %next : !sum
    } {tile.stages = 2}
    gpu.return
  }
}
