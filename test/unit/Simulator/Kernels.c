//===- Kernels.c - The gfx942 kernels that the HIP tests launch -----------===//

#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"))) void
#define GLOBAL __attribute__((address_space(1)))

KERNEL addTo(GLOBAL int *values, char amount, long factor) {
  int i =
      __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
  values[i] += amount * factor;
}

/// Lists waves in the order in which they ran, after a count of them.
KERNEL signIn(GLOBAL int *list) {
  int thread = __builtin_amdgcn_workitem_id_x();
  if (thread % 64 == 0)
    list[1 + __sync_fetch_and_add(list, 1)] =
        __builtin_amdgcn_workgroup_id_x() * 16 + thread / 64;
}

/// Waits until `groups` workgroups have counted themselves in.
KERNEL meet(GLOBAL int *counter, int groups) {
  __sync_fetch_and_add(counter, 1);
  while (__atomic_load_n(counter, __ATOMIC_RELAXED) < groups)
    ;
}
