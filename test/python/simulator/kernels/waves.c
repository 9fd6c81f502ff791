//===- waves.c - Lanes that work together, in ways that NumPy can predict -===//
//
// Each kernel maps one word for each of 256 threads to another.
//
//===----------------------------------------------------------------------===//

#include "kernel.h"

#define WAVE(name, ...)                                                        \
  ENTRY name(GLOBAL u32 *in, GLOBAL u32 *out) {                                \
    u32 i = THREAD, x = in[i];                                                 \
    out[i] = (__VA_ARGS__);                                                    \
  }
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
#define ORDER __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

WAVE(lane, LANE)
WAVE(first_odd, x & 1 ? __builtin_amdgcn_readfirstlane(x) : 0)
WAVE(count_odd, __builtin_popcountl(__builtin_amdgcn_ballot_w64(x & 1)))
WAVE(permute, __builtin_amdgcn_ds_bpermute(4 * (x & 31), x))
WAVE(swizzle, __builtin_amdgcn_ds_swizzle(x, 5 << 10 | 31))
// Claiming the scalar registers makes LLVM spill one into a vector's lane.
#define TEN(n)                                                                 \
  "s" #n "0", "s" #n "1", "s" #n "2", "s" #n "3", "s" #n "4", "s" #n "5",      \
      "s" #n "6", "s" #n "7", "s" #n "8", "s" #n "9"
WAVE(spill, ({
       u32 first = __builtin_amdgcn_readfirstlane(x);
       __asm__ volatile("" : "+s"(first));
       __asm__ volatile("" ::
                            : TEN(), TEN(1), TEN(2), TEN(3), TEN(4), TEN(5),
                              TEN(6), TEN(7), TEN(8), TEN(9), "s100", "s101",
                              "vcc");
       __asm__ volatile("" : "+s"(first));
       first;
     }))
#define DPP(name, control)                                                     \
  WAVE(name, __builtin_amdgcn_update_dpp(7u, x, control, 15, 15, 0))
DPP(shift_left, 0x103)
DPP(shift_right, 0x113)
DPP(rotate_right, 0x123)
DPP(mirror, 0x140)
DPP(mirror_halves, 0x141)
// LLVM turns this into a scan across each wave, with DPP.
WAVE(sum, ({
       __scoped_atomic_fetch_add(in + 256, x, ORDER);
       synchronize();
       __scoped_atomic_load_n(in + 256, ORDER);
     }))
WAVE(update, ({
       __scoped_atomic_fetch_xor(in + i, 0xff, ORDER);
       __scoped_atomic_fetch_or(in + i, 0x100, ORDER);
       __scoped_atomic_fetch_and(in + i, ~0x200u, ORDER);
       __scoped_atomic_fetch_sub(in + i, 9, ORDER);
       __scoped_atomic_fetch_max(in + i, 1u << 30, ORDER);
       __scoped_atomic_fetch_min((GLOBAL i32 *)in + i, 3 << 29, ORDER);
       __scoped_atomic_exchange_n(in + i, 0, ORDER);
     }))
WAVE(compare_and_swap, ({
       __sync_val_compare_and_swap(in + i, x | 1, 5);
       __scoped_atomic_load_n(in + i, ORDER);
     }))
WAVE(histogram, ({
       SHARED u32 bins[256];
       bins[i] = 0;
       synchronize();
       __scoped_atomic_fetch_add(bins + x % 256, 1, ORDER);
       synchronize();
       bins[i];
     }))

typedef VECTOR(u32, 2) u32x2;
typedef VECTOR(u32, 3) u32x3;
typedef VECTOR(u32, 4) u32x4;
typedef VECTOR(u16, 2) u16x2;

// Copies 200 elements through a buffer descriptor and LDS, and stores 250 in
// reverse order.
#ifdef __GFX9__
#define BUFFER_FLAGS 0x27000
#else
#define BUFFER_FLAGS 0x31027000
#endif
#define BUFFER(pointer, size)                                                  \
  __builtin_amdgcn_make_buffer_rsrc((void *)pointer, 0, size, BUFFER_FLAGS)
