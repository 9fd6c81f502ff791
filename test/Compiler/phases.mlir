// RUN: ingot-compile %s --target sm_90a --emit=plan | FileCheck %s
// RUN: not ingot-compile %s --target gfx942 -o %t 2>&1 | FileCheck %s --check-prefix=AMD

// CHECK-LABEL: kernel step
// CHECK:         cluster_size: 2

// Scratch is filled in every call, although it depends on no argument, and is
// apart from the result that nothing uses.
// CHECK-LABEL: function "f"
// CHECK:         workspace 0: 256 bytes at 0
// CHECK-NEXT:    workspace 1: 256 bytes at 256
// CHECK-NEXT:    launch 0: fill(workspace 0, s0)
// CHECK-NEXT:    launch 1: step(workspace 0, result 0, workspace 1, s0, first, last) grid [4, 1, 1] phases add(s0, 1) after 0

// AMD: error: {{.*}}cluster

!t = tensor<64xf32>
!v = !tile.view<64xf32>

func.func @f(%x: tensor<?xf32> {ingot.dims = ["steps"]}) -> !t
    attributes {ingot.sizes = [#ingot.size<"steps", 1, 100>]} {
  %scratch = tile.launch @kernels::@fill() grid affine_map<()[s0] -> (1, 1, 1)> {prepare} : () -> !t
  %y, %unused = tile.launch @kernels::@step(%scratch) grid affine_map<()[s0] -> (4, 1, 1)>
      {phases = affine_map<()[s0] -> (s0 + 1)>, updates = array<i64: 0>} : (!t) -> (!t, !t)
  return %y : !t
}

gpu.module @kernels {
  gpu.func @fill(%scratch: !v, %steps: index) kernel attributes {tile.waves = 1} {
    gpu.return
  }
  gpu.func @step(%scratch: !v, %y: !v, %unused: !v, %steps: index, %first: index, %last: index)
      kernel attributes {tile.waves = 1, tile.cluster_size = 2} {
    gpu.return
  }
}
