//===- memory.c - Memory accesses and calls that must match the host ------===//

#include "kernel.h"

// Private arrays with a run-time index live in scratch memory.
CASE(scratch, u32, u32, ({
       u32 table[300];
       for (u32 j = 0; j < 300; ++j)
         table[j] = a * j;
       table[c % 300] = b;
       table[b % 300] + ((i8 *)table)[c % 1200];
     }))

CASE(scratch_wide, u32, u32, ({
       VECTOR(u32, 4) table[80];
       for (u32 j = 0; j < 80; ++j)
         table[j] = (VECTOR(u32, 4)){a, b, c, 1} * j;
       __builtin_reduce_xor(table[b % 80]) +
           __builtin_reduce_xor(table[c % 80].xy);
     }))

CASE(scratch, u64, u64, ({
       u64 table[150];
       for (u32 j = 0; j < 150; ++j)
         table[j] = a * j;
       table[c % 150] = b;
       table[b % 150];
     }))

static const u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41};
CASE(constant_table, u32, u32, primes[a % 13] * b)

__attribute__((noinline)) static u32 mix(u32 a, u32 b) { return a * 31 ^ b; }
CASE(call, u32, u32, mix(mix(a, b), c))

typedef VECTOR(u32, 2) u32x2;
typedef VECTOR(u32, 4) u32x4;
typedef VECTOR(u32, 16) u32x16;
typedef VECTOR(u16, 2) u16x2;
typedef VECTOR(i16, 2) i16x2;
CASE(wide, u32x16, u32x16, a + b - c)
CASE(three, u32x4, u32x4, (a.xyz + b.zxy).xyzx)
CASE(halves, u16, u16x2, (u16x2){a, b} + (u16x2){c, a})
CASE(halves, u8, u16x2, (u16x2){a, b} + (u16x2){c, a})
CASE(halves, i8, i16x2, (i16x2){a, b} + (i16x2){c, a})
CASE(high_half, u32, u16, (a + b) >> 16)
CASE(high_half, u32, u8, (a + b) >> 16)

// Spills of three registers move 12 bytes of scratch memory at once.
CASE(private_triple, u32, u32, ({
       VECTOR(u32, 3) slots[40];
       for (u32 slot = 0; slot < 40; ++slot)
         slots[(slot + a % 40) % 40] = (VECTOR(u32, 3)){a + slot, b, c * slot};
       VECTOR(u32, 3) chosen = slots[b % 40];
       chosen.x + chosen.y * 3 + chosen.z * 5;
     }))

// The compiler separates some dependent instructions with v_nop.
#ifdef __AMDGCN__
#define PAUSE __asm__ volatile("v_nop")
#else
#define PAUSE
#endif
CASE(pause, u32, u32, ({
       PAUSE;
       a + b;
     }))

// A signed byte is extended as it is read from shared memory.
#ifdef __AMDGCN__
#define BYTE_OF_THREAD(name)                                                   \
  SHARED i8 bytes[1024];                                                       \
  volatile __attribute__((address_space(3))) i8 *name = bytes + THREAD
#else
#define BYTE_OF_THREAD(name) i8 byte, *name = &byte
#endif
MAP(vector_i32_i32_shared_byte, FOR_EACH_THREAD, i32, i32, ({
      BYTE_OF_THREAD(slot);
      *slot = a;
      (*slot) * b;
    }))