#define REVERSE(T, bits)                                                       \
  ENTRY reverse##bits(GLOBAL u32 *in, GLOBAL u32 *out) {                       \
    SHARED T staged[256];                                                      \
    u32 offset = THREAD * (bits / 8);                                          \
    staged[THREAD] = __builtin_amdgcn_raw_buffer_load_b##bits(                 \
        BUFFER(in, 200 * (bits / 8)), offset, 0, 0);                           \
    synchronize();                                                             \
    __builtin_amdgcn_raw_buffer_store_b##bits(                                 \
        staged[255 - THREAD], BUFFER(out, 250 * (bits / 8)), offset, 0, 0);    \
  }
REVERSE(u8, 8)
REVERSE(u16, 16)
REVERSE(u32, 32)
REVERSE(u32x2, 64)
REVERSE(u32x3, 96)
REVERSE(u32x4, 128)

// Moves 16-bit halves one at a time, through LDS and through a buffer.
ENTRY swap_halves(GLOBAL u32 *in, GLOBAL u32 *out) {
  SHARED u16 staged[2][256];
  u32 i = THREAD;
  u16x2 pair = {
      __builtin_amdgcn_raw_buffer_load_b16(BUFFER(in, 1024), 4 * i + 2, 0, 0),
      __builtin_amdgcn_raw_buffer_load_b16(BUFFER(in, 1024), 4 * i, 0, 0)};
  u32 word = BITS(u32, pair) + 1;
  staged[0][255 - i] = word;
  staged[1][255 - i] = word >> 16;
  synchronize();
  word = BITS(u32, ((u16x2){staged[0][i], staged[1][i]})) + 1;
  __builtin_amdgcn_raw_buffer_store_b16(word, BUFFER(out, 1024), 4 * i, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b16(word >> 16, BUFFER(out, 1024),
                                        4 * i + 2, 0, 0);
}

// Widens signed elements, and moves a word's even bytes one at a time.
ENTRY even_bytes(GLOBAL u32 *in, GLOBAL u32 *out) {
  SHARED u8 staged[2][256];
  u32 i = THREAD;
  i8 byte = __builtin_amdgcn_raw_buffer_load_b8(BUFFER(in, 1024), 4 * i, 0, 0);
  i16 half =
      __builtin_amdgcn_raw_buffer_load_b16(BUFFER(in, 1024), 4 * i + 2, 0, 0);
  u32 word = byte * 999 + half * 77;
  staged[0][255 - i] = word;
  staged[1][255 - i] = word >> 16;
  synchronize();
  word = (staged[0][i] | staged[1][i] << 16) * 3;
  __builtin_amdgcn_raw_buffer_store_b8(word, BUFFER(out, 1024), 4 * i, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b8(word >> 16, BUFFER(out, 1024), 4 * i + 2,
                                       0, 0);
}

// Pairs of accesses that LLVM merges into two-address instructions.
#define PAIRS(T, name, distance)                                               \
  ENTRY name(GLOBAL T *in, GLOBAL T *out) {                                    \
    SHARED T staged[1024];                                                     \
    u32 i = THREAD, j = i % 2 + i / 2 * 4;                                     \
    u32 mine = distance == 2 ? j : i, other = mine ^ 1;                        \
    staged[mine] = in[i];                                                      \
    staged[mine + distance] = in[i] >> 3;                                      \
    synchronize();                                                             \
    out[i] = staged[other] - staged[other + distance];                         \
  }
PAIRS(u32, near_pairs32, 2)
PAIRS(u32, far_pairs32, 512)
PAIRS(u64, near_pairs64, 2)
PAIRS(u64, far_pairs64, 512)

ENTRY ids(GLOBAL u32 *in, GLOBAL u32 *out) {
#define AXIS(a)                                                                \
  (__builtin_amdgcn_workgroup_id_##a() *                                       \
       __builtin_amdgcn_workgroup_size_##a() +                                 \
   __builtin_amdgcn_workitem_id_##a())
  u32 i = (AXIS(z) * __builtin_amdgcn_grid_size_y() + AXIS(y)) *
              __builtin_amdgcn_grid_size_x() +
          AXIS(x);
  out[i] = in[i];
}
