// RUN: ingot-opt %s --ingot-gpu-to-rocdl=chip=gfx942 | FileCheck %s -DWAVES=2
// RUN: ingot-opt %s --ingot-gpu-to-rocdl=chip=gfx1100 | FileCheck %s -DWAVES=4
// RUN: not ingot-opt %s --ingot-gpu-to-rocdl=chip=sm_90a 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHIP

// CHIP: error: unknown AMD chip 'sm_90a'

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK-LABEL: llvm.func @scale(%{{.*}}: !llvm.ptr<1>, %{{.*}}: i64)
    // CHECK-SAME: rocdl.flat_work_group_size = "256,256"
    // CHECK-SAME: rocdl.kernel
    // CHECK-SAME: rocdl.waves_per_eu = [[WAVES]]
    // CHECK: rocdl.workitem.id.x
    // CHECK: llvm.call_intrinsic "llvm.amdgcn.dispatch.ptr"
    // CHECK: llvm.udiv
    // CHECK: llvm.cond_br
    // CHECK: llvm.extractelement
    // CHECK: llvm.fmul {{.*}}fastmath<contract>
    // CHECK: llvm.call @__ocml_tanh_f32
    // CHECK-NOT: unrealized_conversion_cast
    gpu.func @scale(%data: !llvm.ptr<1>, %size: i64) kernel attributes {
        known_block_size = array<i32: 256, 1, 1>, tile.resident_workgroups = 2} {
      %thread = gpu.thread_id x
      %groups = gpu.grid_dim x
      %threads = gpu.block_dim x
      %step = arith.muli %groups, %threads : index
      %end = arith.index_cast %size : i64 to index
      scf.for %i = %thread to %end step %step {
        %offset = arith.index_cast %i : index to i64
        %address = llvm.getelementptr %data[%offset]
            : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, vector<2xf32>
        %pair = llvm.load %address : !llvm.ptr<1> -> vector<2xf32>
        %x = vector.extract %pair[1] : f32 from vector<2xf32>
        %square = arith.mulf %x, %x : f32
        %y = math.tanh %square : f32
        llvm.store %y, %address : f32, !llvm.ptr<1>
      }
      gpu.return
    }
  }
}
