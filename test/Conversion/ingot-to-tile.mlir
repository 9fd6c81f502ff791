// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-fusion-pipeline \
// RUN:   --convert-ingot-to-tile=chip=gfx942 --mlir-print-local-scope | FileCheck %s

// A written schedule is kept. The bias is loaded before the loop, and the
// computed input keeps its padding zero.
// CHECK-LABEL: func.func @scheduled
// CHECK:       tile.launch @kernels::@scheduled_0(%{{.*}}) grid affine_map<() -> (4, 1, 1)>
// CHECK:       gpu.func @scheduled_0
// CHECK-SAME:  #ingot.schedule<tile_m = 64, tile_n = 32, tile_k = 32, waves_m = 2, waves_n = 1, stages = 2>
// CHECK:       tile.load {{.*}} -> tensor<32xf16>
// CHECK:       scf.for
// CHECK:         tile.view {{.*}} -> !tile.view<196x144xf16>
// CHECK:         tile.in_bounds
// CHECK:         tile.contract {{.*}} waves [2, 1]
// CHECK:       } {tile.stages = 2 : i64}
// CHECK:       tile.store {{.*}} tensor<64x32xf16>, !tile.view<196x32xf16>
func.func @scheduled(%x: tensor<1x14x14x16xf16>, %w: tensor<32x3x3x16xf16>, %b: tensor<32xf16>)
    -> tensor<1x14x14x32xf16> {
  %0 = ingot.activation relu %x : tensor<1x14x14x16xf16>
  %1 = ingot.conv %0, %w layout NHWC padding [1, 1]
      schedule <tile_m = 64, tile_n = 32, tile_k = 32, waves_m = 2, waves_n = 1, stages = 2>
      : (tensor<1x14x14x16xf16>, tensor<32x3x3x16xf16>) -> tensor<1x14x14x32xf16>
  %2 = ingot.bias %1, %b layout NHWC : tensor<1x14x14x32xf16>, tensor<32xf16>
  return %2 : tensor<1x14x14x32xf16>
}

// -----

