// RUN: guest-opt %s --square | FileCheck %s
// RUN: guest-opt %s --square --ingot-fusion-pipeline | FileCheck %s --check-prefix=FUSED
// RUN: guest-opt %s --square | ingot-opt --ingot-fusion-pipeline | FileCheck %s --check-prefix=FUSED
// RUN: guest-opt %s --square -o %t.mlir && ingot-run %t.mlir --verify --device sim:gfx942

// CHECK: ingot.multiply
// FUSED: ingot.fused
// FUSED: arith.mulf
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = ingot.add %x, %x : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
