// RUN: ingot-opt %s | ingot-opt --mlir-print-local-scope | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @host
// CHECK: tile.launch @kernels::@values(%arg0) grid affine_map<() -> (2, 1, 1)> {prepare} : (tensor<100x64xf16>) -> tensor<100x32xf32>
func.func @host(%x: tensor<100x64xf16>) -> tensor<100x32xf32> {
  %y = tile.launch @kernels::@values(%x) grid affine_map<() -> (2, 1, 1)> {prepare}
      : (tensor<100x64xf16>) -> tensor<100x32xf32>
  return %y : tensor<100x32xf32>
}

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @values
  gpu.func @values(%x: !tile.view<100x64xf16>, %y: !tile.view<100x32xf32>) kernel attributes {tile.waves = 4} {
    %i = gpu.block_id x
    %zero = arith.constant 0.0 : f32
    // CHECK: %[[VIEW:.*]] = tile.view %arg0 by affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>[%{{.*}}] : !tile.view<100x64xf16> -> !tile.view<64x64xf16>
    %v = tile.view %x by affine_map<(m, k)[s] -> (m + s, k)>[%i] : !tile.view<100x64xf16> -> !tile.view<64x64xf16>
    // CHECK: %[[TILE:.*]] = tile.load %[[VIEW]][%{{.*}}, %{{.*}}] : !tile.view<64x64xf16> -> tensor<32x64xf16>
    %t = tile.load %v[%i, %i] : !tile.view<64x64xf16> -> tensor<32x64xf16>
    // CHECK: tile.in_bounds %[[VIEW]][%{{.*}}, %{{.*}}] : !tile.view<64x64xf16> -> tensor<32x64xi1>
    %m = tile.in_bounds %v[%i, %i] : !tile.view<64x64xf16> -> tensor<32x64xi1>
    // CHECK: %[[SHARED:.*]] = tile.stage %[[TILE]] at 1024 : tensor<32x64xf16> -> !tile.shared<32x64xf16>
    %s = tile.stage %t at 1024 : tensor<32x64xf16> -> !tile.shared<32x64xf16>
    // CHECK: %[[ZERO:.*]] = tile.splat %{{.*}} : tensor<32x32xf32>
    %z = tile.splat %zero : tensor<32x32xf32>
    // CHECK: %[[SUM:.*]] = tile.contract %[[SHARED]], %[[SHARED]], %[[ZERO]] waves [2, 2] : !tile.shared<32x64xf16>, !tile.shared<32x64xf16>, tensor<32x32xf32>
    %c = tile.contract %s, %s, %z waves [2, 2] : !tile.shared<32x64xf16>, !tile.shared<32x64xf16>, tensor<32x32xf32>
    // CHECK: %[[MAPPED:.*]] = tile.map %[[SUM]] : (tensor<32x32xf32>) -> tensor<32x32xf32> {
    // CHECK: tile.yield %{{.*}} : f32
    %e = tile.map %c : (tensor<32x32xf32>) -> tensor<32x32xf32> {
    ^bb0(%a: f32):
      %b = math.exp %a : f32
      tile.yield %b : f32
    }
    // CHECK: tile.store %[[MAPPED]], %arg1[%{{.*}}, %{{.*}}] : tensor<32x32xf32>, !tile.view<100x32xf32>
    tile.store %e, %y[%i, %i] : tensor<32x32xf32>, !tile.view<100x32xf32>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @pipeline
  // CHECK-SAME: !tile.view<?x64xf16, affine_map<()[s0] -> (s0 * 49, 64)>>
  // CHECK-SAME: {tile.range = array<i64: 1, 8>}
  gpu.func @pipeline(%x: !tile.view<?x64xf16, affine_map<()[s0] -> (s0 * 49, 64)>>,
                     %n: index {tile.range = array<i64: 1, 8>}) kernel attributes {tile.waves = 4} {
    
    %zero = arith.constant 0.0 : f32
    // CHECK: %[[RING:.*]] = tile.ring at 0 : !tile.shared<2x64x64xf16>
    %r = tile.ring at 0 : !tile.shared<2x64x64xf16>
    // CHECK: %[[SLOT:.*]] = tile.slot %[[RING]][%arg1] : !tile.shared<2x64x64xf16>
    %s = tile.slot %r[%n] : !tile.shared<2x64x64xf16>
    // CHECK: tile.copy_async %arg0[%arg1, %arg1] to %[[SLOT]] 
    tile.copy_async %x[%n, %n] to %s 
        : !tile.view<?x64xf16, affine_map<()[s0] -> (s0 * 49, 64)>>, !tile.shared<64x64xf16>
    // CHECK-NEXT: tile.commit_copies
    // CHECK-NEXT: tile.await_copies pending 0
    // CHECK-NEXT: tile.barrier
    tile.commit_copies
    tile.await_copies pending 0
    tile.barrier
    %z = tile.splat %zero : tensor<64x64xf32>
    // CHECK: %[[SUM:.*]] = tile.contract async %[[SLOT]], %[[SLOT]]
    %c = tile.contract async %s, %s, %z : !tile.shared<64x64xf16>, !tile.shared<64x64xf16>, tensor<64x64xf32>
    // CHECK: tile.await_contract %[[SUM]] pending 0 : tensor<64x64xf32>
    %d = tile.await_contract %c pending 0 : tensor<64x64xf32>
    gpu.return
  }
}

// CHECK-LABEL: func.func private @layouts
// CHECK-SAME: #tile.layout<registers [d1:8*1], lanes [d1:8*8, d0:8*1], waves [d0:2*8, d0:2*0]>
// CHECK-SAME: !tile.shared<16x64xf16, #tile.swizzle<rows [d0:4*4, d0:4*1], panel 64>>
func.func private @layouts(
    tensor<16x64xf16, #tile.layout<registers [d1:8*1], lanes [d1:8*8, d0:8*1], waves [d0:2*8, d0:2*0]>>,
    !tile.shared<16x64xf16, #tile.swizzle<rows [d0:4*4, d0:4*1], panel 64>>)

// CHECK-LABEL: func.func @others
// CHECK-SAME: #tile.swizzle<rows [d0:16*1], panel 64, transposed true>
func.func @others(%n: index, %x: !tile.view<8xf32>, %bytes: !tile.shared<8x32xi8>, %sum: tensor<8x8xf32>,
                  %transposed: !tile.shared<64x16xf16, #tile.swizzle<rows [d0:16*1], panel 64, transposed true>>) {
  // CHECK: tile.domain[%arg0] : !tile.view<?xi8, affine_map<()[s0] -> (s0 * 2)>>
  %0 = tile.domain [%n] : !tile.view<?xi8, affine_map<()[s] -> (s * 2)>>
  // CHECK: %[[TILE:.*]] = tile.load widened %arg1[%arg0]
  %1 = tile.load widened %x[%n] : !tile.view<8xf32> -> tensor<8xf32>
  // CHECK: tile.reduce max %[[TILE]], %[[TILE]] along 0 at 16 : tensor<8xf32>, tensor<8xf32>
  %2:2 = tile.reduce max %1, %1 along 0 at 16 : tensor<8xf32>, tensor<8xf32>
  // CHECK: tile.contract %arg2, %arg2, %arg3 as f8E4M3FN
  %3 = tile.contract %bytes, %bytes, %sum as f8E4M3FN : !tile.shared<8x32xi8>, !tile.shared<8x32xi8>, tensor<8x8xf32>
  return
}
