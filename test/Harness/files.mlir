// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/make_arrays.py .

// The batch comes from the input, and NumPy reads back what it computed itself.
// RUN: ingot-run %s --input x.npy --input w.npy --output out.npy --expect y.npy --tolerance 0 --verify | FileCheck %s
// RUN: %python -c "import numpy as np; a, b = map(np.load, ['out.npy', 'y.npy']); assert a.dtype == b.dtype and np.array_equal(a, b)"
// CHECK: with batch=3
// CHECK: y, given data: all 360 elements match exactly
// CHECK: y, against y.npy: all 360 elements match exactly

// Any order, byte order and numeric type gives the same.
// RUN: ingot-run %s --input "x fortrán.npy" --input w-int8.npy --output "öther out.npy"
// RUN: cmp out.npy "öther out.npy"

// RUN: %exits 1 ingot-run %s --input x.npy --input w.npy --expect y-wrong.npy | FileCheck %s --check-prefix=WRONG
// WRONG:      FAILED
// WRONG-NEXT: y, against y-wrong.npy: 1 of 360 elements wrong
// WRONG-NEXT: [2, 4, 1, 7] is

// A package and its source get the same seeded inputs.
// RUN: ingot-compile %s --target gfx942 -o f.ingot
// RUN: ingot-run %s --device sim:gfx942 --size batch=2 --seed 5 --output seeded.npy
// RUN: ingot-run f.ingot --device sim:gfx942 --size batch=2 --seed 5 --expect seeded.npy --tolerance 0
// RUN: %exits 1 ingot-run f.ingot --device sim:gfx942 --size batch=2 --seed 6 --expect seeded.npy

// Bad input is named, and leaves an existing output alone.
// DEFINE: %{refuse} = %exits 2 ingot-run --output out.npy
// RUN: %{refuse} %s --input w.npy 2> log
// RUN: %{refuse} %s --input x-large.npy 2>> log
// RUN: %{refuse} %s --input x.npy --size batch=2 2>> log
// RUN: %{refuse} %s --input x.npy --input w.npy --input w.npy 2>> log
// RUN: %{refuse} %s --input missing.npy 2>> log
// RUN: %{refuse} %s --input %s 2>> log
// RUN: %{refuse} %s --expect y.npy 2>> log
// RUN: %{refuse} %s --output second.npy 2>> log
// RUN: %{refuse} %s --size rows=2 2>> log
// RUN: %{refuse} %s --size batch 2>> log
// RUN: %{refuse} %s --function other 2>> log
// RUN: %{refuse} %s --reference %S/Inputs/longest-reduction.mlir 2>> log
// RUN: %{refuse} %s --frobnicate 2>> log
// RUN: %{refuse} missing.mlir 2>> log
// RUN: %{refuse} f.ingot --verify 2>> log
// RUN: %{refuse} f.ingot --device sim:gfx1100 2>> log
// RUN: ingot-compile %s --emit=fused -o fused.mlir
// RUN: %{refuse} fused.mlir --verify 2>> log
// RUN: %exits 2 ingot-run fused.mlir --output ./fused.mlir 2>> log
// RUN: FileCheck %s --check-prefix=BAD < log
// RUN: cmp out.npy "öther out.npy"
// BAD: error: input 0 is 8x2x3x4xf16, expected 8x6x5x4xf16
// BAD: error: {{.*}}batch{{.*}}9
// BAD: error: input 0 is 3x6x5x4xf16, expected 2x6x5x4xf16
// BAD: error: too many inputs: 'f' takes 2
// BAD: error: 'missing.npy': No such file
// BAD: error: '{{.*}}files.mlir': not a .npy file
// BAD: error: 'y.npy' is 3x5x3x8xf16, but output 0 is 1x5x3x8xf16
// BAD: error: too many --output or --expect files: 'f' returns 1
// BAD: error: 'f' has no run-time size 'rows'; its sizes are [batch]
// BAD: error: --size takes name=integer, but got 'batch'
// BAD: error: {{.*}}other
// BAD: error: the program has 2 arguments, but its reference has 6
// BAD: Unknown command line argument '--frobnicate'
// BAD: missing.mlir
// BAD: error: a package does not hold its source
// BAD: error: {{.*}}gfx1100
// BAD: error: the reference cannot evaluate ingot.fused
// BAD: error: --output would overwrite the program './fused.mlir'

!x = tensor<?x6x5x4xf16>
!w = tensor<8x2x3x4xf16>
!y = tensor<?x5x3x8xf16>
func.func @f(%x: !x {ingot.name = "x", ingot.dims = ["batch"]}, %w: !w)
    -> (!y {ingot.name = "y"}) attributes {ingot.sizes = [#ingot.size<"batch", 1, 8>]} {
  %0 = ingot.conv %x, %w layout NHWC : (!x, !w) -> !y
  %1 = ingot.activation relu %0 : !y
  return %1 : !y
}
