// Whatever the lengths and the offsets hold, kernels stay inside their buffers,
// and the simulator would see it if they did not.

// DEFINE: %{save} = %python -c "import sys, numpy; numpy.save(sys.argv[1], numpy.array(sys.argv[2:], 'i4'))"
// DEFINE: %{run} = ingot-run %s --input %t.npy --output %t.y.npy

// RUN: %{save} %t.npy -2147483648 2147483647 0 2
// RUN: %{run} --function padded --verify

// RUN: %{save} %t.npy 0 2147483647 -2147483648 5 3 -1 100
// RUN: %{run} --function packed
// RUN: %exits 2 %{run} --function packed --verify 2>&1 | FileCheck %s --check-prefix=GROWS
// GROWS: error: the offsets of ingot.rnn give step 0 2147483647 samples, expected 0 to 4

// RUN: %{save} %t.npy 0
// RUN: %exits 2 %{run} --function packed 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: {{.*}}offsets

!w = tensor<1x480x160xf32>
!h = tensor<1x4x160xf32>

func.func @padded(%lengths: tensor<4xi32>, %x: tensor<3x4x160xf32>, %r: !w)
    -> (tensor<3x4x160xf32>, !h) {
  %y, %hy = ingot.rnn gru %x recurrent [%r] lengths %lengths direction reverse skip_input
      : (tensor<3x4x160xf32>, !w, tensor<4xi32>) -> (tensor<3x4x160xf32>, !h)
  return %y, %hy : tensor<3x4x160xf32>, !h
}

func.func @packed(%offsets: tensor<?xi32> {ingot.dims = ["offsets"]},
                  %x: tensor<7x160xf32>, %r: !w) -> tensor<7x160xf32> {
  %y, %hy = ingot.rnn gru %x recurrent [%r] offsets %offsets skip_input
      : (tensor<7x160xf32>, !w, tensor<?xi32>) -> (tensor<7x160xf32>, !h)
  return %y : tensor<7x160xf32>
}
