//===- exchange.c - Workgroups that talk through global memory ------------===//
//
// Each kernel passes values round a ring of workgroups, one place in each step,
// through slots that start as all ones. Those whose names start with `wrong`
// break one rule of the memory model.
//
//===----------------------------------------------------------------------===//

#include "kernel.h"

#define DEVICE __MEMORY_SCOPE_DEVICE
#define WORKGROUP __MEMORY_SCOPE_WRKGRP
#define LOAD(pointer, scope)                                                   \
  __scoped_atomic_load_n(pointer, __ATOMIC_RELAXED, scope)
#define STORE(pointer, value, scope)                                           \
  __scoped_atomic_store_n(pointer, value, __ATOMIC_RELAXED, scope)
#define RELEASE(scope) __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope)
#define ACQUIRE(scope) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope)
#define BARRIER                                                                \
  RELEASE("workgroup");                                                        \
  __builtin_amdgcn_s_barrier();                                                \
  ACQUIRE("workgroup")
#define NO_REORDERING __asm__ volatile("" ::: "memory")

enum { threads = 128 };

// The body sends `value` to `mine`, and replaces it with the one at `theirs`,
// which another wave of the next workgroup sent.
#define RING(name, T, ...)                                                     \
  ENTRY name(GLOBAL T *slots, GLOBAL u32 *flags, GLOBAL T *results,            \
             u32 groups, u32 steps) {                                          \
    T value = GROUP;                                                           \
    u32 next = GROUP + 1 == groups ? 0 : GROUP + 1;                            \
    for (u32 step = 0; step < steps; ++step) {                                 \
      u32 own = step * groups + GROUP, other = step * groups + next;           \
      GLOBAL T *mine = slots + own * threads + THREAD;                         \
      GLOBAL T *theirs = slots + other * threads + (threads - 1 - THREAD);     \
      __VA_ARGS__;                                                             \
    }                                                                          \
    results[GROUP * threads + THREAD] = value;                                 \
  }

// The data is its own flag.
#define POLL(name, T, storeScope, loadScope)                                   \
  RING(name, T, STORE(mine, value, storeScope);                                \
       while ((value = LOAD(theirs, loadScope)) == (T) - 1))

POLL(poll_u16, u16, DEVICE, DEVICE)
POLL(poll_u32, u32, DEVICE, DEVICE)
POLL(poll_u64, u64, DEVICE, DEVICE)
POLL(wrong_store_scope_u32, u32, WORKGROUP, DEVICE)
POLL(wrong_load_scope_u32, u32, DEVICE, WORKGROUP)

// One thread releases and acquires for its workgroup.
#define FLAG(name, release, signal, acquire, read)                             \
  RING(                                                                        \
      name, u32, *mine = value; BARRIER; if (THREAD == 0) {                    \
        release;                                                               \
        signal;                                                                \
        while (LOAD(flags + other, DEVICE) == 0)                               \
          __builtin_amdgcn_s_sleep(1);                                         \
        acquire;                                                               \
      } BARRIER;                                                               \
      value = read)

#define SET STORE(flags + own, 1, DEVICE)
#define ADD __scoped_atomic_fetch_add(flags + own, 1, __ATOMIC_RELAXED, DEVICE)
#define SCALAR                                                                 \
  ({                                                                           \
    NO_REORDERING;                                                             \
    ((__attribute__((address_space(4))) u32 *)slots)[other * threads];         \
  })

FLAG(flag_u32, RELEASE("agent"), SET, ACQUIRE("agent"), *theirs)
FLAG(counter_u32, RELEASE("agent"), ADD, ACQUIRE("agent"), *theirs)
FLAG(wrong_acquire_u32, RELEASE("agent"), SET, ACQUIRE("workgroup"), *theirs)
FLAG(wrong_early_u32, RELEASE("agent"), SET; ACQUIRE("agent"), , *theirs)
FLAG(wrong_release_u32, RELEASE("workgroup"), SET, ACQUIRE("agent"), *theirs)
FLAG(wrong_scalar_u32, RELEASE("agent"), SET, ACQUIRE("agent"), SCALAR)

// Every thread has a flag of its own.
#define PAIR(name, release)                                                    \
  RING(name, u32, *mine = value; NO_REORDERING;                                \
       __scoped_atomic_store_n(flags + (mine - slots), 1, release, DEVICE);    \
       while (!__scoped_atomic_load_n(flags + (theirs - slots),                \
                                      __ATOMIC_ACQUIRE, DEVICE));              \
       value = *theirs)

PAIR(pair_u32, __ATOMIC_RELEASE)
PAIR(wrong_order_u32, __ATOMIC_RELAXED)

// All workgroups count themselves in at one place.
RING(
    grid_barrier_u32, u32, *mine = value; BARRIER; if (THREAD == 0) {
      __scoped_atomic_fetch_add(flags, 1, __ATOMIC_RELEASE, DEVICE);
      while (LOAD(flags, DEVICE) < (step + 1) * groups)
        ;
      ACQUIRE("agent");
    } BARRIER;
    value = *theirs)
