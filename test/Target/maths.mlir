// Every function that a pointwise op admits compiles for every kind of chip,
// with nothing left to call.

// RUN: ingot-compile %s --target gfx90a --emit=asm | FileCheck %s --check-prefixes=AMD,V4
// RUN: ingot-compile %s --target gfx942 --emit=asm | FileCheck %s --check-prefixes=AMD,V5
// RUN: ingot-compile %s --target gfx950 --emit=asm | FileCheck %s --check-prefixes=AMD,V5
// RUN: ingot-compile %s --target gfx1100 --emit=asm | FileCheck %s --check-prefixes=AMD,V4
// RUN: ingot-compile %s --target gfx1201 --emit=asm | FileCheck %s --check-prefixes=AMD,V5
// RUN: ingot-compile %s --target sm_90a --emit=asm | FileCheck %s --check-prefix=PTX

// V4: .amdhsa_code_object_version 4
// V5: .amdhsa_code_object_version 5
// AMD: {{^maths.*}}:
// AMD-NOT: {{s_swappc|__ocml}}
// AMD: .amdhsa_private_segment_fixed_size 0
// There are no hidden arguments, and denormals are kept.
// AMD-NEXT: .amdhsa_kernarg_size 16
// AMD: .amdhsa_user_sgpr_queue_ptr 0
// AMD: .amdhsa_float_denorm_mode_32 3
// AMD-NOT: __ocml

// PTX: .version 8.1
// PTX-NEXT: .target sm_90a
// PTX-NOT: .extern
// PTX: .entry maths
// PTX-NOT: call

func.func @maths(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = ingot.pointwise (%a = %x) : (tensor<64xf32>) -> tensor<64xf32> {
    %1 = math.exp %a : f32
    %2 = math.floor %1 : f32
    %3 = math.exp2 %2 : f32
    %4 = math.ceil %3 : f32
    %5 = math.expm1 %4 : f32
    %6 = math.roundeven %5 : f32
    %7 = math.absf %6 : f32
    %8 = math.sqrt %7 : f32
    %9 = math.rsqrt %8 : f32
    %10 = math.log %9 : f32
    %11 = math.log2 %10 : f32
    %12 = math.log1p %11 : f32
    %13 = math.tanh %12 : f32
    %14 = math.erf %13 : f32
    %15 = math.powf %14, %a : f32
    %16 = math.copysign %15, %a : f32
    %17 = arith.divf %16, %a : f32
    %18 = arith.maximumf %17, %a : f32
    %19 = arith.minnumf %18, %a : f32
    %20 = math.fma %19, %a, %1 : f32
    %short = arith.truncf %20 : f32 to bf16
    %rounded = arith.extf %short : bf16 to f32
    ingot.yield %rounded : f32
  }
  return %y : tensor<64xf32>
}
