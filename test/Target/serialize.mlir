// RUN: ingot-opt %s --ingot-serialize=chip=gfx942 | FileCheck %s
// RUN: ingot-opt %s --ingot-serialize="chip=gfx942 format=llvm" \
// RUN:   | FileCheck %s --check-prefix=LLVM

// CHECK: gpu.module @kernels attributes {code = "\7FELF
// CHECK: llvm.func @apply
// CHECK-SAME: resources = {scratch_bytes = 0 : i64, sgprs = {{[1-9][0-9]*}} : i64, shared_bytes = 68 : i64,
// CHECK-SAME: spilled_sgprs = 0 : i64, spilled_vgprs = 0 : i64, vgprs = {{[1-9][0-9]*}} : i64}

// The library is inlined, and leaves nothing behind.
// LLVM: code = "
// LLVM-NOT: {{__ocml|__oclc|opencl}}
// LLVM-SAME: define amdgpu_kernel void @apply
// LLVM-NOT: {{__ocml|__oclc|opencl}}
// LLVM-SAME: {{$}}

gpu.module @kernels {
  llvm.mlir.global internal @shared() {addr_space = 3 : i32} : f32
  llvm.func @__ocml_tanh_f32(f32) -> f32
  llvm.func @apply(%x: f32) attributes {gpu.kernel, rocdl.kernel,
      gpu.known_block_size = array<i32: 64, 1, 1>, tile.dynamic_shared_bytes = 64} {
    %y = llvm.call @__ocml_tanh_f32(%x) : (f32) -> f32
    %address = llvm.mlir.addressof @shared : !llvm.ptr<3>
    llvm.store volatile %y, %address : f32, !llvm.ptr<3>
    llvm.return
  }
}
