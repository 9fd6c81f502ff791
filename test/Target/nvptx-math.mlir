// Runs the expansions on the host against its f64 library. Each approximate
// instruction is modelled with the worst error that PTX allows, in both
// directions.

// RUN: ingot-opt %s --ingot-expand-nvptx-math -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: mlir-opt %t.mlir --convert-to-llvm | mlir-translate --mlir-to-llvmir \
// RUN:   | sed -e 's/ex2.approx.ftz/ex2ftz/' \
// RUN:     -e 's/@llvm\.nvvm\.\([a-z0-9]*\)[a-z0-9.]*/@model_\1/' -e '/^attributes/d' > %t.ll
// RUN: clang++ -std=c++20 -O1 -Wno-override-module %t.ll %S/Inputs/nvptx-math.cpp -o %t
// RUN: %t %if full %{ 257 %} %else %{ 40009 %}

// CHECK-NOT: math.{{erf|exp|log|pow|rsqrt|tanh}}

func.func @expanded_erf(%x: f32) -> f32 {
  %y = math.erf %x : f32
  return %y : f32
}

func.func @expanded_exp(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}

func.func @expanded_exp2(%x: f32) -> f32 {
  %y = math.exp2 %x : f32
  return %y : f32
}

func.func @expanded_expm1(%x: f32) -> f32 {
  %y = math.expm1 %x : f32
  return %y : f32
}

func.func @expanded_log(%x: f32) -> f32 {
  %y = math.log %x : f32
  return %y : f32
}

func.func @expanded_log1p(%x: f32) -> f32 {
  %y = math.log1p %x : f32
  return %y : f32
}

func.func @expanded_log2(%x: f32) -> f32 {
  %y = math.log2 %x : f32
  return %y : f32
}

func.func @expanded_rsqrt(%x: f32) -> f32 {
  %y = math.rsqrt %x : f32
  return %y : f32
}

func.func @expanded_tanh(%x: f32) -> f32 {
  %y = math.tanh %x : f32
  return %y : f32
}

func.func @expanded_pow(%x: f32, %y: f32) -> f32 {
  %z = math.powf %x, %y : f32
  return %z : f32
}
