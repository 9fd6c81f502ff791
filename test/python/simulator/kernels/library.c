//===- library.c - The device library's functions against the host's ------===//

#include "kernel.h"

#ifdef __AMDGCN__
// The device library's settings.
#define SETTING __attribute__((address_space(4))) const
SETTING int __oclc_ISA_version = ISA_VERSION;
SETTING _Bool __oclc_correctly_rounded_sqrt32 = 1, __oclc_daz_opt = 0,
              __oclc_finite_only_opt = 0, __oclc_unsafe_math_opt = 0;
#endif

#define UNARY(name)                                                            \
  f32 MATH(name)(f32);                                                         \
  CASE(name, f32, f32, MATH(name)(a))
#define BINARY(name)                                                           \
  f32 MATH(name)(f32, f32);                                                    \
  CASE(name, f32, f32, MATH(name)(a, b))

UNARY(exp)
UNARY(exp2)
UNARY(expm1)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(tanh)
UNARY(sinh)
UNARY(cosh)
UNARY(erf)
UNARY(erfc)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(cbrt)
BINARY(pow)
BINARY(atan2)
BINARY(fmod)

#ifndef __AMDGCN__
static f32 rsqrtf(f32 x) { return 1 / __builtin_sqrt(x); }
#endif
UNARY(rsqrt)
