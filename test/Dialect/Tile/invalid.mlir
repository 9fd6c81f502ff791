// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a view cannot hold 'i1'}}
func.func private @f(!tile.view<4xi1>)

// -----

// expected-error @below {{expected a map from the size symbols to the view's 2 sizes}}
func.func private @f(!tile.view<?x4xf16>)

// -----

// expected-error @below {{shared memory holds 1 to 2^20 integers or floats}}
func.func private @f(!tile.shared<2048x2048xf16>)

// -----

// expected-error @below {{the swizzle does not fit the last two dimensions}}
func.func private @f(!tile.shared<8x64xf16, #tile.swizzle<rows [d0:4*1], panel 64>>)

// -----

// expected-error @below {{"tile.waves" must be from 1 to 32}}
func.func private @f() attributes {tile.waves = 0}

// -----

// expected-error @below {{argument 0 may only have tile.range}}
func.func private @f(index {tile.range = array<i64: 8, 1>})

// -----

func.func @f(%x: !tile.view<8x8xf16>, %i: index) {
  // expected-error @below {{must be a tile}}
  %0 = tile.load %x[%i, %i] : !tile.view<8x8xf16> -> tensor<8x8xf16, #tile.layout<registers [], lanes [d0:8*1], waves []>>
  return
}

// -----

func.func @f(%x: !tile.view<8x8xf16>) {
  // expected-error @below {{map must take 1 coordinates to 2}}
  %0 = tile.view %x by affine_map<(i) -> (i)> : !tile.view<8x8xf16> -> !tile.view<8xf16>
  return
}

// -----

func.func @f(%x: !tile.view<8x8xf16>) {
  // expected-error @below {{map needs 1 symbols}}
  %0 = tile.view %x by affine_map<(i)[s] -> (i, s)> : !tile.view<8x8xf16> -> !tile.view<8xf16>
  return
}

// -----

func.func @f(%x: !tile.view<8x8xf16>, %i: index) {
  // expected-error @below {{origin has 1 coordinates, expected 2}}
  %0 = tile.load %x[%i] : !tile.view<8x8xf16> -> tensor<8x8xf16>
  return
}

// -----

func.func @f(%x: !tile.view<8x8xf16>, %i: index) {
  // expected-error @below {{result must be a tile of i1}}
  %0 = tile.in_bounds %x[%i, %i] : !tile.view<8x8xf16> -> tensor<8x8xf16>
  return
}

// -----

func.func @f(%t: tensor<8x8xf16>, %i: index) {
  %0 = tile.stage %t : tensor<8x8xf16> -> !tile.shared<8x8xf16>
  // expected-error @below {{cannot write to a staged tile}}
  tile.store %t, %0[%i, %i] : tensor<8x8xf16>, !tile.shared<8x8xf16>
  return
}

// -----

func.func @f(%x: !tile.view<8x8xf16>, %s: !tile.shared<8x8xf16>, %i: index) {
  // expected-error @below {{must copy from global memory to a slot of a ring}}
  tile.copy_async %x[%i, %i] to %s : !tile.view<8x8xf16>, !tile.shared<8x8xf16>
  return
}

// -----

func.func @f(%s: !tile.shared<8x8xf16>, %i: index) {
  // expected-error @below {{operand must be a tile.ring of tiles}}
  %0 = tile.slot %s[%i] : !tile.shared<8x8xf16>
  return
}

// -----

func.func @f(%t: tensor<8x8xf16>) {
  // expected-error @below {{body must take ('f16')}}
  %0 = tile.map %t : (tensor<8x8xf16>) -> tensor<8x8xf32> {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @f(%t: tensor<8x8xf16>) {
  // expected-error @below {{body must yield 'f32'}}
  %0 = tile.map %t : (tensor<8x8xf16>) -> tensor<8x8xf32> {
  ^bb0(%a: f16):
    tile.yield %a : f16
  }
  return
}

// -----

func.func @f(%t: tensor<8x8xf16>) {
  %0 = tile.map %t : (tensor<8x8xf16>) -> tensor<8x8xf16> {
  ^bb0(%a: f16):
  // expected-error @below {{is not pure scalar maths}}
    tile.barrier
    tile.yield %a : f16
  }
  return
}

// -----

func.func @f(%s: !tile.shared<8x8xf16>, %r: !tile.shared<8x4xf16>, %c: tensor<8x8xf32>) {
  // expected-error @below {{operands must be matrices with rows of equal length}}
  %0 = tile.contract %s, %r, %c : !tile.shared<8x8xf16>, !tile.shared<8x4xf16>, tensor<8x8xf32>
  return
}

// -----

func.func @f(%t: tensor<8x8xf16>, %s: !tile.shared<8x8xf16>) {
  // expected-error @below {{accumulator must be 'tensor<8x8xf32>'}}
  %0 = tile.contract %s, %s, %t : !tile.shared<8x8xf16>, !tile.shared<8x8xf16>, tensor<8x8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{grid must map the size symbols to three counts}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1)> : () -> tensor<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{phases must map the size symbols to one count}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> {phases = affine_map<() -> (2, 2)>} : () -> tensor<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{updates input 0, but has 0}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> {updates = array<i64: 0>} : () -> tensor<8xf16>
  return
}

// -----

func.func @f(%x: tensor<8xf16>) {
  // expected-error @below {{updates input 0, which must be a result of a launch and have no other use}}
  %0 = tile.launch @kernels::@k(%x) grid affine_map<() -> (1, 1, 1)> {updates = array<i64: 0>} : (tensor<8xf16>) -> tensor<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{there is no kernel @kernels::@k}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{kernel argument 0 is '!tile.view<4xf16>', expected a view of 'tensor<8xf16>'}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}
gpu.module @kernels {
  gpu.func @k(%y: !tile.view<4xf16>) kernel attributes {tile.waves = 1} {
    gpu.return
  }
}

// -----

func.func @f() {
  // expected-error @below {{the kernel must take 1 views, then only sizes}}
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}
gpu.module @kernels {
  gpu.func @k(%y: !tile.view<8xf16>, %z: !tile.view<8xf16>) kernel attributes {tile.waves = 1} {
    gpu.return
  }
}

// -----

func.func @f() {
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}
gpu.module @kernels {
  // expected-error @below {{needs a tile.waves attribute}}
  gpu.func @k(%y: !tile.view<8xf16>) kernel {
    gpu.return
  }
}

// -----

func.func @f() {
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}
gpu.module @kernels {
  // expected-error @below {{cannot take an argument of type 'f32'}}
  gpu.func @k(%y: !tile.view<8xf16>, %z: f32) kernel attributes {tile.waves = 1} {
    gpu.return
  }
}

// -----

func.func @f() {
  %0 = tile.launch @kernels::@k() grid affine_map<() -> (1, 1, 1)> : () -> tensor<8xf16>
  return
}
gpu.module @kernels {
  gpu.func @k(%y: !tile.view<8xf16>) kernel attributes {tile.waves = 1} {
    // expected-error @below {{cannot be part of a tile program}}
    %0 = gpu.thread_id x
    gpu.return
  }
}

// -----

func.func @f(%i: index) {
  %0 = tile.domain : !tile.view<8xf16>
  // expected-error @below {{cannot access a tile.domain}}
  %1 = tile.load %0[%i] : !tile.view<8xf16> -> tensor<8xf16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{result's sizes must be written over the op's 0 symbols}}
  %0 = tile.domain : !tile.view<?xf16, affine_map<()[s] -> (s)>>
  return
}

// -----

func.func @f(%t: tensor<8xf32>) {
  // expected-error @below {{tiles have no dimension 1}}
  %0 = tile.reduce sum %t along 1 : tensor<8xf32>
  return
}

// -----

func.func @f(%t: tensor<8xf32>, %u: tensor<4xf32>) {
  // expected-error @below {{tiles must have one shape}}
  %0:2 = tile.reduce sum %t, %u along 0 : tensor<8xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<8xi32>) {
  // expected-error @below {{cannot combine 'i32'}}
  %0 = tile.reduce max %t along 0 : tensor<8xi32>
  return
}

// -----

func.func @f(%s: !tile.shared<8x8xf16>, %c: tensor<8x8xf32>) {
  // expected-error @below {{only i8 operands can stand for an 8-bit float type}}
  %0 = tile.contract %s, %s, %c as f8E5M2 : !tile.shared<8x8xf16>, !tile.shared<8x8xf16>, tensor<8x8xf32>
  return
}

// -----

func.func @f(%x: !tile.view<8xi32>, %i: index) {
  // expected-error @below {{needs 16-bit or 32-bit floats in global memory}}
  %0 = tile.load polled %x[%i] : !tile.view<8xi32> -> tensor<8xi32>
  return
}

// -----

func.func @f(%a: tensor<2x16x32xf16>, %b: tensor<2x8x48xf16>, %c: tensor<2x16x8xf32>) {
  // expected-error @below {{and the right-hand side the depth that is read}}
  %0 = tile.dot %a, %b at 32, %c : tensor<2x16x32xf16>, tensor<2x8x48xf16>, tensor<2x16x8xf32>
  return
}

// -----

func.func @f(%i: index) {
  %ring = tile.ring : !tile.shared<2x64xf16>
  %slot = tile.slot %ring[%i] : !tile.shared<2x64xf16>
  // expected-error @below {{operand must be a slot of an inbox}}
  tile.await_inbox %slot elements 64 : !tile.shared<64xf16>
  return
}

// -----

func.func @f(%a: !tile.view<8x100xf16>, %rows: tensor<4xi32>, %at: index) {
  // expected-error @below {{indices must be tiles of i32 like the result}}
  %t = tile.gather %a[%at] by %rows : !tile.view<8x100xf16>, tensor<4xi32> -> tensor<8xf16>
  return
}

// -----

func.func @f(%x: tensor<8xf16>) {
  // expected-error @below {{continues input 0, which must be a result of a launch}}
  %y = tile.launch @kernels::@k(%x) grid affine_map<() -> (1, 1, 1)> {continues = array<i64: 0>}
      : (tensor<8xf16>) -> tensor<8xf16>
  return
}
