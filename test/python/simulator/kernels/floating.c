//===- floating.c - IEEE arithmetic that must match the host's bits -------===//

#include "kernel.h"

#define FMA __builtin_elementwise_fma
#define ABS __builtin_elementwise_abs
// C leaves the sign of min(0, -0) open; adding zero settles it.
#define MIN(a, b) (__builtin_elementwise_minimumnum(a, b) + 0)
#define MAX(a, b) (__builtin_elementwise_maximumnum(a, b) + 0)
#define MINIMUM __builtin_elementwise_minimum
#define MAXIMUM __builtin_elementwise_maximum

#define FLOAT_CASES(T)                                                         \
  CASE(add, T, T, (T)(a + b) - c)                                              \
  CASE(multiply, T, T, (T)(a * -ABS(b)) * (T)0.3)                              \
  CASE(divide, T, T, a / b)                                                    \
  CASE(sqrt, T, T, __builtin_elementwise_sqrt(a))                              \
  CASE(order, T, T, MAX(MIN(a, b), c))                                         \
  CASE(order_nan, T, T, MAXIMUM(MINIMUM(a, b), c))                             \
  CASE(relu, T, T, MAXIMUM(a, (T)0))                                           \
  CASE(least_nan, T, T, MINIMUM(a, b))                                         \
  CASE(clamp, T, T, MIN(MAX(a, (T)0), (T)6))                                   \
  CASE(choose, T, T, a > 0 ? b : -c)                                           \
  CASE(sign, T, T, __builtin_elementwise_copysign(a, b))                       \
  CASE(floor, T, T, __builtin_elementwise_floor(a))                            \
  CASE(ceil, T, T, __builtin_elementwise_ceil(a))                              \
  CASE(trunc, T, T, __builtin_elementwise_trunc(a))                            \
  CASE(round, T, T, __builtin_elementwise_round(a))                            \
  CASE(round_even, T, T, __builtin_elementwise_roundeven(a))                   \
  CASE(compare, T, u32,                                                        \
       (a < b) | (a <= c) << 1 | (a == b) << 2 | (a != c) << 3 |               \
           (b > c) << 4 | (b >= a) << 5 | __builtin_isunordered(a, b) << 6 |   \
           __builtin_islessgreater(b, c) << 7)                                 \
  CASE(compare_not, T, u32,                                                    \
       !(a < b) | !(a <= c) << 1 | !(b > c) << 2 | !(b >= a) << 3)             \
  CASE(classify, T, u32, __builtin_fpclassify(1, 2, 3, 4, 5, a))

FLOAT_CASES(f16)
FLOAT_CASES(f32)
FLOAT_CASES(f64)

RELATION(less, f32, a < b)
RELATION(greater, f32, a > b)
RELATION(at_most, f32, a <= b)
RELATION(at_least, f32, a >= b)
RELATION(equal, f32, a == b)
RELATION(differs, f32, __builtin_islessgreater(a, b))
RELATION(unordered, f32, __builtin_isunordered(a, b))

CASE(order_other, f32, f32, MIN(MAX(a, b), c))
CASE(order_nan_other, f32, f32, MINIMUM(MAXIMUM(a, b), c))
CASE(order3, f32, f32, MIN(MIN(a, b), c) - MAX(MAX(a, b), c))
CASE(least3, f32, f32, MIN(__builtin_elementwise_minimumnum(a, b), c))
CASE(greatest3, f32, f32, MAX(__builtin_elementwise_maximumnum(a, b), c))
CASE(clamp_up, f32, f32, MAX(__builtin_elementwise_minimumnum(a, b), c))
CASE(clamp_down, f32, f32, MIN(__builtin_elementwise_maximumnum(a, b), c))
CASE(order3_nan, f32, f32,
     MINIMUM(MINIMUM(a, b), c) - MAXIMUM(MAXIMUM(a, b), c))
