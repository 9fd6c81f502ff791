//===- kernel.h - C that builds for both an AMD GPU and the host ----------===//
//
// A kernel maps three input arrays to one output array, one thread for each
// element. On the host it is a loop with the same name and arguments.
//
//===----------------------------------------------------------------------===//

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef _Float16 f16;
typedef __bf16 bf16;
typedef float f32;
typedef double f64;

#define VECTOR(type, size) type __attribute__((ext_vector_type(size)))
#define BITS(type, value) __builtin_bit_cast(type, value)

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define ENTRY __attribute__((amdgpu_kernel, visibility("protected"))) void
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define FOR_EACH_THREAD(i)                                                     \
  u32 i = GROUP * __builtin_amdgcn_workgroup_size_x() + THREAD;                \
  if (i < count)
#define FOR_EACH_GROUP(i) u32 i = GROUP;
#define MATH(name) __ocml_##name##_f32
#else
#define GLOBAL
#define ENTRY void
#define FOR_EACH_THREAD(i) for (u32 i = 0; i < count; ++i)
#define FOR_EACH_GROUP FOR_EACH_THREAD
#define MATH(name) name##f
#endif

#define MAP(name, FOR_EACH, In, Out, ...)                                      \
  ENTRY name(const GLOBAL In *restrict as, const GLOBAL In *restrict bs,       \
             const GLOBAL In *restrict cs, GLOBAL Out *restrict results,       \
             u32 count) {                                                      \
    FOR_EACH(i) {                                                              \
      In a = as[i], b = bs[i], c = cs[i];                                      \
      results[i] = (__VA_ARGS__);                                              \
    }                                                                          \
  }

// The tests read the types from a kernel's name. Each expression is built
// twice: with a value for each thread, which takes vector instructions, and
// with one for each workgroup, which takes scalar instructions.
#define CASE(name, In, Out, ...)                                               \
  MAP(vector_##In##_##Out##_##name, FOR_EACH_THREAD, In, Out, __VA_ARGS__)     \
  MAP(scalar_##In##_##Out##_##name, FOR_EACH_GROUP, In, Out, __VA_ARGS__)

// Compilers pick other instructions for a comparison that guards a branch, that
// is combined with another, or that is negated.
#define BRANCH(name, T, condition)                                             \
  CASE(branch_##name, T, T, ({                                                 \
         if (condition) {                                                      \
           __asm__ volatile("");                                               \
           c = a * c;                                                          \
         }                                                                     \
         c;                                                                    \
       }))                                                                     \
  CASE(both_##name, T, T, ((condition) & (c > 1)) ? a : c)
#define RELATION(name, T, condition)                                           \
  BRANCH(name, T, condition) BRANCH(not_##name, T, !(condition))
