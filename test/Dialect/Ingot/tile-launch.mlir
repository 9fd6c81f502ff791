// Hand-written kernels pass through, and the graph around them is fused.
// RUN: ingot-opt %s --ingot-fusion-pipeline | FileCheck %s --implicit-check-not=ingot.fused

!rows = tensor<?x8xf32, affine_map<()[s0] -> (s0, 8)>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel() kernel { gpu.return }
  }

  // CHECK-LABEL: func.func @alone
  // CHECK-NEXT: %[[Y:.*]] = tile.launch @kernels::@kernel(%arg0)
  // CHECK-NEXT: return %[[Y]]
  func.func @alone(%x: !rows) -> !rows attributes {ingot.sizes = [#ingot.size<"n", 1, 9>]} {
    %0 = tile.launch @kernels::@kernel(%x) grid affine_map<()[s0] -> (s0, 1, 1)> : (!rows) -> !rows
    return %0 : !rows
  }

  // CHECK-LABEL: func.func @mixed
  // CHECK: %[[BEFORE:.*]] = ingot.fused
  // CHECK: %[[LAUNCH:.*]] = tile.launch @kernels::@kernel(%[[BEFORE]])
  // CHECK: ingot.fused
  // CHECK-NEXT: ingot.pointwise (%{{.*}} = %[[LAUNCH]], %{{.*}} = %arg1)
  func.func @mixed(%x: !rows, %y: tensor<?x8xf32>) -> tensor<?x8xf32>
      attributes {ingot.sizes = [#ingot.size<"n", 1, 9>]} {
    %0 = ingot.activation relu %x : !rows
    %1 = tile.launch @kernels::@kernel(%0) grid affine_map<()[s0] -> (s0, 1, 1)> : (!rows) -> !rows
    %2 = ingot.add %1, %y : (!rows, tensor<?x8xf32>) -> tensor<?x8xf32>
    return %2 : tensor<?x8xf32>
  }

  // CHECK-LABEL: func.func @prepared
  // CHECK: tile.launch
  // CHECK: ingot.fused prepare
  // CHECK: tile.launch
  func.func @prepared(%x: tensor<8xf32>, %w: tensor<8xf32> {ingot.immutable}) -> tensor<8xf32> {
    %0 = tile.launch @kernels::@kernel(%w) grid affine_map<() -> (1, 1, 1)> {prepare}
        : (tensor<8xf32>) -> tensor<8xf32>
    %1 = ingot.activation abs %0 : tensor<8xf32>
    %2 = tile.launch @kernels::@kernel(%x, %1) grid affine_map<() -> (1, 1, 1)>
        : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    return %2 : tensor<8xf32>
  }
}
