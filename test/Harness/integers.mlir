// Integer maths wraps around in i32, and conversions saturate.

// RUN: ingot-run %s --verify | FileCheck %s
// CHECK:         Verified
// CHECK-COUNT-8: all 512 elements match exactly

!i8 = tensor<512xi8>
!i32 = tensor<512xi32>
func.func @integers(%a: !i8, %b: !i32) -> (!i32, !i32, tensor<512xui8>, tensor<512xf8E4M3FN>) {
  %0 = ingot.multiply %a, %b : (!i8, !i32) -> !i32
  %1 = ingot.multiply %0, %0 : (!i32, !i32) -> !i32
  %2 = ingot.pointwise (%x = %a, %y = %1) : (!i8, !i32) -> !i32 {
    %bits = arith.xori %x, %y : i32
    %difference = arith.subi %x, %y : i32
    %isBelow = arith.cmpi ult, %x, %y : i32
    %r = arith.select %isBelow, %bits, %difference : i32
    ingot.yield %r : i32
  }
  %3 = ingot.cast %0 : !i32 to tensor<512xui8>
  %4 = ingot.cast %a : !i8 to tensor<512xf8E4M3FN>
  return %1, %2, %3, %4 : !i32, !i32, tensor<512xui8>, tensor<512xf8E4M3FN>
}