CASE(order3_nan, f16, f16,
     MINIMUM(MINIMUM(a, b), c) - MAXIMUM(MAXIMUM(a, b), c))
CASE(saturate, f32, f32, MIN(MAX(a *b, 0.0f), 1.0f))
CASE(median, f32, f32, __builtin_fminf(__builtin_fmaxf(a + b, -2), 4))
CASE(fma_narrow, f32, f16, (f16)FMA(a, b, c))
CASE(fma, f32, f32, FMA(a, b, c))
CASE(fma, f64, f64, FMA(a, -b, c))
CASE(fma_constant, f32, f32, FMA(FMA(a, 1.7f, b), c, 0.3f))
CASE(fma_mixed, f16, f32, FMA((f32)a, (f32)b, (f32)c))
CASE(scale, f32, f32, __builtin_ldexpf(a, (i32)(BITS(u32, b) % 600) - 300))
CASE(add, bf16, bf16, a + b)
CASE(multiply, bf16, bf16, a *b)

#define CONVERT(In, Out) CASE(convert, In, Out, (Out)a)
CONVERT(f32, f16)
CONVERT(f32, bf16)
CONVERT(f32, f64)
CONVERT(f16, f32)
CONVERT(bf16, f32)
CONVERT(f64, f32)
CONVERT(f64, f16)
CONVERT(u8, f32)
CONVERT(i8, f32)
CONVERT(i16, f16)
CONVERT(u16, f16)
CONVERT(i32, f32)
CONVERT(u32, f32)
CONVERT(i64, f32)
CONVERT(u64, f32)
CONVERT(i32, f64)
CONVERT(u32, f64)
CONVERT(i64, f64)
CASE(second_byte, u32, f32, a >> 8 & 255)
CASE(third_byte, u32, f32, a >> 16 & 255)
CASE(bytes, u32, f32, (f32)(a >> 8 & 255) * (a >> 16 & 255) - (f32)(a >> 24))

// C defines a conversion to an integer only where the value fits.
#define TRUNCATE(In, Out, low, high)                                           \
  CASE(convert, In, Out, a > low && a < high ? (Out)a : 0)
TRUNCATE(f16, i16, -32768, 32768)
TRUNCATE(f16, u16, -1, 65504)
TRUNCATE(f32, i8, -129, 128)
TRUNCATE(f32, i32, -0x1p31f, 0x1p31f)
TRUNCATE(f32, u32, -1, 0x1p32f)
TRUNCATE(f32, i64, -0x1p63f, 0x1p63f)
TRUNCATE(f64, i32, -0x1p31, 0x1p31)
TRUNCATE(f64, u32, -1, 0x1p32)

typedef VECTOR(f16, 2) f16x2;
typedef VECTOR(bf16, 2) bf16x2;
typedef VECTOR(f32, 2) f32x2;
CASE(add, f16x2, f16x2, a + b.yx)
CASE(multiply, f16x2, f16x2, a * -b.xx)
CASE(order, f16x2, f16x2, MAX(MIN(a, b), c))
CASE(order_nan, f16x2, f16x2, MAXIMUM(MINIMUM(a, b), c))
CASE(arithmetic, f32x2, f32x2, (a + b.yx) * -c.xx + 2.0f)
CASE(fma, f32x2, f32x2, FMA(a, b.yy, c))
CASE(fma_narrow, f16x2, f16x2,
     ((f16x2){FMA((f32)a.x, (f32)b.x, 3.0f),
              FMA((f32)a.y, (f32)b.x, (f32)c.y)}))
CASE(convert, f32x2, f16x2, __builtin_convertvector(a, f16x2))
CASE(convert, f32x2, bf16x2, __builtin_convertvector(a, bf16x2))
CASE(convert, f16x2, f32x2, __builtin_convertvector(a, f32x2))
CASE(convert, bf16x2, f32x2, __builtin_convertvector(a, f32x2))
