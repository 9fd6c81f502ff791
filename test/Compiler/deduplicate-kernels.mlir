// RUN: ingot-opt %s --ingot-deduplicate-kernels | FileCheck %s

!t = tensor<4xf32>
#one = affine_map<() -> (1, 1, 1)>

// CHECK-LABEL: func.func @chain
// CHECK-NEXT: tile.launch @kernels::@first(
// CHECK-NEXT: tile.launch @kernels::@other_body(
// CHECK-NEXT: tile.launch @kernels::@first(
// CHECK-NEXT: tile.launch @kernels::@other_attribute(
func.func @chain() -> (!t, !t, !t, !t) {
  %0 = tile.launch @kernels::@first() grid #one : () -> !t
  %1 = tile.launch @kernels::@other_body() grid #one : () -> !t
  %2 = tile.launch @kernels::@same() grid #one : () -> !t
  %3 = tile.launch @kernels::@other_attribute() grid #one : () -> !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// CHECK: gpu.func @first
// CHECK: gpu.func @other_body
// CHECK-NOT: gpu.func @same
// CHECK: gpu.func @other_attribute
gpu.module @kernels {
  gpu.func @first(%y: !llvm.ptr<1>) kernel {
    %value = arith.constant 1.0 : f32
    llvm.store %value, %y : f32, !llvm.ptr<1>
    gpu.return
  }
  gpu.func @other_body(%y: !llvm.ptr<1>) kernel {
    %value = arith.constant 2.0 : f32
    llvm.store %value, %y : f32, !llvm.ptr<1>
    gpu.return
  }
  gpu.func @same(%y: !llvm.ptr<1>) kernel {
    %value = arith.constant 1.0 : f32
    llvm.store %value, %y : f32, !llvm.ptr<1>
    gpu.return
  }
  gpu.func @other_attribute(%y: !llvm.ptr<1>) kernel attributes {tile.waves = 2} {
    %value = arith.constant 1.0 : f32
    llvm.store %value, %y : f32, !llvm.ptr<1>
    gpu.return
  }
}
