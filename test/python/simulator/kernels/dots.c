//===- dots.c - Dot products, by instruction where the chip has one -------===//

#include "kernel.h"

typedef VECTOR(i16, 2) i16x2;
typedef VECTOR(u16, 2) u16x2;
typedef VECTOR(f16, 2) f16x2;

static i64 extract(u32 word, int offset, int width, int isSigned) {
  u32 top = word << (32 - width - offset);
  return isSigned ? (i64)((i32)top >> (32 - width)) : top >> (32 - width);
}

// The range of the sum starts at `least`.
static u32 dot(int width, int aIsSigned, u32 a, int bIsSigned, u32 b, i64 sum,
               int clamps, i64 least) {
  for (int offset = 0; offset < 32; offset += width)
    sum += extract(a, offset, width, aIsSigned) *
           extract(b, offset, width, bIsSigned);
  i64 most = least + 0xffffffff;
  return !clamps ? sum : sum < least ? least : sum > most ? most : sum;
}
#define SIGNED(width, aIsSigned, bIsSigned, clamps)                            \
  dot(width, aIsSigned, a, bIsSigned, b, (i32)c, clamps, -0x80000000l)
#define UNSIGNED(width, clamps) dot(width, 0, a, 0, b, c, clamps, 0)

// The builtin on the chips that have it, and else what it should compute.
#ifdef __GFX9__
#define ON_CDNA(builtin, otherwise) __builtin_amdgcn_##builtin
#else
#define ON_CDNA(builtin, otherwise) otherwise
#endif
#if defined(__GFX11__) || defined(__GFX12__)
#define ON_RDNA(builtin, otherwise) __builtin_amdgcn_##builtin
#else
#define ON_RDNA(builtin, otherwise) otherwise
#endif
#define ON_ALL(builtin, otherwise) ON_CDNA(builtin, ON_RDNA(builtin, otherwise))

#define NARROW_DOTS(n, clamps)                                                 \
  CASE(signed##n##_##clamps, u32, u32,                                         \
       ON_CDNA(sdot##n(a, b, c, clamps),                                       \
               ON_RDNA(sudot##n(1, a, 1, b, c, clamps),                        \
                       SIGNED(32 / n, 1, 1, clamps))))                         \
  CASE(mixed##n##_##clamps, u32, u32,                                          \
       ON_RDNA(sudot##n(0, a, 1, b, c, clamps), SIGNED(32 / n, 0, 1, clamps))) \
  CASE(unsigned##n##_##clamps, u32, u32,                                       \
       ON_ALL(udot##n(a, b, c, clamps), UNSIGNED(32 / n, clamps)))
#define INTEGER_DOTS(clamps)                                                   \
  NARROW_DOTS(4, clamps)                                                       \
  NARROW_DOTS(8, clamps)                                                       \
  CASE(signed2_##clamps, u32, u32,                                             \
       ON_CDNA(sdot2(BITS(i16x2, a), BITS(i16x2, b), c, clamps),               \
               SIGNED(16, 1, 1, clamps)))                                      \
  CASE(unsigned2_##clamps, u32, u32,                                           \
       ON_CDNA(udot2(BITS(u16x2, a), BITS(u16x2, b), c, clamps),               \
               UNSIGNED(16, clamps)))
INTEGER_DOTS(0)
INTEGER_DOTS(1)

// Multiples of 1/256 below 1, so that no order of the sum has to round.
#define HALVES(word) ((f16x2){(u8)(word), (u8)((word) >> 8)} * (f16)0x1p-8)
#define HALF_DOT(a, b, c, clamps)                                              \
  ({                                                                           \
    f16x2 x = HALVES(a), y = HALVES(b);                                        \
    f32 z = (u8)(c) * 0x1p-8f, sum = (f32)x.x * y.x + (f32)x.y * y.y + z;      \
    ON_ALL(fdot2(x, y, z, clamps), clamps && sum > 1 ? 1 : sum);               \
  })
CASE(halves, u32, f32, HALF_DOT(a, b, c, 0))
CASE(halves_clamp, u32, f32, HALF_DOT(a, b, c, 1))
// RDNA3 issues two at once.
CASE(halves_twice, u32, f32,
     HALF_DOT(a, b, c, 0) - HALF_DOT(b >> 16, c >> 16, a >> 16, 0))
