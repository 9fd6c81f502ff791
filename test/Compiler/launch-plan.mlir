// RUN: ingot-compile %s --target gfx942 --emit=plan | FileCheck %s

// The written schedules keep the layers from becoming chains.

!x = tensor<1x8x8x16xf16>
!w = tensor<16x1x1x16xf16>

// Four equal layers are one kernel, and take turns in two buffers.
// CHECK: kernel [[LAYER:chain.*]]
// CHECK-NEXT: block: [{{[0-9]+}}, 1, 1]
// CHECK-NEXT: dynamic_shared_bytes: {{[0-9]+}}
// CHECK-NEXT: scratch_bytes: 0
// CHECK: vgprs: {{[1-9]}}
// CHECK-NOT: kernel chain
// CHECK: constant 0: tensor<16x1x1x16xf16>
// CHECK-NEXT: function "chain"
// CHECK-NEXT: argument 0: f16[1, 8, 8, 16] "in\22put"
// CHECK-NEXT: argument 1: f16[16, 1, 1, 16]
// CHECK-NEXT: result 0: f16[1, 8, 8, 16]
// CHECK-NEXT: workspace 0: 2048 bytes at 0
// CHECK-NEXT: workspace 1: 2048 bytes at 2048
// CHECK-NEXT: workspace 2: 2048 bytes at 0
// CHECK-NEXT: launch 0: [[LAYER]](argument 0, argument 1, workspace 0) grid [{{[0-9]+}}, 1, 1]{{$}}
// CHECK-NEXT: launch 1: [[LAYER]](workspace 0, constant 0, workspace 1) {{.*}} after 0
// CHECK-NEXT: launch 2: [[LAYER]](workspace 1, argument 1, workspace 2) {{.*}} after 1
// CHECK-NEXT: launch 3: [[LAYER]](workspace 2, constant 0, result 0) {{.*}} after 2
func.func @chain(%x: !x {ingot.name = "in\22put"}, %w: !w) -> !x {
  %c = ingot.constant dense<0.5> : !w
  %0 = ingot.conv %x, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %1 = ingot.conv %0, %c layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %2 = ingot.conv %1, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %3 = ingot.conv %2, %c layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  return %3 : !x
}

// The second branch takes over the memory of the first, so it has to wait.
// CHECK-LABEL: function "branches"
// CHECK: workspace 0: 2048 bytes at 0
// CHECK-NEXT: workspace 1: 2048 bytes at 0
// CHECK-NEXT: launch 0: {{.*}}]{{$}}
// CHECK-NEXT: launch 1: {{.*}} after 0
// CHECK-NEXT: launch 2: {{.*}} after 1{{$}}
// CHECK-NEXT: launch 3: {{.*}} after 2
func.func @branches(%x: !x, %y: !x, %w: !w) -> (!x, !x) {
  %0 = ingot.conv %x, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %1 = ingot.conv %0, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %2 = ingot.conv %y, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  %3 = ingot.conv %2, %w layout NHWC schedule <stages = 1> : (!x, !w) -> !x
  return %1, %3 : !x, !x
}

!batch = tensor<?x8x8x16xf16>

// CHECK-LABEL: function "sized"
// CHECK-NEXT: size s0: 1 to 32 "batch"
// CHECK-NEXT: argument 0: f16[s0, 8, 8, 16]
// CHECK-NEXT: argument 1: f16[16, 1, 1, 16], immutable
// CHECK: prepared 0: 512 bytes at 0
// CHECK-NEXT: workspace 0: mul(s0, 2048) bytes at 0
// CHECK-NEXT: prepare 0: {{.*}}(argument 1, prepared 0, s0)
// CHECK-NEXT: launch 0: {{.*}}(argument 0, prepared 0, workspace 0, s0) grid [{{.*}}s0{{.*}}]{{$}}
// CHECK-NEXT: launch 1: {{.*}}(workspace 0, prepared 0, result 0, s0) {{.*}} after 0
func.func @sized(%x: !batch {ingot.dims = ["batch"]}, %w: !w {ingot.immutable})
    -> !batch attributes {ingot.sizes = [#ingot.size<"batch", 1, 32>]} {
  %folded = ingot.activation tanh %w : !w
  %0 = ingot.conv %x, %folded layout NHWC schedule <stages = 1> : (!batch, !w) -> !batch
  %1 = ingot.conv %0, %folded layout NHWC schedule <stages = 1> : (!batch, !w) -> !batch
  return %1 : !batch
}

// A result is written by every call, whatever it depends on.
// CHECK-LABEL: function "fixed"
// CHECK: launch 0: {{.*}}result 0)
func.func @fixed(%w: !w {ingot.immutable}) -> !w {
  %0 = ingot.activation tanh %w : !w
  return %0 : !w
}
