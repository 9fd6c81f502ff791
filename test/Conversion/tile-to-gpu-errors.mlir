// RUN: ingot-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(gpu.module(convert-tile-to-gpu{chip=gfx942}))'

gpu.module @kernels {
  // expected-error @below {{32 waves are more than a workgroup on gfx942 can have}}
  gpu.func @too_many_waves() kernel attributes {tile.waves = 32} {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @unplaced() kernel attributes {tile.waves = 1} {
    // expected-error @below {{has no offset; run tile-allocate-shared}}
    %ring = tile.ring at 0 : !tile.shared<2x8xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @whole_ring(%i: index) kernel attributes {tile.waves = 1} {
    %ring = tile.ring : !tile.shared<2x8xf32>
    // expected-error @below {{cannot be part of a tile program}}
    %t = tile.load %ring[%i, %i] : !tile.shared<2x8xf32> -> tensor<2x8xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @no_layout(%x: !tile.view<64xf32>, %i: index) kernel attributes {tile.waves = 1} {
    // expected-error @below {{run tile-assign-layouts}}
    %t = tile.load %x[%i] : !tile.view<64xf32> -> tensor<64xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @narrow_wave(%x: !tile.view<32xf32>, %i: index) kernel attributes {tile.waves = 1} {
    // expected-error @below {{needs a layout for 1 waves of 64 lanes}}
    %t = tile.load %x[%i] : !tile.view<32xf32> -> tensor<32xf32, #tile.layout<registers [], lanes [d0:32*1], waves []>>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @too_large(%x: !tile.view<65536xf32>, %i: index) kernel attributes {tile.waves = 1} {
    // expected-error @below {{result does not fit the registers of 1 waves on gfx942}}
    %t = tile.load %x[%i]
        : !tile.view<65536xf32> -> tensor<65536xf32, #tile.layout<registers [d0:1024*64], lanes [d0:64*1], waves []>>
    gpu.return
  }
}
