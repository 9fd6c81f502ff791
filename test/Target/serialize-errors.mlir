// What would make LLVM abort or exit is an error at the kernel.

// RUN: ingot-opt %s --ingot-pipeline="from=gpu chip=gfx1100" \
// RUN:   --split-input-file --verify-diagnostics -o /dev/null

gpu.module @kernels {
  // expected-error @below {{cannot compile 'foreign' for gfx1100: Cannot select}}
  gpu.func @foreign(%data: !llvm.ptr<1>, %x: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %sum = llvm.load %data : !llvm.ptr<1> -> vector<4xf32>
    %zero = arith.constant 0 : i32
    %next = llvm.call_intrinsic "llvm.amdgcn.mfma.f32.16x16x4f32"(
        %x, %x, %sum, %zero, %zero, %zero)
        : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
    llvm.store %next, %data : vector<4xf32>, !llvm.ptr<1>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{cannot compile 'misspelt' for gfx1100: <inline asm>:1:2: invalid instruction}}
  gpu.func @misspelt() kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    llvm.inline_asm has_side_effects "s_nonsense", "" : () -> ()
    gpu.return
  }
}

// -----

gpu.module @kernels {
  llvm.mlir.global internal @shared() {addr_space = 3 : i32}
      : !llvm.array<70000 x i8>
  // expected-error @below {{local memory (70000) exceeds limit (65536)}}
  gpu.func @greedy(%x: i8) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %address = llvm.mlir.addressof @shared : !llvm.ptr<3>
    llvm.store volatile %x, %address : i8, !llvm.ptr<3>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  llvm.func @missing()
  // expected-error @below {{undefined symbol: missing}}
  gpu.func @caller() kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    llvm.call @missing() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @below {{needs 70000 bytes of shared memory, but a workgroup on gfx1100 has 65536}}
  gpu.func @greedy_at_launch() kernel attributes {
      known_block_size = array<i32: 32, 1, 1>, tile.dynamic_shared_bytes = 70000} {
    gpu.return
  }
}
