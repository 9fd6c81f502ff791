// Kernels and the reference hold on values that saturate, overflow or vanish.

// RUN: ingot-run %s --function gates --data huge,tiny,non-finite | FileCheck %s
// RUN: ingot-run %s --function rounded --data random,huge --seed 3
// CHECK:      Verified against the f64 reference
// CHECK-NEXT: huge data
// CHECK-NEXT: tiny data
// CHECK-NEXT: non-finite data

// RUN: ingot-run %s --function tails --data huge
// RUN: ingot-run %s --function narrowed --verify
// RUN: ingot-run %s --function signs --verify
// RUN: ingot-run %s --function uniform --verify
// RUN: ingot-compile %s --target sm_90a --emit=llvm | not grep "fmul.* half"

// RUN: %exits 2 ingot-run %s --data large 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown kind of data 'large'; the kinds are random, integer,

!w = tensor<1x32x128xf16>
!r = tensor<1x32x8xf16>
!x = tensor<3x11x128xf16>
!y = tensor<3x11x8xf16>
!h = tensor<1x11x8xf16>

func.func @gates(%x: !x, %w: !w, %r: !r) -> !y {
  %y, %states:2 = ingot.rnn lstm %x weights [%w] recurrent [%r] : (!x, !w, !r) -> (!y, !h, !h)
  return %y : !y
}

// Where rounding to fp8 may go either way, an input's error is there in full.
!bytes = tensor<3x11x128xf8E5M2>
func.func @rounded(%x: !bytes, %v: tensor<128x1xf8E5M2>, %w: !w, %r: !r) -> !y {
  %0 = ingot.matmul %x, %v : (!bytes, tensor<128x1xf8E5M2>) -> tensor<3x11x1xf16>
  %1 = ingot.add %0, %x : (tensor<3x11x1xf16>, !bytes) -> !bytes
  %2 = ingot.cast %1 : !bytes to !x
  %y, %states:2 = ingot.rnn lstm %2 weights [%w] recurrent [%r] : (!x, !w, !r) -> (!y, !h, !h)
  return %y : !y
}

// The logistic function keeps its relative accuracy far below zero.
func.func @tails(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %0 = ingot.activation silu %x : tensor<4096xf32>
  return %0 : tensor<4096xf32>
}

// Operands beyond the range of f16 may give a result within it.
!wide = tensor<4096xbf16>
!half = tensor<4096xf16>
func.func @narrowed(%x: !wide, %y: !wide) -> !half {
  %up = ingot.constant dense<1.0e+9> : tensor<f32>
  %down = ingot.constant dense<1.0e-9> : tensor<f32>
  %0 = ingot.multiply %x, %up : (!wide, tensor<f32>) -> tensor<4096xf32>
  %1 = ingot.multiply %y, %down : (!wide, tensor<f32>) -> tensor<4096xf32>
  %large = ingot.cast %0 : tensor<4096xf32> to !wide
  %small = ingot.cast %1 : tensor<4096xf32> to !wide
  %2 = ingot.multiply %large, %small : (!wide, !wide) -> !half
  return %2 : !half
}

// The result takes its sign from an operand of the other 16-bit type.
func.func @signs(%x: !half) -> !wide {
  %0 = ingot.pointwise (%a = %x) : (!half) -> !wide {
    %1 = math.expm1 %a : f32
    ingot.yield %1 : f32
  }
  return %0 : !wide
}

// Such an operand may be the same for all lanes.
func.func @uniform(%x: tensor<f16>, %y: !half) -> !wide {
  %0 = ingot.add %x, %y : (tensor<f16>, !half) -> !wide
  return %0 : !wide
}
