// Only some sizes let a reshape keep all elements, and the others are refused.

// RUN: ingot-run %s --function pairs --size n=6 --verify
// RUN: ingot-compile %s --target gfx942,gfx90a,gfx950,gfx1100,gfx1201 -o %t.ingot
// RUN: %exits 2 ingot-run %t.ingot --function pairs --size n=3 2>&1 | FileCheck %s
// CHECK: at these sizes a reshape would turn 18 elements into 16
func.func @pairs(%x: tensor<?x6xf32> {ingot.dims = ["n"]}) -> tensor<?x4xf32> {
  %0 = ingot.reshape %x : (tensor<?x6xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// RUN: ingot-run %s --function stated --size n=4 --verify
// RUN: %exits 2 ingot-run %t.ingot --function stated --size n=5 2>&1 | FileCheck %s --check-prefix=STATED
// STATED: at these sizes a reshape would turn 20 elements into 25
!square = tensor<?x?xf32, affine_map<()[s0] -> (s0, s0)>>
func.func @stated(%x: tensor<?x4xf32> {ingot.dims = ["n"]}) -> !square
    attributes {ingot.sizes = [#ingot.size<"n", 1, 8>]} {
  %0 = ingot.reshape %x : (tensor<?x4xf32>) -> !square
  return %0 : !square
}

// Counts that are equal at every size cost a call nothing.
// RUN: ingot-compile %s --emit=decomposed | FileCheck %s --check-prefix=ALWAYS
// ALWAYS:     func.func @always
// ALWAYS-NOT: ingot.reshapes
func.func @always(%x: tensor<?x8xf32>) -> tensor<?x4xf32> {
  %0 = ingot.reshape %x : (tensor<?x8xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
