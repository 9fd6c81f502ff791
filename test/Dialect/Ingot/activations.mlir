// Folding runs the maths that decomposition emits, so this checks its values:
// at ordinary inputs, at large ones and at NaN.
// RUN: ingot-opt %s --ingot-decompose --ingot-fold-constants | sed -E 's/0x[7F]FC00000/nan/' | FileCheck %s

!t = tensor<6xf32>

func.func @modes() -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) {
  %x = ingot.constant dense<[-1000.0, -2.0, 0.0, 2.0, 1000.0, 0x7FC00000]> : !t
  // CHECK: dense<[-1.000000e+03, -2.000000e+00, 0.000000e+00, 2.000000e+00, 1.000000e+03, nan]>
  %0 = ingot.activation identity %x : !t
  // CHECK-NEXT: dense<[0.000000e+00, 0.119202{{.*}}, 5.000000e-01, 8.80797{{.*}}, 1.000000e+00, nan]>
  %1 = ingot.activation logistic %x : !t
  // CHECK-NEXT: dense<[-3.000000e+00, -2.28478{{.*}}, 0.000000e+00, 2.28478{{.*}}, 3.000000e+00, nan]>
  %2 = ingot.activation tanh %x alpha 0.5 beta 3.0 : !t
  // CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 0.000000e+00, 2.000000e+00, 1.000000e+03, nan]>
  %3 = ingot.activation relu %x : !t
  // CHECK-NEXT: dense<[0.000000e+00, 1.26928{{.*}}, 0.693147{{.*}}, 2.12692{{.*}}, 1.000000e+03, nan]>
  %4 = ingot.activation softplus %x : !t
  // CHECK-NEXT: dense<[1.000000e+03, 2.000000e+00, 0.000000e+00, 2.000000e+00, 1.000000e+03, nan]>
  %5 = ingot.activation abs %x : !t
  // CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 1.000000e+00, 3.000000e+00, 63.2534{{.*}}, nan]>
  %6 = ingot.activation power %x alpha 1.0 beta 4.0 gamma 0.5 : !t
  // CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 0.000000e+00, 4.000000e+00, 1.000000e+06, nan]>
  %square = ingot.activation power %x alpha 0.0 beta 1.0 gamma 2.0 : !t
  // CHECK-NEXT: dense<[0.000000e+00, 0.000000e+00, 0.000000e+00, 2.000000e+00, 6.000000e+00, nan]>
  %7 = ingot.activation clipped_relu %x alpha 6.0 : !t
  // CHECK-NEXT: dense<[-2.500000e+02, -5.000000e-01, 0.000000e+00, 2.000000e+00, 1.000000e+03, nan]>
  %8 = ingot.activation leaky_relu %x alpha 0.25 : !t
  // CHECK-NEXT: dense<[-2.000000e+00, -1.72932{{.*}}, 0.000000e+00, 2.000000e+00, 1.000000e+03, nan]>
  %9 = ingot.activation elu %x alpha 2.0 : !t
  // CHECK-NEXT: dense<[-1.000000e+00, -1.000000e+00, 0.000000e+00, 2.000000e+00, 3.000000e+00, nan]>
  %10 = ingot.activation clamp %x alpha -1.0 beta 3.0 : !t
  return %0, %1, %2, %3, %4, %5, %6, %square, %7, %8, %9, %10 : !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t
}

// Plain log(1 + e) and exp(x) - 1 would lose the tiny results.
// CHECK-LABEL: @tiny_results
func.func @tiny_results() -> (tensor<2xf32>, tensor<2xf32>) {
  %x = ingot.constant dense<[-30.0, -1.0e-10]> : tensor<2xf32>
  // CHECK-NEXT: dense<[9.35762{{.*}}E-14, 0.693147{{.*}}]>
  %0 = ingot.activation softplus %x : tensor<2xf32>
  // CHECK-NEXT: dense<[-1.000000e+00, -1.000000e-10]>
  %1 = ingot.activation elu %x : tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
