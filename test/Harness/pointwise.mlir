// Every op of a pointwise body, in f32, within the reference's bounds.
// RUN: ingot-run %s --verify | FileCheck %s --implicit-check-not=unchecked
// CHECK: Verified

!t = tensor<50x41xf32>
func.func @scalar_ops(%x: !t, %y: !t) -> (!t, !t, !t, !t) {
  %arithmetic = ingot.pointwise (%a = %x, %b = %y) : (!t, !t) -> !t {
    %three = arith.constant 3.0 : f32
    %0 = arith.subf %three, %b : f32
    %1 = arith.divf %a, %0 : f32
    %2 = arith.negf %b : f32
    %3 = arith.maximumf %1, %2 : f32
    %4 = arith.minnumf %a, %b : f32
    %5 = math.fma %3, %4, %1 : f32
    %6 = arith.minimumf %a, %2 : f32
    %7 = arith.maxnumf %5, %6 : f32
    %8 = math.copysign %7, %b : f32
    ingot.yield %8 : f32
  }
  %rounding = ingot.pointwise (%a = %x, %b = %y) : (!t, !t) -> !t {
    %eight = arith.constant 8.0 : f32
    %0 = arith.mulf %a, %eight : f32
    %floor = math.floor %0 : f32
    %ceil = math.ceil %0 : f32
    %even = math.roundeven %0 : f32
    %half = arith.truncf %0 : f32 to f16
    %brain = arith.truncf %0 : f32 to bf16
    %1 = arith.extf %half : f16 to f32
    %2 = arith.extf %brain : bf16 to f32
    %p = arith.cmpf olt, %a, %b : f32
    %q = arith.cmpf uge, %b, %even : f32
    %both = arith.andi %p, %q : i1
    %one = arith.xori %p, %q : i1
    %either = arith.ori %p, %q : i1
    %3 = arith.select %both, %floor, %ceil : f32
    %4 = arith.select %one, %1, %even : f32
    %5 = arith.select %either, %4, %2 : f32
    %6 = arith.addf %3, %5 : f32
    ingot.yield %6 : f32
  }
  %exponentials = ingot.pointwise (%a = %x, %b = %y) : (!t, !t) -> !t {
    %0 = math.exp %a : f32
    %1 = math.exp2 %b : f32
    %2 = math.powf %0, %1 : f32
    %3 = math.expm1 %b : f32
    %4 = math.tanh %3 : f32
    %5 = math.erf %2 : f32
    %6 = arith.mulf %4, %5 : f32
    ingot.yield %6 : f32
  }
  %logarithms = ingot.pointwise (%a = %x, %b = %y) : (!t, !t) -> !t {
    %two = arith.constant 2.0 : f32
    %0 = math.absf %a : f32
    %1 = math.log1p %0 : f32
    %2 = math.sqrt %1 : f32
    %3 = arith.addf %b, %two : f32
    %4 = math.log %3 : f32
    %5 = math.rsqrt %3 : f32
    %6 = math.log2 %5 : f32
    %7 = math.fma %4, %6, %2 : f32
    ingot.yield %7 : f32
  }
  return %arithmetic, %rounding, %exponentials, %logarithms : !t, !t, !t, !t
}
