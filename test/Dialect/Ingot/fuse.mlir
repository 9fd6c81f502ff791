// RUN: ingot-opt %s --ingot-decompose | ingot-opt --ingot-fuse | FileCheck %s --implicit-check-not=ingot.fused

!x = tensor<2x9x8xf16>
!w = tensor<8x1x8xf16>
!c = tensor<8xf32>

// Only what the contraction reads and what is stored keep their type.
// CHECK-LABEL: @both_sides
// CHECK: ingot.fused -> tensor<2x9x8xf16>
// CHECK-NEXT: ingot.pointwise {{.*}} -> tensor<2x9x8xf32>
// CHECK: %[[INPUT:.*]] = ingot.pointwise {{.*}} -> tensor<2x9x8xf16>
// CHECK: %[[SUMS:.*]] = ingot.contraction %[[INPUT]], %arg1
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %[[SUMS]], {{.*}} -> tensor<2x9x8xf32>
// CHECK: ingot.pointwise {{.*}} -> tensor<2x9x8xf16>
func.func @both_sides(%x: !x, %w: !w, %b: !c) -> !x {
  %0 = ingot.bias %x, %b layout NWC : !x, !c
  %1 = ingot.activation relu %0 : !x
  %2 = ingot.conv %1, %w layout NWC : (!x, !w) -> !x
  %3 = ingot.bias %2, %b layout NWC : !x, !c
  %4 = ingot.activation relu %3 : !x
  return %4 : !x
}

// CHECK-LABEL: @epilogue_before_input_side
// CHECK: %[[FIRST:.*]] = ingot.fused
// CHECK: math.tanh
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %[[FIRST]]
func.func @epilogue_before_input_side(%x: !x, %w: !w) -> !x {
  %0 = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
  %1 = ingot.activation tanh %0 : !x
  %2 = ingot.conv %1, %w layout NWC : (!x, !w) -> !x
  return %2 : !x
}

// The shortcut's activation comes after both convolutions in the text.
// CHECK-LABEL: @residual_of_two
// CHECK: %[[SHORTCUT:.*]] = ingot.fused
// CHECK-NEXT: ingot.contraction %arg0, %arg1
// CHECK: math.absf
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %arg0, %arg2
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %[[SHORTCUT]],
func.func @residual_of_two(%x: !x, %w: !w, %v: !w) -> !x {
  %0 = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
  %1 = ingot.conv %x, %v layout NWC : (!x, !w) -> !x
  %2 = ingot.activation abs %0 : !x
  %3 = ingot.add %2, %1 : (!x, !x) -> !x
  return %3 : !x
}

// The add cannot join the first kernel, which the second depends on.
// CHECK-LABEL: @no_cycle
// CHECK: %[[FIRST:.*]] = ingot.fused
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %[[FIRST]]
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %[[FIRST]],
func.func @no_cycle(%x: !x, %w: !w) -> !x {
  %0 = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
  %1 = ingot.conv %0, %w layout NWC : (!x, !w) -> !x
  %2 = ingot.add %0, %1 : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @diamond_with_two_results
// CHECK: %[[Y:.*]]:2 = ingot.fused
// CHECK: return %[[Y]]#1, %[[Y]]#0
func.func @diamond_with_two_results(%x: !x, %w: !w) -> (!x, !x) {
  %0 = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
  %1 = ingot.activation logistic %0 : !x
  %2 = ingot.activation abs %x : !x
  %3 = ingot.multiply %0, %1 : (!x, !x) -> !x
  %4 = ingot.add %3, %2 : (!x, !x) -> !x
  return %4, %1 : !x, !x
}

// CHECK-LABEL: @pointwise_siblings
// CHECK: ingot.fused -> tensor<2x9x8xf16>, tensor<2x9x8xf16> {
// CHECK-NEXT: ingot.pointwise {{.*}} -> tensor<2x9x8xf32>
func.func @pointwise_siblings(%x: !x) -> (!x, !x) {
  %0 = ingot.activation tanh %x : !x
  %1 = ingot.activation relu %0 : !x
  %2 = ingot.activation abs %0 : !x
  return %1, %2 : !x, !x
}

// CHECK-LABEL: @producer_of_two_kernels
// CHECK: %[[SHARED:.*]] = ingot.fused
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %[[SHARED]], %arg1
// CHECK: ingot.fused
// CHECK-NEXT: ingot.contraction %[[SHARED]], %arg2
func.func @producer_of_two_kernels(%x: !x, %w: !w, %v: !w) -> (!x, !x) {
  %0 = ingot.activation tanh %x : !x
  %1 = ingot.conv %0, %w layout NWC : (!x, !w) -> !x
  %2 = ingot.conv %0, %v layout NWC : (!x, !w) -> !x
  return %1, %2 : !x, !x
}

// CHECK-LABEL: @broadcast_result
// CHECK: %[[GATE:.*]] = ingot.fused -> tensor<2x1x8xf16>
// CHECK: ingot.fused -> tensor<2x9x8xf16>
// CHECK-NEXT: ingot.pointwise (%{{.*}} = %arg0, %{{.*}} = %[[GATE]])
func.func @broadcast_result(%x: !x, %w: tensor<8x9x8xf16>) -> !x {
  %0 = ingot.conv %x, %w layout NWC : (!x, tensor<8x9x8xf16>) -> tensor<2x1x8xf16>
  %1 = ingot.multiply %x, %0 : (!x, tensor<2x1x8xf16>) -> !x
  return %1 : !x
}

// CHECK-LABEL: @copies_and_dead_code
// CHECK-NOT: ingot.contraction
// CHECK: %[[X:.*]]:3 = ingot.fused
// CHECK: %[[C:.*]] = ingot.fused -> tensor<8xf32>
// CHECK: return %[[X]]#1, %[[X]]#0, %[[X]]#2, %[[C]]
func.func @copies_and_dead_code(%x: !x, %w: !w) -> (!x, !x, !x, !c) {
  %dead = ingot.conv %x, %w layout NWC : (!x, !w) -> !x
  %0 = ingot.activation relu %x : !x
  %c = ingot.constant dense<1.0> : !c
  return %x, %0, %0, %c : !x, !x, !x, !c
}

// A result is written by every call, even if it never changes.
// CHECK-LABEL: @invariant_contraction
// CHECK: %[[ONCE:.*]] = ingot.fused prepare
// CHECK-NEXT: ingot.contraction %arg1, %arg2
// CHECK: ingot.fused -> tensor<2x9x8xf16>, tensor<2x9x8xf16>
func.func @invariant_contraction(%x: !x, %k: !x {ingot.immutable}, %w: !w {ingot.immutable}) -> (!x, !x) {
  %0 = ingot.conv %k, %w layout NWC : (!x, !w) -> !x
  %1 = ingot.add %0, %x : (!x, !x) -> !x
  %2 = ingot.activation relu %0 : !x
  return %1, %2 : !x, !x
}

// CHECK-LABEL: @different_run_time_sizes
// CHECK-COUNT-2: ingot.fused
func.func @different_run_time_sizes(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  return %x, %y : tensor<?xf32>, tensor<?xf32>
}
