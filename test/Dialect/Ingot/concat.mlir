// RUN: ingot-opt %s --ingot-fusion-pipeline --mlir-print-local-scope | FileCheck %s
// RUN: ingot-compile %s --target gfx942 --emit=tile -o - | FileCheck %s --check-prefix=TILE

// Each product writes its part, and the later ones read the parts in place.
// CHECK-LABEL: @dense_block
// CHECK: %[[FIRST:.*]] = ingot.fused -> tensor<4x24xf32>
// CHECK: ingot.insert %{{.*}} at affine_map<() -> (0, 0)>
// CHECK: %[[SECOND:.*]] = ingot.fused -> tensor<4x24xf32>
// CHECK-NEXT: ingot.contraction %[[FIRST]]
// CHECK: ingot.insert %{{.*}} into %[[FIRST]] at affine_map<() -> (0, 8)>
// CHECK: boundary = "a kernel holds one contraction or reduction"
// CHECK: %[[THIRD:.*]] = ingot.fused -> tensor<4x24xf32>
// CHECK-NEXT: ingot.contraction %[[SECOND]]
// CHECK: ingot.insert %{{.*}} into %[[SECOND]] at affine_map<() -> (0, 16)>
// CHECK-NOT: ingot.fused
// CHECK: return %[[THIRD]]

// TILE-LABEL: func.func @dense_block
// TILE-NEXT: tile.launch
// TILE-COUNT-2: tile.launch {{.*}}continues = array<i64: 0>
// TILE-NEXT: return
func.func @dense_block(%x: tensor<4x8xf32>, %u: tensor<8x8xf32>, %v: tensor<16x8xf32>) -> tensor<4x24xf32> {
  %0 = ingot.matmul %x, %u : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %1 = ingot.matmul %0, %u : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %2 = ingot.concat %0, %1 dim 1 : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x16xf32>
  %3 = ingot.matmul %2, %v : (tensor<4x16xf32>, tensor<16x8xf32>) -> tensor<4x8xf32>
  %4 = ingot.concat %0, %1, %3 dim 1 : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x24xf32>
  return %4 : tensor<4x24xf32>
}

// CHECK-LABEL: @arguments
// CHECK: ingot.fused
// CHECK: arith.select
// CHECK-NOT: ingot.fused
// CHECK: return
func.func @arguments(%x: tensor<4x8xf32>, %y: tensor<4x3xf32>) -> tensor<4x11xf32> {
  %0 = ingot.concat %x, %y dim 1 : (tensor<4x8xf32>, tensor<4x3xf32>) -> tensor<4x11xf32>
  return %0 : tensor<4x11xf32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT: ingot.constant dense<[1, 2, 4, 3]>
func.func @constants() -> tensor<4xi32> {
  %x = ingot.constant dense<[1, 2]> : tensor<2xi32>
  %y = ingot.constant dense<[3, 4]> : tensor<2xi32>
  %0 = ingot.slice %y dim 0 step -1 : (tensor<2xi32>) -> tensor<2xi32>
  %1 = ingot.concat %x, %0 dim 0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %2 = ingot.broadcast %1 : (tensor<4xi32>) -> tensor<4xi32>
  return %2 : tensor<4xi32>
}
