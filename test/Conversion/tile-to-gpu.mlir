// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(convert-tile-to-gpu{chip=gfx1100}))' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: ingot-opt %s --pass-pipeline='builtin.module(gpu.module(convert-tile-to-gpu{chip=sm_90a}))' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NV

#run = #tile.layout<registers [d0:8*1], lanes [d0:32*8], waves []>
!tile = tensor<256xf16, #run>

gpu.module @kernels {
  // Tiles that divide the view need no mask.
  // CHECK-LABEL: gpu.func @whole(%{{.*}}: !llvm.ptr<1>) kernel
  // CHECK-SAME:  known_block_size = array<i32: 32, 1, 1>
  // CHECK-NOT:   arith.cmpi
  // AMD:         rocdl.raw.ptr.buffer.load {{.*}} : vector<4xi32>
  // NV:          llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<1> -> vector<8xf16>
  // CHECK-NOT:   arith.cmpi
  gpu.func @whole(%x: !tile.view<1024xf16>) kernel attributes {tile.waves = 1} {
    %id = gpu.block_id x upper_bound 4
    %first = affine.apply affine_map<(i) -> (i * 256)>(%id)
    %t = tile.load %x[%first] : !tile.view<1024xf16> -> !tile
    tile.store %t, %x[%first] : !tile, !tile.view<1024xf16>
    gpu.return
  }

  // An end that cuts a vector narrows it.
  // CHECK-LABEL: gpu.func @ragged
  // CHECK:       %[[INSIDE:.*]] = arith.cmpi ult
  // AMD:         arith.select %[[INSIDE]], %{{.*}}, %c-2147483648_i32
  // AMD:         rocdl.raw.ptr.buffer.load {{.*}} : vector<2xi32>
  // NV:          "@$2 ld.global.v2.b32 {$0, $1}, [$3];"{{.*}} %[[INSIDE]]
  gpu.func @ragged(%x: !tile.view<100xf16>) kernel attributes {tile.waves = 1} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] : !tile.view<100xf16> -> !tile
    tile.store %t, %x[%c0] : !tile, !tile.view<100xf16>
    gpu.return
  }

  // No descriptor spans 8 GiB.
  // CHECK-LABEL: gpu.func @huge
  // CHECK-NOT:   rocdl.make.buffer.rsrc
  // CHECK:       llvm.getelementptr {{.*}} : (!llvm.ptr<1>, i64)
  // CHECK:       llvm.load
  gpu.func @huge(%x: !tile.view<4294967296xf16>) kernel attributes {tile.waves = 1} {
    %id = gpu.block_id x upper_bound 16777216
    %first = affine.apply affine_map<(i) -> (i * 256)>(%id)
    %t = tile.load %x[%first] : !tile.view<4294967296xf16> -> !tile
    tile.store %t, %x[%first] : !tile, !tile.view<4294967296xf16>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @reduce
  // AMD-COUNT-5: rocdl.ds_bpermute
  // NV-COUNT-5:  nvvm.shfl.sync
  gpu.func @reduce(%x: !tile.view<256xf32>) kernel attributes {tile.waves = 1} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] : !tile.view<256xf32> -> tensor<256xf32, #run>
    %sum = tile.reduce sum %t along 0 : tensor<256xf32, #run>
    tile.store %sum, %x[%c0] : tensor<256xf32, #run>, !tile.view<256xf32>
    gpu.return
  }
}
