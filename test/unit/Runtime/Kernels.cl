//===- Kernels.cl - The kernels of the sample package ---------------------===//

#define ELEMENTWISE(name, op)                                                  \
  kernel void name(global const float *matrix, global const float *row,        \
                   global float *result, long count) {                         \
    int i = __builtin_amdgcn_workgroup_id_x() * 64 +                           \
            __builtin_amdgcn_workitem_id_x();                                  \
    if (i < count)                                                             \
      result[i] = matrix[i] op row[i & 3];                                     \
  }

ELEMENTWISE(add, +)
ELEMENTWISE(subtract, -)
ELEMENTWISE(multiply, *)

kernel void storeCount(global long *result, long count) {
  if (__builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x() == 0)
    *result = count;
}

/// In each phase, a workgroup adds one to what the next had before. It also
/// notes how many phases its launch has.
kernel void relay(global int *rows, long phases, long first, long last) {
  enum { groups = 8 };
  int group = __builtin_amdgcn_workgroup_id_x();
  for (long phase = first; phase < last; ++phase) {
    global int *theirs = rows + phase * groups + (group + 1) % groups;
    int value;
    do
      value = __atomic_load_n(theirs, __ATOMIC_RELAXED);
    while (value < 0);
    __atomic_store_n(rows + (phase + 1) * groups + group, value + 1,
                     __ATOMIC_RELAXED);
  }
  rows[(phases + 1) * groups + group] = last - first;
}
