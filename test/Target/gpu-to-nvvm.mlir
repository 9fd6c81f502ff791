// RUN: ingot-opt %s --ingot-gpu-to-nvvm --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=__nv_

gpu.module @kernels {
  // CHECK-LABEL: llvm.func @scale(%{{.*}}: !llvm.ptr<1>)
  // CHECK-SAME: nvvm.kernel
  // CHECK-SAME: nvvm.maxntid = array<i32: 128, 1, 1>
  // CHECK-SAME: nvvm.minctasm = 3
  // CHECK: nvvm.read.ptx.sreg.tid.x
  // CHECK: llvm.fmul {{.*}}fastmath<contract>
  // The expansion's own roundings are not for LLVM to remove.
  // CHECK-NOT: contract
  // CHECK: llvm.call_intrinsic "llvm.nvvm.ex2.approx.f32"
  // CHECK-NOT: contract
  // CHECK: llvm.intr.sqrt
  // CHECK: nvvm.barrier0
  // CHECK: llvm.inline_asm {{.*}}wgmma.mma_async
  gpu.func @scale(%data: !llvm.ptr<1>) kernel attributes {
      known_block_size = array<i32: 128, 1, 1>, tile.resident_workgroups = 3} {
    %thread = gpu.thread_id x
    %offset = arith.index_cast %thread : index to i64
    %address = llvm.getelementptr %data[%offset]
        : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
    %x = llvm.load %address : !llvm.ptr<1> -> f32
    %square = arith.mulf %x, %x : f32
    %power = math.exp %square : f32
    %y = math.sqrt %power : f32
    llvm.store %y, %address : f32, !llvm.ptr<1>
    gpu.barrier
    %zero = llvm.mlir.zero : !llvm.struct<(f32, f32, f32, f32)>
    %sum = nvvm.wgmma.mma_async %offset, %offset, %zero,
        #nvvm.shape<m = 64, n = 8, k = 16>, D [<f32>, <zero>],
        A [<f16>, <one>, <row>], B [<f16>, <one>, <col>]
        : !llvm.struct<(f32, f32, f32, f32)> -> !llvm.struct<(f32, f32, f32, f32)>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @unexpanded(%x: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    // expected-error @below {{'math.sin' op has no expansion for NVIDIA on 'f32'}}
    %y = math.sin %x : f32
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{kernel 'unsized' needs the attribute 'known_block_size'}}
  gpu.func @unsized() kernel {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{must have between 1 and 1024 threads in a workgroup}}
  gpu.func @wide() kernel attributes {known_block_size = array<i32: 64, 32, 1>} {
    gpu.return
  }
}
