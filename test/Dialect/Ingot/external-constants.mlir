// Files are found beside the .mlir file, not in the working directory.
// RUN: rm -rf %t && mkdir %t && cp %s %t/model.mlir
// RUN: %python %S/Inputs/write_safetensors.py %t
// RUN: ingot-opt %t/model.mlir --ingot-decompose --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @each_type
func.func @each_type() {
  // CHECK-NEXT: ingot.constant dense<[1.000000e+00, 2.000000e+00, -3.000000e+00]> : tensor<3xf16>
  %0 = ingot.external_constant "half" from "my wéights.safetensors" : tensor<3xf16>
  // CHECK-NEXT: ingot.constant dense<[{{\[}}5.000000e-01], [4.000000e+00]]> : tensor<2x1xf32>
  %1 = ingot.external_constant "conv.weight" from "my wéights.safetensors" : tensor<2x1xf32>
  // CHECK-NEXT: ingot.constant dense<[1.000000e+00, -3.000000e+00]> : tensor<2xbf16>
  %2 = ingot.external_constant "brain" from "my wéights.safetensors" : tensor<2xbf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{absent.safetensors': No such file or directory}}
  %0 = ingot.external_constant "half" from "absent.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the file has no such tensor}}
  %0 = ingot.external_constant "absent" from "my wéights.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{it is F16 [3], expected F32 [3]}}
  %0 = ingot.external_constant "half" from "my wéights.safetensors" : tensor<3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{it is F16 [3], expected F16 [1, 3]}}
  %0 = ingot.external_constant "half" from "my wéights.safetensors" : tensor<1x3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{its offsets do not span 8 bytes}}
  %0 = ingot.external_constant "short" from "my wéights.safetensors" : tensor<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{missing value at its header entry.shape}}
  %0 = ingot.external_constant "shapeless" from "my wéights.safetensors" : tensor<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the file ends before its data does}}
  %0 = ingot.external_constant "brain" from "cut-data.safetensors" : tensor<2xbf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the file is truncated or is not safetensors}}
  %0 = ingot.external_constant "half" from "cut-header.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the file is truncated or is not safetensors}}
  %0 = ingot.external_constant "half" from "empty.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the header is not JSON}}
  %0 = ingot.external_constant "half" from "text.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the header is not a JSON object}}
  %0 = ingot.external_constant "half" from "array.safetensors" : tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{brackets nest more than 64 deep}}
  %0 = ingot.external_constant "half" from "deep.safetensors" : tensor<3xf16>
  return
}