// In NCHW the pixels are the columns. A run-time size reaches grid and kernel.
// CHECK-LABEL: func.func @dynamic
// CHECK:       grid affine_map<()[s0] -> ((s0 * 49) ceildiv 64, 1, 1)>
// CHECK:       index {tile.range = array<i64: 1, 8>}
// CHECK:       tile.store {{.*}} !tile.view<32x?xf32, affine_map<()[s0] -> (32, s0 * 49)>>
func.func @dynamic(%x: tensor<?x16x7x7xf32> {ingot.dims = ["batch"]}, %w: tensor<32x16x1x1xf32>)
    -> tensor<?x32x7x7xf32> attributes {ingot.sizes = [#ingot.size<"batch", 1, 8>]} {
  %0 = ingot.conv %x, %w layout NCHW schedule <tile_m = 32, tile_n = 64, split_k = 1>
      : (tensor<?x16x7x7xf32>, tensor<32x16x1x1xf32>) -> tensor<?x32x7x7xf32>
  return %0 : tensor<?x32x7x7xf32>
}

// -----

// A second kernel adds the parts of a split reduction.
// CHECK-LABEL: func.func @split
// CHECK:       %[[PARTS:.*]] = tile.launch {{.*}} -> tensor<4x1x8x16xf32>
// CHECK-NEXT:  tile.launch @kernels::@split_1(%[[PARTS]]) {{.*}} -> tensor<1x8x16xf16>
func.func @split(%x: tensor<1x8x1024xf16>, %w: tensor<16x1x1024xf16>) -> tensor<1x8x16xf16> {
  %0 = ingot.conv %x, %w layout NWC schedule <split_k = 4>
      : (tensor<1x8x1024xf16>, tensor<16x1x1024xf16>) -> tensor<1x8x16xf16>
  return %0 : tensor<1x8x16xf16>
}

// -----

// A depthwise convolution is a window, not a matrix product.
// CHECK-LABEL: gpu.func @depthwise_0
// CHECK-NOT:   tile.contract
// CHECK:       tile.load widened
// CHECK-NOT:   tile.contract
func.func @depthwise(%x: tensor<1x14x14x32xf16>, %w: tensor<32x3x3x1xf16>) -> tensor<1x12x12x32xf16> {
  %0 = ingot.conv %x, %w layout NHWC groups 32
      : (tensor<1x14x14x32xf16>, tensor<32x3x3x1xf16>) -> tensor<1x12x12x32xf16>
  return %0 : tensor<1x12x12x32xf16>
}

// -----

// A symbol that no assembler would take does not reach one.
// CHECK: gpu.func @f1_a_b_0
// CHECK: tile.store {{.*}} tensor<1024xf32>, !tile.view<15xf32>
func.func @"1 a;b"(%x: tensor<3x5xf32>) -> tensor<3x5xf32> {
  %0 = ingot.activation tanh %x : tensor<3x5xf32>
  return %0 : tensor<3x5xf32>
}

// -----

func.func @misfit(%x: tensor<1x8x64xf16>, %w: tensor<16x1x64xf16>) -> tensor<1x8x16xf16> {
  // expected-error @below {{the schedule does not fit gfx942: the tile's m is 24, expected a multiple of 16}}
  %0 = ingot.conv %x, %w layout NWC schedule <tile_m = 24>
      : (tensor<1x8x64xf16>, tensor<16x1x64xf16>) -> tensor<1x8x16xf16>
  return %0 : tensor<1x8x16xf16>
}

// -----

func.func @too_large(%x: tensor<1x8x4096xf16>, %w: tensor<16x1x4096xf16>) -> tensor<1x8x16xf16> {
  // expected-error @below {{the schedule does not fit gfx942: it needs 131072 bytes of shared memory, and there are 65536}}
  %0 = ingot.conv %x, %w layout NWC schedule <tile_m = 128, tile_n = 128, tile_k = 128, stages = 2, split_k = 1>
      : (tensor<1x8x4096xf16>, tensor<16x1x4096xf16>) -> tensor<1x8x16xf16>
  return %0 : tensor<1x8x16xf16>
}

// -----

// The convolution gathers the statistics, so its result is read only once.
// CHECK-LABEL: func.func @statistics
// CHECK:       %[[CONV:.*]]:4 = tile.launch @kernels::@statistics_0(%arg0, %arg1)
// CHECK-NEXT:  tile.launch @kernels::@statistics_1(%[[CONV]]#1, %[[CONV]]#2, %[[CONV]]#3, %arg2)
// CHECK-NEXT:  tile.launch @kernels::@statistics_2({{.*}}%[[CONV]]#0
// CHECK-NEXT:  return
!x = tensor<8x4096x64xf16>
!c = tensor<64xf32>
func.func @statistics(%x: !x, %w: tensor<64x1x64xf16>, %p: !c) -> !x {
  %0 = ingot.conv %x, %w layout NWC : (!x, tensor<64x1x64xf16>) -> !x
  %1:3 = ingot.batchnorm_training spatial %0, %p, %p layout NWC epsilon 1.0e-5 : (!x, !c, !c) -> (!x, !c, !c)
  return %1#0 : !x
}

// -----

// A workgroup that has a whole channel normalises it too.
// CHECK-LABEL: func.func @whole_channels
// CHECK-NEXT:  tile.launch
// CHECK-NEXT:  return
// CHECK:       scf.for
// CHECK:       tile.reduce sum
// CHECK:       scf.for
!x = tensor<8x512x196xf32>
!c = tensor<512xf32>
func.func @whole_channels(%x: !x, %p: !c) -> !x {
  %0:3 = ingot.batchnorm_training spatial %x, %p, %p layout NCW epsilon 1.0e-5 : (!x, !c, !c) -> (!x, !c, !c)
  return %0#0 : !x
}

// -----

// A transposition takes square tiles of one plane.
// CHECK-LABEL: gpu.func @transposes_0
// CHECK:       tile.load {{.*}} !tile.view<256x128xf32> -> tensor<64x64xf32>
func.func @transposes(%x: tensor<2x128x16x16xf32>) -> tensor<2x16x16x128xf32> {
  %0 = ingot.reorder %x shape [2, 128, 16, 16] from abcd to acdb
      : (tensor<2x128x16x16xf32>) -> tensor<2x16x16x128xf32>
  return %0 : tensor<2x16x16x128xf32>
}
