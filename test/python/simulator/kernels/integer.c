//===- integer.c - Integer arithmetic that must match the host's bits -----===//

#include "kernel.h"

#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define COMPARE(a, b)                                                          \
  ((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a > b) << 4 |    \
   (a >= b) << 5)

// Built with -fwrapv, so signed overflow is defined.
#define INTEGER_CASES(T, bits)                                                 \
  CASE(add, T, T, a + b - (c - 77))                                            \
  CASE(add3, T, T, a + b + c)                                                  \
  CASE(multiply, T, T, a *b + c)                                               \
  CASE(divide, T, T, b == 0 || b == (T) - 1 ? c : a / b)                       \
  CASE(remainder, T, T, b == 0 || b == (T) - 1 ? c : a % b)                    \
  CASE(divide_constant, T, T, a / 7 + b % 56 + c / 3136)                       \
  CASE(shift, T, T, (a << (b & (bits - 1))) ^ (c >> (b & (bits - 1))))         \
  CASE(shift_add, T, T, ((a << 3) + b) ^ ((a + c) << 2) ^ ((b << 5) | c))      \
  CASE(logic, T, T, ((a & b) | c) + (a ^ b ^ c) * (a | b | c))                 \
  CASE(invert, T, T, ((a & ~b) + (a | ~c)) * (~(a ^ b) - ~c) + ((a ^ c) + b))  \
  CASE(select_bits, T, T, (a & b) | (~a & c))                                  \
  CASE(field, T, T, ((a >> 3) & 15) + ((T)(b << 2) >> 5))                      \
  CASE(order, T, T, MIN(a, b) - MAX(b, c))                                     \
  CASE(order3, T, T, MIN(MIN(a, b), c) - MAX(MAX(a, b), c))                    \
  CASE(clamp, T, T, MIN(MAX(a, (T)3), (T)100) + MAX(MIN(a, b), c))             \
  CASE(compare, T, u32, COMPARE(a, b))                                         \
  CASE(compare_constant, T, u32, COMPARE(a, (T)1000))                          \
  CASE(choose, T, T, (a < b && b != c) || a == 1 ? a : c)                      \
  CASE(add_saturate, T, T, __builtin_elementwise_add_sat(a, b))                \
  CASE(subtract_saturate, T, T, __builtin_elementwise_sub_sat(a, b))           \
  CASE(widen, T, i64, (i64)a *b + c)

INTEGER_CASES(i8, 8)
INTEGER_CASES(u8, 8)
INTEGER_CASES(i16, 16)
INTEGER_CASES(u16, 16)
INTEGER_CASES(i32, 32)
INTEGER_CASES(u32, 32)
INTEGER_CASES(i64, 64)
INTEGER_CASES(u64, 64)

#define RELATIONS(T)                                                           \
  RELATION(less, T, a < b)                                                     \
  RELATION(greater, T, a > b) RELATION(equal, T, a == b)
RELATIONS(i32)
RELATIONS(u32)
RELATIONS(i64)
RELATIONS(u64)
RELATION(bit, u32, a & 64)

CASE(scale_add, u32, u32, (2 * a + b) ^ (4 * b + c) ^ (16 * c + a))
CASE(subtract_uniform, u64, u64, a - count)
CASE(reduce_uniform, u32, u32, a >= count ? a - count : b)
CASE(extend, i64, i64, ((a * b) << 24 >> 24) ^ (i16)(b * c) ^ (i32)(a * c))
CASE(absolute, i32, i32, __builtin_elementwise_abs(a))
CASE(high_product, i32, i32, (i64)a *b >> 32)
CASE(high_product, u32, u32, (u64)a *b >> 32)
CASE(product24, u32, u32, (a & 0xffffff) * (b & 0xffffff) + c)
CASE(product24, i32, i32, (a << 8 >> 8) * (b << 8 >> 8) + c)
CASE(wide_product24, u32, u64, (u64)(a & 0xffffff) * (b & 0xffffff))
CASE(wide_product24, i32, i64, (i64)(a << 8 >> 8) * (b << 8 >> 8))
CASE(count, u32, u32,
     __builtin_popcount(a) + 64 * __builtin_clzg(b, 32) +
         4096 * __builtin_ctzg(c, 32))
CASE(count, u64, u32,
     __builtin_popcountg(a) + 128 * __builtin_clzg(b, 64) +
         16384 * __builtin_ctzg(c, 64))
CASE(reverse, u32, u32, __builtin_bitreverse32(a) ^ __builtin_bswap32(b))
CASE(rotate, u32, u32, __builtin_rotateright32(a, b))
CASE(set_bit, u32, u32, a & 64 ? b | 1u << 20 : c & ~(1u << 21))
CASE(mask, u32, u32, ((1u << (a & 31)) - 1) << (b & 31))
CASE(pack, u32, u32, ((a & 0xffff) | b << 16) + (b >> 16 | (c & 0xffff0000)))
CASE(bytes, u32, u32, (a >> 8 & 255) * (b >> 16) + (i8)(c >> 16) + (i16)a)
CASE(loop, u32, u32, ({
       for (u32 n = b % 23; n; --n)
         a = a & 1 ? 3 * a + c : a / 2;
       a;
     }))

typedef VECTOR(i16, 2) i16x2;
typedef VECTOR(u16, 2) u16x2;
typedef VECTOR(u8, 4) u8x4;
#define PACKED(name, V, ...)                                                   \
  CASE(name##_##V, u32, u32, ({                                                \
         V x = BITS(V, a), y = BITS(V, b), z = BITS(V, c);                     \
         BITS(u32, __VA_ARGS__);                                               \
       }))
PACKED(multiply, u16x2, (x * y + z) * x.yx - y)
PACKED(shift, u16x2, (x << (y & 15)) + (z >> (y & 15)))
PACKED(shift, i16x2, x >> (y & 15))
PACKED(order, i16x2, MIN(x, y) - MAX(y, z))
PACKED(order, u16x2, MIN(x, y) - MAX(y, z))
PACKED(shuffle, u8x4, __builtin_shufflevector(x, y, 6, 0, 3, 5) + z)

CASE(clamp_other, i32, i32, MIN(MAX(a, b), c))
